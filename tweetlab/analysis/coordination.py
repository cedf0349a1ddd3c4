"""Accounts that repeatedly post the same thing at the same time, and the groups that they form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from tweetlab.analysis.matching import NO_RELATIVES, find_pairs, similar_wordings
from tweetlab.analysis.significance import q_values
from tweetlab.base.arguments import Length, as_duration, as_number, as_whole, check_choice
from tweetlab.base.arrays import distinct
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import add_counts, compact, to_pandas
from tweetlab.cache.parts import Part, Parts
from tweetlab.corpus.loading import Posts, parts_of
from tweetlab.text.entities import without_clipped_end
from tweetlab.text.values import find_values

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["author_a", "author_b", "handle_a", "handle_b", "evidence", "count", "expected", "q", "seconds"]
WAYS = ["text", "similar", "repost", "link"]
RANGE_POSTS = 250_000
_MARKS = 100  # one post's time in so many is enough to cut even ranges
_TIME = pl.col("created_at").dt.epoch("us").alias("time")


def coordination(
    corpus: Posts,
    by: str = "text",
    window: Length = "60s",
    *,
    min_count: int = 2,
    similarity: float = 0.8,
) -> "pd.DataFrame":
    """Pairs of accounts that did the same thing within `window` of each other, at least `min_count` times.

    `by` is "text" (the same, but for case and spacing), "similar" (a share `similarity` of their words in
    common, ignoring mentions and links), "repost" or "link". Only "repost" looks at reposts.

    Columns: author_a, author_b (ids), count, expected, q, evidence, post_a, post_b, seconds, handle_a,
    handle_b. `count` is how many of one account's posts the other matched, whichever way is fewer.
    `expected` is what chance gives two accounts as busy as these, and `q` the false discovery rate of the
    excess. `evidence` is the text or link of one match: `post_a` and `post_b`, `seconds` apart.

    >>> import tweetlab as tl
    >>> pair = tl.coordination(tl.load(tl.SAMPLE), by="text", window="60s").iloc[0]
    >>> int(pair["count"]), pair["evidence"][:22]
    (6, 'Stay dry with DripStop')
    """
    from scipy.special import gammainc

    by = str(by).strip().lower()
    check_choice("by", by, WAYS)
    min_count = as_whole("min_count", min_count)
    similarity = as_number("similarity", similarity, most=1)
    seconds, parts = as_duration("window", window, zero=True).seconds, parts_of(corpus)
    parts.require("author_id", "created_at")
    search = Search(by, round(seconds * 10**6), similarity)
    shares, similar, activity = find_shares(parts, search)
    pairs, matches = find_pairs(shares, similar, search.window, min_count)

    a, b = (
        shares[pairs[side]].join(activity, on="author", how="left", maintain_order="left") for side in "ab"
    )
    busy_a, busy_b, total = a["posts"].to_numpy(), b["posts"].to_numpy(), float(activity["posts"].sum())
    expected = np.minimum(matches / max(total * (total - 1), 1) * busy_a * busy_b, np.minimum(busy_a, busy_b))
    able = int((activity["posts"] >= min_count).sum())
    q = q_values(gammainc(pairs["count"].to_numpy(), expected), able * (able - 1) // 2)
    table = _named(parts, a, b, by).with_columns(pairs["count"], expected=expected, q=q)
    table = table.sort("count", "q", "author_a", "author_b", descending=[True, False, False, False])
    first = ["author_a", "author_b", "count", "expected", "q"]
    result = to_pandas(table.select(*first, pl.exclude(first)))
    result.attrs = {"by": by, "seconds": seconds, "min_count": min_count, "accounts": len(activity)}
    return result


def _named(parts: Parts, a: pl.DataFrame, b: pl.DataFrame, by: str) -> pl.DataFrame:
    """The accounts, posts and evidence behind each pair of shares, with the lower author id as a."""
    place = ["part", "row", "thing"]
    wanted = pl.concat([a, b]).select(place).unique()
    work = [(part, wanted.filter(part=number), by) for number, part in enumerate(parts)]
    details = pl.concat(parts.executor.map(_details, [task for task in work if len(task[1])] or work[:1]))
    details = details.sort("author_id", "part", "row").with_row_index()
    ends = [side.join(details.select(*place, "index"), on=place, maintain_order="left") for side in (a, b)]
    low, high = (
        details[pick(*(end["index"].to_numpy() for end in ends))] for pick in (np.minimum, np.maximum)
    )
    return pl.DataFrame(
        {
            "author_a": low["author_id"],
            "author_b": high["author_id"],
            "evidence": low["evidence"],
            "post_a": low["id"],
            "post_b": high["id"],
            "seconds": (a["time"] - b["time"]).abs() / 10**6,
            "handle_a": low["author"],
            "handle_b": high["author"],
        }
    )


def _details(task: tuple[Part, pl.DataFrame, str]) -> pl.DataFrame:
    part, wanted, by = task
    columns = ["id", "author_id", "author", "urls" if by == "link" else "text"]
    posts = wanted.hstack(part.stored_rows(*columns)[wanted["row"]])
    if by == "link":
        links = find_values(posts, "urls").unique()
        posts = posts[links["row"]].with_columns(text=links["value"]).drop("urls")
        posts = posts.filter(pl.col("text").hash() == pl.col("thing"))
    return compact(posts.rename({"text": "evidence"}))


def coordination_groups(pairs: "pd.DataFrame", q: float = 0.05) -> "pd.DataFrame":
    """The groups formed by those pairs from `coordination` that chance does not explain, the largest first.

    Columns: group, accounts, pairs, count and expected (means over the pairs), seconds (the median gap),
    evidence (of the strongest pair), authors (ids) and handles. `q=1` takes every pair.

    >>> import tweetlab as tl
    >>> groups = tl.coordination_groups(tl.coordination(tl.load(tl.SAMPLE)))
    >>> groups[["accounts", "pairs", "count"]].values.tolist()
    [[5.0, 10.0, 6.0]]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    q = as_number("q", q, most=1)
    if not set(_COLUMNS) <= set(getattr(pairs, "columns", [])) or not hasattr(pairs, "loc"):
        raise TweetlabError("coordination_groups takes the table that tl.coordination returns.")
    kept = pl.from_pandas(pairs.loc[pairs["q"] <= q, _COLUMNS]).cast(dict.fromkeys(_COLUMNS[:5], pl.String))
    ends = pl.concat(
        [kept.select(id=f"author_{side}", handle=f"handle_{side}") for side in "ab"], rechunk=True
    )
    ids, numbers = distinct(ends["id"])
    links = coo_array((np.ones(len(kept)), np.split(numbers, 2)), shape=(len(ids), len(ids)))
    labels = connected_components(links, directed=False)[1][numbers]
    members = ends.with_columns(label=labels).sort("id", "handle", nulls_last=True)
    members = (
        members.filter(pl.col("id").is_first_distinct())
        .group_by("label")
        .agg(accounts=pl.len(), authors="id", handles="handle")
    )
    groups = (
        kept.with_columns(label=labels[: len(kept)])
        .group_by("label")
        .agg(
            pl.len().alias("pairs"), pl.mean("count", "expected"), pl.median("seconds"), pl.first("evidence")
        )
    )
    table = members.join(groups, on="label").sort(
        "accounts", "count", pl.col("authors").list.first(), descending=[True, True, False]
    )
    table = table.select("accounts", *groups.columns[1:], "authors", "handles").with_row_index("group", 1)
    result = to_pandas(table)
    result.attrs = dict(pairs.attrs)
    return result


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


def find_shares(parts: Parts, search: Search) -> Found:
    found = parts.executor.reduce(partial(_search_range, search), _add, _ranges(parts, search.window))
    return found._replace(shares=found.shares.sort("time", "key", "part", "row", "thing"))


def _add(left: Found, right: Found) -> Found:
    return Found(
        pl.concat([left.shares, right.shares]),
        pl.concat([left.similar, right.similar]).unique(),
        add_counts(left.activity, right.activity),
    )


def _ranges(parts: Parts, window: int) -> list[_Range]:
    marks, numbered = list(parts.map(_time_marks)), list(enumerate(parts))
    step, cuts = max(RANGE_POSTS // _MARKS, 1), [-(2**62)]
    # A range also reads a window on each side, so one shorter than that would only repeat work.
    for cut in np.sort(np.concatenate(marks))[step::step].tolist():
        cuts += [cut] * (cut - cuts[-1] > window)
    ends = np.array([times[[0, -1]] if len(times) else [2**62, -(2**62)] for times in marks])
    ranges = []
    for since, until in pairwise([*cuts, 2**62]):
        reached = np.flatnonzero((ends[:, 0] < until + window) & (ends[:, 1] >= since - window))
        ranges.append(_Range(since, until, [numbered[number] for number in reached] or numbered[:1]))
    return ranges


def _time_marks(part: Part) -> np.ndarray:
    times = np.sort(part.read(_TIME)["time"].drop_nulls().to_numpy())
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
    posts = part.read(author, _TIME, what.alias("thing"), usable.alias("usable"), numbered=True)
    posts, thing = posts.filter("usable", nearby).drop("usable"), pl.col("thing")
    posts = posts.with_columns(part.keys().gather(posts["row"]))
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
