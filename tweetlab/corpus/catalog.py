"""Which raw file went into which parts. One SQLite file, so that imports may be killed or run at once."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

import msgspec

from tweetlab.readers.batch import Tally
from tweetlab.storage import File


class StoredPart(msgspec.Struct, frozen=True):
    name: str
    rows: int
    files: int  # how many raw files share it
    has_notices: bool
    stripe: int  # its place among the parts of a file that workers took turns at


class Receipt(msgspec.Struct):
    """The outcome of importing one file."""

    tally: Tally
    parts: list[StoredPart] = []
    columns: list[str] = []  # those in which it has a value


class Catalog:
    def __init__(self, folder: str) -> None:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        self.path = os.path.join(folder, "catalog-1.sqlite")

    def find(self, files: Sequence[File], settings: str) -> dict[str, Receipt]:
        """The receipts of those files that are as they were when imported."""
        decode, found = msgspec.msgpack.Decoder(Receipt).decode, {}
        query = "UPDATE receipts SET used = ? WHERE path = ? AND settings = ? AND stamp = ? RETURNING receipt"
        with self._transaction() as database:
            for file in files:
                for (receipt,) in database.execute(query, (time.time(), file.path, settings, file.stamp)):
                    found[file.path] = decode(receipt)
        return found

    def record(self, receipts: Iterable[tuple[File, Receipt]], settings: str) -> None:
        rows = [
            (file.path, settings, file.stamp, msgspec.msgpack.encode(receipt), time.time())
            for file, receipt in receipts
        ]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=120, isolation_level=None)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            database.execute(
                "CREATE TABLE IF NOT EXISTS receipts"
                " (path, settings, stamp, receipt, used, PRIMARY KEY (path, settings))"
            )
            yield database
