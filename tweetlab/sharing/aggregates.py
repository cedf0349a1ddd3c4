"""Counts that describe a corpus, without those that rest on only a few accounts."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from tweetlab.analysis.timeline import period_of, suitable_period, time_span
from tweetlab.analysis.top import find_values, same_value
from tweetlab.corpus.corpus import Corpus
from tweetlab.text.entities import without_clipped_end
from tweetlab.text.terms import token_lists
from tweetlab.text.tokenizer import Tokenizer

# Mentions and whole links name accounts, so they are never among these.
_LISTS = ["hashtags", "emoji", "domains", "languages", "kinds"]
_COLUMNS = ["author_id", "created_at", "text", "truncated", "lang", "kind", "hashtags", "urls"]


@dataclass(frozen=True)
class Aggregate:
    table: pl.DataFrame  # value, count
    suppressed: int  # how many values were left out


def aggregates(corpus: Corpus, least: int) -> dict[str, Aggregate]:
    """Each kind of count, for values used by at least `least` accounts; by posts where none is named."""
    period = suitable_period(time_span(corpus)) if corpus.has("created_at") else None
    totals = corpus.reduce(partial(_count, period, least), partial(_add, least), _COLUMNS)
    results = {}
    for name in [*_LISTS, "words", "timeline"]:
        rows = totals.filter(what=name)
        kept = rows.filter(pl.col("accounts").list.len() >= least).select("value", "count")
        order = ["value"] if name == "timeline" else [-pl.col("count"), "value"]
        results[name] = Aggregate(kept.sort(order), len(rows) - len(kept))
    return results


def _count(period: str | None, least: int, posts: pl.DataFrame) -> pl.DataFrame:
    texts = posts.select(without_clipped_end(pl.col("text"), pl.col("truncated"))).to_series()
    terms = token_lists(texts, posts["lang"], Tokenizer(stem=False)).to_frame("value").with_row_index("row")
    uses = {name: find_values(posts, name).select("row", value=same_value(name)) for name in _LISTS}
    uses["words"] = terms.explode("value").filter(pl.col("value").str.contains(r"^\pL[^./_]*$"))
    if period:
        start = period_of(pl.col("created_at"), period, "UTC").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
        uses["timeline"] = posts.select(value=start).with_row_index("row").drop_nulls()
    account = posts.select(pl.coalesce("author_id", "text").hash()).to_series()
    rows = pl.concat(found.with_columns(what=pl.lit(name)) for name, found in uses.items())
    return (
        rows.with_columns(accounts=account.gather(rows["row"]))
        .group_by("what", "value")
        .agg(pl.col("accounts").unique().head(least), count=pl.len().cast(pl.Int64))
    )


def _add(least: int, left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    accounts = pl.col("accounts").explode().unique().head(least)
    return pl.concat([left, right]).group_by("what", "value").agg(accounts, pl.sum("count"))
