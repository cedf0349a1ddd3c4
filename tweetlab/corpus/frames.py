"""Work is done in Polars, and answers are given in pandas."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    import pandas as pd

_PILE_ROWS = 3_000_000


def to_pandas(frame: pl.DataFrame) -> "pd.DataFrame":
    """Counts become int64, whole numbers with blanks stay whole, and lists are Python lists."""
    import pandas as pd

    def convert(column: pl.Series) -> pd.Series:
        if column.dtype == pl.List:
            return pd.Series(column.to_list(), dtype=object)
        if column.dtype.is_integer() and column.has_nulls():
            return column.cast(pl.Int64).to_pandas(use_pyarrow_extension_array=True).astype("Int64")
        return column.cast(pl.Int64).to_pandas() if column.dtype.is_integer() else column.to_pandas()

    return pd.DataFrame({column.name: convert(column) for column in frame}, copy=False)


def pile_up(
    regroup: Callable[[pl.DataFrame], pl.DataFrame], left: pl.DataFrame, right: pl.DataFrame
) -> pl.DataFrame:
    """Join two tables, and `regroup` them only once they are large. The caller regroups the last.

    Where most keys are distinct, regrouping at every step of a tree would be nearly all of the work.
    """
    both = pl.concat([left, right])
    return regroup(both) if len(both) > _PILE_ROWS else both


def add_counts(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Add two tables of counts: the last column is summed over the others."""
    *keys, count = left.columns
    return (
        pl.concat([left, right], how="vertical_relaxed")
        .group_by(keys)
        .agg(pl.col(count).cast(pl.Int64).sum())
    )
