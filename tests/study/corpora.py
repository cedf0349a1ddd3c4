"""Small corpora from rows that give only what a test cares about."""

import datetime as dt
from dataclasses import replace

import numpy as np
import polars as pl

import tweetlab as tl
from tests.samples import START
from tweetlab.corpus.loading import parts_of
from tweetlab.readers.schema import SCHEMA


def post(author, text, second=0, **fields):
    moment = START + dt.timedelta(seconds=float(second))
    return {"author_id": str(author), "author": f"user{author}", "text": text, "created_at": moment, **fields}


def repost(author, original, second=0, text="a popular post", by="star"):
    origin = {"original_id": str(original), "original_author_id": by, "original_author": f"user{by}"}
    return post(author, text, second, kind="repost", **origin)


def load(rows, parts=1, first_id=0):
    """The rows as a corpus, dealt in turn into so many parts."""
    rows = [
        {"id": str(first_id + i), "platform": "twitter", "kind": "post", **row} for i, row in enumerate(rows)
    ]
    names = dict.fromkeys(name for row in rows for name in row)
    table = pl.DataFrame(rows, {name: SCHEMA[name] for name in names})
    corpus = tl.load(table)
    if parts == 1:
        return corpus
    pieces = [parts_of(table[start::parts]).members[0] for start in range(min(parts, len(table)))]
    return tl.Corpus(replace(parts_of(corpus), members=pieces, memo={}))


def chatter(count, seed=0, words=60, length=5):
    """Texts of invented words, some much commoner than others."""
    weights = 1 / np.arange(2, words + 2)
    picks = np.random.default_rng(seed).choice(words, (count, length), p=weights / weights.sum())
    return [" ".join(f"w{number}" for number in row) for row in picks]
