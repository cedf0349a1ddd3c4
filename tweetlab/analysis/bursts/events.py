"""What lies behind each burst, and which bursts are one event."""

from collections.abc import Sequence

import polars as pl

from tweetlab.analysis.evidence import commonest, sample_posts
from tweetlab.analysis.numbered import NumberedPart
from tweetlab.corpus.lexicon import Lexicon
from tweetlab.readers.schema import TIME


def describe(table: pl.DataFrame, parts: Sequence[NumberedPart], lexicon: Lexicon) -> pl.DataFrame:
    """The bursts with their terms, and what a sample of each one's posts shows."""
    queries = table.select("number", since=pl.col("start").cast(TIME), until=pl.col("end").cast(TIME))
    sample = sample_posts(parts, queries)
    found = sample.group_by("query", maintain_order=True).agg(
        commonest("column"),
        commonest("text", "example"),
        size=pl.len(),
        one_text=pl.col("text").unique_counts().max() / pl.len(),
        one_account=pl.col("author_id").drop_nulls().unique_counts().max() / pl.len(),
    )
    overlaps = sample.select("query", other="queries").explode("other").group_by("query", "other").len()
    within = overlaps.join(found, on="query").filter(pl.col("len") >= pl.col("size") / 2)
    holders = dict(within.sort("other").group_by("query").agg("other").iter_rows())
    events = pl.Series("event", _events(holders, found["example"].to_list()), pl.Int64)
    return pl.DataFrame(
        [
            *lexicon.vocabulary[found["column"]],
            *table.drop("number"),
            events,
            *found.select("one_text", "one_account", "example"),
        ]
    )


def _events(holders: dict[int, list[int]], examples: Sequence[str]) -> list[int]:
    """From the strongest burst down: one leads a new event, unless a leader holds half its posts.

    It also follows a leader whose commonest post is its own.
    """
    leaders: dict[int, int] = {}
    by_example: dict[str, int] = {}
    events = []
    for burst, example in enumerate(examples):
        event = by_example.get(example) or next((leaders[i] for i in holders[burst] if i in leaders), None)
        if event is None:
            event = leaders[burst] = by_example[example] = len(leaders) + 1
        events.append(event)
    return events
