"""The statistics of some posts in all, and over the last second, minute, hour, day, week, month and year."""

from dataclasses import dataclass, field

import polars as pl

from tweetlab.analysis.stats import CURRENT_SECONDS, TIMING, Stats, last_minute
from tweetlab.analysis.stats_facts import SHARES, Facts
from tweetlab.live.sketch import WHAT, Sketch
from tweetlab.live.slots import EVER, OLDEST_STEP, SECOND, WINDOWS, slot_of
from tweetlab.readers.schema import TIME

KEPT_IN_ALL, KEPT_IN_A_SLOT = 20_000, 500  # values of each list, once the lists are trimmed
_slot = pl.col("slot")
_SUMMED = ("posts", "undated", *SHARES)
_SHARES = pl.col(SHARES).sum().cast(pl.Int64)
_TOTALS = [pl.sum(*_SUMMED), pl.min("first"), pl.max("last")]
_HEADLINES = pl.Schema(dict.fromkeys(["slot", *_SUMMED], pl.Int64) | dict.fromkeys(["first", "last"], TIME))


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
            first = self.headlines.select(_slot.min().fill_null(now).clip(upper_bound=now)).item()
            step = next((each.step for each in WINDOWS.values() if each.since(now) <= first), OLDEST_STEP)
            since = first - first % step
        else:
            since, step = WINDOWS[window].since(now), WINDOWS[window].step
        rows = self.headlines.filter(_slot.is_between(since, now))
        posts = dict(rows.group_by((_slot - since) // step).agg(pl.sum("posts")).rows())
        return since, step, [posts.get(place, 0) for place in range((now - since) // step + 1)]


def _chosen(window: str, now: int) -> pl.Expr:
    return pl.lit(True) if window == EVER else _slot.is_between(WINDOWS[window].since(now), now)
