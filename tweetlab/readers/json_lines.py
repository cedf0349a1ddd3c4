"""JSON files: a record a line, arrays, and pretty-printed objects."""

import codecs
import contextlib
import io
import json
import re
from collections.abc import Iterable
from typing import IO, cast

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import HEAD_BYTES, STRIPE_BYTES, Document, FileFormat
from tweetlab.readers.json_records import RecordReader
from tweetlab.readers.json_scan import Scanner
from tweetlab.readers.rows import rare_collections

_BLOCK_BYTES = 1 << 16  # small enough to stay in the processor's cache
_JSON_START = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*\Z)')
_LONG_LINE_BYTES = 16 << 20  # a longer one is not held whole
_OBJECT_LINE = re.compile(rb'^(?:\{ ?".*\}|"\{\\".*")[ \t\r]*\n', re.MULTILINE)


def read_lines(lines: Iterable[bytes]) -> Batch:
    """Read raw JSON records, of any format, exactly as a file of them would be read.

    >>> read_lines([b'{"data": {"id": "7", "text": "Fish &amp; #chips"}}']).posts()["text"].to_list()
    ['Fish & #chips']
    """
    batch = Batch()
    with rare_collections():
        _read_lines(RecordReader(batch), lines, 0)
    return batch


def is_json_lines(head: bytes) -> bool:
    """Does a file hold a record a line? Then it can be cut at any line break."""
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if len(head) == HEAD_BYTES and b"\n" not in start:  # a page of posts is a long line
        return start.startswith(b'{"')
    return not start.startswith((b"[", b"{\n", b"{\r")) and bool(_OBJECT_LINE.search(start))


def read_objects(stream: IO[bytes], reader: RecordReader) -> None:
    """Read every object of a stream, at the top level or in arrays, however they are laid out."""
    batch, offset = reader.batch, 0

    def more(size: int) -> bytes:
        nonlocal offset
        batch.checkpoint()
        data = stream.read(size)
        offset += len(data)
        return data

    try:
        Scanner(reader, 1, more).scan(b"", lambda: _claims(batch, offset))
    except ValueError as error:
        raise ValueError(f"{error}, and the rest of the file was not read") from None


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
    if is_json_lines(document.head):
        _read_span(stream, document.span, RecordReader(batch))
    else:
        read_objects(stream, RecordReader(batch))


def _read_span(stream: IO[bytes], span: tuple[int, int] | None, reader: RecordReader) -> None:
    """Read the lines that begin in a range of bytes, a block at a time."""
    batch, line = reader.batch, 0
    offset, end = span or (0, 1 << 62)
    if offset:
        stream.seek(offset - 1)
        offset += _RestOfLine(stream, batch).finish() - 1
    while offset < end and (block := stream.read(min(_BLOCK_BYTES, end - offset))):
        if not block.endswith(b"\n"):
            block += stream.readline(_LONG_LINE_BYTES)
        is_ours, unfinished = _claims(batch, offset), b""
        offset += len(block)
        if len(block) > _LONG_LINE_BYTES and not block.endswith(b"\n"):
            start = block.rfind(b"\n") + 1
            block, unfinished = block[:start], block[start:]
        if is_ours and not block.isspace():
            line = _read_lines(reader, io.BytesIO(block), line)
            batch.checkpoint()
        else:
            line += block.count(b"\n")
        if unfinished:
            line, rest = line + 1, _RestOfLine(stream, batch)
            if is_ours:
                _scan_line(Scanner(reader, line, rest.read), unfinished)
            offset += rest.finish()
    batch.tally.lines = line


class _RestOfLine:
    def __init__(self, stream: IO[bytes], batch: Batch) -> None:
        self.stream, self.batch = stream, batch
        self.length, self.ended = 0, False

    def read(self, size: int) -> bytes:
        self.batch.checkpoint()
        data = b"" if self.ended else self.stream.readline(size)
        self.length += len(data)
        self.ended = not data or data.endswith(b"\n")
        return data

    def finish(self) -> int:
        """Pass over what is left, and give the length in all."""
        while not self.ended:
            self.read(_BLOCK_BYTES)
        return self.length


def _read_lines(reader: RecordReader, lines: Iterable[bytes], number: int) -> int:
    batch, read_expected = reader.batch, reader.read_expected
    for line in lines:
        batch.line = number = number + 1
        if not read_expected(line) and line.strip():
            _scan_line(Scanner(reader, number), _unquoted(line.rstrip()))
    return number


def _unquoted(line: bytes) -> bytes:
    """Many a script passed the stream's JSON to `json.dump`, which made a string of it."""
    if line.startswith(b'"{'):
        with contextlib.suppress(ValueError):
            return json.loads(line).encode(errors="surrogatepass").rstrip()
    return line


def _scan_line(scanner: Scanner, start: bytes) -> None:
    try:
        scanner.scan(start)
    except ValueError as error:
        scanner.reader.batch.reject(scanner.line, str(error))


FORMAT = FileFormat(_matches, _read)
