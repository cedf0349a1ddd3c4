"""Turn one frame of a table's rows into the schema's columns, with the table's other columns beside them."""

from collections.abc import Mapping

import polars as pl

from tweetlab.readers import exported
from tweetlab.readers.dataframes import as_text, distinct_names
from tweetlab.readers.schema import SCHEMA
from tweetlab.readers.tables import cells, own, posts
from tweetlab.readers.tables.dates import DateReader
from tweetlab.readers.tables.names import Columns, recognise


def convert(
    frame: pl.DataFrame, given: Mapping[str, str | int | None], dates: DateReader, last: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A post for each row, and the cells that it was made from, by role."""
    columns = recognise(frame.columns, given)
    if columns.mark:
        frame = own.unescaped(frame, columns.mark)
        columns = recognise(frame.columns, given)
    sources = {role: frame[name] for role, name in columns.roles.items()}
    written = pl.DataFrame(
        {
            role: one if columns.own and one.dtype == SCHEMA[role] else as_text(one)
            for role, one in sources.items()
        }
    )
    if columns.own:
        made = own.to_posts(written, dates, last)
    else:
        written = _joined_times(written.with_columns(cells.filled(pl.exclude(posts.TEXTS)).name.keep()))
        made = posts.to_posts(written, columns, dates, last)
        made = made.select(name for name in SCHEMA if name in made)
    spent = {name for role, name in columns.roles.items() if columns.own or _is_spent(role, made, written)}
    others = [one for one in frame if one.name not in spent and one.name != columns.mark and one.count()]
    names = distinct_names([*SCHEMA, *(_extra_name(one.name) for one in others)])[len(SCHEMA) :]
    extras = [_extra(one, columns).alias(name) for name, one in zip(names, others, strict=True)]
    return made.hstack(extras), written


def _joined_times(written: pl.DataFrame) -> pl.DataFrame:
    """A date, a time of day and a zone may each have a column."""
    if not {"created_at", "date", "clock"}.issubset(written.columns):
        return written
    date, clock = pl.col("date").str.replace(r"[T ]00:00:00$", ""), pl.col("clock")
    pieces, apart = [date, clock], clock.str.contains(r"^\d\d?:\d\d") & ~date.str.contains(":")
    if "zone" in written:
        pieces.append(pl.col("zone").str.extract(r"^([+-]\d\d:?\d\d|[A-Z]{3,4})$"))
    else:  # another column of whole times may have the zone
        apart &= pl.col("created_at") == pl.col("date")
    joined = pl.concat_str(pieces, separator=" ", ignore_nulls=True)
    return written.with_columns(created_at=pl.when(apart).then(joined).otherwise("created_at"))


def _is_spent(role: str, made: pl.DataFrame, written: pl.DataFrame) -> bool:
    """Did a column's content go into the schema? If not, it is kept beside the schema's columns."""
    if role in ("kind", "platform", "media") or role not in SCHEMA:  # these names may be a user's own labels
        return role.startswith(("repost_", "quote_", "long_"))
    return role not in ("id", "created_at") or bool(made[role].count()) or not written[role].count()


def _extra(column: pl.Series, columns: Columns) -> pl.Series:
    """Numbers, booleans or text, so that columns of one name from several files can be put together."""
    kind = column.dtype
    if columns.mark and (marked := exported.marked_types(columns.mark).get(column.name)):
        return own.restored(column, marked, DateReader(), last=True)
    if kind == pl.Boolean or (columns.own and kind in exported.TYPES.values()):
        return column
    if kind == pl.String:
        return column if columns.mark else cells.typed(column)
    number = (
        column.cast(pl.Int64 if kind.is_integer() else pl.Float64, strict=False)
        if kind.is_numeric()
        else None
    )
    return number if number is not None and number.count() == column.count() else as_text(column)


def _extra_name(name: str) -> str:
    """Names that begin with "_" are the cache's own."""
    name = name.lstrip("_") or "column"
    return f"{name}_in_file" if name.lower() in SCHEMA else name
