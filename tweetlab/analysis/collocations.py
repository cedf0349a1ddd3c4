"""Pairs of terms that follow each other more often than chance would have it."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.analysis.concordance import terms_of_word
from tweetlab.analysis.examples import any_text, commonest, sample_posts
from tweetlab.analysis.significance import g_squared, p_of_g_squared, q_values
from tweetlab.analysis.writers import count_writers, writers_of_each
from tweetlab.base.arguments import as_count, as_whole
from tweetlab.base.arrays import Rows, distinct
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import add_counts, to_pandas
from tweetlab.cache.tokens import is_address
from tweetlab.corpus.loading import Posts, as_corpus
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

_PAIRS = {"number": pl.Int32, "next": pl.Int32, "authors": pl.Int64}


def collocations(
    corpus: Posts,
    term: str | None = None,
    n: int | None = 50,
    tokenizer: Tokenizer | None = None,
    *,
    min_authors: int = 3,
) -> "pd.DataFrame":
    """The strongest two-word phrases: phrase, first, second, authors, expected, pmi, g2, q, example.

    Stop words between the two are passed over. Accounts are counted as in `compare`. Without a `term`, only
    words are paired; with one, its neighbours may be tags and emoji too.

    >>> import tweetlab as tl
    >>> tl.collocations(tl.load(tl.SAMPLE), "socks", n=1)["phrase"].tolist()
    ['wet socks']
    """
    min_authors = as_whole("min_authors", min_authors)
    limit, tokens = as_count(n), as_corpus(corpus).tokens(tokenizer)
    lexicon = tokens.lexicon
    if term is None:
        pairable = lexicon.terms_where(~is_address() & pl.col("term").str.contains(r"^\p{L}"))
    elif not isinstance(term, str) or len(term.split()) != 1:
        raise TweetlabError(f"term={term!r} is not one word. For a phrase, use keyword_in_context.")
    else:
        own = [
            number
            for number in lexicon.numbers_of(terms_of_word(term.strip(), lexicon)).tolist()
            if number >= 0
        ]
        pairable = lexicon.terms_where(~is_address())
        pairable[own] = True
    counts = count_writers(tokens, partial(_count_pairs, pairable), add_counts)
    table = _tested(counts, min_authors)
    if term is not None:
        table = table.filter(pl.col("number").is_in(own) | pl.col("next").is_in(own))
    table = table.sort("g2", "number", "next", descending=[True, False, False]).slice(0, limit)

    sample = sample_posts(tokens, table.select("number", "next"))
    first, second = (lexicon.spell(sample[name])["word"] for name in ("column", "next_column"))
    sample = sample.with_columns(phrase=first + " " + second)
    first, second = (
        lexicon.spell(lexicon.first_columns(table[name].to_numpy()))["term"] for name in ("number", "next")
    )
    found = sample.group_by("query", maintain_order=True).agg(
        pl.col("phrase").get(commonest("phrase")), example=any_text()
    )
    return to_pandas(
        table.select(
            found["phrase"],
            first.alias("first"),
            second.alias("second"),
            pl.exclude("number", "next"),
            found["example"],
        )
    )


def _count_pairs(pairable: np.ndarray, writers: np.ndarray, terms: Rows) -> pl.DataFrame:
    post, usable = np.repeat(np.arange(len(writers), dtype=np.int32), terms.lengths), pairable[terms.values]
    places = np.flatnonzero((post[:-1] == post[1:]) & usable[:-1] & usable[1:])
    pairs, numbers = distinct(
        pl.Series(terms.values[places].astype(np.int64) << 32 | terms.values[places + 1])
    )
    counts = {"authors": writers_of_each(writers[post[places]], numbers)}
    return pl.DataFrame({"number": pairs // 2**32, "next": pairs % 2**32, **counts}, _PAIRS)


def _tested(pairs: pl.DataFrame, min_authors: int) -> pl.DataFrame:
    """The pairs that are commoner than their halves predict. Each is tested against all other pairs."""
    first, second, authors = (column.to_numpy() for column in pairs)
    kept, total = authors >= min_authors, int(authors.sum())
    leading, trailing = (np.bincount(half, authors)[half[kept]] for half in (first, second))
    both, expected = authors[kept], leading * trailing / max(total, 1)
    g2 = g_squared(both, trailing - both, leading, total - leading)
    figures = {"expected": expected, "pmi": np.log2(both / expected), "g2": g2}
    # Every pair that was seen had its chance to be common, so all count as tests.
    table = pairs.filter(pl.Series(kept)).with_columns(**figures, q=q_values(p_of_g_squared(g2), len(pairs)))
    return table.filter(pl.col("authors") > pl.col("expected"))
