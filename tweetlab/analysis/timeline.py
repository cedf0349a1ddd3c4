"""Posts over time."""

import datetime as dt
import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.corpus.arguments import as_zone
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import add_counts, to_pandas
from tweetlab.errors import TweetlabError
from tweetlab.readers.schema import TIME

if TYPE_CHECKING:
    import pandas as pd

MAX_PERIODS = 5_000_000
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_629_800, "y": 31_557_600}
_NAMES = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
_UNITS = {name: unit for unit, name in _NAMES.items()} | {"sec": "s", "min": "m", "hr": "h"}
_ROUND_PERIODS = ["1s", "10s", "1m", "5m", "15m", "1h", "6h", "1d", "1w", "1mo", "1y"]


def timeline(corpus: Corpus, every: str | None = "1h", tz: str | None = "UTC") -> "pd.DataFrame":
    """Posts in each period, in time order: time, posts.

    `every` is such as "30s", "5min", "1h", "1d", "1w" or "1mo"; None picks one to suit the span. Days begin
    at midnight in `tz`, and weeks on Monday. An empty period is 0, or NA if a collector was down.

    >>> import tweetlab as tl
    >>> tl.timeline(tl.load(tl.SAMPLE), every="1d")["time"].dt.day.tolist()
    [15, 16, 17]
    """
    zone, span = as_zone(tz).key, time_span(corpus)
    period = as_period(every) if every else suitable_period(span)
    starts = period_starts(span, period, zone)
    counts = count_by_period(corpus, period, zone)
    table = starts.to_frame("time").join(counts, on="time", how="left", maintain_order="left")
    down = pl.Series(overlaps_gap(starts, period, corpus.account.gaps))
    result = to_pandas(table.with_columns(pl.col("posts").fill_null(pl.when(~down).then(0))))
    result.attrs = {"period": describe_period(period), "seconds": period_seconds(period)}
    return result


def count_by_period(corpus: Corpus, period: str, zone: str) -> pl.DataFrame:
    """time, posts for the periods that hold posts, in time order."""
    return corpus.reduce(partial(_count, period=period, zone=zone), add_counts, ["created_at"]).sort("time")


def time_span(corpus: Corpus) -> tuple[dt.datetime, dt.datetime] | None:
    """The times of the first and the last post, if there are any."""
    corpus.require("created_at")
    ends = corpus.reduce(_ends, lambda left, right: _ends(pl.concat([left, right])), ["created_at"])
    return None if ends["created_at"].has_nulls() else (ends.item(0, 0), ends.item(1, 0))


def as_period(every: str) -> str:
    """A period as Polars spells it.

    >>> as_period("15 minutes"), as_period("D")
    ('15m', '1d')
    """
    found = re.fullmatch(r"\s*(\d*)\s*([a-zA-Z]+)\s*", str(every))
    if found and found[2] in ("M", "MS"):
        raise TweetlabError(f"every={every!r} could mean minutes or months. Write 'min' or 'mo'.")
    name = found[2].lower() if found else ""
    unit = name if name in _SECONDS else _UNITS.get(name.removesuffix("s"))
    if not found or not unit or int(found[1] or 1) < 1:
        raise TweetlabError(
            f"every={every!r} is not a period such as '30s', '5min', '1h', '1d', '1w' or '1mo'."
        )
    return f"{int(found[1] or 1)}{unit}"


def period_seconds(period: str) -> int:
    count, unit = _split(period)
    return count * _SECONDS[unit]


def describe_period(period: str) -> str:
    count, unit = _split(period)
    return _NAMES[unit] if count == 1 else f"{count} {_NAMES[unit]}s"


def suitable_period(span: tuple[dt.datetime, dt.datetime] | None, most: int = 200) -> str:
    """The shortest round period that cuts the span into at most `most`."""
    seconds = (span[1] - span[0]).total_seconds() if span else 0
    return next((period for period in _ROUND_PERIODS if seconds <= most * period_seconds(period)), "1y")


def period_of(time: pl.Expr, period: str, zone: str) -> pl.Expr:
    """The start of the period that holds each time."""
    return time.dt.convert_time_zone(zone).dt.truncate(period)


def period_starts(span: tuple[dt.datetime, dt.datetime] | None, period: str, zone: str) -> pl.Series:
    """Every period from the first post's to the last's."""
    if span is None:
        return pl.Series("time", [], pl.Datetime("us", zone))
    seconds = period_seconds(period)
    if (span[1] - span[0]).total_seconds() > MAX_PERIODS * seconds:
        raise TweetlabError(
            f"From {span[0]:%Y-%m-%d} to {span[1]:%Y-%m-%d} is over the limit of {MAX_PERIODS:,} periods of"
            f" a {describe_period(period)}. Choose a longer period, or filter by time."
        )
    # Clock changes make periods uneven, so step through UTC finely enough to land in each.
    step = f"{seconds if zone == 'UTC' and seconds <= _SECONDS['w'] else _fine_step(seconds)}s"
    probes = pl.datetime_range(*span, step, time_unit="us", eager=True).append(
        pl.Series([span[1]], dtype=TIME)
    )
    return pl.select(time=period_of(pl.lit(probes), period, zone).unique().sort()).to_series()


def overlaps_gap(starts: pl.Series, period: str, gaps: pl.DataFrame) -> np.ndarray:
    """For each period, whether a collector was down during any of it."""
    begins = starts.dt.epoch("us").to_numpy()
    ends = np.append(begins[1:], begins[-1:] + period_seconds(period) * 10**6)
    down = np.zeros(len(begins), bool)
    for since, until in gaps.select(pl.col("since", "until").dt.epoch("us")).iter_rows():
        down[np.searchsorted(ends, since, "right") : np.searchsorted(begins, until)] = True
    return down


def _fine_step(seconds: int) -> int:
    return min(seconds, 900) if seconds < _SECONDS["d"] else _SECONDS["d"] // 2


def _split(period: str) -> tuple[int, str]:
    unit = period.lstrip("0123456789")
    return int(period.removesuffix(unit)), unit


def _ends(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select(pl.min("created_at").append(pl.max("created_at")))


def _count(posts: pl.DataFrame, period: str, zone: str) -> pl.DataFrame:
    times = posts.select(time=period_of(pl.col("created_at").drop_nulls(), period, zone))
    return times.group_by("time").agg(posts=pl.len().cast(pl.Int64))
