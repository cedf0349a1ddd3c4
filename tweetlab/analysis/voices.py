"""Counts of independent voices: accounts, where a repost speaks for its original and a copy not at all."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.analysis.numbered import (
    NumberedPart,
    distinct_sorted,
    is_address,
    post_keys,
    read_rows,
    term_names,
)
from tweetlab.corpus.lexicon import Lexicon
from tweetlab.text.chunks import Rows, distinct

COPY_TERMS = 6  # people write the same shorter text without copying it
BUCKET_POSTS = 200_000
_LENGTH_BITS = 10

Bucket: TypeAlias = list[tuple[NumberedPart, pl.DataFrame]]
Counter: TypeAlias = Callable[[np.ndarray, Rows], pl.DataFrame]


def roster(parts: Sequence[NumberedPart], lexicon: Lexicon) -> pl.DataFrame:
    """Five numbers for each post: part, row, key, voice, and wording, which is null for a short text."""
    # Summed over a post, the high bits of these name its bag of terms and the low bits count them.
    names = term_names(lexicon)
    extras = (is_address(names) | names.str.starts_with("#")).to_numpy()  # copiers add their own
    marks = np.random.default_rng(0).integers(2**64, size=len(extras), dtype=np.uint64) << _LENGTH_BITS | 1
    marks[extras] = 0
    shares = [(place, part, marks.take(part.numbers)) for place, part in enumerate(parts)]
    return pl.concat(parallel.run(_part_roster, shares, scheduler=parts[0].scheduler))


def count_voices(parts: Sequence[NumberedPart], posts: pl.DataFrame, counter: Counter) -> list[pl.DataFrame]:
    """What `counter(voices, terms)` gives for each bucket of a roster. A voice is in one bucket only."""
    voice, wording = pl.col("voice"), pl.col("wording")
    speaking = posts.filter(wording.is_null() | (voice == voice.min().over(wording)))
    buckets = speaking.select("part", "row", "voice", bucket=voice % (len(speaking) // BUCKET_POSTS + 1))
    work = [
        [(parts[place], rows) for (place,), rows in bucket.partition_by("part", as_dict=True).items()]
        for bucket in buckets.partition_by("bucket", include_key=False)
    ]
    return list(parallel.run(partial(_count_bucket, counter), work, scheduler=parts[0].scheduler))


def voices_of_each(voices: np.ndarray, things: np.ndarray) -> np.ndarray:
    """Given a voice and a thing's number for each use, how many distinct voices used each number."""
    return np.bincount(distinct_sorted(things.astype(np.int64) << 32 | voices) >> 32)


def _part_roster(share: tuple[int, NumberedPart, np.ndarray]) -> pl.DataFrame:
    place, part, marks = share
    is_repost = pl.col("kind") == "repost"
    writer = (
        pl.when(is_repost)
        .then(pl.coalesce("original_author_id", "original_author", "original_id"))
        .otherwise("author_id")
    )
    voice = pl.when(writer.is_not_null()).then(writer.hash()).alias("voice")
    posts = read_rows(part.part, voice, is_repost.alias("repost"))
    posts = posts.with_columns(post_keys(part.part).gather(posts["row"]))
    tokens = part.tokens(posts["row"].to_numpy())
    running = np.zeros(len(tokens.values) + 1, np.uint64)
    np.cumsum(marks.take(tokens.values), out=running[1:])
    bag = pl.col("bag")
    return posts.with_columns(bag=pl.Series(np.diff(running[tokens.offsets]))).select(
        pl.lit(place, pl.UInt32).alias("part"),
        "row",
        "key",
        voice=pl.coalesce("voice", pl.when("repost").then(bag).otherwise("key")),
        wording=pl.when(bag % 2**_LENGTH_BITS >= COPY_TERMS).then(bag),
    )


def _count_bucket(counter: Counter, bucket: Bucket) -> pl.DataFrame:
    terms = [part.terms(rows["row"].to_numpy()) for part, rows in bucket]
    lengths = np.concatenate([rows.lengths for rows in terms])
    _, voices = distinct(pl.concat([rows["voice"] for _, rows in bucket]).rechunk())
    return counter(voices, Rows.of_lengths(lengths, np.concatenate([rows.values for rows in terms])))
