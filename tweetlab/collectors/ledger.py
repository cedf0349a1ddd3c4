"""A collection's checkpoint: one SQLite file, so that cursors, stored ids and file sizes move together.

The ids are on disk, so memory stays flat and a deletion can be matched however late it comes.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from tweetlab.errors import TweetlabError

VERSION = 1
HIDDEN_FOLDER = ".tweetlab"
_FILE = "checkpoint.sqlite"
_REMEMBERED_NOTICES = 200_000  # a deletion may overtake its post
_TABLES = """
    CREATE TABLE IF NOT EXISTS facts (name PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS posts (name PRIMARY KEY, key) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS aliases (alias PRIMARY KEY, name) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS notices (name UNIQUE);
    CREATE TABLE IF NOT EXISTS files (number INTEGER PRIMARY KEY AUTOINCREMENT, stem, ending, size);
"""


class BusyError(TweetlabError):
    """Another process holds the checkpoint."""


def state_home() -> Path:
    """Where checkpoints for S3 and Kafka live: `TWEETLAB_STATE`, or else the user's state folder."""
    return Path(os.environ.get("TWEETLAB_STATE") or platformdirs.user_state_dir("tweetlab")).expanduser()


def has_ledger(folder: Path) -> bool:
    return (folder / _FILE).is_file()


def unfinished_stems(folder: Path) -> list[str]:
    """The files that a running collector has not closed, without their endings."""
    database = sqlite3.connect(folder / _FILE, timeout=30)
    try:
        return [stem for (stem,) in database.execute("SELECT stem FROM files")]
    finally:
        database.close()


class Ledger:
    """Nothing counts until `commit`. One process at a time may hold a ledger.

    A post's name is its platform and id with a tab between. A further tab sets off an edit or a deletion.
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
            self.database = sqlite3.connect(folder / _FILE, timeout=30)
            if self.database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise TweetlabError(f"{folder} was written by a newer tweetlab. Upgrade to go on with it.")
            settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000;"
            self.database.executescript(f"{settings} {_TABLES} PRAGMA user_version = {VERSION};")
        except BaseException:
            self._lock.release()
            raise

    def commit(self) -> None:
        self.database.commit()

    def rollback(self) -> None:
        self.database.rollback()

    def close(self) -> None:
        self.database.close()
        self._lock.release()

    def get(self, name: str) -> Any:
        row = self.database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row and json.loads(row[0])

    def set(self, name: str, value: Any) -> None:
        self.database.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def forget_posts(self, keeping: str) -> None:
        """Start afresh, but for the facts whose names begin with `keeping`."""
        self.database.execute("DELETE FROM facts WHERE instr(name, ?) != 1", [keeping])
        self.database.execute("DELETE FROM posts")
        self.database.execute("DELETE FROM aliases")

    def stored_among(self, names: Sequence[str]) -> list[str]:
        return self._among("posts", names)

    def add(self, keys: Mapping[str, str]) -> None:
        """Note that these posts are stored, each under its key."""
        query = "INSERT OR IGNORE INTO posts SELECT key, value FROM json_each(?)"
        self.database.execute(query, [json.dumps(keys)])

    def add_aliases(self, names: Mapping[str, str]) -> None:
        self.database.executemany("INSERT OR REPLACE INTO aliases VALUES (?, ?)", names.items())

    def add_notices(self, names: Iterable[str]) -> None:
        self.database.executemany("INSERT OR IGNORE INTO notices VALUES (?)", ([name] for name in names))
        trim = "DELETE FROM notices WHERE rowid <= (SELECT max(rowid) FROM notices) - ?"
        self.database.execute(trim, [_REMEMBERED_NOTICES])

    def noticed_among(self, names: Sequence[str]) -> list[str]:
        has_any = self.database.execute("SELECT 1 FROM notices LIMIT 1").fetchone()
        return self._among("notices", names) if has_any else []

    def mark_deleted(self, name: str) -> dict[str, str]:
        """The stored posts and keys that a name, an alias or a Bluesky account's prefix newly deletes."""
        if aliased := self.database.execute("SELECT name FROM aliases WHERE alias = ?", [name]).fetchone():
            (name,) = aliased
        is_account = name.startswith("bluesky\t") and name.endswith("/")
        end = name[:-1] + "0" if is_account else name + "\n"  # the characters after "/" and tab
        rows = dict(self.database.execute("SELECT * FROM posts WHERE name >= ? AND name < ?", [name, end]))
        posts = {"\t".join(version.split("\t")[:2]): key for version, key in rows.items()}
        fresh = {post: key for post, key in posts.items() if f"{post}\tdeleted" not in rows}
        if fresh:
            self.add({f"{post}\tdeleted": key for post, key in fresh.items()})
        return fresh

    def _among(self, table: str, names: Sequence[str]) -> list[str]:
        query = f"SELECT name FROM json_each(?) CROSS JOIN {table} ON name = +value"
        return [name for (name,) in self.database.execute(query, [json.dumps(names)])]
