"""What the statistics take from each post."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import numpy as np
import polars as pl

from tweetlab.cache.folder import digest
from tweetlab.cache.parts import Part
from tweetlab.text.values import OWN_MEDIA, find_values, same_value

COLUMNS = ["created_at", "text", "hashtags", "mentions", "urls", "media", "lang", "kind"]
LISTS = ("emoji", "hashtags", "mentions", "domains", "languages", "kinds")
SHARES = ("with_emoji", "with_link", "with_photo")

_INSTAGRAM = r"(?i-u)^(?:https?://)?(?:[\w-]+\.)*(?:instagram\.com|instagr\.am)(?:[/?#:]|$)"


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
        time="created_at",
        with_emoji=marked(uses["emoji"]["row"]),
        with_link=marked(links["row"].filter(~is_own)),
        with_photo=(pl.col("media").list.len() > 0) | marked(pictures),
    )
    return Facts(table, uses)


def count_part(part: Part) -> pl.DataFrame:
    """what, value, count over the part's posts. `what` is one of `LISTS`, or of `SHARES` with no value."""
    index = part.derived(_ending(), lambda: _index_of(part.stored_rows(*COLUMNS)))
    is_post, lengths = np.zeros(part.stored.rows, bool), index.table["uses"].to_numpy().astype(np.int64)
    is_post[part.rows()] = True
    counts = np.add.reduceat(is_post[index.numbers], lengths.cumsum() - lengths, dtype=np.int64)
    return index.table.select("what", "value", count=counts).filter(pl.col("count") > 0)


def _index_of(posts: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
    """The rows that use each value, end to end, and how many each value has."""
    facts = facts_of(posts)
    marked = {name: facts.posts.select(row=pl.arg_where(pl.col(name)), value=pl.lit("")) for name in SHARES}
    index = pl.concat(
        uses.group_by("value").agg("row").with_columns(what=pl.lit(what))
        for what, uses in {**facts.uses, **marked}.items()
    )
    return index["row"].explode().to_numpy(), index.select("what", "value", uses=pl.col("row").list.len())


@functools.cache
def _ending() -> str:
    """It changes with the rules. Those of emoji and links are already in the part's own name."""
    return f"{digest(Path(__file__).read_bytes(), metadata.version('publicsuffixlist'))}.uses"
