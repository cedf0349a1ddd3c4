"""Count each post of a stream once, in all and under the tags that are asked for."""

import datetime as dt
import math
import operator
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tweetlab.analysis.stats import Stats
from tweetlab.analysis.stats_facts import Facts, facts_of
from tweetlab.errors import check_choice
from tweetlab.live.clock import Clock
from tweetlab.live.recent import Runs, Seen
from tweetlab.live.slots import EVER, SECOND, WINDOWS, to_milliseconds, to_moment
from tweetlab.live.windows import Windows

_PINNED_TAGS, _ASKED_TAGS = 20, 8


@dataclass(frozen=True)
class Limits:
    ids: float = 10_000_000  # a repeat is known for one among this many latest posts
    rows: float = 200_000  # of top lists, before they are trimmed
    facts: int = 1_000_000  # a newly chosen tag is counted back over this many posts


EXACT = Limits(math.inf, math.inf, facts=0)


@dataclass(frozen=True)
class View:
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
        self._views = dict.fromkeys(self._pinned, View(Windows.empty(limits.rows)))

    def add(self, posts: pl.DataFrame) -> None:
        """Count a reader's posts, apart from those that have been counted."""
        # As in a corpus, an id from no known platform may be a row number, so the text must agree too.
        key = pl.concat_str(pl.coalesce("platform", "text"), "id", separator=" ").hash()
        with self._lock:
            is_new = pl.Series(self._seen.admit(posts.select(key).to_series().to_numpy()))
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

    def view(self, tag: str | None = None) -> View:
        """The counts by now. A folded tag that is new is counted from now on, and some way back."""
        with self._lock:
            now = self._clock.now()
            view = self._views.pop(tag, None) or self._count_back(str(tag), _milliseconds(now))
            self._views[tag] = view  # the last to be forgotten
            for stale in [each for each in self._views if each not in self._pinned][:-_ASKED_TAGS]:
                del self._views[stale]
            return replace(view, now=now)

    def _count_back(self, tag: str, now: int) -> View:
        windows = Windows.empty(self._limits.rows)
        for facts in self._facts.runs:
            windows = windows.plus(facts.tagged(tag), now)
        return View(windows, missed=self.posts - len(self._facts))


def as_window(name: str | None) -> str:
    window = str(name or EVER).strip().lower()
    check_choice("window", window, [*WINDOWS, EVER])
    return window


def _milliseconds(now: dt.datetime | None) -> int:
    return to_milliseconds(now) if now else 0
