"""Excel workbooks. Every sheet that has a column of text is read."""

import errno
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import polars as pl

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.tables.columns import SEARCHED_ROWS, describe_lack, find_header
from tweetlab.readers.tables.table import FRAME_ROWS, Table

# A sheet is held whole while it is read.
MAX_SHEET_CELLS = 100_000_000
MAX_SHEET_BYTES = 4 << 30
_EXACT_NUMBERS = 10**15
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')


def _read(document: Document, batch: Batch) -> None:
    for name, rows in _sheets(document.seekable()):
        first = list(islice(rows, SEARCHED_ROWS))
        top = [[_spell(cell) or "" for cell in row] for row in first]
        if not (header := find_header(top, document.options.get("columns", {}))):
            if any(top):
                batch.note(f"sheet {name!r} is {describe_lack(top[0])}")
            continue
        table, body = (
            Table(header.names, "xlsx", document.options, batch, header.guesses),
            chain(first[header.rows :], rows),
        )
        while block := list(islice(body, FRAME_ROWS)):
            columns = ([*map(_spell, column)] for column in zip(*block, strict=True))
            table.add(pl.DataFrame(list(columns), dict.fromkeys(header.names, pl.String), orient="col"))
        table.finish()


def _sheets(file: IO[bytes]) -> Iterator[tuple[str, Iterator[Sequence[Any]]]]:
    import python_calamine

    try:
        _check_size(file)
        file.seek(0)
        book = python_calamine.load_workbook(file)
        for sheet in book.sheets_metadata:
            if sheet.typ == python_calamine.SheetTypeEnum.WorkSheet:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                if cells.height:
                    yield sheet.name, cells.iter_rows()
    except (
        python_calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        EOFError,
        OSError,
    ) as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise  # the disk or the network failed, and another try may succeed
        raise ValueError(f"the workbook is damaged ({error})") from None


def _check_size(file: IO[bytes]) -> None:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as member:
                last = _LAST_CELL.search(member.read(4_096))
            width = (
                sum((letter - 64) * 26**place for place, letter in enumerate(last[1][::-1])) if last else 0
            )
            if entry.file_size > MAX_SHEET_BYTES or (last and width * int(last[2]) > MAX_SHEET_CELLS):
                raise ValueError(
                    f"{entry.filename} is over the limit of {MAX_SHEET_CELLS:,} cells or"
                    f" {MAX_SHEET_BYTES >> 30} GB; delete any stray cells, or save it as CSV"
                )


def _spell(cell: Any) -> str | None:
    """A number too long to be exact keeps its point or exponent, by which a rounded id is known."""
    if type(cell) is str:
        return cell or None
    if type(cell) is float and cell.is_integer() and abs(cell) < _EXACT_NUMBERS:
        return str(int(cell))
    return str(cell)


FORMAT = FileFormat(lambda document: document.head.startswith(b"PK\x03\x04"), _read)
