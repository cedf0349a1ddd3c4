"""The terms that set two corpora apart."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.analysis.examples import any_text, sample_posts
from tweetlab.analysis.significance import g_squared, p_of_g_squared, q_values
from tweetlab.analysis.writers import count_writers, without_shared, writers_of_each
from tweetlab.base.arguments import as_whole
from tweetlab.base.arrays import Rows
from tweetlab.base.errors import MissingData
from tweetlab.base.frames import to_pandas
from tweetlab.cache.tokens import ALL, Lexicon, Tokens
from tweetlab.corpus.loading import Posts, as_corpus
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

PRIOR = 500  # the weight, in uses, of the prior that both sides talk as the two do together
EXAMPLES = 25  # rows of each side that get an example post


def compare(
    corpus_a: Posts, corpus_b: Posts, tokenizer: Tokenizer | None = None, *, min_authors: int = 3
) -> "pd.DataFrame":
    """The terms that one corpus uses more than the other, the surest first.

    Columns: term, word, side ("a" or "b"), count_a and count_b (uses), authors_a and authors_b, log_ratio,
    log_odds, z, g2, p, q, example. The statistics are of `authors`: an account counts once for a term,
    a repost counts as its original's author, and a copied text once. A term is listed if `min_authors` use
    it on its side. Posts in both corpora are left out, but a corpus that lies wholly inside the other is
    compared with the rest of it.

    >>> import tweetlab as tl
    >>> corpus = tl.load(tl.SAMPLE)
    >>> table = tl.compare(corpus.filter(tags="rain"), corpus.filter(tags="snow"))
    >>> table.set_index("word").loc[["puddles", "snowmen"], "side"].tolist()
    ['a', 'b']
    """

    min_authors = as_whole("min_authors", min_authors)
    both = as_corpus(corpus_a).tokens(tokenizer).numbered_alike(as_corpus(corpus_b).tokens(tokenizer))
    (sides, sizes), lexicon = _apart(*both), both[0].lexicon
    uses_a, uses_b = map(_uses, sides)
    counter = partial(_count_terms, lexicon.terms)
    a, b = (count_writers(side, counter, operator.add) for side in sides)
    total_a, total_b = int(a.sum()), int(b.sum())
    if not total_a or not total_b:
        raise MissingData(f"The posts of the {'second' if total_a else 'first'} corpus have no terms.")

    favours_a = a * total_b >= b * total_a
    numbers = np.flatnonzero(np.where(favours_a, a, b) >= min_authors)
    table = _spelled(numbers, uses_a, uses_b, lexicon).with_columns(
        side=pl.Series(["b", "a"]).gather(favours_a[numbers].astype(int)),
        authors_a=a[numbers],
        authors_b=b[numbers],
        **_statistics(a[numbers], b[numbers], total_a, total_b),
    )
    table = _with_examples(table.sort("g2", "term", descending=[True, False]), both)
    result = to_pandas(table.select("term", "word", "side", pl.exclude("term", "word", "side", "number")))
    result.attrs = {**sizes, "total_a": total_a, "total_b": total_b}
    return result


def _apart(a: Tokens, b: Tokens) -> tuple[list[Tokens], dict[str, int]]:
    """The posts that count for each side, and how many those are."""
    all_a, all_b = len(a), len(b)
    if not all_a or not all_b:
        raise MissingData(f"The {'second' if all_a else 'first'} corpus has no posts to compare.")
    only_a, only_b = without_shared(a, b)
    own_a, own_b = len(only_a), len(only_b)
    if not own_a and not own_b:
        raise MissingData("The two corpora hold the same posts.")
    sizes = {"posts_a": own_a or all_a, "posts_b": own_b or all_b, "posts_in_both": all_a - own_a}
    return [only_a if own_a else a, only_b if own_b else b], sizes


def _uses(tokens: Tokens) -> np.ndarray:
    """How often each of the lexicon's columns occurs."""
    total, (columns, counts) = np.zeros(len(tokens.lexicon.term_numbers), np.int64), tokens.uses()[ALL]
    total[columns] = counts
    return total


def _count_terms(size: int, writers: np.ndarray, terms: Rows) -> np.ndarray:
    counts = writers_of_each(np.repeat(writers, terms.lengths), terms.values)
    return np.pad(counts, (0, size - len(counts)))


def _spelled(numbers: np.ndarray, uses_a: np.ndarray, uses_b: np.ndarray, lexicon: Lexicon) -> pl.DataFrame:
    """These terms in order, with their commonest spelling and their uses on each side."""
    columns = np.flatnonzero(np.isin(lexicon.term_numbers, numbers, kind="table"))
    spellings = lexicon.spell(columns).with_columns(
        number=lexicon.term_numbers[columns], count_a=uses_a[columns], count_b=uses_b[columns]
    )
    most_used = (pl.col("count_a") + pl.col("count_b")).arg_max()
    return spellings.group_by("number", maintain_order=True).agg(
        pl.col("term", "word").get(most_used), pl.sum("count_a", "count_b")
    )


def _statistics(a: np.ndarray, b: np.ndarray, total_a: int, total_b: int) -> dict[str, np.ndarray]:
    """The log-odds and z are those of Monroe, Colaresi and Quinn's "Fightin' Words" (2008)."""
    prior = PRIOR * (a + b) / (total_a + total_b + 1)  # the 1 keeps the odds finite for a lone term
    odds_a, odds_b = (
        (own + prior) / (total + PRIOR - own - prior) for own, total in ((a, total_a), (b, total_b))
    )
    log_odds, g2 = np.log(odds_a / odds_b), g_squared(a, b, total_a, total_b)
    # Half a use is shared between the sides by size, so that a zero neither divides nor flips the sign.
    spare = 0.5 / (total_a + total_b)
    return {
        "log_ratio": np.log2((a / total_a + spare) / (b / total_b + spare)),
        "log_odds": log_odds,
        "z": log_odds / np.sqrt(1 / (a + prior) + 1 / (b + prior)),
        "g2": g2,
        "p": (p := p_of_g_squared(g2)),
        "q": q_values(p),
    }


def _with_examples(table: pl.DataFrame, sides: Sequence[Tokens]) -> pl.DataFrame:
    examples = []
    for side, own in zip("ab", sides, strict=True):
        queries = table.filter(side=side).head(EXAMPLES).select("number")
        # The commonest text would be the one viral post, for term after term.
        found = sample_posts(own, queries).group_by("query").agg(example=any_text())
        examples.append(queries[found["query"]].hstack(found.select("example")))
    return table.join(pl.concat(examples), on="number", how="left", maintain_order="left")
