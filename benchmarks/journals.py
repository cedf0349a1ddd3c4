"""Grow LiveJournal XML whose posts are about 200 words of grown tweets, without their links, @ or #."""

import random
from pathlib import Path
from xml.sax.saxutils import escape

import polars as pl

import tweetlab as tl
from benchmarks import grow
from benchmarks.measure import DATA
from tweetlab.corpus.loading import parts_of
from tweetlab.readers.moods import MOOD_NAMES

POSTS_A_JOURNAL = 64
MARKUP = [*["{}"] * 12, "{}\n", "{}<br />", "<i>{}</i>", "<p>{}</p>"]


def journals(posts: int, per_file: int = POSTS_A_JOURNAL) -> Path:
    """A folder with a file for each user, made on first use. One post in five has a link."""
    out = DATA / f"journals-{posts}-{per_file}"
    if not out.exists():
        texts = pl.concat(parts_of(tl.load(grow.corpus(1_000_000)).filter(reposts=False)).frames(["text"]))[
            "text"
        ]
        sentences, chance = texts.str.replace_all(r"https?:\S+|[@#]", "").to_list(), random.Random(1)
        draft = out.with_name(f"draft-{out.name}")
        draft.mkdir(parents=True, exist_ok=True)
        for user, first in enumerate(range(0, posts, per_file)):
            entries = (post(chance, sentences, user, item) for item in range(min(per_file, posts - first)))
            text = f'<?xml version="1.0"?>\n<posts>\n{"".join(entries)}</posts>\n'
            (draft / f"u{user:06}.xml").write_text(text, "utf-8")
        draft.rename(out)
    return out


def post(chance: random.Random, sentences: list[str], user: int, item: int) -> str:
    chosen = chance.choices(sentences, k=chance.randint(2, 28))
    body = " ".join(chance.choice(MARKUP).format(escape(sentence)) for sentence in chosen)
    body += f' <a href="https://example.com/{user}/{item}">here</a>' * (chance.random() < 0.2)
    return (
        f"<post><user>u{user}</user><itemid><int>{item}</int></itemid>"
        f"<event><string>{escape(body)}</string></event>"
        f"<event_timestamp><int>{1_100_000_000 + item * 86_400}</int></event_timestamp><props>"
        f"<current_moodid><int>{chance.choice(list(MOOD_NAMES))}</int></current_moodid></props></post>\n"
    )
