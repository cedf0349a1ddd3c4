"""From raw records to the posts that are wanted. It pickles small, so other processes can do this work."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from tweetlab.analysis.stats_facts import COLUMNS, post_time, receipt_time
from tweetlab.collectors.matcher import Matcher, Selection
from tweetlab.readers.batch import Batch
from tweetlab.readers.json_lines import read_lines

Lines = Mapping[bool, list[bytes]]  # by whether the service has already applied the query
_KEPT = ["platform", "id", "edited_at", *COLUMNS]


class Sifted(NamedTuple):
    posts: pl.DataFrame
    unplaced: int  # posts with no time to compare with `at`
    unreadable: int = 0


@dataclass(frozen=True)
class Sieve:
    selection: Selection
    at: dt.datetime | None  # posts that were received later are not wanted

    def read(self, lines: Lines) -> list[Sifted]:
        batches = {is_searched: read_lines(some) for is_searched, some in lines.items()}
        return [
            self.sift(_under_first_ids(batch), is_searched)._replace(unreadable=batch.tally.rejected)
            for is_searched, batch in batches.items()
        ]

    def sift(self, posts: pl.DataFrame, is_searched: bool = False) -> Sifted:
        if self.selection != Selection():
            posts = Matcher(self.selection, check_query=not is_searched).match(posts)
        if self.at is None:
            return Sifted(posts.select(_KEPT), 0)
        received = posts.select(pl.coalesce(receipt_time(), post_time())).to_series()
        return Sifted(posts.select(_KEPT).filter(received <= self.at), received.null_count())


def _under_first_ids(batch: Batch) -> pl.DataFrame:
    """X gives each edit a new id. Under the id of its first version, an edited post is counted once."""
    posts, earlier = batch.posts(), batch.notices().filter(reason="superseded")
    if earlier.is_empty():
        return posts
    posts = posts.join(
        earlier.group_by("_record").agg(first_id=pl.first("id")), "_record", "left", maintain_order="left"
    )
    first_id = pl.when(pl.col("_record").is_unique()).then("first_id")
    return posts.with_columns(id=pl.coalesce(first_id, "id"))
