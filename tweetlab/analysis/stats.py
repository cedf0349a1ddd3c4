"""Statistics that add up: the same value serves a stored corpus, a live stream and a replay."""

import datetime as dt
import json
import operator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from tweetlab.analysis.facts import LISTS, SHARES, count_part
from tweetlab.analysis.stats_words import as_markdown
from tweetlab.analysis.top import rank_values
from tweetlab.base.arguments import Moment, as_count, as_moment, check_choice
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import add_counts, to_pandas
from tweetlab.cache.parts import Part
from tweetlab.corpus.loading import Posts, parts_of

if TYPE_CHECKING:
    import pandas as pd

CURRENT_SECONDS = 60  # the current rate is taken over this long


@dataclass(frozen=True, eq=False)
class TopList:
    """value, count, with each spelling apart. No count is too high, or more than `bound` too low."""

    table: pl.DataFrame = field(default_factory=pl.Schema({"value": pl.String, "count": pl.Int64}).to_frame)
    bound: int = 0

    def __add__(self, other: "TopList") -> "TopList":
        return TopList(add_counts(self.table, other.table), self.bound + other.bound)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, TopList)
            and self.bound == other.bound
            and self.table.sort("value").equals(other.table.sort("value"))
        )


@dataclass(frozen=True, repr=False)
class Stats:
    """TopList over some posts. `a + b` gives those of both; rates, shares and top lists are derived.

    >>> import tweetlab as tl
    >>> corpus = tl.load(tl.SAMPLE)
    >>> own, reposted = (tl.summarize(corpus.filter(reposts=which)) for which in (False, "only"))
    >>> own + reposted == tl.summarize(corpus)
    True
    """

    posts: int = 0
    undated: int = 0
    with_emoji: int = 0
    with_link: int = 0
    with_photo: int = 0
    first: dt.datetime | None = None
    last: dt.datetime | None = None
    recent: tuple[tuple[int, int], ...] = ()  # second since 1970, posts: for the minute up to `last`
    emoji: TopList = field(default_factory=TopList)
    hashtags: TopList = field(default_factory=TopList)
    mentions: TopList = field(default_factory=TopList)
    domains: TopList = field(default_factory=TopList)
    languages: TopList = field(default_factory=TopList)
    kinds: TopList = field(default_factory=TopList)

    def __add__(self, other: "Stats") -> "Stats":
        if not isinstance(other, Stats):
            return NotImplemented
        summed = ("posts", "undated", *SHARES, *LISTS)
        seconds = pl.DataFrame(self.recent + other.recent, dict.fromkeys(["s", "n"], pl.Int64), orient="row")
        return Stats(
            first=min(filter(None, [self.first, other.first]), default=None),
            last=max(filter(None, [self.last, other.last]), default=None),
            recent=last_minute(seconds),
            **{name: getattr(self, name) + getattr(other, name) for name in summed},
        )

    def __radd__(self, other: int) -> "Stats":
        return self if other == 0 else NotImplemented  # `sum` starts from 0

    def __repr__(self) -> str:
        span = f" from {self.first:%Y-%m-%d %H:%M} to {self.last:%Y-%m-%d %H:%M} UTC" if self.first else ""
        return f"<Stats of {self.posts:,} post{'s' * (self.posts != 1)}{span}>"

    def _repr_markdown_(self) -> str:
        return as_markdown(self.to_dict())

    def top(self, what: str = "hashtags", n: int | None = 10) -> "pd.DataFrame":
        """The table that `tl.top` gives. `attrs["bound"]` is how far short a count may be: 0 if exact."""
        check_choice("what", what, LISTS)
        table = to_pandas(rank_values(getattr(self, what).table, what, as_count(n)))
        table.attrs = {"what": what, "bound": getattr(self, what).bound}
        return table

    def to_dict(self, n: int | None = 10, now: Moment = None) -> dict[str, Any]:
        """The figures as plain values, with the top `n` of each list.

        Rates are as of `now`, by default the last post's time. What cannot be known is None.
        """
        moment = as_moment(now) or self.last
        if moment and self.last and moment < self.last:
            raise TweetlabError(f"now={now} is before the last post. For a past moment, use tl.replay.")
        bounds = {what: bound for what in LISTS if (bound := getattr(self, what).bound)}
        limits = dict.fromkeys(LISTS, as_count(n)) | {"kinds": None}
        return {
            "posts": self.posts,
            "undated": self.undated,
            "first": self.first and self.first.isoformat(),
            "last": self.last and self.last.isoformat(),
            **self.rates(moment),
            "shares": {name: getattr(self, name) / self.posts if self.posts else None for name in SHARES},
            **{what: rank_values(getattr(self, what).table, what, limits[what]).to_dicts() for what in LISTS},
            "approximate": bool(bounds),
            "bounds": bounds,
        }

    def to_json(self, n: int | None = 10, now: Moment = None) -> str:
        """`to_dict` as JSON."""
        return json.dumps(self.to_dict(n, now), ensure_ascii=False)

    def rates(self, now: dt.datetime | None) -> dict[str, dict[str, float] | None]:
        """The average rate since the first post, and the current rate over the minute up to `now`."""
        if not (self.first and now and now > self.first):
            return {"average_rate": None, "current_rate": None}
        second = int(now.timestamp())
        current = sum(posts for then, posts in self.recent if then > second - CURRENT_SECONDS)
        # A stream that is ten seconds old has not been quiet for the other fifty.
        watched = min(CURRENT_SECONDS, second - int(self.first.timestamp()) + 1)
        return {
            "average_rate": _rate(self.posts - self.undated, (now - self.first).total_seconds()),
            "current_rate": _rate(current, watched),
        }


def summarize(corpus: Posts) -> Stats:
    """The exact statistics of a corpus: posts, times, rates, shares and top lists.

    >>> import tweetlab as tl
    >>> tl.summarize(tl.load(tl.SAMPLE)).to_dict()["hashtags"][0]["value"]
    '#rain'
    """
    parts = parts_of(corpus)
    return parts.executor.reduce(_summarize_part, operator.add, parts.members)


def _summarize_part(part: Part) -> Stats:
    posts, counts = part.read(pl.col("created_at").alias("time")), count_part(part)
    found = {what: counts.filter(what=what).drop("what") for what in (*SHARES, *LISTS)}
    latest = posts.filter(pl.col("time") > pl.max("time") - dt.timedelta(seconds=CURRENT_SECONDS))
    fields = posts.select(**TIMING).row(0, named=True)
    fields.update({name: found[name]["count"].sum() for name in SHARES})
    fields.update({what: TopList(found[what]) for what in LISTS})
    return Stats(**fields, recent=last_minute(latest["time"].dt.epoch("s").value_counts()))


TIMING: dict[str, pl.Expr] = {
    "posts": pl.len().cast(pl.Int64),
    "undated": pl.col("time").null_count().cast(pl.Int64),
    "first": pl.min("time"),
    "last": pl.max("time"),
}


def last_minute(counts: pl.DataFrame) -> tuple[tuple[int, int], ...]:
    """`Stats.recent` from a table of seconds and posts."""
    second, posts = map(pl.col, counts.columns)
    latest = counts.filter(second > second.max() - CURRENT_SECONDS)
    return tuple(latest.group_by(second).agg(posts.sum()).sort(second).rows())


def _rate(posts: int, seconds: float) -> dict[str, float]:
    units = {"per_second": 1, "per_minute": 60, "per_hour": 3600}
    return {name: posts * length / seconds for name, length in units.items()}
