"""Small synthetic posts for tests."""

import datetime as dt
import json

import tweetlab as tl

START = dt.datetime(2020, 1, 1, tzinfo=dt.UTC)


def tweet(number, text="hello", author=1, second=None, handle=None, lang="en", **fields):
    """A v1.1 tweet, written `second` seconds (by default `number`) after START."""
    moment = START + dt.timedelta(seconds=number if second is None else second)
    return {
        "id_str": str(number),
        "text": text,
        "created_at": moment.strftime("%a %b %d %H:%M:%S +0000 %Y"),
        "user": {"id_str": str(author), "screen_name": handle or f"user{author}"},
        "lang": lang,
        **fields,
    }


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def corpus_of(folder, records):
    return tl.load(write_lines(folder / "posts.jsonl", records))
