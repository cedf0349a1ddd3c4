"""What the statistics take from each post."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from tweetlab.analysis.top import OWN_MEDIA, find_values, same_value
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

    def __len__(self) -> int:
        return len(self.posts)

    def __add__(self, other: "Facts") -> "Facts":
        later = {what: uses.with_columns(pl.col("row") + len(self)) for what, uses in other.uses.items()}
        uses = {what: pl.concat([self.uses[what], later[what]], rechunk=True) for what in LISTS}
        return Facts(pl.concat([self.posts, other.posts], rechunk=True), uses)

    def tagged(self, tag: str) -> "Facts":
        """The facts of the posts that carry a folded hashtag."""
        rows = self.uses["hashtags"].filter(same_value("hashtags") == tag).select(pl.col("row").unique())
        places = rows.with_row_index("place")
        uses = {
            what: uses.join(places, "row").select("value", row="place") for what, uses in self.uses.items()
        }
        return Facts(self.posts[rows["row"]], uses)


def receipt_time() -> pl.Expr:
    """When a post was received, if it says. Any producer can stamp a Kafka message, so this may be absurd."""
    return pl.when(pl.col("received_at").is_between(_EARLIEST, _present())).then("received_at")


def post_time() -> pl.Expr:
    """When a post was made. A time that cannot be true gives way to the time of receipt, or to null."""
    claimed, received = pl.col("created_at"), receipt_time()
    is_possible = claimed.is_between(_EARLIEST, received.fill_null(_present()))
    return pl.when(is_possible).then(claimed).otherwise(received).alias("time")


def _present() -> pl.Expr:
    return pl.lit(dt.datetime.now(dt.UTC) + _CLOCK_SKEW, TIME)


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
