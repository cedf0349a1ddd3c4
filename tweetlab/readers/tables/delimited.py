"""CSV and TSV files: their encoding, separator and header."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.encoding import encoding_of
from tweetlab.readers.tables.csv_rows import Layout, read_frames
from tweetlab.readers.tables.header import MAX_COLUMNS, SEARCHED_ROWS, Header, describe_lack, find_header
from tweetlab.readers.tables.names import recognise
from tweetlab.readers.tables.table import Table

BLOCK_BYTES = 8 << 20
_TABLE_NAME = re.compile(r"\.(?:csv|tsv|tab|psv)(?:\.\w+)?$", re.IGNORECASE)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _utf8(blocks: Iterable[bytes], batch: Batch | None = None) -> Iterator[bytes]:
    """The encoding is told from the first lines, and the first that are not ASCII."""
    decoder, encoding = None, ""
    for block in blocks:
        if not encoding and not block.isascii():
            lines = enumerate(io.BytesIO(block))
            sample = b"".join(islice((line for place, line in lines if place < 4 or not line.isascii()), 24))
            encoding = encoding_of(sample) or "utf-8"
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
        for row in islice(reader, SEARCHED_ROWS):
            rows.append(row[: MAX_COLUMNS + 1])
            ends.append(reader.line_num)
        yield separator, spaced, rows, ends


def _layout(document: Document) -> tuple[Header, Layout] | None:
    given, found = document.options.get("columns", {}), []
    for separator, spaced, rows, ends in _first_rows(document):
        if header := find_header(rows, given):
            roles = recognise(header.names, given).roles
            needed = max(map(header.names.index, roles.values())) + 1
            found.append((header, Layout(header.names, separator, spaced, ends[header.rows], needed)))
    return max(found, key=lambda pair: (pair[0].known, len(pair[0].names)), default=None)


def _matches(document: Document) -> bool:
    """Under another name than a table's, the header must be unmistakable: a README may hold a table too."""
    if _TABLE_NAME.search(document.name):
        return True
    is_binary = b"\0" in document.head[:1_024] and not document.head.startswith(_UTF16_MARKS)
    if is_binary or document.name.lower().endswith((".md", ".rst", ".html")):
        return False
    try:
        found = _layout(document)
    except ValueError:
        return False
    if not found:
        return False
    header = found[0]
    return header.known > 2 or (header.rows <= 1 and (len(header.names) > 1 or "columns" in document.options))


def _read(document: Document, batch: Batch) -> None:
    if not (found := _layout(document)):
        rows = [row for _, _, rows, _ in _first_rows(document) for row in rows[:3]]
        if any(rows):
            batch.note(describe_lack(max(rows, key=len)))
        return
    layout = found[1]
    table = Table(layout.names, "tsv" if layout.separator == "\t" else "csv", document.options, batch)
    try:
        blocks = _utf8(iter(partial(document.stream.read, BLOCK_BYTES), b""), batch)
        for frame in read_frames(blocks, layout, batch):
            table.add(frame)
    finally:
        table.finish()


FORMAT = FileFormat(_matches, _read)
