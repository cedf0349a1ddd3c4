"""One numbering for the terms of all of a corpus's parts, so that counts add as plain arrays."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.part import Part
from tweetlab.corpus.part_terms import PartTerms
from tweetlab.errors import TweetlabError
from tweetlab.text.tokenizer import Tokenizer

POOL_ROWS = 400_000  # with fewer posts to tokenise, starting workers costs more than it saves


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A column is a distinct pair of a term and one of its spellings. Columns are sorted by both.

    It covers every stored row, so under a filter some columns are never used.
    """

    tokenizer: Tokenizer
    vocabulary: pl.DataFrame  # term, word
    term_numbers: np.ndarray  # for each column, its term's number; terms are numbered in sorted order
    columns: dict[str, np.ndarray]  # by part name: for each of the part's own columns, the number here

    def columns_of(self, part: Part) -> np.ndarray:
        return self.columns[part.stored.name]


def lexicon_of(corpus: Corpus, tokenizer: Tokenizer | None = None) -> Lexicon:
    """Tokenise what has not been tokenised. The result is kept for the corpus and its filtered forms."""
    tokenizer = Tokenizer() if tokenizer is None else tokenizer
    if not isinstance(tokenizer, Tokenizer):
        raise TweetlabError(f"tokenizer must be a tl.Tokenizer(...), not {tokenizer!r}.")
    held = corpus.memo.get("lexicon")
    if held is None or held.tokenizer != tokenizer:
        held = corpus.memo["lexicon"] = _build(corpus, tokenizer)
    return held


def _build(corpus: Corpus, tokenizer: Tokenizer) -> Lexicon:
    terms = [PartTerms(part, tokenizer) for part in corpus.parts]
    fresh_rows = sum(one.part.stored.rows for one in terms if not one.is_made())
    mode: parallel.Mode = "processes" if fresh_rows > POOL_ROWS else "threads"
    vocabularies = list(parallel.run(PartTerms.vocabulary, terms, mode, corpus.scheduler))
    ordered = pl.concat(vocabularies).with_row_index().sort("term", "word")
    new_term = pl.col("term").ne_missing(pl.col("term").shift())
    ordered = ordered.with_columns(
        new_term=new_term, new=new_term | (pl.col("word") != pl.col("word").shift())
    )
    columns = np.empty(len(ordered), np.int32)
    columns[ordered["index"].to_numpy()] = np.cumsum(ordered["new"].to_numpy(), dtype=np.int32) - 1
    distinct = ordered.filter("new")
    by_part = np.split(columns, np.cumsum([len(vocabulary) for vocabulary in vocabularies])[:-1])
    return Lexicon(
        tokenizer,
        distinct.select("term", "word").rechunk(),
        np.cumsum(distinct["new_term"].to_numpy(), dtype=np.int32) - 1,
        {part.stored.name: numbers for part, numbers in zip(corpus.parts, by_part, strict=True)},
    )
