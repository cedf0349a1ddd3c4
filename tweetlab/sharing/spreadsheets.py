"""Every CSV and xlsx file is written here, so that no text in one is ever run as a formula."""

import io
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any

import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import as_text, distinct_names, to_polars
from tweetlab.readers.exported import escape

if TYPE_CHECKING:
    import pandas as pd

SHEET_ROWS = 1_048_575  # under the header
CELL_CHARACTERS = 32_767
_EXACT_NUMBERS = 10**15  # a spreadsheet keeps 15 digits


def write_csv(table: "pd.DataFrame | pl.DataFrame", path: Place) -> None:
    """Save a table. Text that begins with =, +, - or @ gets an apostrophe; numbers stay numbers.

    A named pandas index is written as the first columns. The file appears whole or not at all.

    >>> write_csv(pl.DataFrame({"value": ["@ann"], "change": [-2]}), "top.csv")
    >>> storage.read_bytes("top.csv").decode("utf-8-sig").split()
    ['value,change', "'@ann,-2"]
    """
    with storage.replacing(path) as file:
        stream_csv([to_polars(table)], file)


def csv_bytes(table: "pd.DataFrame | pl.DataFrame") -> bytes:
    """What `write_csv` would write."""
    stream_csv([to_polars(table)], buffer := io.BytesIO())
    return buffer.getvalue()


def stream_csv(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """Write frames of one schema as UTF-8, with the byte-order mark that Excel needs to know it."""
    for place, frame in enumerate(frames):
        _cells(frame, escape).write_csv(file, include_header=not place, include_bom=not place)


def stream_xlsx(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> int:
    """Write frames of one schema, going on to a new sheet when one is full. Returns the number of sheets."""
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        # The text format keeps a cell text even when it is edited.
        style, sheet, line = book.add_format({"num_format": "@"}), book.add_worksheet("posts"), 0
        for frame in frames:
            cells = _cells(frame, _escape_apostrophes)
            names = cells.columns
            line = line or _write_row(sheet, 0, names, names, style)
            for row in cells.iter_rows():
                if line > SHEET_ROWS:
                    sheet = book.add_worksheet(f"posts {len(book.worksheets()) + 1}")
                    line = _write_row(sheet, 0, names, names, style)
                line = _write_row(sheet, line, row, names, style)
        return len(book.worksheets())


def _escape_apostrophes(text: pl.Expr) -> pl.Expr:
    """A text cell is never run, so only text that would be taken for escaped text needs the escape."""
    return pl.when(text.str.starts_with("'")).then(escape(text)).otherwise(text)


def _write_row(sheet: Any, line: int, row: Iterable[Any], names: list[str], style: Any) -> int:
    for column, value in enumerate(row):
        if value is None:
            continue
        if type(value) is bool:
            sheet.write_boolean(line, column, value)
        elif type(value) is int and abs(value) < _EXACT_NUMBERS:
            sheet.write_number(line, column, value)
        elif len(text := str(value)) > CELL_CHARACTERS:
            raise TweetlabError(
                f"Row {line + 1:,} has {len(text):,} characters in {names[column]}, and an xlsx cell holds"
                f" {CELL_CHARACTERS:,}. Export as .csv or .parquet."
            )
        elif text.startswith("<r>"):  # XlsxWriter would take it for its own markup, and not escape it
            sheet.write_rich_string(line, column, "<", "r", text[2:], style)
        else:
            sheet.write_string(line, column, text, style)
    return line + 1


def _cells(frame: pl.DataFrame, guard: Any) -> pl.DataFrame:
    """Numbers and booleans as they are, and all else as guarded text."""

    def guarded(text: pl.Series) -> pl.Series:
        return text.to_frame("text").select(guard(pl.col("text"))).to_series()

    names = distinct_names(guarded(pl.Series(frame.columns, dtype=pl.String)))
    return pl.DataFrame(
        {
            name: column
            if column.dtype.is_numeric() or column.dtype == pl.Boolean
            else guarded(as_text(column))
            for name, column in zip(names, frame, strict=True)
        }
    )
