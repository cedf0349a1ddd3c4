"""The periods that bursts are sought in, and each term's posts in each."""

import datetime as dt
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.analysis.numbered import NumberedPart, distinct_sorted, read_rows, term_count
from tweetlab.analysis.timeline import as_period, count_by_period, period_seconds, suitable_period
from tweetlab.corpus.arguments import as_zone
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.lexicon import Lexicon
from tweetlab.errors import TweetlabError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_PERIODS = 50_000
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Bins:
    """The periods that hold posts. The others say nothing about shares, so a gap is simply absent."""

    period: str
    starts: pl.Series
    posts: np.ndarray

    @property
    def ends(self) -> pl.Series:
        return self.starts.dt.offset_by(self.period)

    @property
    def clock(self) -> np.ndarray | None:
        """Each period's place in its day, if there are days enough to show a daily cycle."""
        seconds = period_seconds(self.period)
        if seconds >= _DAY or (self.starts[-1] - self.starts[0]).total_seconds() < 1.5 * _DAY:
            return None
        places = self.starts.dt.time().cast(pl.Int64).to_numpy() // (seconds * 10**9)
        return np.unique(places, return_inverse=True)[1]


def choose_bins(corpus: Corpus, every: str | None, tz: str | None) -> Bins:
    corpus.require("created_at")
    zone = as_zone(tz).key
    period = as_period(every) if every else _suitable(corpus)
    counts = count_by_period(corpus, period, zone)
    if len(counts) > MAX_PERIODS:
        raise TweetlabError(
            f"every={period!r} gives {len(counts):,} periods, over the limit of {MAX_PERIODS:,}."
            " Choose a longer period, or filter by time."
        )
    return Bins(period, counts["time"], counts["posts"].to_numpy())


def common_terms(parts: Sequence[NumberedPart], lexicon: Lexicon, least: int) -> np.ndarray:
    """The numbers of the terms that are used at least so often."""
    total = np.zeros(term_count(lexicon), np.int64)
    for part, counts in zip(parts, parallel.run(_uses, parts, scheduler=parts[0].scheduler), strict=True):
        np.add.at(total, part.numbers, counts)
    return np.flatnonzero(total >= least)


def count_by_bin(parts: Sequence[NumberedPart], bins: Bins, numbers: np.ndarray) -> "csr_array":
    """Terms x periods: the posts that use each of the terms, whose numbers are in order."""
    return parallel.reduce(
        partial(_count_part, bins, numbers), operator.add, parts, scheduler=parts[0].scheduler
    )


def busy_span(corpus: Corpus) -> tuple[tuple[dt.datetime, dt.datetime] | None, int]:
    """The span without the first and the last 1% of the posts, which may be strays; and the dated posts."""
    counts = count_by_period(corpus, "10s", "UTC")
    if counts.is_empty():
        return None, 0
    running = counts["posts"].cum_sum()
    first, last = (
        counts["time"][running.search_sorted(math.ceil(running[-1] * end))] for end in (0.01, 0.99)
    )
    return (first, last + dt.timedelta(seconds=10)), running[-1]


def _suitable(corpus: Corpus) -> str:
    """A period that holds about a hundred posts, or fewer if that leaves too few periods."""
    span, posts = busy_span(corpus)
    return suitable_period(span, most=min(max(posts // 100, 100), 1000))


def _uses(part: NumberedPart) -> np.ndarray:
    return np.bincount(part.tokens(np.flatnonzero(part.part.mask())).values, minlength=len(part.numbers))


def _count_part(bins: Bins, numbers: np.ndarray, part: NumberedPart) -> "csr_array":
    from scipy.sparse import csr_array

    posts = read_rows(part.part, pl.col("created_at").dt.epoch("us")).drop_nulls()
    periods = (
        np.searchsorted(bins.starts.dt.epoch("us").to_numpy(), posts["created_at"].to_numpy(), "right") - 1
    )
    wanted = np.isin(part.numbers, numbers.astype(np.int64), kind="table")
    places = np.full(len(wanted), -1)
    places[wanted] = np.searchsorted(numbers, part.numbers[wanted])
    # With the posts in time order, sorting the (term, post) pairs also sorts the (term, period) cells.
    order = np.argsort(periods, kind="stable")
    tokens = part.tokens(posts["row"].to_numpy())
    pairs = (places << 32).take(tokens.values) | np.repeat(np.argsort(order, kind="stable"), tokens.lengths)
    pairs = distinct_sorted(pairs[pairs >= 0])
    cells = (pairs >> 32).astype(np.int32), periods[order].astype(np.int32).take(pairs & 0xFFFFFFFF)
    return csr_array((np.ones(len(pairs), np.int32), cells), shape=(len(numbers), len(bins.posts)))
