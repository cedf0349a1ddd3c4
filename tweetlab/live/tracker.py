"""Count each post of a stream once, in all and under the tags that are asked for."""

import datetime as dt
import math
import operator
import threading
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from tweetlab.analysis.facts import Facts, facts_of
from tweetlab.analysis.stats import Stats
from tweetlab.base.arguments import check_choice
from tweetlab.live.windows import EVER, SECOND, WINDOWS, Windows, to_milliseconds, to_moment
from tweetlab.readers.schema import key_hash

Run = TypeVar("Run", bound=Sized)
_WITNESSES = 64  # the latest times that are weighed against each other
_LEAST_LEAP = dt.timedelta(days=1)
_FRESH = dt.timedelta(minutes=5)
_PINNED_TAGS, _ASKED_TAGS = 20, 8


class Runs(Generic[Run]):
    """At least the latest `limit` items, and at most a quarter more, in a few runs however they came."""

    def __init__(self, merge: Callable[[Run, Run], Run], limit: float) -> None:
        self.runs: list[Run] = []
        self._merge, self._limit = merge, limit

    def __len__(self) -> int:
        return sum(map(len, self.runs))

    def add(self, run: Run) -> None:
        while self.runs and len(self.runs[-1]) <= min(2 * len(run), self._limit / 4 - len(run)):
            run = self._merge(self.runs.pop(), run)
        self.runs.append(run)
        while len(self) - len(self.runs[0]) >= self._limit:
            del self.runs[0]


class Seen:
    """The 64-bit keys of the latest `limit` posts, at eight bytes each.

    >>> seen = Seen(100)
    >>> seen.admit(np.array([7, 3, 7])).tolist(), seen.admit(np.array([3, 4])).tolist()
    ([True, True, False], [False, True])
    """

    def __init__(self, limit: float) -> None:
        self._keys: Runs[np.ndarray] = Runs(_merge_sorted, limit)

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Which of these are met for the first time? From now on they are not."""
        fresh, places = np.unique(keys, return_index=True)
        for run in self._keys.runs:
            is_new = run.take(run.searchsorted(fresh), mode="clip") != fresh
            fresh, places = fresh[is_new], places[is_new]
        if len(fresh):
            self._keys.add(fresh)
        admitted = np.zeros(len(keys), bool)
        admitted[places] = True
        return admitted


def _merge_sorted(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.sort(np.concatenate([left, right]))


class Clock:
    """The latest time of receipt or, for posts without one, the latest post time that others bear out.

    Once posts arrive as they happen it keeps time with the machine, so that a silence shows as one.
    """

    def __init__(self, fixed: dt.datetime | None = None, ticking: bool = False) -> None:
        self._fixed, self._ticking = fixed, ticking
        self._reached: dt.datetime | None = None
        self._latest: list[dt.datetime] = []

    def observe(self, posts: pl.DataFrame) -> None:
        times = posts.select(time="created_at", received="received_at")
        claimed = times["time"].filter(times["received"].is_null()).drop_nulls().top_k(_WITNESSES)
        self._latest = sorted([*self._latest, *claimed])[-_WITNESSES:]
        candidates = [self._reached, times.select(pl.max("received")).item(), self._borne_out()]
        self._reached = max(filter(None, candidates), default=None)
        if self._reached and self._reached > dt.datetime.now(dt.UTC) - _FRESH:
            self._ticking = True

    def now(self) -> dt.datetime | None:
        if self._ticking:
            self._reached = max(filter(None, [self._reached, dt.datetime.now(dt.UTC)]))
        return self._fixed or self._reached

    def _borne_out(self) -> dt.datetime | None:
        if not self._latest:
            return None
        middle = self._latest[(len(self._latest) - 1) // 2]
        leap = max(_LEAST_LEAP, 10 * (middle - self._latest[0]))
        return max(time for time in self._latest if time - middle <= leap)


@dataclass(frozen=True)
class Limits:
    ids: float = 10_000_000  # a repeat is known for one among this many latest posts
    rows: float = 200_000  # of top lists, before they are trimmed
    facts: int = 1_000_000  # a newly chosen tag is counted back over this many posts


EXACT = Limits(math.inf, math.inf, facts=0)


@dataclass(frozen=True)
class Snapshot:
    """The posts so far, or those of one tag. `missed` is how many earlier posts were not searched for it."""

    windows: Windows
    now: dt.datetime | None = None
    missed: int = 0

    def stats(self, window: str = EVER, lists: bool = True) -> Stats:
        return self.windows.stats(as_window(window), _milliseconds(self.now), lists)

    def figures(self, window: str = EVER, n: int | None = 10) -> dict[str, Any]:
        """`Stats.to_dict` as of now, with the posts of every window and of each slot of this one."""
        window, now = as_window(window), _milliseconds(self.now)
        stats = self.stats(window)
        since, step, posts = self.windows.series(window, now)
        return stats.to_dict(n, max(filter(None, [self.now, stats.last]), default=None)) | {
            "current_rate": self.stats("year", lists=False).rates(self.now)["current_rate"],
            "now": self.now and self.now.isoformat(),
            "window": window,
            "windows": self.windows.posts(now),
            "series": self.now
            and {"since": to_moment(since).isoformat(), "step": step / SECOND, "posts": posts},
            "missed": self.missed,
        }


class Tracker:
    """Safe to use from several threads. The `tags` are counted from the start."""

    def __init__(self, clock: Clock, limits: Limits, tags: Sequence[str] = ()) -> None:
        self.posts = self.repeats = 0
        self._clock, self._limits, self._lock = clock, limits, threading.Lock()
        self._seen = Seen(limits.ids)
        self._facts: Runs[Facts] = Runs(operator.add, limits.facts)
        self._pinned = [None, *tags[:_PINNED_TAGS]]
        self._views = dict.fromkeys(self._pinned, Snapshot(Windows.empty(limits.rows)))

    def add(self, posts: pl.DataFrame) -> None:
        """Count a reader's posts, apart from those that have been counted."""

        with self._lock:
            is_new = pl.Series(self._seen.admit(posts.select(key_hash().fill_null(0)).to_series().to_numpy()))
            new = posts.filter(is_new | pl.col("id").is_null())
            self.repeats += len(posts) - len(new)
            if new.is_empty():
                return
            self._clock.observe(new)
            facts, now = facts_of(new), _milliseconds(self._clock.now())
            for tag, view in self._views.items():
                windows = view.windows.plus(facts.tagged(tag) if tag else facts, now)
                self._views[tag] = replace(view, windows=windows)
            if self._limits.facts:
                self._facts.add(facts)
            self.posts += len(new)

    def view(self, tag: str | None = None) -> Snapshot:
        """The counts by now. A folded tag that is new is counted from now on, and some way back."""
        with self._lock:
            now = self._clock.now()
            view = self._views.pop(tag, None) or self._count_back(str(tag), _milliseconds(now))
            self._views[tag] = view  # the last to be forgotten
            for stale in [each for each in self._views if each not in self._pinned][:-_ASKED_TAGS]:
                del self._views[stale]
            return replace(view, now=now)

    def _count_back(self, tag: str, now: int) -> Snapshot:
        windows = Windows.empty(self._limits.rows)
        for facts in self._facts.runs:
            windows = windows.plus(facts.tagged(tag), now)
        return Snapshot(windows, missed=self.posts - len(self._facts))


def as_window(name: str | None) -> str:
    window = str(name or EVER).strip().lower()
    check_choice("window", window, [*WINDOWS, EVER])
    return window


def _milliseconds(now: dt.datetime | None) -> int:
    return to_milliseconds(now) if now else 0
