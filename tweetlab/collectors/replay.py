"""Stored files as a source, at once or at a multiple of their original pace."""

import heapq
import itertools
import os
import time
import warnings
from collections.abc import Iterator
from numbers import Real

import polars as pl

from tweetlab import storage
from tweetlab.collectors.source import Cursor, Delivery, Source
from tweetlab.collectors.stored import is_table, read_blocks
from tweetlab.errors import TweetlabError, TweetlabWarning
from tweetlab.readers.json_lines import read_lines

_LONGEST_PAUSE_SECONDS = 2  # so that one stray date cannot stall a replay
_TICK_SECONDS = 0.05
_PACED_BLOCK_BYTES = 1 << 19
_MAX_LINES = 2000
_NOTES = (".md", ".txt")
Timed = tuple[float, bytes, bool]  # when it came, the record, and whether it ends its file


class Replay(Source):
    """The JSON records of a file, folder, glob or s3:// URL.

    With a `speed` (60 is an hour a minute), files are interleaved and paced by when each post was received,
    or else posted. A silence never lasts over two seconds.

    >>> import tweetlab as tl
    >>> len(next(Replay(tl.SAMPLE).deliveries()).lines) > 0
    True
    """

    def __init__(self, source: str | os.PathLike[str], speed: float | None = None) -> None:
        super().__init__(f"replay of {storage.absolute(source)}")
        if speed is not None and not (isinstance(speed, Real) and float(speed) > 0):
            raise TweetlabError("The speed must be a number above 0. Leave it out to replay at once.")
        storage.list_files(source)  # a wrong path fails here, not in a thread
        self._source, self._speed = source, speed

    def _read(self) -> Iterator[Delivery]:
        files = sorted(storage.list_files(self._source))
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
