"""Groups of accounts that coordinated pairs link together."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.analysis.significance import check_fraction
from tweetlab.corpus.frames import to_pandas
from tweetlab.errors import TweetlabError
from tweetlab.text.chunks import distinct

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["author_a", "author_b", "handle_a", "handle_b", "evidence", "count", "expected", "q", "seconds"]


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

    check_fraction("q", q)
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
