"""The moment that the windows end at. It never goes back, and no single post can throw it forward."""

import datetime as dt

import polars as pl

from tweetlab.analysis.stats_facts import post_time, receipt_time

_WITNESSES = 64  # the latest times that are weighed against each other
_LEAST_LEAP = dt.timedelta(days=1)
_FRESH = dt.timedelta(minutes=5)


class Clock:
    """The latest time of receipt or, for posts without one, the latest post time that others bear out.

    Once posts arrive as they happen it keeps time with the machine, so that a silence shows as one.
    """

    def __init__(self, fixed: dt.datetime | None = None, ticking: bool = False) -> None:
        self._fixed, self._ticking = fixed, ticking
        self._reached: dt.datetime | None = None
        self._latest: list[dt.datetime] = []

    def observe(self, posts: pl.DataFrame) -> None:
        times = posts.select(post_time(), received=receipt_time())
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
