"""From sources and corpora to batches of posts: small ones at ordinary rates, large ones in a backlog."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from tweetlab import parallel
from tweetlab.collectors.feed import Feed
from tweetlab.collectors.source import Cursor, Source
from tweetlab.corpus.corpus import Corpus
from tweetlab.live.sieve import Lines, Sieve, Sifted
from tweetlab.readers.batch import Gap

_INTERVAL_SECONDS = 0.2
_BACKLOG_BYTES = 2 << 20  # so much at once means that more is waiting
_WORTH_PROCESSES_BYTES = 64 << 20
_LONGEST_HOLD_SECONDS = 0.5
_MAX_GAPS = 100


class Intake:
    """Iterate it once. A source's error is raised after the posts that came before it."""

    def __init__(self, sources: Mapping[Source, Cursor], corpora: Sequence[Corpus], sieve: Sieve) -> None:
        self.sources, self.gaps = list(sources), list[Gap]()
        self.unreadable = self.unplaced = 0
        self._corpora, self._sieve = corpora, sieve
        self._feed, self._stopped = Feed(self.sources, sources, _INTERVAL_SECONDS), False
        self._backlog = 0  # bytes, since the sources were last caught up with
        self._error: Exception | None = None

    def stop(self) -> None:
        self._stopped = True
        self._feed.stop()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for corpus in self._corpora:
            self._note([gap for receipt in corpus.account.receipts.values() for gap in receipt.tally.gaps])
            for posts in corpus.frames(corpus.columns):
                if self._stopped:
                    return
                yield self._tallied(self._sieve.sift(posts))
        held: list[pl.DataFrame] = []
        due = 0.0
        with self._feed:
            for sifted in self._read(self._arrivals()):
                held += map(self._tallied, sifted)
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

    def _read(self, arrivals: Iterator[Lines]) -> Iterator[list[Sifted]]:
        def while_behind() -> Iterator[Lines]:
            while self._backlog and (lines := next(arrivals, None)) is not None:
                yield lines

        for lines in arrivals:
            yield self._sieve.read(lines)
            if self._backlog > _WORTH_PROCESSES_BYTES:
                yield from parallel.run(self._sieve.read, while_behind(), "processes")

    def _tallied(self, sifted: Sifted) -> pl.DataFrame:
        self.unreadable += sifted.unreadable
        self.unplaced += sifted.unplaced
        return sifted.posts

    def _note(self, gaps: list[Gap]) -> None:
        if known := [gap for gap in gaps if not self._sieve.at or gap.since <= self._sieve.at.isoformat()]:
            self.gaps = sorted({*self.gaps, *known}, key=lambda gap: (gap.since, gap.until))[-_MAX_GAPS:]
