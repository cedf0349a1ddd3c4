"""Read back a table that tweetlab made: an export, or the result of `corpus.posts()`."""

import polars as pl

from tweetlab.base.frames import distinct_names
from tweetlab.readers import exported
from tweetlab.readers.schema import KINDS, SCHEMA, TIME, WORDS
from tweetlab.readers.tables import cells
from tweetlab.readers.tables.cells import exact_ids
from tweetlab.readers.tables.dates import DateReader


def unescaped(frame: pl.DataFrame, mark: str) -> pl.DataFrame:
    """Undo the escape of formulas, in the rows whose mark says that they have it."""
    marks = frame[mark].cast(pl.String)
    exported.check_versions(marks.drop_nulls().unique())
    is_escaped = marks.str.ends_with(exported.ESCAPED).fill_null(False)
    if not is_escaped.any():
        return frame

    def undone(text: pl.Series) -> pl.Series:
        return text.to_frame("text").select(exported.unescape(pl.col("text"))).to_series()

    names = distinct_names(undone(pl.Series(frame.columns)))
    return pl.DataFrame(
        {
            name: undone(column).zip_with(is_escaped, column) if column.dtype == pl.String else column
            for name, column in zip(names, frame, strict=True)
        }
    )


def restored(column: pl.Series, kind: pl.DataType, dates: DateReader, last: bool) -> pl.Series:
    """A column of text in the type that it had."""
    if column.dtype != pl.String or kind == pl.String:
        return column
    if kind == WORDS:
        return cells.words(column)
    if kind == TIME:
        return dates.read(column, last=last)
    if kind == pl.Boolean:
        return column.to_frame("cell").select(cells.flag(pl.col("cell")).alias(column.name)).to_series()
    as_float = column.cast(pl.Float64, strict=False)  # pandas writes whole numbers with blanks as 7.0
    return column.cast(kind, strict=False).fill_null(as_float.cast(kind, strict=False))


def to_posts(table: pl.DataFrame, dates: DateReader, last: bool) -> pl.DataFrame:
    """Nothing is interpreted again, though a spreadsheet may since have rounded the ids."""
    posts = pl.DataFrame([restored(column, SCHEMA[column.name], dates, last) for column in table])
    ids = [name for name in posts.columns if name.endswith("id")]
    posts = posts.with_columns(
        exact_ids(posts[name], posts["text"] if name == "id" else None, own=True) for name in ids
    )
    return posts.with_columns(pl.when(pl.col("kind").is_in(KINDS)).then("kind")) if "kind" in posts else posts
