"""Time cut into slots that grow with age, so that a year needs under a thousand of them.

Times here are milliseconds since 1970, and a slot is known by its start.
"""

import datetime as dt
from typing import NamedTuple

import polars as pl

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_MILLISECOND = dt.timedelta(milliseconds=1)


class Window(NamedTuple):
    length: int
    step: int

    def since(self, now: int) -> int:
        """The start of the first slot that lies wholly inside the window."""
        return ((now - self.length) // self.step + 1) * self.step


# Each step divides the next, so slots merge and are never split.
WINDOWS = {
    "second": Window(SECOND, 100),
    "minute": Window(MINUTE, SECOND),
    "hour": Window(HOUR, MINUTE),
    "day": Window(DAY, 15 * MINUTE),
    "week": Window(7 * DAY, HOUR),
    "month": Window(30 * DAY, 6 * HOUR),
    "year": Window(365 * DAY, DAY),
}
EVER = "all"
OLDEST_STEP = 30 * DAY


def slot_of(time: pl.Expr, now: int) -> pl.Expr:
    """The slot that a time, or a finer slot, belongs to by now."""
    step = pl.lit(OLDEST_STEP, pl.Int64)
    for window in reversed(WINDOWS.values()):
        step = pl.when(time >= window.since(now)).then(window.step).otherwise(step)
    return (time - time % step).alias("slot")


def to_milliseconds(moment: dt.datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def to_moment(milliseconds: int) -> dt.datetime:
    return _EPOCH + milliseconds * _MILLISECOND
