"""What the statistics take from each post."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from tweetlab.analysis.top import OWN_MEDIA, find_values
from tweetlab.readers.schema import TIME

COLUMNS = ["created_at", "received_at", "text", "hashtags", "mentions", "urls", "media", "lang", "kind"]
LISTS = ("emoji", "hashtags", "mentions", "domains", "languages", "kinds")
SHARES = ("with_emoji", "with_link", "with_photo")

_INSTAGRAM = r"(?i-u)^(?:https?://)?(?:[\w-]+\.)*(?:instagram\.com|instagr\.am)(?:[/?#:]|$)"
_EARLIEST = dt.datetime(1990, 1, 1, tzinfo=dt.UTC)  # broken clients write the year 1, or 1970
_CLOCK_SKEW = dt.timedelta(seconds=5)


@dataclass(frozen=True)
class Facts:
    """`posts` has a row a post: its time and `SHARES`. `uses` has row, value for each of `LISTS`."""

    posts: pl.DataFrame
    uses: Mapping[str, pl.DataFrame]


def post_time() -> pl.Expr:
    """When a post was made. A time that cannot be true gives way to the time of receipt, or to null."""
    latest = pl.coalesce("received_at", pl.lit(dt.datetime.now(dt.UTC) + _CLOCK_SKEW, TIME))
    claimed = pl.col("created_at")
    return pl.when(claimed.is_between(_EARLIEST, latest)).then(claimed).otherwise("received_at").alias("time")


def facts_of(posts: pl.DataFrame) -> Facts:
    uses = {what: find_values(posts, what) for what in LISTS}
    links = posts.select("urls").with_row_index("row").explode("urls").drop_nulls()
    is_own = links["urls"].str.contains(OWN_MEDIA)
    pictures = links["row"].filter(is_own | links["urls"].str.contains(_INSTAGRAM))

    def marked(rows: pl.Series) -> pl.Series:
        marks = np.zeros(len(posts), bool)
        marks[rows.to_numpy()] = True
        return pl.Series(marks)

    table = posts.select(
        post_time(),
        with_emoji=marked(uses["emoji"]["row"]),
        with_link=marked(links["row"].filter(~is_own)),
        with_photo=(pl.col("media").list.len() > 0) | marked(pictures),
    )
    return Facts(table, uses)
