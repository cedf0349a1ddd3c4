"""A collection's checkpoint: one SQLite file, so that cursors, stored ids and file sizes move together.

The ids are on disk, so memory stays flat and a deletion can be matched however late it comes.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from tweetlab.base import s3, storage
from tweetlab.base.errors import TweetlabError
from tweetlab.base.settings import place_setting
from tweetlab.cache.folder import digest

VERSION = 2
_HIDDEN_FOLDER = ".tweetlab"
_FILE = "checkpoint.sqlite"
_REMEMBERED_NOTICES = 200_000  # a deletion may overtake its post
_TABLES = """
    CREATE TABLE IF NOT EXISTS facts (name PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS posts (name PRIMARY KEY, key) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS aliases (alias PRIMARY KEY, name) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS notices (name UNIQUE);
    CREATE TABLE IF NOT EXISTS files (number INTEGER PRIMARY KEY AUTOINCREMENT, stem, ending, size);
"""


# Version 1 named posts without ids by a hash that changes with Polars. Only stored records can lack an id,
# so a collection made from those has its names read back from its files, as when a checkpoint is lost.
_FROM_VERSION_1 = """
    DELETE FROM facts WHERE name = 'reconciled' AND EXISTS (
        SELECT 1 FROM facts WHERE name LIKE 'replay of %' OR name LIKE 'files in %' OR name LIKE 'kafka://%');
"""


class BusyError(TweetlabError):
    """Another process holds the checkpoint."""


def state_home() -> Path:
    """Where checkpoints for S3 and Kafka live: `TWEETLAB_STATE`, or else the user's state folder."""
    return Path(place_setting("TWEETLAB_STATE", platformdirs.user_state_dir("tweetlab")))


def state_folder(target: str) -> Path:
    """Where a target's checkpoint lives. It is always on this machine, so that S3 may be down."""
    if storage.is_remote(target):
        return state_home() / digest(s3.endpoint(), target)
    return state_home() / digest(target) if target.startswith("kafka://") else Path(target, _HIDDEN_FOLDER)


def has_checkpoint(folder: Path) -> bool:
    return (folder / _FILE).is_file()


def unfinished_stems(folder: Path) -> list[str]:
    """The files that a running collector has not closed, without their endings."""
    database = sqlite3.connect(folder / _FILE, timeout=30)
    try:
        return [stem for (stem,) in database.execute("SELECT stem FROM files")]
    finally:
        database.close()


class Checkpoint:
    """Nothing counts until `commit`. One process at a time may hold a checkpoint.

    A post's name is the schema's `key_text`. A further tab sets off an edit or a deletion.
    """

    def __init__(self, folder: Path, target: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._lock = folder, filelock.FileLock(folder / "lock")
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise BusyError(
                f"Another collector is writing to {target}. Stop it, or use another target."
            ) from None
        try:
            self._database = sqlite3.connect(folder / _FILE, timeout=30)
            if (version := self._database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise TweetlabError(f"{folder} was written by a newer tweetlab. Upgrade to go on with it.")
            settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000;"
            self._database.executescript(
                f"{settings} {_TABLES} {_FROM_VERSION_1 * (version == 1)} PRAGMA user_version = {VERSION};"
            )
        except BaseException:
            self._lock.release()
            raise

    def commit(self) -> None:
        self._database.commit()

    def rollback(self) -> None:
        self._database.rollback()

    def close(self) -> None:
        self._database.close()
        self._lock.release()

    def get(self, name: str) -> Any:
        row = self._database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row and json.loads(row[0])

    def set(self, name: str, value: Any) -> None:
        self._database.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def forget_posts(self, keeping: str) -> None:
        """Start afresh, but for the facts whose names begin with `keeping`."""
        self._database.execute("DELETE FROM facts WHERE instr(name, ?) != 1", [keeping])
        self._database.execute("DELETE FROM posts")
        self._database.execute("DELETE FROM aliases")

    def stored_among(self, names: Sequence[str]) -> list[str]:
        return self._among("posts", names)

    def add(self, keys: Mapping[str, str]) -> None:
        """Note that these posts are stored, each under its key."""
        query = "INSERT OR IGNORE INTO posts SELECT key, value FROM json_each(?)"
        self._database.execute(query, [json.dumps(keys)])

    def add_aliases(self, names: Mapping[str, str]) -> None:
        self._database.executemany("INSERT OR REPLACE INTO aliases VALUES (?, ?)", names.items())

    def add_notices(self, names: Iterable[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO notices VALUES (?)", ([name] for name in names))
        trim = "DELETE FROM notices WHERE rowid <= (SELECT max(rowid) FROM notices) - ?"
        self._database.execute(trim, [_REMEMBERED_NOTICES])

    def noticed_among(self, names: Sequence[str]) -> list[str]:
        has_any = self._database.execute("SELECT 1 FROM notices LIMIT 1").fetchone()
        return self._among("notices", names) if has_any else []

    def mark_deleted(self, name: str) -> dict[str, str]:
        """The stored posts and keys that a name, an alias or a Bluesky account's prefix newly deletes."""
        if aliased := self._database.execute("SELECT name FROM aliases WHERE alias = ?", [name]).fetchone():
            (name,) = aliased
        is_account = name.startswith("bluesky\t") and name.endswith("/")
        end = name[:-1] + "0" if is_account else name + "\n"  # the characters after "/" and tab
        rows = dict(self._database.execute("SELECT * FROM posts WHERE name >= ? AND name < ?", [name, end]))
        posts = {"\t".join(version.split("\t")[:2]): key for version, key in rows.items()}
        fresh = {post: key for post, key in posts.items() if f"{post}\tdeleted" not in rows}
        if fresh:
            self.add({f"{post}\tdeleted": key for post, key in fresh.items()})
        return fresh

    def begin_file(self, ending: str, stem_for: Callable[[int], str]) -> tuple[int, str]:
        """The number and the stem of a new open file."""
        number = (
            self._database.execute("INSERT INTO files (ending, size) VALUES (?, 0)", [ending]).lastrowid or 0
        )
        self._database.execute(
            "UPDATE files SET stem = ? WHERE number = ?", [stem := stem_for(number), number]
        )
        return number, stem

    def set_size(self, number: int, size: int) -> None:
        self._database.execute("UPDATE files SET size = ? WHERE number = ?", [size, number])

    def unfinished_files(self) -> list[tuple[int, str, str, int]]:
        """Each one's number, stem, ending and durable size."""
        return self._database.execute("SELECT number, stem, ending, size FROM files").fetchall()

    def finish_files(self, numbers: Iterable[int]) -> None:
        self._database.executemany("DELETE FROM files WHERE number = ?", [[number] for number in numbers])

    def _among(self, table: str, names: Sequence[str]) -> list[str]:
        query = f"SELECT name FROM json_each(?) CROSS JOIN {table} ON name = +value"
        return [name for (name,) in self._database.execute(query, [json.dumps(names)])]
