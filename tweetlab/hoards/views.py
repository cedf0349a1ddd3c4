"""Read hoards from a store. Spellings merge over the whole store, so every hoard names a topic alike."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from tweetlab.errors import TweetlabError
from tweetlab.hoards.documents import Mention, own_hoard
from tweetlab.hoards.hoard import Hoard
from tweetlab.hoards.ids import parse_ids
from tweetlab.hoards.store import MENTION, Store
from tweetlab.hoards.topics import Pair, Sighting, Topic, merge, topics_of

_SIGHTINGS = f"""collection, id, {MENTION}
    FROM mentions JOIN pairs ON pairs.key = pair JOIN documents ON documents.key = mentions.document"""
_FED = "JOIN feeds USING (document)"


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
