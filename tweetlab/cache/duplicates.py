"""Decide which stored rows are not posts of the corpus: repeats, earlier versions and deleted posts."""

import io
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import polars as pl

from tweetlab.base.executor import Executor
from tweetlab.cache.catalog import KEYS, Receipt, Share, StoredPart
from tweetlab.cache.folder import Cache
from tweetlab.readers.schema import SCHEMA, key_hash

BUCKET_ROWS = 4_000_000  # keys compared at a time
_SIEVE_BITS = 24
_KEY = ["key", "key2"]

Bits: TypeAlias = dict[int, np.ndarray]  # by a part's place in the corpus, a packed bit for each row
FIELDS = ("key", "key2", "rank", "tie", "received", "slot", "row")  # `slot` numbers the part's files
DELETED, SUPERSEDED = -1, -2  # in place of a row: a notice about the post with this key


@dataclass
class Losses:
    """The rows to leave out, and how many each file loses."""

    dropped_bits: Bits
    duplicates: np.ndarray  # by the file's place
    deleted: np.ndarray

    def __add__(self, other: "Losses") -> "Losses":
        bits = either(self.dropped_bits, other.dropped_bits)
        return Losses(bits, self.duplicates + other.duplicates, self.deleted + other.deleted)


def find_duplicates(
    receipts: Mapping[str, Receipt], cache: Cache, executor: Executor
) -> tuple[dict[StoredPart, bytes], Losses]:
    """The parts that hold these files' posts, each with a bit for each row that counts."""
    members: dict[StoredPart, dict[int, Share]] = defaultdict(dict)
    for file, receipt in enumerate(receipts.values()):
        for share in receipt.shares:
            members[share.part][file] = share
    tables = [(stored, _file_of_slot(stored, shares)) for stored, shares in members.items()]
    buckets = max(1, math.ceil(sum(stored.rows for stored in members) / BUCKET_ROWS))
    losses = executor.reduce(
        partial(_losses, cache, tables, len(receipts), buckets), Losses.__add__, range(buckets)
    )
    parts = {}
    for place, (stored, shares) in enumerate(members.items()):
        kept = np.zeros(stored.rows, bool)  # a part may also hold files that are not in the corpus
        for share in shares.values():
            kept[share.start : share.start + share.rows] = True
        if stored.rows:
            parts[stored] = (np.packbits(kept) & ~losses.dropped_bits.pop(place, np.uint8(0))).tobytes()
    return parts, losses


def bits_of(rows: pl.DataFrame, sizes: Sequence[int]) -> Bits:
    """The bits of the rows that the columns `place` and `row` name, in parts of these sizes."""
    bits = {}
    for (place,), own in rows.select("place", "row").partition_by("place", as_dict=True).items():
        mask = np.zeros(sizes[place], bool)
        mask[own["row"].to_numpy()] = True
        bits[place] = np.packbits(mask)
    return bits


def either(left: Bits, right: Bits) -> Bits:
    return left | right | {place: left[place] | right[place] for place in left.keys() & right.keys()}


def _file_of_slot(stored: StoredPart, shares: Mapping[int, Share]) -> np.ndarray:
    files = np.full(stored.files, -1)
    files[[share.slot for share in shares.values()]] = list(shares)
    return files


def _losses(
    cache: Cache, tables: Sequence[tuple[StoredPart, np.ndarray]], files: int, buckets: int, bucket: int
) -> Losses:
    suspects = _suspects(cache, tables, buckets, bucket)
    notices = suspects.filter(pl.col("row") < 0).group_by(_KEY)
    dropped = (
        suspects.filter(pl.col("row") >= 0)
        .join(notices.agg(deleted=(pl.col("row") == DELETED).any()), on=_KEY, how="left")
        .sort(*_KEY, ~pl.col("rank"), ~pl.col("tie"), "received", "file", "place", "row")
        .filter(pl.col("deleted").is_not_null() | pl.all_horizontal(pl.col(_KEY) == pl.col(_KEY).shift()))
    )
    bits = bits_of(dropped, [part.rows for part, _ in tables])
    file, deleted = dropped["file"].to_numpy(), dropped["deleted"].fill_null(False).to_numpy()
    return Losses(
        bits, np.bincount(file[~deleted], minlength=files), np.bincount(file[deleted], minlength=files)
    )


def _suspects(
    cache: Cache, tables: Sequence[tuple[StoredPart, np.ndarray]], buckets: int, bucket: int
) -> pl.DataFrame:
    """The entries in one range of keys whose key occurs twice, and a few more that only begin alike."""
    first, last = (2**64 * edge // buckets - 2**63 for edge in (bucket, bucket + 1))

    def entries(part: StoredPart) -> np.ndarray:
        table = np.asarray(np.load(cache.local_copy(cache.path(part.name, KEYS)), mmap_mode="r"))
        return table[:, table[0].searchsorted(first) : table[0].searchsorted(last - 1, "right")]

    keys = np.concatenate([np.empty(0, np.int64), *(entries(part)[0].copy() for part, _ in tables)])
    keys.sort()
    sieve, shift = np.zeros(1 << _SIEVE_BITS, bool), 64 - _SIEVE_BITS
    sieve[keys[1:][keys[1:] == keys[:-1]] >> shift] = True
    found = [np.empty((len(FIELDS) + 2, 0), np.int64)]
    for place, (part, file_of_slot) in enumerate(tables):
        table = entries(part)
        table = table.take(np.flatnonzero(sieve[table[0] >> shift]), axis=1)
        file = file_of_slot[table[FIELDS.index("slot")]]
        found.append(np.vstack([table, file, np.full(len(file), place)])[:, file >= 0])
    return pl.DataFrame(dict(zip([*FIELDS, "file", "place"], np.hstack(found), strict=True)))


def key_table(posts: pl.DataFrame, notices: pl.DataFrame) -> bytes:
    """A NumPy file with a row for each of FIELDS, sorted so that any range of keys is at hand.

    Both frames have the column `_slot`.
    """
    identity = [key_hash(seed).reinterpret(signed=True).alias(name) for seed, name in enumerate(_KEY)]
    rows = posts.select(
        *identity,
        *_preference(),
        received=pl.col("received_at").dt.epoch("us").fill_null(2**62),
        slot="_slot",
        row=pl.row_index(),
    )
    marks = notices.with_columns(text=pl.lit(None, pl.String)).select(
        *identity,
        slot="_slot",
        row=pl.when(reason="deleted").then(DELETED).otherwise(SUPERSEDED),
    )
    known = pl.concat([rows.cast(pl.Int64), marks.cast(pl.Int64)], how="diagonal").drop_nulls("key")
    table = known.select(FIELDS).fill_null(0).sort("key").to_numpy(order="fortran").T
    np.save(buffer := io.BytesIO(), table)
    return buffer.getvalue()


def _preference() -> list[pl.Expr]:
    facts = [name for name in SCHEMA if name != "received_at"]
    # Of two records of one post, the later edit wins, then whole text, then more fields, then longer text.
    rank = (
        pl.col("edited_at").dt.epoch("s").fill_null(0).clip(0, 2**33 - 1) * 2**30
        + (~pl.col("truncated")).cast(pl.Int64) * 2**29
        + pl.sum_horizontal(pl.col(facts).is_not_null()).cast(pl.Int64) * 2**24
        + pl.col("text").str.len_bytes().clip(0, 2**24 - 1).cast(pl.Int64)
    )
    # Then the more liked, which was seen later, then a hash: the order of the files never decides.
    content = pl.struct("text", "author_id", "author", "created_at", "lang", "kind", "reposts").hash()
    tie = pl.col("likes").fill_null(0).clip(0, 2**31 - 1) * 2**32 + (content % 2**32).cast(pl.Int64)
    return [rank.alias("rank"), tie.alias("tie")]
