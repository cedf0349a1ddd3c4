"""The commonest hashtags, mentions, emoji, links and domains."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from tweetlab.base.arguments import Names, as_count, check_choice
from tweetlab.base.frames import add_counts, to_pandas
from tweetlab.corpus.loading import Posts, parts_of
from tweetlab.text.rules import as_tags
from tweetlab.text.values import SOURCE_COLUMNS, find_values, same_value

if TYPE_CHECKING:
    import pandas as pd


def top(corpus: Posts, what: str = "hashtags", n: int | None = 10) -> "pd.DataFrame":
    """The commonest hashtags, mentions, emoji, domains, urls, languages or kinds: value, count.

    Each use counts. Hashtags and mentions count together across case, under their commonest spelling.

    >>> import tweetlab as tl
    >>> tl.top(tl.load(tl.SAMPLE), "hashtags", n=2)["value"].tolist()
    ['#rain', '#snow']
    """
    check_choice("what", what, SOURCE_COLUMNS)
    limit, parts = as_count(n), parts_of(corpus)
    if what == "languages":
        parts.require("lang")
    counts = parts.reduce(partial(count_values, what=what), add_counts, [SOURCE_COLUMNS[what]])
    table = to_pandas(rank_values(counts, what, limit))
    table.attrs = {"what": what}
    return table


def choose_tags(corpus: Posts, tags: Names = None, n: int = 3) -> list[str]:
    """The tags given, in one spelling, or else the `n` commonest.

    >>> import tweetlab as tl
    >>> corpus = tl.load(tl.SAMPLE)
    >>> tl.choose_tags(corpus, "Hail, 2024"), tl.choose_tags(corpus, n=2)
    (['#hail', '#2024'], ['#rain', '#snow'])
    """
    return as_tags(tags) or as_tags(top(corpus, "hashtags", n)["value"])


def count_values(posts: pl.DataFrame, what: str) -> pl.DataFrame:
    """value, count for some posts, with each spelling apart. Such tables add with `add_counts`."""
    return find_values(posts, what)["value"].value_counts().cast({"count": pl.Int64})


def rank_values(counts: pl.DataFrame, what: str, limit: int | None) -> pl.DataFrame:
    """Merge the spellings of a tag or a mention, and put the largest first, ties in order of value."""
    order = partial(pl.LazyFrame.sort, by=["count", "value"], descending=[True, False])
    rows = counts.lazy()
    if what in ("hashtags", "mentions"):
        rows = order(rows).group_by(same_value(what)).agg(pl.first("value"), pl.sum("count")).drop("same")
    return order(rows).slice(0, limit).collect()
