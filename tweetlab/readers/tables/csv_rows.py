"""Cut delimited text into rows. Sound blocks are parsed at once; in others a bad row costs itself alone."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import polars as pl

from tweetlab.readers.batch import Batch

MAX_ROW_BYTES = 16 << 20
_MAX_ROW_LINES = 10_000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
# After the standard's quoting: quotes escaped by backslashes, as PHP and Spark write, and no quoting at all.
_QUOTINGS: list[dict[str, Any]] = [{}, {"escapechar": "\\"}, {"quoting": csv.QUOTE_NONE}]

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


@dataclass(frozen=True)
class Layout:
    names: list[str]
    separator: str
    spaced: bool  # a space follows each separator
    skipped_lines: int
    needed: int  # a row may leave out empty cells at its end, but not those of known columns


def read_frames(blocks: Iterable[bytes], layout: Layout, batch: Batch) -> Iterator[pl.DataFrame]:
    """Frames of text from blocks of UTF-8, which may end anywhere."""
    rest, line = b"", 0
    for block in chain(blocks, [b""]):
        data, at = rest + block, 0
        while line < layout.skipped_lines and (end := _LINE.match(data, at).end()) < len(data) + (not block):  # type: ignore[union-attr]
            at, line = end, line + 1
        if line < layout.skipped_lines:
            rest = data[at:]
            continue
        data = data[at:]
        end = _last_row_end(data) if block else len(data)
        frame = _parse_sound(data[:end], layout) if end else None
        if frame is None:
            frame, end, lines = _parse_damaged(data, layout, batch, line, final=not block)
        else:
            lines = data.count(b"\n", 0, end)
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


def _parse_sound(data: bytes, layout: Layout) -> pl.DataFrame | None:
    """Polars fills short rows and passes over stray quotes without a word, so the block is checked first."""
    if layout.spaced:
        return None
    separator = f"[{layout.separator}]"
    cell = rf'(?:(?:"[^"]*")+|[^"\r\n{layout.separator}]*)'
    rows = rf"^(?:(?:{cell}(?:{separator}{cell}){{{len(layout.names) - 1}}})?\r?\n)*$"
    schema = dict.fromkeys(layout.names, pl.String)
    with suppress(pl.exceptions.PolarsError):
        if pl.Series([data]).cast(pl.String).str.contains(rows).item():
            return pl.read_csv(data, has_header=False, separator=layout.separator, schema=schema)
    return None


def _parse_damaged(
    data: bytes, layout: Layout, batch: Batch, line: int, final: bool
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
        found = _row_at(lines, at, layout, final)
        if found is None:
            break
        row, taken = found
        if isinstance(row, str):
            batch.reject(line + at + 1, row)
        else:
            rows.append(row)
        at += taken
    frame = pl.DataFrame(rows, dict.fromkeys(layout.names, pl.String), orient="row")
    return frame.select(pl.all().replace("", None)), sum(map(len, raw[:at])), at


def _row_at(lines: list[str], at: int, layout: Layout, final: bool) -> tuple[list[str] | str, int] | None:
    """The row that begins at a line, or what is wrong with it, and the number of its lines."""
    width, fault = len(layout.names), None
    stop = min(len(lines), at + _MAX_ROW_LINES)
    for quoting in _QUOTINGS:
        source = map(lines.__getitem__, range(at, stop))
        reader = csv.reader(
            source, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True, **quoting
        )
        try:
            row = next(reader)
        except csv.Error as error:
            if "end of data" in str(error) and stop == len(lines):
                if not final:
                    return None
                is_cut = not quoting and not lines[-1].endswith(("\n", "\r"))
                if is_cut and not any(_is_row(one, layout) for one in lines[at + 1 :]):
                    return "the file ends inside a quoted cell", stop - at
            continue
        if width == 1 and len(row) > 1:  # a lone column needs no quotes around its commas
            row = [lines[at].rstrip("\r\n")] if reader.line_num == 1 else [layout.separator.join(row)]
        is_torn = len(row) < width and not lines[at + reader.line_num - 1].endswith(("\n", "\r"))
        if len(row) >= layout.needed and not is_torn and not "".join(row[width:]).strip():
            if _swallows_rows(lines[at : at + reader.line_num], layout):
                continue
            return row[:width] + [""] * (width - len(row)), reader.line_num
        if not "".join(row).strip():
            return [""] * width, reader.line_num
        fault = fault or f"{len(row)} cells, where the header has {width}"
    return fault or "a quote is never closed", 1


def _swallows_rows(lines: list[str], layout: Layout) -> bool:
    """Are the lines of one record whole rows, which two stray quotes have joined?"""
    return len(lines) > (1 if layout.separator == "\t" else 2) and all(_is_row(one, layout) for one in lines)


def _is_row(line: str, layout: Layout) -> bool:
    return 0 < line.count(layout.separator) == len(layout.names) - 1
