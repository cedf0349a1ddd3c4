"""A corpus's parts with their tokens as the lexicon's term numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.lexicon import Lexicon
from tweetlab.corpus.part import Part
from tweetlab.corpus.part_terms import PartTerms
from tweetlab.text.chunks import Rows


@dataclass(frozen=True, eq=False)
class NumberedPart:
    part: Part
    stored: PartTerms
    columns: np.ndarray  # for each of the part's own columns, the lexicon's
    numbers: np.ndarray  # and its term's number
    scheduler: parallel.Scheduler

    def tokens(self, rows: np.ndarray) -> Rows:
        """The part's own columns in these stored rows, which are in ascending order."""
        tokens = self.stored.tokens()
        return tokens if len(rows) == self.part.stored.rows else tokens.take(rows)

    def terms(self, rows: np.ndarray) -> Rows:
        tokens = self.tokens(rows)
        return Rows(tokens.offsets, self.numbers.take(tokens.values))


def numbered_parts(corpus: Corpus, lexicon: Lexicon) -> list[NumberedPart]:
    parts = []
    for part in corpus.parts:
        stored, columns = PartTerms(part, lexicon.tokenizer), lexicon.columns_of(part)
        parts.append(
            NumberedPart(part, stored, columns, lexicon.term_numbers.take(columns), corpus.scheduler)
        )
    return parts


def term_names(lexicon: Lexicon, numbers: np.ndarray | None = None) -> pl.Series:
    """The terms with these numbers, or all terms in the order of their numbers."""
    firsts = np.flatnonzero(np.diff(lexicon.term_numbers, prepend=-1))
    return lexicon.vocabulary["term"].gather(firsts if numbers is None else firsts[numbers])


def term_count(lexicon: Lexicon) -> int:
    return int(lexicon.term_numbers[-1]) + 1 if len(lexicon.term_numbers) else 0


def is_address(terms: pl.Series) -> pl.Series:
    """True for mentions and links."""
    return terms.str.contains(r"^@.|\w[./]\p{L}\w|^https?:")


def post_keys(part: Part) -> pl.Series:
    """A number that names each stored post. One without an id is named by where it is stored."""
    names = part.scan().select("platform", "id").collect()
    if names["platform"].has_nulls():  # such an id may be a row number, so the text must agree too
        names = part.scan().select(pl.coalesce("platform", "text"), "id").collect()
    key = pl.when(pl.col("id").is_not_null()).then(pl.col("platform").hash(1) ^ pl.col("id").hash())
    place = pl.int_range(pl.len(), dtype=pl.UInt64) ^ pl.lit(part.stored.name).hash()
    return names.select(key=key.otherwise(place.hash())).to_series()


def read_rows(part: Part, *columns: str | pl.Expr) -> pl.DataFrame:
    """Some expressions over the corpus's posts in a part, after `row`, the place where each is stored."""
    frame, mask = part.scan().select(*columns).with_row_index("row").collect(), part.mask()
    return frame if mask.all() else frame.filter(pl.Series(mask))


def distinct_sorted(numbers: np.ndarray) -> np.ndarray:
    """`np.unique`, but by sorting, which is several times as fast on many distinct integers."""
    numbers = np.sort(numbers)
    return numbers[np.append(True, numbers[1:] != numbers[:-1])] if len(numbers) else numbers


def compact(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy of some rows that no longer holds on to the texts of all the rows they were taken from."""
    return pl.DataFrame(rows.to_arrow())
