"""The SQLite file. It keeps what each document said; topics and hoards follow from that on reading."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from tweetlab.abbreviations.hoards.documents import Mention, Mined, own_hoard, parse_ids
from tweetlab.abbreviations.hoards.hoard import Hoard
from tweetlab.abbreviations.hoards.topics import Pair, Sighting, Topic, merge, topics_of
from tweetlab.abbreviations.miner.short_forms import letters_of
from tweetlab.base.errors import TweetlabError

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
_SIGHTINGS = f"""collection, id, {MENTION}
    FROM mentions JOIN pairs ON pairs.key = pair JOIN documents ON documents.key = mentions.document"""
_FED = "JOIN feeds USING (document)"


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


def whole_store(store: Store) -> Hoard:
    """Every topic. One that has outlived its hoards comes last, with no sources."""
    spellings = _spellings(store)
    topics = topics_of(map(_sighting, store.rows(f"SELECT {_SIGHTINGS}")), spellings)
    unheld = {names[0] for names in spellings.values()} - {(topic.short, topic.long) for topic in topics}
    return Hoard("All topics", topics + [Topic(*name, spellings[name][1:]) for name in sorted(unheld)])


def one_hoard(store: Store, typed: str) -> Hoard:
    """The hoard with this name, or that of the document or the index with this name."""
    name = _resolve(store, typed)
    letters = f"SELECT letters FROM pairs JOIN mentions ON key = pair {_FED} WHERE hoard = ?"
    spellings = _spellings(store, f"WHERE letters IN ({letters})", name)
    rows = store.rows(f"SELECT {_SIGHTINGS} {_FED} WHERE hoard = ?", name)
    return Hoard(name, topics_of(map(_sighting, rows), spellings))


def every_hoard(store: Store) -> Iterator[Hoard]:
    spellings = _spellings(store)
    rows = store.db.execute(f"SELECT hoard, {_SIGHTINGS} {_FED} ORDER BY hoard")
    for name, group in groupby(rows, key=lambda row: row[0]):
        yield Hoard(name, topics_of((_sighting(row[1:]) for row in group), spellings))


def _resolve(store: Store, typed: str) -> str:
    def exists(name: str) -> bool:
        return bool(store.rows("SELECT 1 FROM feeds WHERE hoard = ? LIMIT 1", name))

    if exists(typed):
        return typed
    names = [own_hoard(*found[1:]) for name in {typed, *parse_ids([typed])} for found in store.find(name)]
    if store.rows("SELECT 1 FROM documents WHERE collection = ? LIMIT 1", typed):
        names.append(f"index:{typed}")
    if len(names) > 1:
        raise TweetlabError(f"{typed} could be {' or '.join(sorted(names))}. Give one of those.")
    if not names:
        raise TweetlabError(f"No hoard or loaded document is named {typed}. Try: tweetlab hoard show --list")
    return names[0]


def _spellings(store: Store, condition: str = "", *values: str) -> Mapping[Pair, tuple[Pair, ...]]:
    counted = f"SELECT short, long, (SELECT count(*) FROM mentions WHERE pair = key) FROM pairs {condition}"
    return merge({(short, long): count for short, long, count in store.rows(counted, *values)})


def _sighting(row: tuple) -> Sighting:
    return row[0], row[1], Mention(*row[2:])
