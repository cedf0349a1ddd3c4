"""Find the records of JSON files: a record a line, arrays, pretty-printed objects and damaged lines."""

import codecs
import contextlib
import io
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, Any

import msgspec

from tweetlab.readers.batch import Batch, rare_collections
from tweetlab.readers.document import HEAD_BYTES, STRIPE_BYTES, Document, FileFormat
from tweetlab.readers.json.records import FORMATS, TOO_DEEP, RecordReader
from tweetlab.readers.record import mend, value_end
from tweetlab.readers.twitter.v2 import PAGES

MAX_RECORD_BYTES = 256 << 20
TOO_LARGE = f"a record is over the limit of {MAX_RECORD_BYTES >> 20} MB"

_BETWEEN_RECORDS = re.compile(rb"(?:[\s\[\],;\x1e]|\xef\xbb\xbf)*+")
_OBJECT_START = re.compile(rb'\{\s*"')
_PLACE = re.compile(r"\(byte (\d+)\)")
_LONGEST_WORD = len(r"\ud83d\ude00")
_READ_BYTES = 1 << 20
_KEY_BYTES = 64  # enough to see the key before an object
_HOLDERS = "|".join(key for known in FORMATS for key in known.found_inside)
_HOLDER_KEY = re.compile(rf'"({_HOLDERS})"\s*:'.encode())
_EMBEDS = "|".join(key for known in FORMATS for key in known.embeds)
_AFTER_EMBED_KEY = re.compile(rf'"(?:{_EMBEDS})"\s*:\s*\Z'.encode())
_NAN = re.compile(rb"(?:NaN|-?Infinity)(?=\s*[,\]}])")
_STRING_OR_NAN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(%b)' % _NAN.pattern)
_PAGE = re.compile(rb'\{\s*"(?:data|includes|meta|errors)"')
_KEY = re.compile(rb'[{,]\s*"(\w+)"\s*:\s*')
_ITEM = re.compile(rb"[\[,]\s*(?=\{)")
_BLOCK_BYTES = 1 << 16  # small enough to stay in the processor's cache
_JSON_START = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*\Z)')
_LONG_LINE_BYTES = 16 << 20  # a longer one is not held whole
_OBJECT_LINE = re.compile(rb'^(?:\{ ?".*\}|"\{\\".*")[ \t\r]*\n', re.MULTILINE)


class Scanner:
    """Reads each object in a run of bytes. A broken one costs itself alone."""

    def __init__(self, reader: RecordReader, line: int, more: Callable[[int], bytes] | None = None) -> None:
        self.reader, self.line, self.more = reader, line, more
        self.data, self.at, self.is_mended = b"", 0, False

    def scan(self, data: bytes, wanted: Callable[[], bool] = lambda: True) -> None:
        """Read `data`, and whatever `more` adds. Objects are only passed over while `wanted()` is false."""
        self.data, self.at, self.is_mended = data, 0, False
        while self._reach_record():
            end = self._object_end() if self.data[self.at] == ord("{") else None
            if end is None:
                self._pass_damage(wanted())
                continue
            if wanted():
                self.reader.read(memoryview(self.data)[self.at : end], self.line)
            self._move_to(end)

    def _reach_record(self) -> bool:
        while True:
            self._move_to(_BETWEEN_RECORDS.match(self.data, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.data) or not self._extend():
                return self.at < len(self.data)

    def _object_end(self) -> int | None:
        """Where the object at the cursor ends, or None if it is broken."""
        while True:
            try:
                return value_end(self.data, self.at)
            except RecursionError:
                raise ValueError(TOO_DEEP) from None
            except msgspec.DecodeError as error:
                place = _PLACE.search(str(error))
                fault = self.at + int(place[1]) if place else len(self.data)
                if self._mend_surrogates() or self._null_nans(fault):
                    continue
                if len(self.data) - fault >= _LONGEST_WORD or not self._extend():
                    return None

    def _mend_surrogates(self) -> bool:
        was_mended, self.is_mended = self.is_mended, True
        return not was_mended and self._replace_rest(mend(self.data[self.at :]))

    def _null_nans(self, fault: int) -> bool:
        """Python's json module writes NaN for a missing value, though JSON has no such word."""
        if not _NAN.match(self.data, fault):
            return False
        rest = _STRING_OR_NAN.sub(lambda found: b"null" if found[1] else found[0], self.data[self.at :])
        return self._replace_rest(rest)

    def _replace_rest(self, rest: bytes) -> bool:
        if changed := rest != self.data[self.at :]:
            self.data = self.data[: self.at] + rest
        return changed

    def _pass_damage(self, counted: bool) -> None:
        """Move to the next record in its own right, past pieces of the broken one that look like records."""
        if counted:
            self.reader.batch.reject(self.line, "not valid JSON")
            page = whole_part(self.data, self.at)
            if self.reader.recognise(page) is PAGES:
                self.reader.read(msgspec.json.encode(page), self.line)
        holders: set[bytes] = set()
        self._move_to(self.at + 1)
        while True:
            start = _OBJECT_START.search(self.data, self.at)
            holders.update(
                _HOLDER_KEY.findall(self.data, self.at, start.start() if start else len(self.data))
            )
            if not start:
                self._move_to(max(self.at, len(self.data) - _KEY_BYTES))
                if self._extend():
                    continue
                return self._move_to(len(self.data))
            self._move_to(start.start())
            embedded = _AFTER_EMBED_KEY.search(self.data, max(0, self.at - _KEY_BYTES), self.at)
            end = self._object_end()
            if end and not embedded and self._is_record(self.data[self.at : end], holders):
                return None
            self._move_to(end or self.at + 1)

    def _move_to(self, position: int) -> None:
        self.line += self.data.count(b"\n", self.at, position)
        self.at = position

    def _extend(self) -> bool:
        held = len(self.data) - self.at
        if held > MAX_RECORD_BYTES:
            raise ValueError(TOO_LARGE)
        wanted = min(max(held, _READ_BYTES), MAX_RECORD_BYTES + 1 - held)
        if not (added := self.more(wanted) if self.more else b""):
            return False
        kept = max(0, self.at - _KEY_BYTES)
        self.data, self.at, self.is_mended = self.data[kept:] + added, self.at - kept, False
        return True

    def _is_record(self, raw: bytes, holders: set[bytes]) -> bool:
        try:
            fields = msgspec.json.decode(raw)
        except (ValueError, RecursionError):
            return False
        found = self.reader.recognise(fields)
        return "__tweetlab" in fields or bool(
            found and holders.isdisjoint(map(str.encode, found.found_inside))
        )


def whole_part(data: bytes, start: int) -> dict[str, Any]:
    """The broken object that begins at `start`, closed at the tear. It is empty unless it has posts.

    >>> whole_part(b'{"data": [{"id": "1", "text": "Rain"}, {"id": "2", "te', 0)
    {'data': [{'id': '1', 'text': 'Rain'}]}
    """
    page = _fields(data, start) if _PAGE.match(data, start) else {}
    listed = page.get("data")
    items = listed if isinstance(listed, list) else [listed]
    posts = [item for item in items if isinstance(item, dict) and "id" in item and "text" in item]
    return page | {"data": posts} if posts else {}


def _fields(data: bytes, at: int, is_page: bool = True) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    while key := _KEY.match(data, at):
        name = key[1].decode()
        try:
            fields[name], at = _value(data, key.end())
        except (ValueError, RecursionError):
            is_context = is_page and name == "includes"
            fields[name] = _fields(data, key.end(), False) if is_context else _items(data, key.end())
            break
    return {name: value for name, value in fields.items() if value}


def _items(data: bytes, at: int) -> list[Any]:
    items = []
    with suppress(ValueError, RecursionError):
        while start := _ITEM.match(data, at):
            item, at = _value(data, start.end())
            items.append(item)
    return items


def _value(data: bytes, start: int) -> tuple[Any, int]:
    end = value_end(data, start)
    return msgspec.json.decode(data[start:end]), end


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
    if _JSON_START.match(document.opening()):
        return True
    # A first line that is torn, or is a title, does not hide the records under it.
    lines = document.head.splitlines(keepends=True)[:20]
    return 2 * sum(map(is_json_lines, lines)) >= len(lines) > 0


def _read(document: Document, batch: Batch) -> None:
    stream = document.as_utf8()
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
