"""Counts of independent voices: accounts, where a repost speaks for its original and a copy not at all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias, TypeVar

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
from tweetlab.corpus.duplicates import Bits, bits_of, either
from tweetlab.corpus.lexicon import Lexicon
from tweetlab.text.chunks import Rows, distinct

COPY_TERMS = 6  # people write the same shorter text without copying it
BUCKET_POSTS = 200_000
_LENGTH_BITS = 10

Result = TypeVar("Result")
Speech: TypeAlias = tuple[pl.Series, Rows]  # each post's voice, and its terms


def without_shared(a: Sequence[NumberedPart], b: Sequence[NumberedPart]) -> list[list[NumberedPart]]:
    """Each side without the posts that the other has too."""
    both = _without([*a, *b], _keys, [*a, *b], "key", _is_shared(len(a)))
    return [both[: len(a)], both[len(a) :]]


def count_voices(
    parts: Sequence[NumberedPart],
    lexicon: Lexicon,
    counter: Callable[[np.ndarray, Rows], Result],
    add: Callable[[Result, Result], Result],
) -> Result:
    """The sum of `counter(voices, terms)` over buckets of posts. A voice is in one bucket only."""
    # Summed over a post, the high bits of these name its bag of terms and the low bits count them.
    names = term_names(lexicon)
    extras = (is_address(names) | names.str.starts_with("#")).to_numpy()  # copiers add their own
    marks = np.random.default_rng(0).integers(2**64, size=len(extras), dtype=np.uint64) << _LENGTH_BITS | 1
    marks[extras] = 0
    own_marks, buckets = [marks.take(part.numbers) for part in parts], _buckets(parts)
    is_copy = pl.col("voice") != pl.col("voice").min().over("bag")
    speaking = _without(parts, _long_posts, list(zip(parts, own_marks, strict=True)), "bag", is_copy)
    shares, count = list(zip(speaking, own_marks, strict=True)), partial(_count_bucket, counter)
    return parallel.shuffle(partial(_deal_speech, buckets), count, add, shares, buckets, parts[0].scheduler)


def voices_of_each(voices: np.ndarray, things: np.ndarray) -> np.ndarray:
    """Given a voice and a thing's number for each use, how many distinct voices used each number."""
    return np.bincount(distinct_sorted(things.astype(np.int64) << 32 | voices) >> 32)


def _buckets(parts: Sequence[NumberedPart]) -> int:
    return sum(part.part.stored.rows for part in parts) // BUCKET_POSTS + 1


def _without(
    parts: Sequence[NumberedPart], read: Callable, shares: Sequence, by: str, unwanted: pl.Expr
) -> list[NumberedPart]:
    """Bring together the rows that agree in `by`, from what `read` gives for each part, and drop some."""
    buckets, sizes = _buckets(parts), [part.part.stored.rows for part in parts]
    deal, find = partial(_deal_rows, read, by, buckets), partial(_find_rows, unwanted, sizes)
    dropped = parallel.shuffle(deal, find, either, list(enumerate(shares)), buckets, parts[0].scheduler)
    return [
        replace(part, part=part.part.without(dropped[place])) if place in dropped else part
        for place, part in enumerate(parts)
    ]


def _deal_rows(read: Callable, by: str, buckets: int, share: tuple[int, object]) -> list[pl.DataFrame]:
    return _dealt(read(share[1]).with_columns(place=pl.lit(share[0], pl.UInt32)), by, buckets)


def _dealt(rows: pl.DataFrame, by: str, buckets: int) -> list[pl.DataFrame]:
    bucket = pl.col(by) // 2**_LENGTH_BITS % buckets
    found = rows.with_columns(bucket=bucket).partition_by("bucket", as_dict=True, include_key=False)
    return [found.get((number,), rows.clear()) for number in range(buckets)]


def _find_rows(unwanted: pl.Expr, sizes: Sequence[int], pieces: list[pl.DataFrame]) -> Bits:
    return bits_of(pl.concat(pieces, rechunk=True).filter(unwanted), sizes)


def _is_shared(parts_of_a: int) -> pl.Expr:
    key, in_a = pl.col("key"), pl.col("place") < parts_of_a
    return key.is_in(key.filter(in_a).implode()) & key.is_in(key.filter(~in_a).implode())


def _keys(part: NumberedPart) -> pl.DataFrame:
    return post_keys(part.part).to_frame().with_row_index("row").filter(pl.Series(part.part.mask()))


def _long_posts(share: tuple[NumberedPart, np.ndarray]) -> pl.DataFrame:
    return _voices(*share).filter(pl.col("bag") % 2**_LENGTH_BITS >= COPY_TERMS)


def _voices(part: NumberedPart, marks: np.ndarray) -> pl.DataFrame:
    """row, voice, bag."""
    is_repost = pl.col("kind") == "repost"
    original = pl.coalesce("original_author_id", "original_author", "original_id")
    writer = pl.when(is_repost).then(original).otherwise("author_id")
    voice = pl.when(writer.is_not_null()).then(writer.hash()).alias("voice")
    posts = read_rows(part.part, voice, is_repost.alias("repost"))
    tokens = part.tokens(posts["row"].to_numpy())
    running = np.zeros(len(tokens.values) + 1, np.uint64)
    np.cumsum(marks.take(tokens.values), out=running[1:])
    posts = posts.with_columns(bag=pl.Series(np.diff(running[tokens.offsets])))
    if posts["voice"].has_nulls():
        nameless = pl.when("repost").then("bag").otherwise(post_keys(part.part).gather(posts["row"]))
        posts = posts.with_columns(pl.coalesce("voice", nameless))
    return posts.drop("repost")


def _deal_speech(buckets: int, share: tuple[NumberedPart, np.ndarray]) -> list[Speech]:
    posts = _voices(*share)
    terms, dealt = share[0].terms(posts["row"].to_numpy()), _dealt(posts.with_row_index(), "voice", buckets)
    return [(own["voice"], terms.take(own["index"].to_numpy())) for own in dealt]


def _count_bucket(counter: Callable[[np.ndarray, Rows], Result], pieces: list[Speech]) -> Result:
    lengths = np.concatenate([terms.lengths for _, terms in pieces])
    _, voices = distinct(pl.concat([voices for voices, _ in pieces], rechunk=True))
    return counter(voices, Rows.of_lengths(lengths, np.concatenate([terms.values for _, terms in pieces])))
