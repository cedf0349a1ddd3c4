"""The master dictionary: the terms that are a matrix's columns, their counts, and their tokenizer."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl

from tweetlab.base.arguments import as_limit
from tweetlab.base.errors import TweetlabError, TweetlabWarning
from tweetlab.base.frames import to_pandas
from tweetlab.cache.tokens import ALL, Tokens
from tweetlab.corpus.loading import Posts, as_corpus
from tweetlab.text import tokenizer as text_tokenizer
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

MAX_WORDS = 1_000_000


class Trimmed(msgspec.Struct, frozen=True):
    """What a cap on the vocabulary left out."""

    words: int = 0
    occurrences: int = 0
    highest_count: int = 0  # no word that occurs more often than this was left out

    def __add__(self, other: "Trimmed") -> "Trimmed":
        highest = max(self.highest_count, other.highest_count)
        return Trimmed(self.words + other.words, self.occurrences + other.occurrences, highest)

    @classmethod
    def of(cls, counts: np.ndarray) -> "Trimmed":
        return cls(len(counts), int(counts.sum()), int(counts.max(initial=0)))


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary(Sequence[str]):
    """A sequence of terms: `vocabulary[i]` is column `i`. It never changes.

    >>> import tweetlab as tl
    >>> vocabulary = tl.master_dictionary(tl.load(tl.JOURNALS), max_words=50)
    >>> len(vocabulary), vocabulary.index(vocabulary[7])
    (50, 7)
    """

    frame: pl.DataFrame  # term, count
    tokenizer: Tokenizer | None  # None where another program made the terms
    trimmed: Trimmed = Trimmed()
    tokenizer_version: int | None = field(default_factory=lambda: text_tokenizer.VERSION)

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            raise TypeError("A vocabulary takes a column's number. See .index(term) and .table().")
        terms = self.frame["term"][int(index) if isinstance(index, np.integer) else index]
        return terms.to_list() if isinstance(terms, pl.Series) else terms

    def __iter__(self) -> Iterator[str]:
        return iter(self.frame["term"].to_list())

    def __contains__(self, term: object) -> bool:
        return term in self._columns

    def __repr__(self) -> str:
        lost = self.trimmed
        cut = f"; {lost.words:,} trimmed, at a count of {lost.highest_count:,} or less" if lost.words else ""
        return f"<Vocabulary of {len(self):,} terms{cut}>"

    def index(self, term: str, *_: int) -> int:
        """A term's column."""
        if term not in self:
            raise TweetlabError(
                f"{term!r} is not in the vocabulary, which holds terms as they are tokenised."
            )
        return self._columns[term]

    @property
    def counts(self) -> np.ndarray:
        """How often each term occurred in the posts that the vocabulary was made from."""
        return self.frame["count"].to_numpy()

    def table(self) -> "pd.DataFrame":
        """A row a column, from 0: term, count."""
        return to_pandas(self.frame)

    def own_tokenizer(self) -> Tokenizer:
        """The tokenizer for new posts: today's, with the settings that made these terms."""
        return self._checked_tokenizer

    @cached_property
    def _checked_tokenizer(self) -> Tokenizer:
        if self.tokenizer is None:
            raise TweetlabError(
                "These terms come from BIDMach, so new posts would not match them. Featurize the first posts"
                " again, or use vocabulary=list(vocabulary) anyway."
            )
        if self.tokenizer_version != text_tokenizer.VERSION:
            message = (
                f"These terms were made by version {self.tokenizer_version} of the tokenizer, and new text is"
                f" read by version {text_tokenizer.VERSION} with the same settings. A few tokens may differ."
            )
            warnings.warn(message, TweetlabWarning, stacklevel=5)
        return self.tokenizer

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self)}


def columns_of(terms: pl.Series, vocabulary: pl.Series) -> np.ndarray:
    """Each term's place in a vocabulary, or -1."""
    known = pl.DataFrame({"term": vocabulary}).with_row_index("column")
    found = pl.DataFrame({"term": terms}).with_row_index().join(known, on="term")
    columns = np.full(len(terms), -1, np.int32)
    columns[found["index"].to_numpy()] = found["column"].to_numpy()
    return columns


def master_dictionary(
    corpus: Posts, max_words: int | None = MAX_WORDS, tokenizer: Tokenizer | None = None
) -> Vocabulary:
    """The corpus's commonest terms with their exact counts, commonest first. None sets no cap.

    >>> import tweetlab as tl
    >>> vocabulary = tl.master_dictionary(tl.load(tl.JOURNALS), max_words=100)
    >>> bool(vocabulary.counts[-1] >= vocabulary.trimmed.highest_count > 0)
    True
    """
    return build_dictionary(as_corpus(corpus).tokens(tokenizer), max_words)


def build_dictionary(tokens: Tokens, max_words: int | None, left_out: pl.Expr | None = None) -> Vocabulary:
    """The same, without the words, tags and mentions for which an expression over `term` holds."""
    cap, lexicon = as_limit("max_words", max_words), tokens.lexicon
    columns, totals = lexicon.by_term(tokens.uses()[ALL])
    if left_out is not None:
        wanted = ~lexicon.terms_where(left_out)[lexicon.term_numbers[columns]]
        columns, totals = columns[wanted], totals[wanted]
    kept = lexicon.ranked([(columns, totals)], cap).select("term", "count")
    return Vocabulary(kept, tokens.tokenizer, Trimmed.of(np.sort(totals)[: len(totals) - len(kept)]))
