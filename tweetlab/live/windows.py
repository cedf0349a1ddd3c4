"""Statistics of some posts in all, and over the last second, minute, hour, day, week, month and year.

Time is cut into slots that grow with age, so that a year needs under a thousand of them. Times here are
milliseconds since 1970, and a slot is known by its start.
"""

import datetime as dt
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from tweetlab.analysis.facts import SHARES, Facts
from tweetlab.analysis.stats import CURRENT_SECONDS, TIMING, Stats, last_minute
from tweetlab.cache.periods import without_strays
from tweetlab.live.sketch import WHAT, Sketch
from tweetlab.readers.schema import TIME

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_MILLISECOND = dt.timedelta(milliseconds=1)
KEPT_IN_ALL, KEPT_IN_A_SLOT = 20_000, 500  # values of each list, once the lists are trimmed
_slot = pl.col("slot")
_SUMMED = ("posts", "undated", *SHARES)
_SHARES = pl.col(SHARES).sum().cast(pl.Int64)
_TOTALS = [pl.sum(*_SUMMED), pl.min("first"), pl.max("last")]
_HEADLINES = pl.Schema(dict.fromkeys(["slot", *_SUMMED], pl.Int64) | dict.fromkeys(["first", "last"], TIME))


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


@dataclass(frozen=True)
class Windows:
    """It never changes, so one thread can read while another adds. Each `now` is in milliseconds."""

    ever: Sketch
    by_slot: Sketch
    headlines: pl.DataFrame = field(default_factory=_HEADLINES.to_frame)  # undated posts have a null slot

    @classmethod
    def empty(cls, room: float) -> "Windows":
        """Top lists are exact up to `room` rows."""
        return cls(Sketch(room, KEPT_IN_ALL), Sketch(room, KEPT_IN_A_SLOT))

    def plus(self, facts: Facts, now: int) -> "Windows":
        """Add posts, however late they are. `now` must not go back from one call to the next."""
        if not len(facts):
            return self
        posts = facts.posts.with_columns(slot_of(pl.col("time").dt.epoch("ms"), now).alias("coarse"))
        posts = posts.with_columns(slot=pl.col("time").dt.truncate("100ms").dt.epoch("ms"))
        uses = pl.concat(
            uses.select("value", slot=posts["coarse"].gather(uses["row"]), what=pl.lit(what, WHAT))
            for what, uses in facts.uses.items()
        )
        # The minute up to the latest post stays in fine slots however old it grows, for `Stats.recent`.
        is_recent = _slot > _slot.filter(_slot <= now).max() - CURRENT_SECONDS * SECOND
        headlines = (
            pl.concat([self.headlines, posts.group_by("slot").agg(_SHARES, **TIMING)], how="diagonal")
            .with_columns(pl.when(is_recent).then(_slot).otherwise(slot_of(_slot, now)))
            .group_by("slot")
            .agg(_TOTALS)
        )
        in_year = pl.when(_slot >= WINDOWS["year"].since(now)).then(slot_of(_slot, now))
        ever = self.ever.plus(uses, _slot.fill_null(0) * 0)
        return Windows(ever, self.by_slot.plus(uses, in_year), headlines)

    def stats(self, window: str, now: int, lists: bool = True) -> Stats:
        chosen = _chosen(window, now)
        rows, sketch = self.headlines.filter(chosen), self.ever if window == EVER else self.by_slot
        figures = rows.select(_TOTALS).row(0, named=True)
        figures.update(sketch.counts(chosen) if lists else {})
        return Stats(**figures, recent=last_minute(rows.select(_slot // SECOND, "posts")))

    def posts(self, now: int) -> dict[str, int]:
        """How many posts each window holds."""
        sums = {name: pl.col("posts").filter(_chosen(name, now)).sum() for name in WINDOWS}
        return self.headlines.select(**sums).row(0, named=True)

    def series(self, window: str, now: int) -> tuple[int, int, list[int]]:
        """The start of the first slot, the length of a slot, and the posts in each."""
        if window == EVER:
            dated = self.headlines.filter(_slot <= now).sort("slot")
            firsts, lasts = (dated[end].dt.epoch("ms").to_numpy() / SECOND for end in ("first", "last"))
            first = (
                dated["slot"][without_strays(firsts, lasts, dated["posts"].to_numpy()).start]
                if len(dated)
                else now
            )
            step = next((each.step for each in WINDOWS.values() if each.since(now) <= first), OLDEST_STEP)
            since = first - first % step
        else:
            since, step = WINDOWS[window].since(now), WINDOWS[window].step
        rows = self.headlines.filter(_slot.is_between(since, now))
        posts = dict(rows.group_by((_slot - since) // step).agg(pl.sum("posts")).rows())
        return since, step, [posts.get(place, 0) for place in range((now - since) // step + 1)]


def _chosen(window: str, now: int) -> pl.Expr:
    return pl.lit(True) if window == EVER else _slot.is_between(WINDOWS[window].since(now), now)
