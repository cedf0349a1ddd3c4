"""The SQLite file. It keeps what each document said; topics and hoards follow from that on reading."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tweetlab.errors import TweetlabError
from tweetlab.hoards.documents import Mention, Mined, own_hoard
from tweetlab.text.abbreviations.short_forms import letters_of

VERSION = 1
APPLICATION = int.from_bytes(b"twlh")
LOCK_SECONDS = 300
_TABLES = """
    CREATE TABLE documents (
        key INTEGER PRIMARY KEY, id TEXT, collection TEXT, digest TEXT, UNIQUE (id, collection));
    CREATE INDEX documents_by_collection ON documents (collection);
    CREATE TABLE pairs (
        key INTEGER PRIMARY KEY, letters TEXT, short TEXT, long TEXT, UNIQUE (letters, short, long));
    CREATE TABLE mentions (
        document INTEGER REFERENCES documents ON DELETE CASCADE, pair INTEGER REFERENCES pairs,
        times INTEGER, confidence REAL, context TEXT, PRIMARY KEY (document, pair));
    CREATE INDEX mentions_by_pair ON mentions (pair);
    CREATE TABLE feeds (
        hoard TEXT, document INTEGER REFERENCES documents ON DELETE CASCADE, PRIMARY KEY (hoard, document));
    CREATE INDEX feeds_by_document ON feeds (document);
    CREATE TABLE fields (role TEXT, name TEXT, UNIQUE (role, name));
    CREATE TABLE published (
        root TEXT, kind TEXT, name TEXT, remote TEXT, digest TEXT, PRIMARY KEY (root, kind, name))
"""
MENTION = "short, long, times, confidence, context"


class Loaded(NamedTuple):
    key: int
    collection: str
    id: str


class Store:
    """One connection. Every change is made inside `transaction`, so a killed run leaves whole documents."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._clear_errors():
            self.db = sqlite3.connect(path, timeout=LOCK_SECONDS, isolation_level=None)
        self.rows("PRAGMA foreign_keys = ON")
        if not self.rows("SELECT 1 FROM sqlite_master"):
            self._create()
        if self.rows("PRAGMA application_id") != [(APPLICATION,)]:
            raise TweetlabError(f"{path} is another program's database. Name a new file for the hoards.")
        if (version := self.rows("PRAGMA user_version")[0][0]) != VERSION:
            raise TweetlabError(f"{path} is in format {version}, and this tweetlab reads format {VERSION}.")

    def _create(self) -> None:
        with self.transaction():
            if not self.rows("SELECT 1 FROM sqlite_master"):  # another process may have been first
                marks = [f"PRAGMA application_id = {APPLICATION}", f"PRAGMA user_version = {VERSION}"]
                for statement in _TABLES.split(";") + marks:
                    self.db.execute(statement)

    @contextlib.contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise TweetlabError(f"The hoard store {self.path} cannot be used: {error}.") from error

    @contextlib.contextmanager
    def transaction(self, writing: bool = True) -> Iterator[None]:
        """A writer takes the lock at the start, since SQLite will not wait to upgrade a reader's."""
        with self._clear_errors(), self.db:
            self.db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield

    def rows(self, statement: str, *values: Any) -> list[Any]:
        with self._clear_errors():
            return self.db.execute(statement, values).fetchall()

    def fields(self, role: str) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM fields WHERE role = ? ORDER BY rowid", role)]

    def remember(self, role: str, names: Iterable[str]) -> None:
        for name in names:
            self.rows("INSERT OR IGNORE INTO fields VALUES (?, ?)", role, name)

    def digests(self, collection: str) -> dict[str, str]:
        """The loaded documents of an index, by id."""
        return dict(self.rows("SELECT id, digest FROM documents WHERE collection = ?", collection))

    def find(self, name: str) -> list[Loaded]:
        """The loaded documents with this id: one, unless indexes number their documents independently."""
        return [
            Loaded(*row) for row in self.rows("SELECT key, collection, id FROM documents WHERE id = ?", name)
        ]

    def file(self, mined: Mined) -> str:
        """Make the store agree with one document, and say if it was added, changed, emptied or unchanged."""
        place = mined.id, mined.collection
        hoards = {own_hoard(mined.collection, mined.id), f"index:{mined.collection}", *mined.groups}
        hoards = hoards if mined.mentions else set()
        old = self.db.execute(
            "SELECT key, digest FROM documents WHERE id = ? AND collection = ?", place
        ).fetchone()
        if old:
            if (old[1], *self._content(old[0])) == (mined.digest, hoards, set(mined.mentions)):
                return "unchanged"
            self.remove([old[0]], and_topics=True)
        if not mined.digest:
            return "emptied" if old else "blank"
        key = self.db.execute(
            "INSERT INTO documents VALUES (NULL, ?, ?, ?)", (*place, mined.digest)
        ).lastrowid
        for hoard in hoards:
            self.db.execute("INSERT INTO feeds VALUES (?, ?)", (hoard, key))
        for mention in mined.mentions:
            pair = letters_of(mention.short), mention.short, mention.long
            self.db.execute("INSERT OR IGNORE INTO pairs VALUES (NULL, ?, ?, ?)", pair)
            self.db.execute(
                "INSERT INTO mentions SELECT ?, key, ?, ?, ? FROM pairs"
                " WHERE (letters, short, long) = (?, ?, ?)",
                (key, *mention[2:], *pair),
            )
        return "changed" if old else "added"

    def _content(self, key: int) -> tuple[set[str], set[Mention]]:
        hoards = self.db.execute("SELECT hoard FROM feeds WHERE document = ?", [key])
        said = self.db.execute(
            f"SELECT {MENTION} FROM mentions JOIN pairs ON key = pair WHERE document = ?", [key]
        )
        return {hoard for (hoard,) in hoards}, {Mention(*row) for row in said}

    def remove(self, keys: Sequence[int], and_topics: bool) -> None:
        """Unload documents. With `and_topics`, the spellings that no other document has go too."""
        for key in keys:
            pairs = self.rows("SELECT pair FROM mentions WHERE document = ?", key) if and_topics else []
            self.db.execute("DELETE FROM documents WHERE key = ?", [key])
            self.db.executemany(
                "DELETE FROM pairs WHERE key = ? AND NOT EXISTS (SELECT 1 FROM mentions WHERE pair = key)",
                pairs,
            )
