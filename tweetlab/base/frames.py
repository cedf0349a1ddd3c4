"""Work is done in Polars, and answers are given in pandas."""

import datetime as dt
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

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


def to_polars(table: "pd.DataFrame | pl.DataFrame") -> pl.DataFrame:
    """A named index becomes the first columns, and a column of mixed types becomes text."""
    if isinstance(table, pl.DataFrame):
        return table
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    columns = [table.index.get_level_values(name).to_series() for name in levels]
    columns += [table.iloc[:, place] for place in range(table.shape[1])]
    names = distinct_names(str(column.name) for column in columns)
    return pl.DataFrame([to_series(column).alias(name) for name, column in zip(names, columns, strict=True)])


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name, and end with "_" one that Polars would take for a pattern.

    >>> distinct_names(["a", "b", "a"])
    ['a', 'b', 'a_2']
    """
    taken: dict[str, int] = {}
    for name in names:
        free = name = name + "_" * (name == "*" or (name.startswith("^") and name.endswith("$")))
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return list(taken)


def as_text(column: pl.Series) -> pl.Series:
    """Times in ISO 8601, lists of words with spaces between, and other nested values as JSON."""
    kind = column.dtype
    if isinstance(kind, pl.Datetime):
        zone = {None: "", "UTC": "Z"}.get(kind.time_zone, "%:z")
        return column.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{zone}")
    if kind == pl.List(pl.String):
        words = column.list.join(" ", ignore_nulls=False)
        is_odd = column.list.eval(pl.element().str.contains(r"^$|^\[|\s").fill_null(True)).list.any()
        odd = is_odd.arg_true()
        return words.replace("", None).scatter(odd, _spelled(column.gather(odd).to_list()))
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        return _spelled(column.to_list()).alias(column.name)
    return column.cast(pl.String)


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Give each field of an object a column, as `user.screen_name`, and spell out what still nests."""

    def leaves(column: pl.Series, name: str) -> Iterator[tuple[str, pl.Series]]:
        if isinstance(column.dtype, pl.Struct):
            for field in column.struct.unnest():
                yield from leaves(field, f"{name}.{field.name}")
        else:
            is_plain = column.dtype == pl.List(pl.String) or not (
                column.dtype.is_nested() or column.dtype == pl.Object
            )
            yield name, column if is_plain else as_text(column)

    found = [leaf for column in frame for leaf in leaves(column, column.name)]
    names = distinct_names(name for name, _ in found)
    return pl.DataFrame({name: column for name, (_, column) in zip(names, found, strict=True)})


def to_series(values: "pd.Series | list[Any]") -> pl.Series:
    """Values in their own type if they share one, or else as text."""
    is_list = isinstance(values, list)
    with suppress(pa.ArrowException, OverflowError, ValueError, TypeError, pl.exceptions.PolarsError):
        array = pa.array(values, from_pandas=not is_list)
        # Arrow would drop the zones of mixed times.
        is_lossy = getattr(values, "dtype", None) == "O" and pa.types.is_temporal(array.type)
        if not is_lossy and not isinstance(array.type, pa.BaseExtensionType):
            return pl.Series(array)
    return _spelled(values if isinstance(values, list) else values.astype(object).where(values.notna(), None))


def _spelled(values: Iterable[Any]) -> pl.Series:
    return pl.Series([None if value is None else _spell(value) for value in values], dtype=pl.String)


def _spell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple | dict):
        value = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    text = value.isoformat() if isinstance(value, dt.date) else str(value)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # half an emoji is not text


def compact(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy of some rows that no longer holds on to the texts of all the rows they were taken from."""
    return pl.DataFrame(rows.to_arrow())


def by_frequency(counts: pl.DataFrame, *groups: str) -> pl.DataFrame:
    """Within any groups, the highest `count` first. Ties go by `term`, so file order never matters."""
    import pyarrow.compute as pc  # it sorts strings twice as fast as Polars

    order = [*((name, "ascending") for name in groups), ("count", "descending"), ("term", "ascending")]
    table = counts.select(name for name, _ in order).to_arrow(compat_level=pl.CompatLevel.oldest())
    return counts[pl.Series(pc.sort_indices(table, order))]
