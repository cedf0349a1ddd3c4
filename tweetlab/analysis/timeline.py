"""Posts over time."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.base.arguments import Duration, Length, as_period, as_zone
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import to_pandas
from tweetlab.cache.periods import Span, count_by_period, period_of, suitable_period, time_span
from tweetlab.corpus.loading import Posts, parts_of
from tweetlab.readers.schema import TIME

if TYPE_CHECKING:
    import pandas as pd

MAX_PERIODS = 5_000_000
_DAY = 86_400


def timeline(corpus: Posts, every: Length | None = "1h", tz: str | None = "UTC") -> "pd.DataFrame":
    """Posts in each period, in time order: time, posts.

    `every` is such as "30s", "5min", "1h", "1d", "1w" or "1mo". Days begin at midnight in `tz`, and weeks on
    Monday. An empty period is 0, or NA if a collector was down. None picks a period to suit the span; a stray
    post from long before or after then gets its row, but the empty periods on the way to it do not.

    >>> import tweetlab as tl
    >>> tl.timeline(tl.load(tl.SAMPLE), every="1d")["time"].dt.day.tolist()
    [15, 16, 17]
    """
    parts, zone = parts_of(corpus), as_zone(tz).key
    span = time_span(parts, strays=every is not None)
    period = suitable_period(span) if every is None else as_period(every)
    counts = count_by_period(parts, period, zone)
    starts = pl.concat([_period_starts(span, period, zone), counts["time"]]).unique().sort()
    table = starts.to_frame("time").join(counts, on="time", how="left", maintain_order="left")
    down = pl.Series(_overlaps_gap(starts, period, parts.audit.gaps))
    result = to_pandas(table.with_columns(pl.col("posts").fill_null(pl.when(~down).then(0))))
    result.attrs = {"period": str(period), "seconds": int(period.seconds)}
    return result


def _period_starts(span: Span | None, period: Duration, zone: str) -> pl.Series:
    """Every period from the first post's to the last's."""
    if span is None:
        return pl.Series("time", [], pl.Datetime("us", zone))
    seconds = int(period.seconds)
    if (span[1] - span[0]).total_seconds() > MAX_PERIODS * seconds:
        raise TweetlabError(
            f"From {span[0]:%Y-%m-%d} to {span[1]:%Y-%m-%d} is over the limit of {MAX_PERIODS:,} periods of"
            f" a {period}. Choose a longer period, or filter by time."
        )
    # Clock changes make periods uneven, so step through UTC finely enough to land in each.
    fine = min(seconds, 900) if seconds < _DAY else _DAY // 2
    step = f"{seconds if zone == 'UTC' and seconds <= 7 * _DAY else fine}s"
    probes = pl.datetime_range(*span, step, time_unit="us", eager=True).append(
        pl.Series([span[1]], dtype=TIME)
    )
    return pl.select(time=period_of(pl.lit(probes), period, zone).unique().sort()).to_series()


def _overlaps_gap(starts: pl.Series, period: Duration, gaps: pl.DataFrame) -> np.ndarray:
    """For each period, whether a collector was down during any of it."""
    begins = starts.dt.epoch("us").to_numpy()
    ends = np.append(begins[1:], begins[-1:] + int(period.seconds) * 10**6)
    down = np.zeros(len(begins), bool)
    for since, until in gaps.select(pl.col("since", "until").dt.epoch("us")).iter_rows():
        down[np.searchsorted(ends, since, "right") : np.searchsorted(begins, until)] = True
    return down
