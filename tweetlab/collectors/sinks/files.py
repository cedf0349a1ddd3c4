"""Rolling files, in a folder or on S3.

An open file is plain JSON Lines, and the checkpoint holds its durable size. It begins in a hidden spool, and
in a folder it moves into view once the checkpoint knows of it. Closing a file and repairing one are the same
work: cut it to that size, then frame, compress and publish it.
"""

import contextlib
import itertools
import os
import queue
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tweetlab.base import storage
from tweetlab.base.compression import compressing
from tweetlab.base.errors import TweetlabError
from tweetlab.collectors.checkpoint import Checkpoint
from tweetlab.collectors.sinks.layout import PLAIN, FileLayout
from tweetlab.collectors.sinks.sink import Sink
from tweetlab.collectors.sources.source import back_off, log
from tweetlab.readers.json.raw import BLOCK_BYTES, read_blocks, write_records

_UPLOADS = 8  # at a time


@dataclass
class _File:
    number: int
    stem: str
    ending: str
    size: int = 0
    records: int = 0
    closes_at: float = 0.0


class RollingFiles(Sink):
    """Making one repairs whatever an earlier run left. No file is held open between writes."""

    def __init__(self, target: str, checkpoint: Checkpoint, layout: FileLayout) -> None:
        super().__init__(target, checkpoint)
        self._layout, self._spool = layout, checkpoint.folder / "spool"
        self._spool.mkdir(exist_ok=True)
        self._open: dict[str, _File] = {}
        self._new: list[_File] = []
        self._closed = self._repair()
        self._published: queue.SimpleQueue[_File] = queue.SimpleQueue()
        # Compressing and uploading run beside the collection, so that a slow S3 costs no posts.
        self._publisher = ThreadPoolExecutor(1)
        self._round: Future[None] | None = None
        self._failures, self._retry_at = 0, 0.0

    @property
    def has_unpublished(self) -> bool:
        return any(self._location(file).exists() for file in self._closed.values())

    def write(self, key: str, ids: Sequence[str], lines: Sequence[bytes]) -> None:
        key, start = key if "{key" in self._layout.path else "", 0
        while start < len(lines):
            file = self._file_for(key)
            end = self._fitting(file, lines, start)
            if end > start:
                with self._location(file).open("ab", buffering=1 << 18) as output:
                    for line in lines[start:end]:
                        file.size += output.write(line) + output.write(b"\n")
                    storage.sync(output)
                file.records += end - start
                self.checkpoint.set_size(file.number, file.size)
            if (start := end) < len(lines) or file.records == self._layout.records:
                self._close_file(key)

    def sync(self, is_stopping: Callable[[], bool]) -> None:
        if self._new:
            storage.sync_folder(self._spool)

    def tend(self) -> None:
        for file in self._new if not storage.is_remote(self.target) else ():
            if not os.path.lexists(f"{self.target}/{file.stem}{file.ending}"):
                with contextlib.suppress(FileExistsError):  # then it stays hidden, and gets another name
                    storage.move(self._spooled(file), self._visible(file))
        self._new, now = [], time.time()
        for key in [key for key, file in self._open.items() if now >= file.closes_at]:
            self._close_file(key)
        finished = self._round if self._round and self._round.done() else None
        self._forget_published()
        if finished:
            self._round = None
            self._note_outcome(finished.exception())
        if self._closed and not self._round and now >= self._retry_at:
            self._round = self._publisher.submit(self._publish, list(self._closed.values()))

    def close(self) -> None:
        self._publisher.shutdown()
        self.checkpoint.rollback()
        self._closed = self._repair()
        try:
            self._publish(list(self._closed.values()))
        except OSError as error:
            raise TweetlabError(
                f"Some files could not be finished: {error}. Their posts are safe on this machine; "
                "run the same command again."
            ) from error
        finally:
            self._forget_published()

    def _file_for(self, key: str) -> _File:
        now = time.time()
        if file := self._open.get(key):
            if now < file.closes_at and self._location(file).exists():  # the user may have moved it away
                return file
            self._close_file(key)
        layout = self._layout
        number, stem = self.checkpoint.begin_file(layout.ending, partial(layout.stem, key, now))
        file = self._open[key] = _File(number, stem, layout.ending)
        file.closes_at = (now // layout.seconds + 1) * layout.seconds
        self._spooled(file).write_bytes(b"")
        self._new.append(file)
        return file

    def _fitting(self, file: _File, lines: Sequence[bytes], start: int) -> int:
        """Where the run of lines that fits in the file ends. An empty file takes one of any size."""
        end = min(len(lines), start + (self._layout.records or len(lines) + file.records) - file.records)
        room = self._layout.size - file.size
        for index in range(start, end):
            if (room := room - len(lines[index]) - 1) < 0:
                return index if file.size else max(index, start + 1)
        return end

    def _close_file(self, key: str) -> None:
        file = self._open.pop(key)
        self._closed[file.number] = file

    def _repair(self) -> dict[int, _File]:
        files = {row[0]: _File(*row) for row in self.checkpoint.unfinished_files()}
        for path in set(self._spool.iterdir()) - set(map(self._spooled, files.values())):
            path.unlink()
        for file in files.values():
            if (path := self._location(file)).exists() and path.stat().st_size > file.size:
                with path.open("r+b") as output:
                    output.truncate(file.size)
                    storage.sync(output)
        return files

    def _publish(self, files: list[_File]) -> None:
        with ThreadPoolExecutor(_UPLOADS if storage.is_remote(self.target) else 1) as pool:
            list(pool.map(self._publish_one, files))  # a failure cancels those that have not begun

    def _publish_one(self, file: _File) -> None:
        path = self._location(file)
        is_visible = path != self._spooled(file)
        if path.exists() and not (is_visible and file.ending == PLAIN):
            draft = self._spool / f"{file.number}.draft"
            _store(path, f"{self.target}/{file.stem}", file.ending, draft)
            if is_visible:
                path.unlink()
        self._published.put(file)

    def _forget_published(self) -> None:
        files = [self._published.get() for _ in range(self._published.qsize())]
        self.checkpoint.finish_files(each.number for each in files)
        self.checkpoint.commit()
        for file in files:
            self._closed.pop(file.number, None)
            # Only now: a row whose spooled file is gone lays claim to the visible name.
            self._spooled(file).unlink(missing_ok=True)

    def _note_outcome(self, error: BaseException | None) -> None:
        if error is None:
            self._failures = 0
            return
        is_final = isinstance(error, PermissionError | FileNotFoundError) or not isinstance(error, OSError)
        if is_final or not storage.is_remote(self.target):
            raise error
        seconds = back_off("http", self._failures)
        self._failures, self._retry_at = self._failures + 1, time.time() + seconds
        log.warning("%s; files wait in %s, and the next try is in %g s", error, self._spool, seconds)

    def _spooled(self, file: _File) -> Path:
        return self._spool / str(file.number)

    def _visible(self, file: _File) -> Path:
        return Path(self.target, file.stem + PLAIN)

    def _location(self, file: _File) -> Path:
        spooled = self._spooled(file)
        return spooled if storage.is_remote(self.target) or spooled.exists() else self._visible(file)


def _store(lines: Path, stem: str, ending: str, draft: Path) -> None:
    """Store a file of JSON Lines as `stem + ending`. Doing it again, as after a crash, changes nothing."""
    for attempt in itertools.count(1):
        path = f"{stem}{f'-{attempt}' if attempt > 1 else ''}{ending}"
        try:
            with (
                lines.open("rb") as source,
                storage.drafting(path, draft, overwrite=False) as raw,
                compressing(raw, ending) as output,
            ):
                blocks = iter(partial(source.readlines, BLOCK_BYTES), [])
                write_records(blocks, output, as_array=not ending.startswith(PLAIN))
            return
        except FileExistsError:
            if _same_records(path, str(lines)):
                return


def _same_records(one: str, other: str) -> bool:
    records = [itertools.chain.from_iterable(read_blocks(path)) for path in (one, other)]
    return all(mine == theirs for mine, theirs in itertools.zip_longest(*records))
