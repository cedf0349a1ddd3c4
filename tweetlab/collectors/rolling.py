"""Rolling files, in a folder or on S3.

An open file is plain JSON Lines, and the ledger holds its durable size. It begins in a hidden spool, and in a
folder it moves into view once the ledger knows of it. Closing a file and repairing one are the same work:
cut it to that size, then frame, compress and publish it.
"""

import contextlib
import os
import queue
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tweetlab import storage
from tweetlab.collectors import targets
from tweetlab.collectors.layout import PLAIN, Layout
from tweetlab.collectors.ledger import Ledger
from tweetlab.collectors.sink import Sink
from tweetlab.collectors.source import back_off, log
from tweetlab.errors import TweetlabError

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

    def __init__(self, target: str, ledger: Ledger, layout: Layout) -> None:
        super().__init__(target, ledger)
        self._layout, self._spool = layout, ledger.folder / "spool"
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
                    targets.sync(output)
                file.records += end - start
                self.ledger.database.execute(
                    "UPDATE files SET size = ? WHERE number = ?", [file.size, file.number]
                )
            if (start := end) < len(lines) or file.records == self._layout.records:
                self._close_file(key)

    def sync(self, is_stopping: Callable[[], bool]) -> None:
        if self._new:
            targets.sync_folder(self._spool)

    def tend(self) -> None:
        for file in self._new if not storage.is_remote(self.target) else ():
            if not os.path.lexists(f"{self.target}/{file.stem}{file.ending}"):
                with contextlib.suppress(FileExistsError):  # then it stays hidden, and gets another name
                    targets.move(self._spooled(file), self._visible(file))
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
        self.ledger.rollback()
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
        database, layout = self.ledger.database, self._layout
        number = (
            database.execute("INSERT INTO files (ending, size) VALUES (?, 0)", [layout.ending]).lastrowid or 0
        )
        file = self._open[key] = _File(number, layout.stem(key, now, number), layout.ending)
        file.closes_at = (now // layout.seconds + 1) * layout.seconds
        database.execute("UPDATE files SET stem = ? WHERE number = ?", [file.stem, number])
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
        files = {row[0]: _File(*row) for row in self.ledger.database.execute("SELECT * FROM files")}
        for path in set(self._spool.iterdir()) - set(map(self._spooled, files.values())):
            path.unlink()
        for file in files.values():
            if (path := self._location(file)).exists() and path.stat().st_size > file.size:
                with path.open("r+b") as output:
                    output.truncate(file.size)
                    targets.sync(output)
        return files

    def _publish(self, files: list[_File]) -> None:
        with ThreadPoolExecutor(_UPLOADS if storage.is_remote(self.target) else 1) as pool:
            list(pool.map(self._publish_one, files))  # a failure cancels those that have not begun

    def _publish_one(self, file: _File) -> None:
        path = self._location(file)
        is_visible = path != self._spooled(file)
        if path.exists() and not (is_visible and file.ending == PLAIN):
            draft = self._spool / f"{file.number}.draft"
            targets.publish(path, f"{self.target}/{file.stem}", file.ending, draft)
            if is_visible:
                path.unlink()
        self._published.put(file)

    def _forget_published(self) -> None:
        files = [self._published.get() for _ in range(self._published.qsize())]
        self.ledger.database.executemany(
            "DELETE FROM files WHERE number = ?", [[each.number] for each in files]
        )
        self.ledger.commit()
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
