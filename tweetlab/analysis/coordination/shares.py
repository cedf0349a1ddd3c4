"""Who shared what and when, as numbers, for the posts that had company. Found a range of time at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.analysis.coordination.similar import NO_RELATIVES, similar_wordings
from tweetlab.analysis.numbered import post_keys, read_rows
from tweetlab.analysis.top import find_values
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import add_counts
from tweetlab.corpus.part import Part
from tweetlab.text.entities import without_clipped_end

WAYS = ["text", "similar", "repost", "link"]
RANGE_POSTS = 250_000
_MARKS = 100  # one post's time in so many is enough to cut even ranges
_TIME = pl.col("created_at").dt.epoch("us").alias("time")


@dataclass(frozen=True)
class Search:
    by: str
    window: int  # microseconds
    similarity: float


class Found(NamedTuple):
    shares: pl.DataFrame  # part, row, key, author, time, thing: a row for each thing that a post shares
    similar: pl.DataFrame  # thing, other: different things that match, both ways round
    activity: pl.DataFrame  # author, posts: all that could have matched


class _Range(NamedTuple):
    since: int
    until: int
    parts: Sequence[tuple[int, Part]]


def find_shares(corpus: Corpus, search: Search) -> Found:
    found = parallel.reduce(
        partial(_search_range, search), _add, _ranges(corpus, search.window), scheduler=corpus.scheduler
    )
    return found._replace(shares=found.shares.sort("time", "key", "part", "row", "thing"))


def _add(left: Found, right: Found) -> Found:
    return Found(
        pl.concat([left.shares, right.shares]),
        pl.concat([left.similar, right.similar]).unique(),
        add_counts(left.activity, right.activity),
    )


def _ranges(corpus: Corpus, window: int) -> list[_Range]:
    marks = list(parallel.run(_time_marks, corpus.parts, scheduler=corpus.scheduler))
    parts = list(enumerate(corpus.parts))
    step, cuts = max(RANGE_POSTS // _MARKS, 1), [-(2**62)]
    # A range also reads a window on each side, so one shorter than that would only repeat work.
    for cut in np.sort(np.concatenate(marks))[step::step].tolist():
        cuts += [cut] * (cut - cuts[-1] > window)
    ends = np.array([times[[0, -1]] if len(times) else [2**62, -(2**62)] for times in marks])
    ranges = []
    for since, until in pairwise([*cuts, 2**62]):
        reached = np.flatnonzero((ends[:, 0] < until + window) & (ends[:, 1] >= since - window))
        ranges.append(_Range(since, until, [parts[number] for number in reached] or parts[:1]))
    return ranges


def _time_marks(part: Part) -> np.ndarray:
    times = np.sort(read_rows(part, _TIME)["time"].drop_nulls().to_numpy())
    return np.append(times[::_MARKS], times[-1:])


def _search_range(search: Search, span: _Range) -> Found:
    time, thing = pl.col("time"), pl.col("thing")
    nearby = time.is_between(span.since - search.window, span.until + search.window, "left")
    shares = pl.concat(
        [_read(part, search.by, nearby).with_columns(part=number) for number, part in span.parts]
    )
    similar = NO_RELATIVES
    if search.by == "similar":
        things, similar = similar_wordings(shares["thing"], shares["time"], search.window, search.similarity)
        shares = shares.with_columns(thing=things).drop_nulls("thing")
    follows = (thing == thing.shift()) & (time.diff() <= search.window)
    own = time.is_between(span.since, span.until, "left")
    company = follows | follows.shift(-1) | thing.is_in(similar["thing"].implode())
    posts = shares.filter(own).unique(["part", "row"]) if search.by == "link" else shares.filter(own)
    activity = posts.group_by("author").agg(posts=pl.len().cast(pl.Int64))
    return Found(shares.sort("thing", "time").filter(own, company), similar, activity)


def _read(part: Part, by: str, nearby: pl.Expr) -> pl.DataFrame:
    """A part's shares. `thing` is a hash, but for "similar", where it is still the text."""
    what = {
        "repost": _original(),
        "link": pl.col("urls"),
        "text": pl.col("text"),
        "similar": without_clipped_end(pl.col("text"), pl.col("truncated")),
    }[by]
    usable = ((pl.col("kind") == "repost") == (by == "repost")) & pl.col("author_id").is_not_null()
    author = pl.col("author_id").hash().alias("author")
    posts = read_rows(part, author, _TIME, what.alias("thing"), usable.alias("usable"))
    posts, thing = posts.filter("usable", nearby).drop("usable"), pl.col("thing")
    posts = posts.with_columns(post_keys(part).gather(posts["row"]))
    if by == "link":
        links = find_values(posts.select(urls="thing"), "urls").unique()
        posts = posts[links["row"]].with_columns(thing=links["value"])
    elif by == "text":
        spaced = thing.str.to_lowercase().str.replace_all(r"\s\s+|[^\S ]", " ")
        posts = posts.with_columns(spaced.str.strip_chars())
    return posts if by == "similar" else posts.filter(thing != "").with_columns(thing.hash())


def _original() -> pl.Expr:
    """What was reposted. Where a file gives no id for it, its author and text stand in."""
    described = pl.concat_str("original_author", "text", separator=": ", ignore_nulls=True)
    return pl.coalesce("original_id", pl.when(pl.col("text") != "").then(described))
