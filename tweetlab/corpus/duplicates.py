"""Decide which stored rows are not posts of the corpus: repeats, earlier versions and deleted posts."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.corpus import part_keys
from tweetlab.corpus.catalog import Receipt, Share, StoredPart
from tweetlab.corpus.part import Part

BUCKET_ROWS = 4_000_000  # keys compared at a time
_SIEVE_BITS = 24
_KEY = ["key", "key2"]

Bits: TypeAlias = dict[int, np.ndarray]  # by a part's place in the corpus, a packed bit for each row


@dataclass
class Losses:
    """The rows to leave out, and how many each file loses."""

    dropped_bits: Bits
    duplicates: np.ndarray  # by the file's place
    deleted: np.ndarray

    def __add__(self, other: "Losses") -> "Losses":
        bits = either(self.dropped_bits, other.dropped_bits)
        return Losses(bits, self.duplicates + other.duplicates, self.deleted + other.deleted)


def distinct_parts(
    receipts: Mapping[str, Receipt], root: str, scheduler: parallel.Scheduler
) -> tuple[list[Part], Losses]:
    """The parts that hold these files' posts, each with a mark on the rows that count."""
    members: dict[StoredPart, dict[int, Share]] = defaultdict(dict)
    for file, receipt in enumerate(receipts.values()):
        for share in receipt.shares:
            members[share.part][file] = share
    tables = [(Part(root, stored), _file_of_slot(stored, shares)) for stored, shares in members.items()]
    buckets = max(1, math.ceil(sum(stored.rows for stored in members) / BUCKET_ROWS))
    work = partial(_losses, tables, len(receipts), buckets)
    losses = parallel.reduce(work, Losses.__add__, range(buckets), scheduler=scheduler)
    parts = []
    for place, (stored, shares) in enumerate(members.items()):
        kept = np.zeros(stored.rows, bool)  # a part may also hold files that are not in the corpus
        for share in shares.values():
            kept[share.start : share.start + share.rows] = True
        if stored.rows:
            bits = np.packbits(kept) & ~losses.dropped_bits.pop(place, np.uint8(0))
            parts.append(Part(root, stored, bits.tobytes()))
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


def _losses(tables: Sequence[tuple[Part, np.ndarray]], files: int, buckets: int, bucket: int) -> Losses:
    suspects = _suspects(tables, buckets, bucket)
    notices = suspects.filter(pl.col("row") < 0).group_by(_KEY)
    dropped = (
        suspects.filter(pl.col("row") >= 0)
        .join(notices.agg(deleted=(pl.col("row") == part_keys.DELETED).any()), on=_KEY, how="left")
        .sort(*_KEY, ~pl.col("rank"), ~pl.col("tie"), "received", "file", "place", "row")
        .filter(pl.col("deleted").is_not_null() | pl.all_horizontal(pl.col(_KEY) == pl.col(_KEY).shift()))
    )
    bits = bits_of(dropped, [part.stored.rows for part, _ in tables])
    file, deleted = dropped["file"].to_numpy(), dropped["deleted"].fill_null(False).to_numpy()
    return Losses(
        bits, np.bincount(file[~deleted], minlength=files), np.bincount(file[deleted], minlength=files)
    )


def _suspects(tables: Sequence[tuple[Part, np.ndarray]], buckets: int, bucket: int) -> pl.DataFrame:
    """The entries in one range of keys whose key occurs twice, and a few more that only begin alike."""
    first, last = (2**64 * edge // buckets - 2**63 for edge in (bucket, bucket + 1))

    def entries(part: Part) -> np.ndarray:
        table = np.asarray(np.load(part.local_path(part_keys.ENDING), mmap_mode="r"))
        return table[:, table[0].searchsorted(first) : table[0].searchsorted(last - 1, "right")]

    keys = np.concatenate([np.empty(0, np.int64), *(entries(part)[0].copy() for part, _ in tables)])
    keys.sort()
    sieve, shift = np.zeros(1 << _SIEVE_BITS, bool), 64 - _SIEVE_BITS
    sieve[keys[1:][keys[1:] == keys[:-1]] >> shift] = True
    found = [np.empty((len(part_keys.FIELDS) + 2, 0), np.int64)]
    for place, (part, file_of_slot) in enumerate(tables):
        table = entries(part)
        table = table.take(np.flatnonzero(sieve[table[0] >> shift]), axis=1)
        file = file_of_slot[table[part_keys.FIELDS.index("slot")]]
        found.append(np.vstack([table, file, np.full(len(file), place)])[:, file >= 0])
    return pl.DataFrame(dict(zip([*part_keys.FIELDS, "file", "place"], np.hstack(found), strict=True)))
