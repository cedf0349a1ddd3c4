"""A part's key table: what finds its duplicates, sorted so that any range of keys is at hand."""

import io

import numpy as np
import polars as pl

from tweetlab.readers.schema import SCHEMA

ENDING = "keys.npy"
FIELDS = ("key", "key2", "rank", "tie", "received", "slot", "row")  # `slot` numbers the part's files
DELETED, SUPERSEDED = -1, -2  # in place of a row: a notice about the post with this key


def key_table(posts: pl.DataFrame, notices: pl.DataFrame) -> bytes:
    """A NumPy file with a row for each of FIELDS. Both frames have the column `_slot`."""
    # The id of a post from no known platform may be a row number, so its text must agree too.
    rows = posts.select(
        *_identity(pl.coalesce("platform", "text")),
        *_preference(),
        received=pl.col("received_at").dt.epoch("us").fill_null(2**62),
        slot="_slot",
        row=pl.row_index(),
    )
    marks = notices.select(
        *_identity(pl.col("platform")),
        slot="_slot",
        row=pl.when(reason="deleted").then(DELETED).otherwise(SUPERSEDED),
    )
    known = pl.concat([rows.cast(pl.Int64), marks.cast(pl.Int64)], how="diagonal").drop_nulls("key")
    table = known.select(FIELDS).fill_null(0).sort("key").to_numpy(order="fortran").T
    np.save(buffer := io.BytesIO(), table)
    return buffer.getvalue()


def _identity(scope: pl.Expr) -> list[pl.Expr]:
    """128 bits that name a post, and are null for one without an id."""
    name = pl.concat_str(scope, "id", separator=" ")
    known = pl.when(pl.col("id").is_not_null())
    return [known.then(name.hash(seed).reinterpret(signed=True)).alias(FIELDS[seed]) for seed in (0, 1)]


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
