"""What lies behind each burst, and which bursts are one event."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.analysis.evidence import commonest, sample_posts
from tweetlab.analysis.numbered import NumberedPart, distinct_sorted
from tweetlab.corpus.arguments import as_count
from tweetlab.corpus.lexicon import Lexicon
from tweetlab.errors import TweetlabError
from tweetlab.readers.schema import TIME

if TYPE_CHECKING:
    import pandas as pd

WORDS = 4
SHARED = 0.3  # of a burst's posts, which must be in an event for the burst to be part of it


def describe(table: pl.DataFrame, parts: Sequence[NumberedPart], lexicon: Lexicon) -> pl.DataFrame:
    """The bursts with their terms, and what a sample of each one's posts shows."""
    queries = table.select("number", since=pl.col("start").cast(TIME), until=pl.col("end").cast(TIME))
    sample = sample_posts(parts, queries)
    found = sample.group_by("query", maintain_order=True).agg(
        pl.col("column").get(commonest("column")),
        example=pl.col("text").get(commonest("text")),
        example_author=pl.col("writer").get(commonest("text")),
        one_text=pl.col("text").unique_counts().max() / pl.len(),
        one_account=pl.col("author_id").drop_nulls().unique_counts().max() / pl.len(),
    )
    events = pl.Series("event", _events(sample, found["example"].to_list()), pl.Int64)
    return pl.DataFrame(
        [
            *lexicon.vocabulary[found["column"]],
            *table.drop("number"),
            events,
            *found.select("one_text", "one_account", "example", "example_author"),
        ]
    )


def _events(sample: pl.DataFrame, examples: Sequence[str]) -> np.ndarray:
    """From the strongest burst down: each joins the event that has its example, or enough of its posts."""
    links = (
        sample.select("query", "queries", size=pl.len().over("query"))
        .with_row_index("post")
        .explode("queries")
    )
    starts = np.searchsorted(links["query"].to_numpy(), np.arange(len(examples) + 1))
    posts, others, sizes = (links[name].to_numpy().astype(np.int64) for name in ("post", "queries", "size"))
    events, by_example = np.zeros(len(examples), np.int64), dict[str, int]()
    for burst, example in enumerate(examples):
        own = slice(starts[burst], starts[burst + 1])
        held = np.bincount(distinct_sorted(events[others[own]] << 32 | posts[own]) >> 32)
        held[0] = 0  # bursts that have no event yet
        if example in by_example:
            events[burst] = by_example[example]
        elif held.max() >= SHARED * sizes[own.start]:
            events[burst] = held.argmax()
        else:
            events[burst] = by_example[example] = len(by_example) + 1
    return events


def burst_events(bursts: "pd.DataFrame", n: int | None = 8) -> "pd.DataFrame":
    """The `n` events of `bursts` with most posts beyond the usual, in time order.

    `words` are its few largest terms apart from links and numbers, and the rest is the row of the first.

    >>> import tweetlab as tl
    >>> tl.burst_events(tl.bursts(tl.load(tl.SAMPLE)), n=1)["words"][0][:1]
    ['#flood']
    """
    import pandas as pd

    if not {"event", "word", "posts", "expected"} <= set(getattr(bursts, "columns", [])):
        raise TweetlabError("This takes the table that tl.bursts returns.")
    largest = bursts.loc[(bursts["expected"] - bursts["posts"]).sort_values(kind="stable").index]
    wordy = largest[~largest["word"].str.contains(r"^(?:\d+|[a-z]|rt)$|\w/")].drop_duplicates(
        ["event", "word"]
    )
    wordy = wordy.groupby("event").head(WORDS).sort_values("strength", ascending=False, kind="stable")
    words = wordy.groupby("event")["word"].agg(list)
    events = pd.concat([wordy, largest]).drop_duplicates("event")
    events = events[events["event"].isin(largest["event"].unique()[: as_count(n)])]
    named = [words.get(event, [word]) for event, word in zip(events["event"], events["word"], strict=True)]
    return events.assign(words=named).sort_values(["start", "peak", "event"]).reset_index(drop=True)
