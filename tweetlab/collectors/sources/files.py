"""Stored files as a source: replayed at once or at a pace, or followed while a collector writes them."""

import heapq
import itertools
import re
import time
import warnings
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place, as_number
from tweetlab.base.errors import TweetlabError, TweetlabWarning
from tweetlab.collectors.sources.source import Cursor, Delivery, Source
from tweetlab.readers.document import HEAD_BYTES
from tweetlab.readers.files import is_table
from tweetlab.readers.json.files import is_json_lines, read_lines
from tweetlab.readers.json.raw import read_blocks, read_from

_LONGEST_PAUSE_SECONDS = 2  # so that one stray date cannot stall a replay
_TICK_SECONDS = 0.05
_PACED_BLOCK_BYTES = 1 << 19
_MAX_LINES = 2000
_NOTES = (".md", ".txt")
Timed = tuple[float, bytes, bool]  # when it came, the record, and whether it ends its file
_ENDING = re.compile(r"\.jsonl?(\.\w+)?$")
_OPENING_BYTES = 4096


class Replay(Source):
    """The JSON records of a file, folder, glob or s3:// URL.

    With a `speed` (60 is an hour a minute), files are interleaved and paced by when each post was received,
    or else posted. A silence never lasts over two seconds.

    >>> import tweetlab as tl
    >>> len(next(Replay(tl.SAMPLE).deliveries()).lines) > 0
    True
    """

    def __init__(self, source: Place, speed: float | None = None) -> None:
        super().__init__(f"replay of {storage.absolute(source)}")
        speed = None if speed is None else as_number("speed", speed)
        storage.list_files(source)  # a wrong path fails here, not in a thread
        self._source, self._speed = source, speed

    def _read(self) -> Iterator[Delivery]:
        files = storage.list_files(self._source)
        unread = [file for file in files if self.cursor.get(file.path) != [file.stamp, None]]
        self._connected()
        raw = [file for file in unread if not is_table(file.path)]
        for delivery in self._paced(raw, self._speed) if self._speed else self._at_once(raw):
            yield delivery
            if self.stopped:
                return
        if not self.cursor:
            raise TweetlabError(f"{self._source} holds no service's JSON, and only that can be replayed.")
        passed = [file.path for file in unread if file.size and file.path not in self.cursor]
        if passed := [path for path in passed if not path.lower().endswith(_NOTES)]:
            message = f"Files passed over: {len(passed):,}, such as {passed[0]}. They hold no service's JSON."
            warnings.warn(message, TweetlabWarning, stacklevel=2)
        self.progress = 1.0

    def _at_once(self, files: list[storage.File]) -> Iterator[Delivery]:
        for number, file in enumerate(files):
            self.progress = number / len(files)
            stamp, done = self.cursor.get(file.path, (None, 0))
            count = 0
            for count, block in enumerate(read_blocks(file.path), 1):
                if stamp != file.stamp or count > done:
                    yield self._stored(block, {file.path: [file.stamp, count]})
            if count:
                yield self._stored([], {file.path: [file.stamp, None]})

    def _paced(self, files: list[storage.File], speed: float) -> Iterator[Delivery]:
        # A file waits unopened under its first time, so only those that overlap are held at once.
        starts = [
            (first[0], number)
            for number, file in enumerate(files)
            for first in itertools.islice(_timed(file), 1)
        ]
        heapq.heapify(heap := [(moment, number, b"", False) for moment, number in starts])
        readers = [_timed(file) for file in files]
        lines: list[bytes] = []
        finished: Cursor = {}
        clock, due = -float("inf"), time.monotonic() - _LONGEST_PAUSE_SECONDS
        while heap:
            moment, number, line, is_last = heapq.heappop(heap)
            due += min(max(moment - clock, 0) / speed, _LONGEST_PAUSE_SECONDS)
            clock = max(clock, moment)
            if due > time.monotonic() + _TICK_SECONDS or len(lines) >= _MAX_LINES:
                yield self._stored(lines, finished)
                lines, finished = [], {}
                self._stopping.wait(max(due - time.monotonic(), 0))
            if line:
                lines.append(line)
            if is_last:
                finished[files[number].path] = [files[number].stamp, None]
            elif following := next(readers[number], None):
                heapq.heappush(heap, (following[0], number, *following[1:]))
        yield self._stored(lines, finished)


def _timed(file: storage.File) -> Iterator[Timed]:
    """A file's records, in order of time within each block. One with no time follows the one before it."""
    # Reading a block ahead closes a small file at once, however many of them overlap.
    blocks = itertools.chain(filter(None, read_blocks(file.path, _PACED_BLOCK_BYTES)), [[]])
    last = 0.0
    for block, following in itertools.pairwise(blocks):
        when = pl.coalesce("received_at", "created_at").dt.epoch("us") / 1e6
        known: dict[int, float] = dict(
            read_lines(block).posts().select("_record", when).drop_nulls().iter_rows()
        )
        last = last or min(known.values(), default=0.0)
        times = [last := known.get(index, last) for index in range(len(block))]
        for position, index in enumerate(sorted(range(len(block)), key=times.__getitem__), 1):
            yield times[index], block[index], not following and position == len(block)


class Follow(Source):
    """Everything that a folder, glob or s3:// URL holds, and then whatever is added, until stopped.

    `progress` reaches 1 once it has caught up. The folder may be empty at first.

    >>> import tweetlab as tl
    >>> len(next(Follow(tl.SAMPLE).deliveries()).lines) > 0
    True
    """

    def __init__(self, source: Place, every: float | None = None) -> None:
        self._source = storage.absolute(source)
        super().__init__(f"files in {self._source}")
        self._every = every or (10 if storage.is_remote(self._source) else 0.1)

    def _read(self) -> Iterator[Delivery]:
        self._connected()
        while not self.stopped:
            began = time.monotonic()
            files = storage.list_files(self._source, empty_ok=True)
            pause = max(self._every, 5 * (time.monotonic() - began))  # a huge folder must not take a core
            for file in files:
                if self.cursor.get(file.path, [None])[0] != file.stamp:
                    for delivery in self._news_of(file):
                        yield delivery
                        if self.stopped:
                            return
            self.progress = 1.0
            self._stopping.wait(pause)

    def _news_of(self, file: storage.File) -> Iterator[Delivery]:
        """For each file, the cursor holds its stamp when last read through, and then a `_Place`."""
        # When a collector closes "a.jsonl" as "a.jsonl.gz", the same records come under a new name.
        earlier = self.cursor.get(file.path) or self.cursor.get(_ENDING.sub(".jsonl", file.path))
        place = _Place(*earlier[1:]) if earlier else _Place()
        try:
            for records, place in _read_on(file, place):  # noqa: B020
                yield self._stored(records, {file.path: [None, *place]})
        except FileNotFoundError:  # closed under another name since the listing
            return
        self.cursor = {**self.cursor, file.path: [file.stamp, *place]}


class _Place(NamedTuple):
    opening: int | None = None  # the first record's checksum, since a name may pass to other records
    offset: int = 0  # in a plain file
    records: int = 0

    def within(self, first_record: bytes) -> "_Place":
        """This place if the file still begins as it did, or else its start."""
        opening = zlib.crc32(first_record[:_OPENING_BYTES].strip())
        return self if opening == self.opening else _Place(opening)


def _read_on(file: storage.File, place: _Place) -> Iterator[tuple[list[bytes], _Place]]:
    if not place.records and is_table(file.path):
        return
    with storage.open_file(file.path) as raw:
        head = raw.read(HEAD_BYTES)
    if head.startswith(b"{") and is_json_lines(head):
        opening, start, count = place.within(head.partition(b"\n")[0])
        count = count if start else 0
        for records, offset in read_from(file.path, min(start, file.size)):  # a repair shortens a file
            count += len(records)
            yield records, _Place(opening, offset, count)
        return
    passed = 0
    for block in filter(None, read_blocks(file.path)):
        place = place if passed else place.within(block[0])
        records, passed = block[max(place.records - passed, 0) :], passed + len(block)
        yield records, (place := _Place(place.opening, 0, max(place.records, passed)))
