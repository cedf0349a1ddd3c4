"""Counts of independent writers: a repost counts for its original's author, and a copy not at all."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np
import polars as pl

from tweetlab.base.arrays import Rows, distinct, distinct_sorted
from tweetlab.base.executor import Executor
from tweetlab.cache.duplicates import Bits, bits_of, either
from tweetlab.cache.parts import Part
from tweetlab.cache.tokens import PartTokens, Tokens, is_address

COPY_TERMS = 6  # people write the same shorter text without copying it
BUCKET_POSTS = 200_000
_LENGTH_BITS = 10

Result = TypeVar("Result")
Speech: TypeAlias = tuple[pl.Series, Rows]  # each post's writer, and its terms


def without_shared(a: Tokens, b: Tokens) -> tuple[Tokens, Tokens]:
    """Each side without the posts that the other has too."""
    parts = [*a.parts, *b.parts]
    both = _without(a.executor, parts, _keys, parts, "key", _is_shared(len(a.parts)))
    return a.of_posts(both[: len(a.parts)]), b.of_posts(both[len(a.parts) :])


def count_writers(
    tokens: Tokens,
    counter: Callable[[np.ndarray, Rows], Result],
    add: Callable[[Result, Result], Result],
) -> Result:
    """The sum of `counter(writers, terms)` over buckets of posts. A writer is in one bucket only."""
    parts, executor = tokens.parts, tokens.executor
    extras = tokens.lexicon.terms_where(is_address() | pl.col("term").str.starts_with("#"), links=True)
    # Summed over a post, the high bits of these name its bag of terms and the low bits count them.
    marks = np.random.default_rng(0).integers(2**64, size=len(extras), dtype=np.uint64) << _LENGTH_BITS | 1
    marks[extras] = 0  # copiers add their own
    own_marks, buckets = [marks.take(part.numbers) for part in parts], _buckets(parts)
    is_copy = pl.col("writer") != pl.col("writer").min().over("bag")
    kept = _without(executor, parts, _long_posts, list(zip(parts, own_marks, strict=True)), "bag", is_copy)
    shares, count = (
        list(zip(tokens.of_posts(kept).parts, own_marks, strict=True)),
        partial(_count_bucket, counter),
    )
    return executor.shuffle(partial(_deal_speech, buckets), count, add, shares, buckets)


def writers_of_each(writers: np.ndarray, things: np.ndarray) -> np.ndarray:
    """Given a writer and a thing's number for each use, how many distinct writers used each number."""
    return np.bincount(distinct_sorted(things.astype(np.int64) << 32 | writers) >> 32)


def _buckets(parts: Sequence[PartTokens]) -> int:
    return sum(part.part.stored.rows for part in parts) // BUCKET_POSTS + 1


def _without(
    executor: Executor,
    parts: Sequence[PartTokens],
    read: Callable,
    shares: Sequence,
    by: str,
    unwanted: pl.Expr,
) -> list[Part]:
    """Bring together the rows that agree in `by`, from what `read` gives for each part, and drop some."""
    buckets, sizes = _buckets(parts), [part.part.stored.rows for part in parts]
    deal, find = partial(_deal_rows, read, by, buckets), partial(_find_rows, unwanted, sizes)
    dropped = executor.shuffle(deal, find, either, list(enumerate(shares)), buckets)
    return [
        part.part.without(dropped[place]) if place in dropped else part.part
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


def _keys(part: PartTokens) -> pl.DataFrame:
    return part.part.keys().to_frame().with_row_index("row")[part.part.rows()]


def _long_posts(share: tuple[PartTokens, np.ndarray]) -> pl.DataFrame:
    return _writers(*share).filter(pl.col("bag") % 2**_LENGTH_BITS >= COPY_TERMS)


def _writers(part: PartTokens, marks: np.ndarray) -> pl.DataFrame:
    """row, writer, bag."""
    is_repost = pl.col("kind") == "repost"
    original = pl.coalesce("original_author_id", "original_author", "original_id")
    account = pl.when(is_repost).then(original).otherwise("author_id")
    writer = pl.when(account.is_not_null()).then(account.hash()).alias("writer")
    posts = part.part.read(writer, is_repost.alias("repost"), numbered=True)
    tokens = part.tokens(posts["row"].to_numpy())
    running = np.zeros(len(tokens.values) + 1, np.uint64)
    np.cumsum(marks.take(tokens.values), out=running[1:])
    posts = posts.with_columns(bag=pl.Series(np.diff(running[tokens.offsets])))
    if posts["writer"].has_nulls():
        nameless = pl.when("repost").then("bag").otherwise(part.part.keys().gather(posts["row"]))
        posts = posts.with_columns(pl.coalesce("writer", nameless))
    return posts.drop("repost")


def _deal_speech(buckets: int, share: tuple[PartTokens, np.ndarray]) -> list[Speech]:
    posts = _writers(*share)
    terms, dealt = share[0].terms(), _dealt(posts.with_row_index(), "writer", buckets)
    return [(own["writer"], terms.take(own["index"].to_numpy())) for own in dealt]


def _count_bucket(counter: Callable[[np.ndarray, Rows], Result], pieces: list[Speech]) -> Result:
    lengths = np.concatenate([terms.lengths for _, terms in pieces])
    _, writers = distinct(pl.concat([writers for writers, _ in pieces], rechunk=True))
    return counter(writers, Rows.of_lengths(lengths, np.concatenate([terms.values for _, terms in pieces])))
