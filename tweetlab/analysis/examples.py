"""Example posts for terms: a sample that is the same however the corpus is cut."""

from functools import partial

import numpy as np
import polars as pl

from tweetlab.base.frames import compact
from tweetlab.cache.tokens import PartTokens, Tokens

SAMPLE_POSTS = 100


def sample_posts(tokens: Tokens, queries: pl.DataFrame) -> pl.DataFrame:
    """Up to `SAMPLE_POSTS` posts for each query: those with the lowest hash, so a fair draw.

    A query has a `number`, its term's, and may have `next`, the term after it, or `since` and `until`.
    The result has query (its row), author_id, text, writer (the handle of who wrote it), column and
    next_column (the lexicon's spellings), and queries: all those that the post answers.
    """
    search = partial(_sample_part, queries.with_row_index("query"))
    return tokens.executor.reduce(search, _merged, tokens.parts).sort("query", "key")


def commonest(column: str) -> pl.Expr:
    """Within each query of a sample, the place of a column's most frequent value; among equals, the first."""
    value = pl.col(column)
    return value.arg_unique().get(value.unique_counts().arg_max())


def any_text() -> pl.Expr:
    """Within each query of a sample, one text at random, and seldom the same as another query's."""
    return pl.col("text").get(pl.struct("key", "query").hash().arg_min())


def _sample_part(queries: pl.DataFrame, part: PartTokens) -> pl.DataFrame:
    rows = part.part.rows()
    tokens = part.tokens(rows)
    wanted = np.isin(part.numbers, queries["number"].to_numpy(), kind="table")
    places = np.flatnonzero(wanted.take(tokens.values))
    posts = np.searchsorted(tokens.offsets, places, "right") - 1
    own, following = tokens.values[places], tokens.values.take(places + 1, mode="clip")
    uses = pl.DataFrame(
        {
            "row": rows[posts],
            "number": part.numbers[own],
            "next": np.where(places + 1 < tokens.offsets[posts + 1], part.numbers[following], -1),
            "column": part.columns[own],
            "next_column": part.columns[following],
        }
    )
    keys = [name for name in ("number", "next") if name in queries]
    hits = uses.join(queries.cast(dict.fromkeys(keys, pl.Int32)), on=keys, maintain_order="left")
    facts = part.part.stored_rows("created_at").with_columns(part.part.keys())
    hits = hits.hstack(facts[hits["row"]])
    if "since" in queries:
        hits = hits.filter(pl.col("created_at").is_between("since", "until", closed="left"))
    hits = hits.unique(["query", "row"], keep="first").select("query", "key", "row", "column", "next_column")
    sample = _lowest(hits)
    answered = hits.join(sample, on="row", how="semi").group_by("row").agg(queries="query")
    sample = sample.join(answered, on="row")
    writer = pl.when(kind="repost").then("original_author").otherwise("author")
    details = part.part.stored_rows("author_id", "text", writer.alias("writer"))
    return sample.hstack(compact(details[sample["row"]]))


def _merged(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    return _lowest(pl.concat([left, right]))


def _lowest(hits: pl.DataFrame) -> pl.DataFrame:
    return hits.filter(pl.col("key").rank("ordinal").over("query") <= SAMPLE_POSTS)
