"""Decide which stored rows are not posts of the corpus: repeats, earlier versions and deleted posts."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.corpus.part import Part

BUCKET_ROWS = 2_000_000  # ids compared at a time
_KEY = ["_key", "_key2"]


@dataclass
class Losses:
    """The rows to leave out, and how many each file loses."""

    dropped_bits: dict[int, np.ndarray]  # by the part's place in the corpus
    duplicates: Counter[str]
    deleted: Counter[str]

    def __add__(self, other: "Losses") -> "Losses":
        bits = dict(self.dropped_bits)
        for place, more in other.dropped_bits.items():
            bits[place] = bits[place] | more if place in bits else more
        return Losses(bits, self.duplicates + other.duplicates, self.deleted + other.deleted)


def without_duplicates(parts: Sequence[Part]) -> tuple[list[Part], Losses]:
    if not parts:
        return [], Losses({}, Counter(), Counter())
    buckets = max(1, math.ceil(sum(part.stored.rows for part in parts) / BUCKET_ROWS))
    losses = parallel.reduce(partial(_losses, parts, buckets), Losses.__add__, range(buckets))
    bits = losses.dropped_bits
    return [
        replace(part, kept_bits=(~bits[place]).tobytes()) if place in bits else part
        for place, part in enumerate(parts)
    ], losses


def _losses(parts: Sequence[Part], buckets: int, bucket: int) -> Losses:
    in_bucket = pl.col("_key") % buckets == bucket
    rows = pl.concat(
        part.scan()
        .select(*_KEY, "_rank", "_tie", "_file", "received_at", place=pl.lit(place, pl.UInt32))
        .with_row_index("row")
        .filter(in_bucket, _is_member(part))
        for place, part in enumerate(parts)
    ).collect()
    noticed = [
        p.scan("notices.parquet").filter(in_bucket, _is_member(p)) for p in parts if p.stored.has_notices
    ]
    notices = pl.concat(noticed).collect() if noticed else rows.clear().with_columns(reason=pl.lit(""))
    notices = notices.group_by(_KEY).agg(deleted=(pl.col("reason") == "deleted").any())
    dropped = (
        rows.filter(pl.col("_key").is_duplicated() | pl.col("_key").is_in(notices["_key"].implode()))
        .join(notices, on=_KEY, how="left")
        .sort(
            "_rank",
            "_tie",
            "received_at",
            "_file",
            "place",
            "row",
            descending=[True] * 2 + [False] * 4,
            nulls_last=True,
        )
        .filter(pl.col("deleted").is_not_null() | ~pl.struct(_KEY).is_first_distinct())
    )
    masks = {}
    if bucket == 0:  # rows of files that share a part with ours, and are not in the corpus
        for place, part in enumerate(parts):
            if part.files is not None:
                masks[place] = ~part.scan().select(_is_member(part)).collect().to_series().to_numpy()
    for (place,), lost in dropped.partition_by("place", as_dict=True).items():
        masks.setdefault(place, np.zeros(parts[place].stored.rows, bool))[lost["row"].to_numpy()] = True
    is_deleted = pl.col("deleted").fill_null(False)
    return Losses(
        {place: np.packbits(mask) for place, mask in masks.items()},
        _by_file(dropped.filter(~is_deleted)),
        _by_file(dropped.filter(is_deleted)),
    )


def _is_member(part: Part) -> pl.Expr:
    return pl.lit(True) if part.files is None else pl.col("_file").is_in(part.files)


def _by_file(rows: pl.DataFrame) -> Counter[str]:
    return Counter(dict(rows["_file"].value_counts().iter_rows()))
