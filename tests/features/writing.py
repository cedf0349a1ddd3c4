"""Small inputs for the tests."""

import json
from xml.sax.saxutils import escape

import tweetlab as tl


def post(user, item, text="words", mood=None):
    props = "" if mood is None else f"<props><current_moodid><int>{mood}</int></current_moodid></props>"
    name = "" if user is None else f"<user>{user}</user>"
    event = f"<event><string>{escape(text)}</string></event>"
    return f"<post>{name}<itemid><int>{item}</int></itemid>{event}{props}</post>\n"


def journal(*posts):
    return f'<?xml version="1.0"?>\n<posts>\n{"".join(posts)}</posts>\n'


def load_xml(folder, content, name="journal.xml"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tl.load(folder / name)


def write_tweets(path, texts, first_id=1, author=lambda number: number % 7):
    tweets = (
        {"data": {"id": str(number), "text": text, "author_id": str(author(number))}}
        for number, text in enumerate(texts, first_id)
    )
    path.write_text("".join(json.dumps(tweet) + "\n" for tweet in tweets))
    return path
