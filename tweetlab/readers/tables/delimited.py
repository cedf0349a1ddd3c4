"""CSV and TSV files. Sound blocks are parsed at once; in others a bad row costs itself alone."""

import codecs
import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any

import polars as pl

from tweetlab.base.storage import encoding_of
from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.tables.columns import (
    MAX_COLUMNS,
    SEARCHED_ROWS,
    Header,
    describe_lack,
    find_header,
    recognise,
    usual_width,
)
from tweetlab.readers.tables.table import Table

MAX_ROW_BYTES = 16 << 20
_MAX_ROW_LINES = 10_000
_ANY_CELL = 2**31 - 1  # rows have a limit of their own
_LIMIT_LOCK = threading.Lock()
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
# After the standard's quoting: quotes escaped by backslashes, as PHP and Spark write, and no quoting at all.
_QUOTINGS: list[dict[str, Any]] = [{}, {"escapechar": "\\"}, {"quoting": csv.QUOTE_NONE}]

BLOCK_BYTES = 8 << 20
_TABLE_NAME = re.compile(r"\.(?:csv|tsv|tab|psv)(?:\.\w+)?$", re.IGNORECASE)
_QUOTED = re.compile(r'^"(.*)"$')
_OPEN_ESCAPE = re.compile(r"&#?\w{1,8}$")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class Dialect:
    names: list[str]
    separator: str
    spaced: bool  # a space follows each separator
    skipped_lines: int
    needed: int  # a row may leave out empty cells at its end, but not those of known columns


def read_frames(blocks: Iterable[bytes], dialect: Dialect, batch: Batch) -> Iterator[pl.DataFrame]:
    """Frames of text from blocks of UTF-8, which may end anywhere."""
    rest, line = b"", 0
    for block in chain(blocks, [b""]):
        data, at = rest + block, 0
        while line < dialect.skipped_lines and (end := _LINE.match(data, at).end()) < len(data) + (not block):  # type: ignore[union-attr]
            at, line = end, line + 1
        if line < dialect.skipped_lines:
            rest = data[at:]
            continue
        data = data[at:]
        end = _last_row_end(data) if block else len(data)
        frame = _parse_sound(data[:end], dialect) if end else None
        if frame is None:
            frame, end, lines = _parse_damaged(data, dialect, batch, line, final=not block)
        else:
            lines = data.count(b"\n", 0, end)
        if end > MAX_ROW_BYTES:
            fits = frame.select(pl.sum_horizontal(pl.all().str.len_bytes()) <= MAX_ROW_BYTES).to_series()
            if not fits.all():
                batch.reject(
                    0, f"a row is over the limit of {MAX_ROW_BYTES >> 20} MB", len(fits) - int(fits.sum())
                )
                frame = frame.filter(fits)
        rest, line = data[end:], line + lines
        yield frame
        if len(rest) > MAX_ROW_BYTES:
            raise ValueError(
                f"line {line + 1:,} begins a row that is over the limit of {MAX_ROW_BYTES >> 20} MB"
            )


def _last_row_end(data: bytes) -> int:
    """After the last line break that is outside quotes, if the quotes are sound."""
    end, quotes = len(data), data.count(b'"')
    for _ in range(_MAX_ROW_LINES):
        start = data.rfind(b"\n", 0, end)
        quotes -= data.count(b'"', start + 1, end)
        if start < 0 or quotes % 2 == 0:
            return start + 1
        end = start
    return 0


def _parse_sound(data: bytes, dialect: Dialect) -> pl.DataFrame | None:
    """Polars fills short rows and passes over stray quotes without a word, so the block is checked first."""
    if dialect.spaced:
        return None
    separator = f"[{dialect.separator}]"
    cell = rf'(?:(?:"[^"]*")+|[^"\r\n{dialect.separator}]*)'
    rows = rf"^(?:(?:{cell}(?:{separator}{cell}){{{len(dialect.names) - 1}}})?\r?\n)*$"
    schema = dict.fromkeys(dialect.names, pl.String)
    with suppress(pl.exceptions.PolarsError):
        if pl.Series([data]).cast(pl.String).str.contains(rows).item():
            frame = pl.read_csv(data, has_header=False, separator=dialect.separator, schema=schema)
            return None if len(frame) < data.count(b"\n") and _may_hide_rows(frame, dialect) else frame
    return None


def _may_hide_rows(frame: pl.DataFrame, dialect: Dialect) -> bool:
    """Two stray quotes look sound, and make one cell of the rows between them."""
    if dialect.separator == "\t":
        inside = r"(?s)\n.*\t|\t.*\n"
    elif frame.width > 3:  # with fewer, lines of prose look like rows too often
        cell = f"[^\n{dialect.separator}]*"
        inside = f"\n{cell}(?:[{dialect.separator}]{cell}){{{frame.width - 1}}}\n"
    else:
        return False
    return any(column.str.contains(inside).any() for column in frame)


def _parse_damaged(
    data: bytes, dialect: Dialect, batch: Batch, line: int, final: bool
) -> tuple[pl.DataFrame, int, int]:
    """The rows, and how many bytes and lines they took. A row that may go on is left for the next block."""
    raw = data.splitlines(keepends=True)
    lines = [one.decode(errors="replace") for one in (raw if final else raw[:-1])]
    if any("\ufffd" in one and "\ufffd".encode() not in was for one, was in zip(lines, raw, strict=False)):
        batch.note("bytes that are not UTF-8 were replaced by \ufffd")
    rows, at = [], 0
    while at < len(lines):
        if not lines[at].strip():
            at += 1
            continue
        found = _row_at(lines, at, dialect, final)
        if found is None:
            break
        row, taken = found
        if isinstance(row, str):
            batch.reject(line + at + 1, row)
        else:
            rows.append(row)
        at += taken
    frame = pl.DataFrame(rows, dict.fromkeys(dialect.names, pl.String), orient="row")
    return frame.select(pl.all().replace("", None)), sum(map(len, raw[:at])), at


def _row_at(lines: list[str], at: int, dialect: Dialect, final: bool) -> tuple[list[str] | str, int] | None:
    """The row that begins at a line, or what is wrong with it, and the number of its lines."""
    width, fault = len(dialect.names), None
    stop = min(len(lines), at + _MAX_ROW_LINES)
    for quoting in _QUOTINGS:
        source = map(lines.__getitem__, range(at, stop))
        reader = csv.reader(
            source, delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True, **quoting
        )
        try:
            row = _next_row(reader)
        except csv.Error as error:
            if "end of data" in str(error) and stop == len(lines):
                if not final:
                    return None
                is_cut = not quoting and not lines[-1].endswith(("\n", "\r"))
                if is_cut and not any(_is_row(one, dialect) for one in lines[at + 1 :]):
                    return "the file ends inside a quoted cell", stop - at
            continue
        if "quoting" in quoting and sum(map(bool, map(_QUOTED.fullmatch, row))) > 1:
            row = [_QUOTED.sub(r"\1", cell) for cell in row]  # its writer quotes cells, and escapes nothing
        if width == 1 and len(row) > 1:  # a lone column needs no quotes around its commas
            row = [lines[at].rstrip("\r\n")] if reader.line_num == 1 else [dialect.separator.join(row)]
        is_torn = len(row) < width and not lines[at + reader.line_num - 1].endswith(("\n", "\r"))
        if len(row) >= dialect.needed and not is_torn and not "".join(row[width:]).strip():
            if _swallows_rows(lines[at : at + reader.line_num], dialect):
                continue
            return row[:width] + [""] * (width - len(row)), reader.line_num
        if not "".join(row).strip():
            return [""] * width, reader.line_num
        fault = fault or f"{len(row)} cells, where the header has {width}"
    return fault or "a quote is never closed", 1


def _next_row(reader: Any) -> Any:
    """The csv module's limit on a cell holds for the whole process, so it is raised only for this call."""
    with _LIMIT_LOCK:
        usual = csv.field_size_limit(_ANY_CELL)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(usual)


def _swallows_rows(lines: list[str], dialect: Dialect) -> bool:
    """Are the lines of one record whole rows, which two stray quotes have joined?"""
    return len(lines) > (1 if dialect.separator == "\t" else 2) and all(
        _is_row(one, dialect) for one in lines
    )


def _is_row(line: str, dialect: Dialect) -> bool:
    return 0 < line.count(dialect.separator) == len(dialect.names) - 1


def _utf8(blocks: Iterable[bytes], batch: Batch | None = None) -> Iterator[bytes]:
    """The encoding is told from the first lines, and the first that are not ASCII."""
    decoder, encoding = None, ""
    for block in blocks:
        if not encoding and not block.isascii():
            lines = enumerate(io.BytesIO(block))
            sample = list(islice((line for place, line in lines if place < 4 or not line.isascii()), 24))
            sound = [line for line in sample if "\ufffd" not in line.decode(errors="replace")]
            # No other encoding passes for UTF-8, so a few lines with a bad byte are damage and no evidence.
            is_damaged = sum(not line.isascii() for line in sound) >= len(sample) - len(sound)
            encoding = encoding_of(b"".join(sound if is_damaged else sample)) or "utf-8"
            if not encoding.startswith("utf-8"):
                decoder = codecs.getincrementaldecoder(encoding)("replace")
                if batch is not None:
                    batch.note(f"read as {encoding}")
            block = block.removeprefix(codecs.BOM_UTF8)
        yield decoder.decode(block).encode() if decoder else block


def _first_rows(document: Document) -> Iterator[tuple[str, bool, list[list[str]], list[int]]]:
    """The first rows under each separator, with the number of lines that each one ends at."""
    head = next(_utf8([document.head])).decode(errors="replace")
    for separator in ",\t;|":
        spaced = bool(
            re.search(rf'(?m)\A(?:.*\n){{0,5}}?"?\w+"?(?:[{separator}] "?[\w:.]+"?)+\r?$', head[:9_999])
        )
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=spaced)
        rows, ends = [], [0]
        for row in islice(iter(partial(_next_row, reader), None), SEARCHED_ROWS):
            rows.append(row[: MAX_COLUMNS + 1])
            ends.append(reader.line_num)
        yield separator, spaced, rows, ends


def _dialect(document: Document) -> tuple[Header, Dialect] | None:
    given, found = document.options.get("columns", {}), []
    for separator, spaced, rows, ends in _first_rows(document):
        header = find_header(rows, given)
        if header and (header.guesses is None or _is_bare_table(header, separator, rows, document)):
            roles = recognise(header.names, given, guesses=header.guesses).roles
            needed = max(map(header.names.index, roles.values())) + 1
            found.append((header, Dialect(header.names, separator, spaced, ends[header.rows], needed)))
    return max(found, key=lambda pair: (pair[0].known, len(pair[0].names)), default=None)


def _is_bare_table(header: Header, separator: str, rows: list[list[str]], document: Document) -> bool:
    """In a folder, text with no header may be a note or a codebook, unless the user points at it."""
    is_meant = document.is_named or isinstance(document.options.get("columns", {}).get("text"), int)
    return _parts_cells(separator, rows, document) and (is_meant or _holds_posts(header, rows))


def _holds_posts(header: Header, rows: list[list[str]]) -> bool:
    """Tweet ids beside several different sentences, which a list of names or of errors does not have."""
    places = header.guesses or {}
    if not {"id", "text"} <= places.keys():
        return False
    texts = {row[int(str(places["text"]))] for row in rows if len(row) >= len(header.names)}
    return (
        len(texts) > 1 and sum(len(text.split()) > 3 or not text.isascii() for text in texts) > len(texts) / 2
    )


def _parts_cells(separator: str, rows: list[list[str]], document: Document) -> bool:
    """With no header to go by: is this a table's separator, and not the punctuation of lines of prose?"""
    if (usual_width(rows) or len(next(filter(any, rows)))) == 1:  # a lone column, whose cells may be quoted
        is_lone = not any(_is_wide(one, others) for one, _, others, _ in _first_rows(document))
        return separator == "," and is_lone and bool(_TABLE_NAME.search(document.name))
    return any(document.options.get("columns", {}).values()) or _is_wide(separator, rows)


def _is_wide(separator: str, rows: list[list[str]]) -> bool:
    """Prose has a space after its commas, and its semicolons may end escapes."""
    if (width := usual_width(rows)) < 2:
        return False
    rows = [row[:width] for row in rows if len(row) >= width]
    pairs = [pair for row in rows for pair in pairwise(row)]
    prose = sum(bool(after.startswith(" ") or _OPEN_ESCAPE.search(before)) for before, after in pairs)
    has_labels = any(not any(" " in cell.strip() for cell in column) for column in zip(*rows, strict=True))
    return separator == "\t" or prose < len(pairs) / 2 or (has_labels and len(rows) > 3)


def _is_plain_text(document: Document) -> bool:
    is_binary = b"\0" in document.head[:1_024] and not document.head.startswith(_UTF16_MARKS)
    return not is_binary and not document.name.lower().endswith((".md", ".rst", ".html"))


def _matches(document: Document) -> bool:
    """Under another name than a table's, the header must be unmistakable: a README may hold a table too."""
    if _TABLE_NAME.search(document.name):
        return document.options.get("columns", {}).get("text") != 0 or bool(_dialect(document))
    if not _is_plain_text(document):
        return False
    try:
        found = _dialect(document)
    except ValueError:
        return False
    if not found:  # it is read for the message that says what it lacks
        return document.is_named and _has_cells(document)
    header, is_meant = found[0], document.is_named or "columns" in document.options
    is_first = header.rows <= 1 and (len(header.names) > 1 or is_meant)
    return header.known > 2 or is_first or header.guesses is not None


def _has_cells(document: Document) -> bool:
    lines = [line for line in document.head[:9_999].splitlines() if line.strip()]
    is_keyed = sum(bool(re.match(rb"\d{6,}[,;|]|.*\S\t+\S", line)) for line in lines) > 0.8 * len(lines)
    return is_keyed or any(_is_wide(one, rows) for one, _, rows, _ in _first_rows(document))


def _read(document: Document, batch: Batch) -> None:
    if not (found := _dialect(document)):
        rows = [row for _, _, rows, _ in _first_rows(document) for row in rows[:3]]
        if any(rows):
            batch.note(describe_lack(max(rows, key=len)))
        return
    header, dialect = found
    if document.is_named and (header.guesses is not None or not _TABLE_NAME.search(document.name)):
        in_folder = replace(document, is_named=False)
        batch.tally.needs_naming = not (_matches(in_folder) and _dialect(in_folder))
    medium = "tsv" if dialect.separator == "\t" else "csv"
    table = Table(dialect.names, medium, document.options, batch, header.guesses)
    try:
        blocks = _utf8(iter(partial(document.stream.read, BLOCK_BYTES), b""), batch)
        for frame in read_frames(blocks, dialect, batch):
            table.add(frame)
    finally:
        table.finish()


def _is_lines(document: Document) -> bool:
    is_markup = re.match(rb"(?i)\W{0,3}\s*(?:<[!?]|<html|%PDF|\{\\rtf)", document.head[:1_024])
    is_prose = _is_plain_text(document) and bool(document.head.strip()) and not is_markup
    return is_prose and document.options.get("columns", {}).get("text", 0 if document.is_named else None) == 0


def _read_lines(document: Document, batch: Batch) -> None:
    table, rest = Table(["0"], "a post a line", document.options, batch, {"text": 0}), b""
    batch.tally.needs_naming = "text" not in document.options.get("columns", {})
    try:
        for block in chain(_utf8(iter(partial(document.stream.read, BLOCK_BYTES), b""), batch), [b"\n"]):
            *lines, rest = (rest + block).replace(b"\r", b"\n").split(b"\n")
            if max(map(len, [rest, *lines])) > MAX_ROW_BYTES:
                raise ValueError(f"a line is over the limit of {MAX_ROW_BYTES >> 20} MB")
            table.add(
                pl.DataFrame({"0": [one.decode(errors="replace").strip() for one in lines]}, {"0": pl.String})
            )
    finally:
        table.finish()


FORMAT = FileFormat(_matches, _read)
LINES_FORMAT = FileFormat(_is_lines, _read_lines)
