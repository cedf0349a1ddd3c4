"""Who posts most, and how much of the posting they do."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.base.arguments import Names, as_count
from tweetlab.base.frames import pile_up, to_pandas
from tweetlab.cache.parts import Parts
from tweetlab.corpus.loading import Posts, parts_of
from tweetlab.text.queries import has_any_tag
from tweetlab.text.rules import as_tags

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["author_id", "author", "posts"]


def top_authors(corpus: Posts, n: int | None = 10) -> "pd.DataFrame":
    """The accounts with most posts: author_id, author, posts. `author` is the handle on the latest post.

    For a time interval, filter first. The table's `attrs` hold the figures of `concentration`.

    >>> import tweetlab as tl
    >>> morning = tl.load(tl.SAMPLE).filter(since="2024-01-15", until="2024-01-15 12:00")
    >>> list(tl.top_authors(morning, n=3))
    ['author_id', 'author', 'posts']
    """
    authors = _posts_by_author(parts_of(corpus))
    table = to_pandas(_rank(authors, n))
    table.attrs = _concentration(authors["posts"].to_numpy())
    return table


def top_authors_by_tag(corpus: Posts, tags: Names, n: int | None = 10) -> "pd.DataFrame":
    """`top_authors` among each tag's posts: tag, author_id, author, posts.

    >>> import tweetlab as tl
    >>> tl.top_authors_by_tag(tl.load(tl.SAMPLE), "rain,snow", n=1)["tag"].tolist()
    ['#rain', '#snow']
    """
    parts = parts_of(corpus)
    tables = [
        _rank(_posts_by_author(parts.where(has_any_tag([tag]))), n).select(pl.lit(tag).alias("tag"), pl.all())
        for tag in as_tags(tags)
    ]
    return to_pandas(pl.concat(tables) if tables else pl.DataFrame(schema=["tag", *_COLUMNS]))


def concentration(corpus: Posts) -> "pd.DataFrame":
    """One row: authors, posts, top_1_percent_share and gini.

    The top 1% is rounded up to a whole account. Gini runs from 0 (all post equally) to nearly 1.

    >>> import tweetlab as tl
    >>> bool(0 < tl.concentration(tl.load(tl.SAMPLE))["gini"][0] < 1)
    True
    """
    return to_pandas(pl.DataFrame([_concentration(_posts_by_author(parts_of(corpus))["posts"].to_numpy())]))


def _rank(authors: pl.DataFrame, n: int | None) -> pl.DataFrame:
    ranked = authors.lazy().sort("posts", "author_id", descending=[True, False])
    return ranked.slice(0, as_count(n)).select(_COLUMNS).collect()


def _concentration(posts: np.ndarray) -> dict:
    count, total, ascending = len(posts), int(posts.sum()), np.sort(posts).astype(np.int64)
    top = int(ascending[count - -(-count // 100) :].sum())
    spread = int(((2 * np.arange(1, count + 1) - count - 1) * ascending).sum())
    return {
        "authors": count,
        "posts": total,
        "top_1_percent_share": top / total if total else float("nan"),
        "gini": spread / (count * total) if total else float("nan"),
    }


def _posts_by_author(parts: Parts) -> pl.DataFrame:
    parts.require("author_id")
    handles = _by_handle(
        parts.reduce(_handles, partial(pile_up, _by_handle), ["author_id", "author", "created_at"])
    )
    # Few accounts have had two handles, so only those are sorted.
    renamed = pl.col("author_id").is_duplicated()
    latest = (
        handles.filter(renamed)
        .sort(pl.col("author").is_not_null(), "created_at", "author")
        .group_by("author_id")
        .agg(pl.last("author", "created_at"), pl.sum("posts"))
    )
    return pl.concat([handles.filter(~renamed), latest])


def _handles(posts: pl.DataFrame) -> pl.DataFrame:
    return _by_handle(posts.drop_nulls("author_id").with_columns(posts=pl.lit(1, pl.Int64)))


def _by_handle(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by("author_id", "author").agg(pl.max("created_at"), pl.sum("posts"))
