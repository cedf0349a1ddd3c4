"""From sources and corpora to batches of the posts that are wanted."""

import datetime as dt
import time
from collections.abc import Iterator, Sequence

import polars as pl

from tweetlab.analysis.stats_facts import COLUMNS, post_time, receipt_time
from tweetlab.collectors.feed import Feed
from tweetlab.collectors.matcher import Matcher, Selection
from tweetlab.collectors.source import Delivery, Source
from tweetlab.corpus.corpus import Corpus
from tweetlab.readers.batch import Batch, Gap
from tweetlab.readers.json_lines import read_lines

_INTERVAL_SECONDS = 0.1
_BACKLOG_LINES = 1000  # so many at once mean that more are waiting
_LONGEST_HOLD_SECONDS = 0.4
_MAX_GAPS = 100
_KEPT = ["platform", "id", "edited_at", *COLUMNS]


class Intake:
    """Iterate it once. With `at`, it gives only the posts received by then."""

    def __init__(
        self,
        sources: Sequence[Source],
        corpora: Sequence[Corpus],
        selection: Selection,
        at: dt.datetime | None,
    ) -> None:
        self.sources, self.gaps = sources, list[Gap]()
        self.unreadable = self.unplaced = 0  # unplaced posts have no time to compare with `at`
        self._corpora, self._selection, self._at = corpora, selection, at
        self._feed, self._stopped = Feed(sources, interval=_INTERVAL_SECONDS), False

    def stop(self) -> None:
        self._stopped = True
        self._feed.stop()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for corpus in self._corpora:
            self._note([gap for receipt in corpus.account.receipts.values() for gap in receipt.tally.gaps])
            for posts in corpus.frames(corpus.columns):
                if self._stopped:
                    return
                yield self._wanted(posts, is_searched=False)
        held: list[pl.DataFrame] = []
        with self._feed as feed:
            due = 0.0
            try:
                for arrivals in feed:
                    for source in dict.fromkeys(source for source, _ in arrivals):
                        held += self._read([each for by, each in arrivals if by is source], source.searches)
                    # Counting has a cost for each batch, so a backlog is counted in larger ones.
                    is_backlog = sum(len(delivery.lines) for _, delivery in arrivals) >= _BACKLOG_LINES
                    if held and not (is_backlog and time.monotonic() < due):
                        yield pl.concat(held, rechunk=True)
                        held, due = [], time.monotonic() + _LONGEST_HOLD_SECONDS
            except Exception:  # what came before a source's failure still counts
                yield from held
                raise
            yield from held

    def _read(self, deliveries: list[Delivery], is_searched: bool) -> list[pl.DataFrame]:
        self._note([gap for delivery in deliveries for gap in delivery.gaps])
        batch = read_lines(line for delivery in deliveries for line in delivery.lines)
        self.unreadable += batch.tally.rejected
        return [self._wanted(_under_first_ids(batch), is_searched)] if len(batch) else []

    def _wanted(self, posts: pl.DataFrame, is_searched: bool) -> pl.DataFrame:
        if self._selection != Selection():
            posts = Matcher(self._selection, check_query=not is_searched).match(posts)
        if self._at:
            received = posts.select(pl.coalesce(receipt_time(), post_time())).to_series()
            self.unplaced += received.null_count()
            posts = posts.filter(received <= self._at)
        return posts.select(_KEPT)

    def _note(self, gaps: list[Gap]) -> None:
        known = [gap for gap in gaps if not self._at or gap.since <= self._at.isoformat()]
        self.gaps = sorted({*self.gaps, *known}, key=lambda gap: (gap.since, gap.until))[-_MAX_GAPS:]


def _under_first_ids(batch: Batch) -> pl.DataFrame:
    """X gives each edit a new id. Under the id of its first version, an edited post is counted once."""
    posts, earlier = batch.posts(), batch.notices().filter(reason="superseded")
    if earlier.is_empty():
        return posts
    firsts = earlier.group_by("_record").agg(first_id=pl.first("id"))
    first_id = pl.when(pl.col("_record").is_unique()).then("first_id")
    return posts.join(firsts, "_record", "left", maintain_order="left").with_columns(
        id=first_id.fill_null(pl.col("id"))
    )
