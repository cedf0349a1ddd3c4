"""Which raw file went into which parts. One SQLite file, so that imports may be killed or run at once."""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tweetlab.base import storage
from tweetlab.base.storage import File
from tweetlab.cache.folder import Cache
from tweetlab.readers.batch import Tally

KEYS = "keys.npy"  # the ending of a part's key table
Result = TypeVar("Result")
_TABLES = (
    "receipts (path, settings, stamp, receipt, parts, made, PRIMARY KEY (path, settings))",
    "uses (name PRIMARY KEY, used)",
    "stamps (name PRIMARY KEY, stamp)",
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

    def __init__(self, cache: Cache) -> None:
        self.cache, self.path = cache, Path(cache.local_folder, "catalog-2.sqlite")

    def find(self, files: Sequence[File], settings: str) -> dict[str, Receipt]:
        """The receipts of those files that are as they were when imported, and whose parts are too."""
        decode = msgspec.msgpack.Decoder(Receipt).decode
        query = "SELECT receipt FROM receipts WHERE path = ? AND settings = ? AND stamp = ?"
        found = self._run(
            lambda database: {
                file.path: decode(receipt)
                for file in files
                for (receipt,) in database.execute(query, (os.fsencode(file.path), settings, file.stamp))
            }
        )
        sound = self.sound({name for receipt in found.values() for name in receipt.part_names})
        return {path: receipt for path, receipt in found.items() if sound.issuperset(receipt.part_names)}

    def record(self, receipts: Sequence[tuple[File, Receipt]], settings: str) -> None:
        encode, now = msgspec.msgpack.encode, time.time()
        rows = [
            (os.fsencode(file.path), settings, file.stamp, encode(receipt), " ".join(receipt.part_names), now)
            for file, receipt in receipts
        ]
        self.seal({name for _, receipt in receipts for name in receipt.part_names})
        self._write("receipts", rows)

    def seal(self, names: Collection[str]) -> None:
        """Note how these parts' files are now, so that any later change to them shows."""
        self._write("stamps", [(name, self._stamp(name)) for name in names])
        self.touch(names)

    def sound(self, names: Iterable[str]) -> set[str]:
        """Those parts whose files have been neither deleted nor changed since they were written."""
        sealed = dict(self._rows("SELECT name, stamp FROM stamps"))
        return {name for name in names if sealed.get(name) == self._stamp(name)}

    def parts_by_file(self) -> list[tuple[str, list[str]]]:
        return [
            (os.fsdecode(path), parts.split())
            for path, parts in self._rows("SELECT path, parts FROM receipts")
        ]

    def touch(self, names: Iterable[str]) -> None:
        """Note that these entries of the cache are in use now."""
        self._write("uses", [(name, time.time()) for name in names])

    def last_uses(self) -> dict[str, float]:
        return dict(self._rows("SELECT name, used FROM uses"))

    def forget(self, names: set[str], empty_before: float = 0) -> None:
        """Drop some entries, the receipts that need them, and old receipts of files without posts."""

        def delete(database: sqlite3.Connection) -> None:
            database.execute("PRAGMA secure_delete = ON")
            database.create_function("needs", 1, lambda parts: not names.isdisjoint(parts.split()))
            database.execute(
                "DELETE FROM receipts WHERE needs(parts) OR parts = '' AND made < ?", [empty_before]
            )
            for table in "uses", "stamps":
                database.executemany(f"DELETE FROM {table} WHERE name = ?", [[name] for name in names])

        self._run(delete)

    def _stamp(self, name: str) -> str:
        files = (storage.find(self.cache.path(name, ending)) for ending in ("parquet", KEYS))
        return " ".join(file.stamp for file in files if file)

    def _rows(self, query: str) -> list[Any]:
        return self._run(lambda database: database.execute(query).fetchall())

    def _write(self, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            statement = f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            self._run(lambda database: database.executemany(statement, rows))

    def _run(self, work: Callable[[sqlite3.Connection], Result], is_new: bool = False) -> Result:
        """Do some work in one transaction. A damaged catalog is begun again, which costs only an import."""
        try:
            with closing(sqlite3.connect(self.path, timeout=120, isolation_level=None)) as database, database:
                if self.path.stat().st_mode & 0o077:  # it names the raw files, and quotes their faults
                    self.path.chmod(0o600)
                database.execute("BEGIN IMMEDIATE")
                for table in _TABLES:
                    database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
                return work(database)
        except (sqlite3.OperationalError, OSError) as error:
            raise self.cache.unusable(error) from error
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            if is_new:
                raise self.cache.unusable(error) from error
            self.path.unlink(missing_ok=True)
            return self._run(work, is_new=True)
