"""A folder that a collector is writing, as a source."""

import os
import re
import time
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from tweetlab import storage
from tweetlab.collectors.source import Delivery, Source
from tweetlab.collectors.stored import files_in, is_table, read_blocks, read_from
from tweetlab.readers.document import HEAD_BYTES
from tweetlab.readers.json_lines import is_json_lines

_ENDING = re.compile(r"\.jsonl?(\.\w+)?$")
_OPENING_BYTES = 4096


class Follow(Source):
    """Everything that a folder, glob or s3:// URL holds, and then whatever is added, until stopped.

    `progress` reaches 1 once it has caught up. The folder may be empty at first.

    >>> import tweetlab as tl
    >>> len(next(Follow(tl.SAMPLE).deliveries()).lines) > 0
    True
    """

    def __init__(self, source: str | os.PathLike[str], every: float | None = None) -> None:
        self._source = storage.absolute(source)
        super().__init__(f"files in {self._source}")
        self._every = every or (10 if storage.is_remote(self._source) else 0.1)

    def _read(self) -> Iterator[Delivery]:
        self._connected()
        while not self.stopped:
            began = time.monotonic()
            files = files_in(self._source)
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
