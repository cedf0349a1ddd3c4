"""What lies behind each burst, and which bursts are one event."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from tweetlab.analysis.evidence import commonest, sample_posts
from tweetlab.analysis.numbered import NumberedPart
from tweetlab.corpus.arguments import as_count
from tweetlab.corpus.lexicon import Lexicon
from tweetlab.errors import TweetlabError
from tweetlab.readers.schema import TIME

if TYPE_CHECKING:
    import pandas as pd

WORDS = 4


def describe(table: pl.DataFrame, parts: Sequence[NumberedPart], lexicon: Lexicon) -> pl.DataFrame:
    """The bursts with their terms, and what a sample of each one's posts shows."""
    queries = table.select("number", since=pl.col("start").cast(TIME), until=pl.col("end").cast(TIME))
    sample = sample_posts(parts, queries)
    found = sample.group_by("query", maintain_order=True).agg(
        pl.col("column").get(commonest("column")),
        example=pl.col("text").get(commonest("text")),
        example_author=pl.col("writer").get(commonest("text")),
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
            *found.select("one_text", "one_account", "example", "example_author"),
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


def burst_events(bursts: "pd.DataFrame", n: int | None = 8) -> "pd.DataFrame":
    """The `n` events of `bursts` with most posts beyond the usual, in time order.

    Each is the row of its strongest term, with `words`: its first few, leaving out links and numbers.

    >>> import tweetlab as tl
    >>> tl.burst_events(tl.bursts(tl.load(tl.SAMPLE)), n=1)["words"][0][0]
    '#flood'
    """
    if not {"event", "word", "posts", "expected"} <= set(getattr(bursts, "columns", [])):
        raise TweetlabError("This takes the table that tl.bursts returns.")
    wordy = bursts[~bursts["word"].str.contains(r"^\d*$|\w/|^rt$")].drop_duplicates(["event", "word"])
    words = wordy.groupby("event").head(WORDS).groupby("event")["word"].agg(list)
    events = bursts.drop_duplicates("event")
    events = events.loc[
        (events["expected"] - events["posts"]).sort_values(kind="stable").index[: as_count(n)]
    ]
    named = [words.get(event, [word]) for event, word in zip(events["event"], events["word"], strict=True)]
    return events.assign(words=named).sort_values(["start", "peak", "event"]).reset_index(drop=True)
