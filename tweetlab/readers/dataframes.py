"""Turn pandas tables into Polars ones, and columns of any type into text."""

import datetime as dt
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

if TYPE_CHECKING:
    import pandas as pd


def to_polars(table: "pd.DataFrame | pl.DataFrame") -> pl.DataFrame:
    """A named index becomes the first columns, and a column of mixed types becomes text."""
    if isinstance(table, pl.DataFrame):
        return table
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    columns = [table.index.get_level_values(name).to_series() for name in levels]
    columns += [table.iloc[:, place] for place in range(table.shape[1])]
    names = distinct_names(str(column.name) for column in columns)
    return pl.DataFrame([_converted(column).alias(name) for name, column in zip(names, columns, strict=True)])


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name.

    >>> distinct_names(["a", "b", "a"])
    ['a', 'b', 'a_2']
    """
    taken: dict[str, int] = {}
    for name in names:
        free = name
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
        return words.replace("", None).scatter(odd, _spelled(column.gather(odd)))
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        return _spelled(column).alias(column.name)
    return column.cast(pl.String)


def _converted(column: "pd.Series") -> pl.Series:
    try:
        array = pa.array(column, from_pandas=True)
        # Arrow would drop the zones of mixed times, and turn exact ids into floats beside one rounded id.
        mixed = column.dtype == object and (
            pa.types.is_floating(array.type) or pa.types.is_temporal(array.type)
        )
        if not mixed and not isinstance(array.type, pa.BaseExtensionType):
            return pl.Series(array)
    except (pa.ArrowException, OverflowError, ValueError, TypeError):
        pass
    return _spelled(column.astype(object).where(column.notna(), None))


def _spelled(values: Any) -> pl.Series:
    return pl.Series(
        [None if value is None else _spell(value) for value in values.to_list()], dtype=pl.String
    )


def _spell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple | dict):
        value = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    text = value.isoformat() if isinstance(value, dt.date) else str(value)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # half an emoji is not text
