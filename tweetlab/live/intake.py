"""From what a user names to batches of posts: small ones at ordinary rates, large ones in a backlog."""

import datetime as dt
import os
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from tweetlab.analysis.facts import COLUMNS
from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError, TweetlabWarning
from tweetlab.base.executor import HERE, WORTH_PROCESSES
from tweetlab.collectors.matcher import Matcher, Selection
from tweetlab.collectors.records import STAMP_KEY
from tweetlab.collectors.sources.feed import Feed
from tweetlab.collectors.sources.files import Follow, Replay
from tweetlab.collectors.sources.kafka import KafkaSource
from tweetlab.collectors.sources.services import list_origins, open_sources
from tweetlab.collectors.sources.source import Cursor, Source
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import load, parts_of
from tweetlab.readers.batch import Batch, Gap
from tweetlab.readers.files import is_table
from tweetlab.readers.json.files import read_lines
from tweetlab.readers.json.raw import read_blocks

Lines = Mapping[bool, list[bytes]]  # by whether the service has already applied the query
_KEPT = ["platform", "id", "edited_at", "received_at", *COLUMNS]
_INTERVAL_SECONDS = 0.2
_BACKLOG_BYTES = 2 << 20  # so much at once means that more is waiting
_BACKLOG_BYTES_A_SECOND = 40 << 20  # decoding is three times as fast, but as much again and more will follow
_LONGEST_HOLD_SECONDS = 0.5
_MAX_GAPS = 100
_One: TypeAlias = Place | Source | Corpus
Origins: TypeAlias = _One | Sequence[_One]
_PROBE_BYTES = 1 << 16


class Wanted(NamedTuple):
    posts: pl.DataFrame
    unplaced: int  # posts with no time to compare with `at`
    unreadable: int = 0


@dataclass(frozen=True)
class PostFilter:
    """From raw records to the posts that are wanted. It pickles small, so other processes can do this."""

    selection: Selection
    at: dt.datetime | None  # posts that were received later are not wanted

    def read(self, lines: Lines) -> list[Wanted]:
        batches = {is_searched: read_lines(some) for is_searched, some in lines.items()}
        return [
            self.keep(_under_first_ids(batch), is_searched)._replace(unreadable=batch.tally.rejected)
            for is_searched, batch in batches.items()
        ]

    def keep(self, posts: pl.DataFrame, is_searched: bool = False) -> Wanted:
        if self.selection != Selection():
            posts = Matcher(self.selection, check_query=not is_searched).match(posts)
        if self.at is None:
            return Wanted(posts.select(_KEPT), 0)
        received = posts.select(pl.coalesce("received_at", "created_at")).to_series()
        return Wanted(posts.select(_KEPT).filter(received <= self.at), received.null_count())


def _under_first_ids(batch: Batch) -> pl.DataFrame:
    """X gives each edit a new id. Under the id of its first version, an edited post is counted once."""
    posts, earlier = batch.posts(), batch.notices().filter(reason="superseded")
    if earlier.is_empty():
        return posts
    posts = posts.join(
        earlier.group_by("_record").agg(first_id=pl.first("id")), "_record", "left", maintain_order="left"
    )
    first_id = pl.when(pl.col("_record").is_unique()).then("first_id")
    return posts.with_columns(id=pl.coalesce(first_id, "id"))


class Intake:
    """Iterate it once. A source's error is raised after the posts that came before it."""

    def __init__(
        self, sources: Mapping[Source, Cursor], corpora: Sequence[Corpus], post_filter: PostFilter
    ) -> None:
        self.sources, self.gaps = list(sources), list[Gap]()
        self.unreadable = self.unplaced = 0
        self._corpora, self._filter = corpora, post_filter
        self._feed, self._stopped = Feed(self.sources, sources, _INTERVAL_SECONDS), False
        self._backlog = 0  # bytes, since the sources were last caught up with
        self._error: Exception | None = None

    def stop(self) -> None:
        self._stopped = True
        self._feed.stop()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for parts in map(parts_of, self._corpora):
            self._note([gap for receipt in parts.audit.receipts.values() for gap in receipt.tally.gaps])
            for posts in parts.frames(parts.columns):
                if self._stopped:
                    return
                yield self._tallied(self._filter.keep(posts))
        held: list[pl.DataFrame] = []
        due = 0.0
        with self._feed:
            for wanted in self._read(self._arrivals()):
                held += map(self._tallied, wanted)
                # Counting has a cost for each batch, so a backlog is counted in larger ones.
                if held and not (self._backlog and time.monotonic() < due):
                    yield pl.concat(held, rechunk=True)
                    held, due = [], time.monotonic() + _LONGEST_HOLD_SECONDS
        yield from held
        if self._error:
            raise self._error

    def _arrivals(self) -> Iterator[Lines]:
        try:
            for arrivals in self._feed:
                lines = defaultdict[bool, list[bytes]](list)
                for source, delivery in arrivals:
                    self._note(delivery.gaps)
                    lines[source.searches] += delivery.lines
                size = sum(sum(map(len, some)) for some in lines.values())
                self._backlog = self._backlog + size if size >= _BACKLOG_BYTES else 0
                yield lines
        except Exception as error:
            self._error = error

    def _read(self, arrivals: Iterator[Lines]) -> Iterator[list[Wanted]]:
        def while_behind() -> Iterator[Lines]:
            while self._backlog and (lines := next(arrivals, None)) is not None:
                yield lines

        for lines in arrivals:
            yield self._filter.read(lines)
            while (seconds := self._backlog / _BACKLOG_BYTES_A_SECOND) > WORTH_PROCESSES:
                # A few at a time, since decoding may outrun the counting.
                if not (some := list(islice(while_behind(), 4 * HERE.workers))):
                    return
                yield from HERE.map(self._filter.read, some, seconds)

    def _tallied(self, wanted: Wanted) -> pl.DataFrame:
        self.unreadable += wanted.unreadable
        self.unplaced += wanted.unplaced
        return wanted.posts

    def _note(self, gaps: list[Gap]) -> None:
        if known := [gap for gap in gaps if not self._filter.at or gap.since <= self._filter.at.isoformat()]:
            self.gaps = sorted({*self.gaps, *known}, key=lambda gap: (gap.since, gap.until))[-_MAX_GAPS:]


def open_origins(
    origins: Origins, selection: Selection, is_past: bool, mode: str | None = None, **options: Any
) -> tuple[dict[Source, Cursor], list[Corpus]]:
    """`options` are those of `open_sources`. The past can be read only from where it is stored."""
    sources: dict[Source, Cursor] = {}
    corpora: list[Corpus] = []
    for one in list_origins(origins, options.get("endpoint"), Corpus):
        if isinstance(one, Corpus):
            corpora.append(one)
        elif isinstance(one, Source):
            sources[one] = {}
        else:
            opened = open_sources(one, selection, mode="search" if is_past else mode or "stream", **options)
            if is_past and not isinstance(opened[0], Replay | KafkaSource):
                raise TweetlabError(f"Only files and Kafka topics can be replayed. Collect from {one} first.")
            if options.get("speed") and isinstance(opened[0], KafkaSource):
                raise TweetlabError("Only files can be replayed at a chosen speed.")
            files = _files_in(one) if isinstance(opened[0], Follow | Replay) else []
            tables = [file for file in files if file.size and not _holds_records(file.path)]
            has_records = not files or len(tables) < len(files)
            corpora += _loaded(tables, is_all=not has_records)
            # A replay takes these for read, and so does not warn that it has passed them over.
            done = {file.path: [file.stamp, None] for file in tables if isinstance(opened[0], Replay)}
            sources |= dict.fromkeys(opened if has_records else [], done)
    return sources, corpora


def _files_in(path: Place) -> list[storage.File]:
    """A folder may be empty, for a collector to fill. A path that names nothing is a slip."""
    whole = storage.absolute(path)
    return storage.list_files(whole, empty_ok=True) if os.path.isdir(whole) else storage.list_files(path)


def _loaded(tables: list[storage.File], is_all: bool) -> list[Corpus]:
    """The posts of spreadsheets, archives and whatever else is not raw records."""
    try:
        return [load(tables, progress=False)] if tables else []
    except TweetlabError as error:
        if is_all:
            raise
        if not all(file.path.lower().endswith((".md", ".txt")) for file in tables):  # notes beside records
            warnings.warn(str(error), TweetlabWarning, stacklevel=4)
        return []


def _holds_records(path: str) -> bool:
    try:
        lines = [] if is_table(path) else next(filter(None, read_blocks(path, _PROBE_BYTES)), [])
    except FileNotFoundError:  # a collector has just closed it under another name
        return True
    return any(STAMP_KEY in line for line in lines) or bool(read_lines(lines).tally.formats)
