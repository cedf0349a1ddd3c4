"""An export that lies among its sources repeats their posts, and those without an id show no duplicate."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from tweetlab.base.executor import Executor
from tweetlab.base.storage import legible
from tweetlab.cache.catalog import Receipt
from tweetlab.cache.duplicates import Losses, bits_of
from tweetlab.cache.parts import Part

_PSEUDONYM = r"(?:anon|post)_[a-z0-9]{12}|/0[0-9]{12}"  # of an account, a post, or the number in a link


def without_copies(
    parts: list[Part], receipts: Mapping[str, Receipt], losses: Losses, executor: Executor
) -> tuple[list[Part], Losses]:
    """Leave out an export's posts that have no true id, if the other files hold all their unmasked texts."""
    receipts = {legible(path): receipt for path, receipt in receipts.items()}  # as parts spell them
    exports = [path for path, receipt in receipts.items() if receipt.tally.is_export]
    sources = [path for path, receipt in receipts.items() if receipt.tally.posts and path not in exports]
    if not exports or not sources:
        return parts, losses
    found = executor.map(partial(_unnamed, exports), parts)
    rows = pl.concat(one.with_columns(place=place) for place, one in enumerate(found))
    if rows.is_empty():
        return parts, losses
    held = pl.concat(executor.map(partial(_held, sources, rows["text"].unique()), parts))
    is_held = pl.col("text").is_in(held.implode())
    rows = rows.filter(((is_held | pl.col("masked")).all() & is_held.any()).over("_file"))
    counts = dict(rows["_file"].value_counts().rows())
    duplicates = losses.duplicates + np.array([counts.get(path, 0) for path in receipts])
    bits = bits_of(rows, [part.stored.rows for part in parts])
    parts = [part.without(bits[place]) if place in bits else part for place, part in enumerate(parts)]
    return parts, replace(losses, duplicates=duplicates)


def _unnamed(exports: list[str], part: Part) -> pl.DataFrame:
    masked = pl.col("text").str.contains(_PSEUDONYM).alias("masked")
    posts = part.read("_file", "id", pl.col("text").hash(), masked, numbered=True)
    is_unnamed = pl.col("id").str.contains(_PSEUDONYM).fill_null(True)
    return posts.filter(pl.col("_file").is_in(exports), is_unnamed).drop("id")


def _held(sources: list[str], texts: pl.Series, part: Part) -> pl.Series:
    posts = part.stored_rows("_file", pl.col("text").hash())
    return posts.filter(pl.col("_file").is_in(sources), pl.col("text").is_in(texts.implode()))[
        "text"
    ].unique()
