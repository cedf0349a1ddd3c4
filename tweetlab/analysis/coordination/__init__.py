"""Accounts that repeatedly post the same thing at the same time."""

import datetime as dt
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.analysis.coordination.pairs import find_pairs
from tweetlab.analysis.coordination.shares import WAYS, Search, find_shares
from tweetlab.analysis.numbered import compact
from tweetlab.analysis.significance import check_fraction, check_positive, q_values
from tweetlab.analysis.timeline import as_period, period_seconds
from tweetlab.analysis.top import find_values
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import to_pandas
from tweetlab.corpus.part import Part
from tweetlab.errors import TweetlabError, check_choice

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_WINDOW = 100 * 365 * 86_400


def coordination(
    corpus: Corpus,
    by: str = "text",
    window: str | float | dt.timedelta = "60s",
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
    check_positive("min_count", min_count)
    check_fraction("similarity", similarity)
    seconds = _as_seconds(window)
    corpus.require("author_id", "created_at")
    search = Search(by, round(seconds * 10**6), similarity)
    shares, similar, activity = find_shares(corpus, search)
    pairs, matches = find_pairs(shares, similar, search.window, min_count)

    a, b = (
        shares[pairs[side]].join(activity, on="author", how="left", maintain_order="left") for side in "ab"
    )
    busy_a, busy_b, total = a["posts"].to_numpy(), b["posts"].to_numpy(), float(activity["posts"].sum())
    expected = np.minimum(matches / max(total * (total - 1), 1) * busy_a * busy_b, np.minimum(busy_a, busy_b))
    able = int((activity["posts"] >= min_count).sum())
    q = q_values(gammainc(pairs["count"].to_numpy(), expected), able * (able - 1) // 2)
    table = _named(corpus, a, b, by).with_columns(pairs["count"], expected=expected, q=q)
    table = table.sort("count", "q", "author_a", "author_b", descending=[True, False, False, False])
    first = ["author_a", "author_b", "count", "expected", "q"]
    result = to_pandas(table.select(*first, pl.exclude(first)))
    result.attrs = {"by": by, "seconds": seconds, "min_count": min_count, "accounts": len(activity)}
    return result


def _as_seconds(window: object) -> float:
    if isinstance(window, dt.timedelta):
        seconds = window.total_seconds()
    elif isinstance(window, Real) and not isinstance(window, bool):
        seconds = float(window)
    else:
        try:
            seconds = (
                int(text) if (text := str(window).strip()).isdecimal() else period_seconds(as_period(text))
            )
        except TweetlabError:
            seconds = -1
    if not 0 <= seconds <= _LONGEST_WINDOW:
        raise TweetlabError(f"window={window!r} is not a length of time such as '60s', '5min' or '1h'.")
    return seconds


def _named(corpus: Corpus, a: pl.DataFrame, b: pl.DataFrame, by: str) -> pl.DataFrame:
    """The accounts, posts and evidence behind each pair of shares, with the lower author id as a."""
    place = ["part", "row", "thing"]
    wanted = pl.concat([a, b]).select(place).unique()
    work = [(part, wanted.filter(part=number), by) for number, part in enumerate(corpus.parts)]
    details = pl.concat(
        parallel.run(
            _details, [task for task in work if len(task[1])] or work[:1], scheduler=corpus.scheduler
        )
    )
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
    posts = wanted.hstack(part.scan().select(columns).collect()[wanted["row"]])
    if by == "link":
        links = find_values(posts, "urls").unique()
        posts = posts[links["row"]].with_columns(text=links["value"]).drop("urls")
        posts = posts.filter(pl.col("text").hash() == pl.col("thing"))
    return compact(posts.rename({"text": "evidence"}))
