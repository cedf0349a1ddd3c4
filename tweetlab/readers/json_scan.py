"""Find where JSON objects begin and end, in arrays, pretty-printed files and damaged lines."""

import re
from collections.abc import Callable

import msgspec

from tweetlab.readers.json_records import FORMATS, TOO_DEEP, RecordReader
from tweetlab.readers.record import value_end
from tweetlab.readers.torn_pages import whole_part
from tweetlab.readers.twitter_v2 import PAGES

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
_LONE_SURROGATE = re.compile(
    rb"""\\(?: \\                                 # an escaped backslash
    | ud[89ab]\w\w (?: \\ud[c-f]\w\w            # a whole pair
                     | (?=(?:\\\w{0,4})?\Z) )   # or one whose second half is yet to be read
    | (ud[89a-f]\w\w) )""",
    re.IGNORECASE | re.VERBOSE,
)
_NAN = re.compile(rb"(?:NaN|-?Infinity)(?=\s*[,\]}])")
_STRING_OR_NAN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(%b)' % _NAN.pattern)


def mend(data: bytes) -> bytes:
    """Replace halves of surrogate pairs, which Twitter leaves where it clips an emoji."""
    return _LONE_SURROGATE.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)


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
