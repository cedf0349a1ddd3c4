"""The terms that are the columns of a matrix, and the tokenizer that makes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl
import pyarrow.compute as pc

from tweetlab.corpus.frames import to_pandas
from tweetlab.errors import TweetlabError
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd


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
    tokenizer: Tokenizer | None  # None where another program, or another version, made the terms
    trimmed: Trimmed = Trimmed()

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
        """The tokenizer with which new posts give these terms."""
        if self.tokenizer is None:
            raise TweetlabError(
                "These terms come from BIDMach, or from another version of the tokenizer, so new posts would"
                " not match them. Featurize the first posts again, or use vocabulary=list(vocabulary) anyway."
            )
        return self.tokenizer

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self)}


def by_frequency(counts: pl.DataFrame) -> pl.DataFrame:
    """Commonest first. Ties go by the term, so that the order of the files never matters."""
    # Arrow sorts strings twice as fast as Polars.
    table = counts.select("count", "term").to_arrow(compat_level=pl.CompatLevel.oldest())
    return counts[pl.Series(pc.sort_indices(table, [("count", "descending"), ("term", "ascending")]))]


def columns_of(terms: pl.Series, vocabulary: pl.Series) -> np.ndarray:
    """Each term's place in a vocabulary, or -1."""
    known = pl.DataFrame({"term": vocabulary}).with_row_index("column")
    found = pl.DataFrame({"term": terms}).with_row_index().join(known, on="term")
    columns = np.full(len(terms), -1, np.int32)
    columns[found["index"].to_numpy()] = found["column"].to_numpy()
    return columns
