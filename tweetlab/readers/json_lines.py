"""JSON files: a record a line, arrays, and pretty-printed objects."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, cast

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import STRIPE_BYTES, Document, FileFormat
from tweetlab.readers.json_records import RecordReader
from tweetlab.readers.json_scan import MAX_RECORD_BYTES, TOO_LARGE, Scanner

_BLOCK_BYTES = 1 << 18
_JSON_START = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*\Z)')
_OBJECT_LINE = re.compile(rb'^\{ ?".*\}\r?\n', re.MULTILINE)


def read_lines(lines: Iterable[bytes]) -> Batch:
    """Read raw JSON records, of any format, exactly as a file of them would be read.

    >>> read_lines([b'{"data": {"id": "7", "text": "Fish &amp; #chips"}}']).posts()["text"].to_list()
    ['Fish & #chips']
    """
    batch = Batch()
    _read_lines(RecordReader(batch), lines, 0)
    return batch


def is_json_lines(head: bytes) -> bool:
    """Does a file hold a record a line? Then it can be cut at any line break."""
    return bool(_OBJECT_LINE.search(head)) and not head.lstrip().startswith((b"[", b"{\n", b"{\r"))


def read_objects(stream: IO[bytes], reader: RecordReader) -> None:
    """Read every object of a stream, at the top level or in arrays, however they are laid out."""
    batch, offset = reader.batch, 0

    def more(size: int) -> bytes:
        nonlocal offset
        batch.checkpoint()
        data = stream.read(size)
        offset += len(data)
        return data

    Scanner(reader, 1, more).scan(b"", lambda: _claims(batch, offset))


def _claims(batch: Batch, offset: int) -> bool:
    # An archive is shared out member by member.
    return bool(batch.member) or batch.claims(offset // STRIPE_BYTES)


def _matches(document: Document) -> bool:
    start = document.head[:4096].decode(json.detect_encoding(document.head), "replace")
    # A first line that is torn, or is a title, does not hide the records under it.
    lines = document.head.splitlines(keepends=True)[:20]
    return bool(_JSON_START.match(start)) or 2 * sum(map(is_json_lines, lines)) >= len(lines) > 0


def _read(document: Document, batch: Batch) -> None:
    stream, encoding = document.stream, json.detect_encoding(document.head)
    if not encoding.startswith("utf-8"):  # PowerShell's ">" writes UTF-16
        stream = cast(IO[bytes], codecs.EncodedFile(stream, "utf-8", encoding, "replace"))
    if not is_json_lines(document.head):
        return read_objects(stream, RecordReader(batch))
    reader, line = RecordReader(batch), 0
    for offset, block in _blocks(stream, document.span):
        if _claims(batch, offset) and not block.isspace():
            line = _read_lines(reader, io.BytesIO(block), line)
            batch.checkpoint()
        else:
            line += block.count(b"\n")
    batch.tally.lines = line
    return None


def _blocks(stream: IO[bytes], span: tuple[int, int] | None) -> Iterator[tuple[int, bytes]]:
    """Runs of whole lines, each with its offset."""
    offset, end = span or (0, 1 << 62)
    if offset:
        stream.seek(offset - 1)
        offset += len(stream.readline(MAX_RECORD_BYTES)) - 1
    while offset < end and (block := stream.read(min(_BLOCK_BYTES, end - offset))):
        if not block.endswith(b"\n"):
            rest = stream.readline(MAX_RECORD_BYTES)
            if len(rest) == MAX_RECORD_BYTES:
                raise ValueError(TOO_LARGE)
            block += rest
        yield offset, block
        offset += len(block)


def _read_lines(reader: RecordReader, lines: Iterable[bytes], number: int) -> int:
    batch, read_expected = reader.batch, reader.read_expected
    for line in lines:
        batch.line = number = number + 1
        if not read_expected(line) and line.strip():
            try:
                Scanner(reader, number).scan(line.rstrip())
            except ValueError as error:
                batch.reject(number, str(error))
    return number


FORMAT = FileFormat(_matches, _read)
