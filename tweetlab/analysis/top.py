"""The commonest hashtags, mentions, emoji, links and domains."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from tweetlab.corpus.arguments import as_count
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import add_counts, to_pandas
from tweetlab.errors import check_choice
from tweetlab.text.emoji import emoji
from tweetlab.text.entities import fold_tag
from tweetlab.text.links import clean_links, domains

if TYPE_CHECKING:
    import pandas as pd

SOURCE_COLUMNS = {
    "hashtags": "hashtags",
    "mentions": "mentions",
    "emoji": "text",
    "domains": "urls",
    "urls": "urls",
    "languages": "lang",
    "kinds": "kind",
}


def top(corpus: Corpus, what: str = "hashtags", n: int | None = 10) -> "pd.DataFrame":
    """The commonest hashtags, mentions, emoji, domains, urls, languages or kinds: value, count.

    Each use counts. Hashtags and mentions count together across case, under their commonest spelling.

    >>> import tweetlab as tl
    >>> tl.top(tl.load(tl.SAMPLE), "hashtags", n=2)["value"].tolist()
    ['#rain', '#snow']
    """
    check_choice("what", what, SOURCE_COLUMNS)
    limit = as_count(n)
    if what == "languages":
        corpus.require("lang")
    counts = corpus.reduce(partial(count_values, what=what), add_counts, [SOURCE_COLUMNS[what]])
    table = to_pandas(rank_values(counts, what, limit))
    table.attrs = {"what": what}
    return table


def count_values(posts: pl.DataFrame, what: str) -> pl.DataFrame:
    """value, count for some posts, with each spelling apart. Such tables add with `add_counts`."""
    column = pl.col(SOURCE_COLUMNS[what])
    values = posts.select(value=emoji(column) if what == "emoji" else column).to_series()
    values = values.explode() if values.dtype == pl.List else values
    counts = values.drop_nulls().value_counts().with_columns(pl.col("count").cast(pl.Int64))
    if what in ("urls", "domains"):
        tidied = (clean_links if what == "urls" else domains)(counts["value"])
        counts = counts.with_columns(value=tidied).drop_nulls().group_by("value").agg(pl.sum("count"))
    return counts


def rank_values(counts: pl.DataFrame, what: str, limit: int | None) -> pl.DataFrame:
    """Merge the spellings of a tag or a mention, and put the largest first, ties in order of value."""
    order = partial(pl.LazyFrame.sort, by=["count", "value"], descending=[True, False])
    rows = counts.lazy()
    if what in ("hashtags", "mentions"):
        value = pl.col("value")
        same = fold_tag(value) if what == "hashtags" else value.str.to_lowercase()
        rows = order(rows).group_by(same.alias("same")).agg(pl.first("value"), pl.sum("count")).drop("same")
    return order(rows).slice(0, limit).collect()
