"""Which raw file went into which parts. One SQLite file, so that imports may be killed or run at once."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

import msgspec

from tweetlab.corpus import cache
from tweetlab.readers.batch import Tally
from tweetlab.storage import File

_TABLES = (
    "receipts (path, settings, stamp, receipt, parts, made, PRIMARY KEY (path, settings))",
    "uses (name PRIMARY KEY, used)",
)


class StoredPart(msgspec.Struct, frozen=True):
    name: str
    rows: int
    files: int  # how many raw files share it
    stripe: int  # its place among the parts of a file that workers took turns at


class Share(msgspec.Struct, array_like=True):
    """One file's rows in one part."""

    part: StoredPart
    slot: int  # the file's number within the part
    start: int
    rows: int


class Receipt(msgspec.Struct):
    """The outcome of importing one file."""

    tally: Tally
    shares: list[Share] = []
    columns: list[str] = []  # those in which it has a value

    @property
    def part_names(self) -> list[str]:
        return [share.part.name for share in self.shares]


class Catalog:
    """It is always on this machine, even for a cache in S3."""

    def __init__(self, root: str) -> None:
        self.path = os.path.join(cache.local_folder(root), "catalog-2.sqlite")

    def find(self, files: Sequence[File], settings: str) -> dict[str, Receipt]:
        """The receipts of those files that are as they were when imported."""
        decode, found = msgspec.msgpack.Decoder(Receipt).decode, {}
        query = "SELECT receipt FROM receipts WHERE path = ? AND settings = ? AND stamp = ?"
        with self._transaction() as database:
            for file in files:
                for (receipt,) in database.execute(query, (os.fsencode(file.path), settings, file.stamp)):
                    found[file.path] = decode(receipt)
        return found

    def record(self, receipts: Iterable[tuple[File, Receipt]], settings: str) -> None:
        encode, now = msgspec.msgpack.encode, time.time()
        rows = [
            (os.fsencode(file.path), settings, file.stamp, encode(receipt), " ".join(receipt.part_names), now)
            for file, receipt in receipts
        ]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?)", rows)

    def parts_by_file(self) -> list[tuple[str, list[str]]]:
        with self._transaction() as database:
            rows = database.execute("SELECT path, parts FROM receipts").fetchall()
        return [(os.fsdecode(path), parts.split()) for path, parts in rows]

    def touch(self, names: Iterable[str]) -> None:
        """Note that these entries of the cache are in use now."""
        with self._transaction() as database:
            database.executemany(
                "INSERT OR REPLACE INTO uses VALUES (?, ?)", [(n, time.time()) for n in names]
            )

    def last_uses(self) -> dict[str, float]:
        with self._transaction() as database:
            return dict(database.execute("SELECT name, used FROM uses"))

    def forget(self, names: set[str], empty_before: float) -> None:
        """Drop some entries, the receipts that need them, and old receipts of files without posts."""
        with self._transaction() as database:
            database.execute("PRAGMA secure_delete = ON")
            database.create_function("needs", 1, lambda parts: not names.isdisjoint(parts.split()))
            database.execute(
                "DELETE FROM receipts WHERE needs(parts) OR parts = '' AND made < ?", [empty_before]
            )
            database.executemany("DELETE FROM uses WHERE name = ?", [[name] for name in names])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=120, isolation_level=None)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            for table in _TABLES:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            yield database
