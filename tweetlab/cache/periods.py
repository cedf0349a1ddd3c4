"""When the posts are: their span with and without strays, and how many fall in each period."""

import datetime as dt
from functools import partial
from typing import TypeAlias

import numpy as np
import polars as pl

from tweetlab.base.arguments import Duration, as_period
from tweetlab.base.frames import add_counts, pile_up
from tweetlab.cache.parts import Parts

Span: TypeAlias = tuple[dt.datetime, dt.datetime]
_ROUND_PERIODS = [
    as_period(name) for name in ("1s", "10s", "1m", "5m", "15m", "1h", "6h", "1d", "1w", "1mo", "1y")
]
_DAY, _WEEK = 86_400, 7 * 86_400


def without_strays(firsts: np.ndarray, lasts: np.ndarray, posts: np.ndarray) -> slice:
    """Of some groups of posts in time order, with their first and last times in seconds, all but the strays.

    Strays are the few posts at either end that a silence cuts off which is longer than all the rest lasts.
    A few is 2% or three, but at most a tenth.

    >>> times = np.array([-5000, *range(100), 150])
    >>> without_strays(times, times, np.ones(102, int))
    slice(1, 102, None)
    """
    running = np.cumsum(posts)
    if not len(running):
        return slice(0, 0)
    few = min(max(3, running[-1] // 50), running[-1] // 10)
    low, high = np.searchsorted(running, [few + 1, running[-1] - few]).tolist()
    silences = firsts[1:] - lasts[:-1]

    def cuts_off(silence: np.ndarray, rest: np.ndarray) -> np.ndarray:
        return np.flatnonzero(
            silence > np.where(rest > 0, rest, _WEEK)
        )  # one date without a time lasts no time

    before = cuts_off(silences[:low], lasts[high] - firsts[1 : low + 1])
    start = int(before[-1]) + 1 if len(before) else 0
    after = cuts_off(silences[high:], lasts[high:-1] - firsts[start])
    return slice(start, high + int(after[0]) + 1 if len(after) else len(running))


def moments(parts: Parts) -> pl.DataFrame:
    """time, first, last, posts for each ten seconds that hold posts, in order and without strays."""
    parts.require("created_at")
    table = _merged(parts.reduce(_moments, partial(pile_up, _merged), ["created_at"])).sort("time")
    firsts, lasts = (table[end].dt.epoch("us").to_numpy() / 1e6 for end in ("first", "last"))
    return table[without_strays(firsts, lasts, table["posts"].to_numpy())]


def time_span(parts: Parts, strays: bool = False) -> Span | None:
    """The times of the first and the last post, if there are any. A stray sets neither, unless asked to."""
    if strays:
        parts.require("created_at")
        ends = parts.reduce(_ends, lambda left, right: _ends(pl.concat([left, right])), ["created_at"])
        return None if ends["created_at"].has_nulls() else (ends.item(0, 0), ends.item(1, 0))
    table = moments(parts)
    return (table["first"][0], table["last"][-1]) if len(table) else None


def suitable_period(span: Span | None, most: int = 200) -> Duration:
    """The shortest round period that cuts the span into at most `most`."""
    seconds = (span[1] - span[0]).total_seconds() if span else 0
    if span and not seconds and not span[0].timestamp() % _DAY:  # one date, with no time of day
        return as_period("1d")
    return next((period for period in _ROUND_PERIODS if seconds <= most * period.seconds), _ROUND_PERIODS[-1])


def period_of(time: pl.Expr, period: Duration, zone: str) -> pl.Expr:
    """The start of the period that holds each time."""
    return time.dt.convert_time_zone(zone).dt.truncate(period.code)


def count_by_period(parts: Parts, period: Duration, zone: str) -> pl.DataFrame:
    """time, posts for the periods that hold posts, in time order."""
    return parts.reduce(partial(_count, period, zone), add_counts, ["created_at"]).sort("time")


def _count(period: Duration, zone: str, posts: pl.DataFrame) -> pl.DataFrame:
    times = posts.select(time=period_of(pl.col("created_at").drop_nulls(), period, zone))
    return times.group_by("time").agg(posts=pl.len().cast(pl.Int64))


def _moments(posts: pl.DataFrame) -> pl.DataFrame:
    time = pl.col("created_at")
    dated = posts.drop_nulls().select(time=time.dt.truncate("10s"), first=time, last=time)
    return _merged(dated.with_columns(posts=pl.lit(1, pl.Int64)))


def _merged(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by("time").agg(pl.min("first"), pl.max("last"), pl.sum("posts"))


def _ends(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select(pl.min("created_at").append(pl.max("created_at")))
