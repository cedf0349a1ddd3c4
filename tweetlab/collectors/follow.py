"""A folder that a collector is writing, as a source."""

import os
import re
import time
from collections.abc import Iterator

from tweetlab import storage
from tweetlab.collectors.source import Delivery, Source
from tweetlab.collectors.stored import files_in, read_blocks, read_from
from tweetlab.readers.document import HEAD_BYTES
from tweetlab.readers.json_lines import is_json_lines

_ENDING = re.compile(r"\.jsonl?(\.\w+)?$")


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
        """For each file, the cursor holds its stamp when last read through, and bytes and records read."""
        # When a collector closes "a.jsonl" as "a.jsonl.gz", the same records come under a new name.
        _, _, carried = self.cursor.get(_ENDING.sub(".jsonl", file.path), (None, 0, 0))
        _, offset, count = self.cursor.get(file.path, (None, 0, carried))
        try:
            if offset or (not count and _is_plain(file.path)):
                offset = min(offset, file.size)  # a repair or a purge shortens a file
                for records, offset in read_from(file.path, offset):  # noqa: B020
                    count += len(records)
                    yield self._stored(records, {file.path: [None, offset, count]})
            else:
                passed = 0
                for block in read_blocks(file.path):
                    records, passed = block[max(count - passed, 0) :], passed + len(block)
                    count = max(count, passed)
                    yield self._stored(records, {file.path: [None, 0, count]})
        except FileNotFoundError:  # closed under another name since the listing
            return
        self.cursor = {**self.cursor, file.path: [file.stamp, offset, count]}


def _is_plain(path: str) -> bool:
    with storage.open_file(path) as raw:
        head = raw.read(HEAD_BYTES)
    return head.startswith(b"{") and is_json_lines(head)
