"""A corpus's tokens. Each part is tokenised once, and one numbering lets the parts' counts add as arrays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import as_count
from tweetlab.base.arrays import Rows
from tweetlab.base.executor import Executor
from tweetlab.base.frames import by_frequency, compact, to_pandas
from tweetlab.base.markdown import counted
from tweetlab.cache.catalog import Catalog
from tweetlab.cache.folder import Derived, digest
from tweetlab.cache.parts import Part, Parts
from tweetlab.text.entities import without_clipped_end
from tweetlab.text.terms import count_terms
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

Counts: TypeAlias = tuple[np.ndarray, np.ndarray]  # distinct columns in order, and how often each occurs
Groups: TypeAlias = dict[str, list[Counts]]  # by name, counts that are yet to be added
ALL = "all"
POSTS_A_SECOND = 270_000  # tokenised on one core
_LINK = pl.col("term").str.contains("^https?://")
_LOW = 2**31 - 1  # NumPy sorts one number several times as fast as two, so pairs are packed into 64 bits
_UNADDED = 15  # adding many at once is faster than adding pairs
_SPARSE = 20  # counting in a full array pays once one place in so many is used


@dataclass(frozen=True, eq=False)
class PartTokens:
    """A part's tokens are numbers of its own vocabulary, whose rows are distinct pairs of term and word."""

    part: Part
    tokenizer: Tokenizer
    columns: np.ndarray  # for each row of that vocabulary, the lexicon's column
    numbers: np.ndarray  # and its term's number

    def vocabulary(self) -> pl.DataFrame:
        return _tokenised(self.tokenizer, self.part).table

    def tokens(self, rows: np.ndarray | None = None) -> Rows:
        """In text order, for each of its posts, or for some stored rows in ascending order."""
        stored = self.part.stored.rows
        tokens = Rows(*np.split(_tokenised(self.tokenizer, self.part).numbers, [stored + 1]))
        rows = self.part.rows() if rows is None else rows
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):  # one unbroken run needs no copy
            offsets = tokens.offsets[rows[0] : rows[-1] + 2]
            return Rows(offsets - offsets[0], tokens.values[offsets[0] : offsets[-1]])
        return tokens.take(rows)

    def terms(self) -> Rows:
        """Each post's terms, by their numbers."""
        tokens = self.tokens()
        return Rows(tokens.offsets, self.numbers.take(tokens.values))

    def lists(self) -> pl.Series:
        """Each post's terms as text."""
        return self.tokens().to_lists(self.vocabulary()["term"]).alias("terms")


@dataclass(frozen=True, eq=False)
class Lexicon:
    """One numbering for the terms of some parts. It covers every stored row, so it serves under any filter.

    A column is a term in one of its spellings. The first are those of `words`, in sorted order. Links come
    after them and have only a number: nearly every one is new, so their text stays in the parts.
    """

    tokenizer: Tokenizer
    parts: Sequence[Part]  # in order of name
    executor: Executor
    words: pl.DataFrame  # term, word
    columns: Rows  # for each part, the column of each row of its vocabulary

    @classmethod
    def of(cls, parts: Sequence[Part], tokenizer: Tokenizer, executor: Executor) -> "Lexicon":
        by_name = dict(sorted({part.stored.name: part for part in parts}.items()))
        name, members = digest(list(by_name), tokenizer.settings()), list(by_name.values())
        stored = members[0].cache.derived(
            name, f"{min(by_name)}.lexicon", partial(_number, members, tokenizer, executor)
        )
        Catalog(members[0].cache).touch([name])
        columns = Rows(*np.split(stored.numbers.copy(), [len(members) + 1]))  # Windows deletes no mapped file
        return cls(tokenizer, members, executor, stored.table, columns)

    @cached_property
    def term_numbers(self) -> np.ndarray:
        """For each column, its term's number. Terms are numbered in the order of their columns."""
        is_new = np.ones(self.columns.values.max(initial=-1) + 1, np.int32)
        is_new[: len(self.words)] = self.words["term"].ne_missing(self.words["term"].shift()).to_numpy()
        return np.cumsum(is_new, dtype=np.int32) - 1

    @property
    def terms(self) -> int:
        return int(self.term_numbers[-1]) + 1 if len(self.term_numbers) else 0

    def first_columns(self, numbers: np.ndarray) -> np.ndarray:
        """A column for each of these terms."""
        return np.searchsorted(self.term_numbers, numbers.astype(np.int32))

    def terms_where(self, condition: pl.Expr, links: bool = False) -> np.ndarray:
        """For each term, whether a condition on `term` holds. Every link gets the answer `links`."""
        holds = np.full(self.terms, links)
        holds[self.term_numbers[: len(self.words)]] = self.words.select(condition).to_series().to_numpy()
        return holds

    def numbers_of(self, terms: Sequence[str]) -> np.ndarray:
        """Each term's number, or -1."""
        wanted = pl.DataFrame({"term": terms}, {"term": pl.String})
        found = [_rows_with(wanted["term"], self.words)]
        if wanted.select(_LINK.any()).item():
            own = self.executor.map(partial(_find_terms, self.tokenizer, wanted["term"]), self.parts)
            for start, rows in zip(self.columns.offsets.tolist(), own, strict=False):
                found.append(rows.with_columns(row=self.columns.values[start + rows["row"].to_numpy()]))
        columns = {term: column for rows in found for column, term in rows.iter_rows()}
        return np.array(
            [self.term_numbers[columns[term]] if term in columns else -1 for term in terms], np.int32
        )

    def spell(self, columns: np.ndarray | pl.Series) -> pl.DataFrame:
        """term, word for each of these columns."""
        columns = np.asarray(columns, np.int64)
        is_link = columns >= len(self.words)
        if not is_link.any():
            return self.words[columns]
        homes, order = np.unique(self._homes[columns[is_link]], return_inverse=True)
        by_part = np.split(homes, np.searchsorted(homes, self.columns.offsets[1:-1]))
        asked = zip(self.parts, by_part, self.columns.offsets, strict=False)
        tasks = [(part, own - start) for part, own, start in asked if len(own)]
        links = self.executor.map(partial(_vocabulary_rows, self.tokenizer), tasks)
        rows = columns.copy()
        rows[is_link] = len(self.words) + order
        return pl.concat([self.words, *links], rechunk=False)[rows]

    def by_term(self, counts: Counts) -> Counts:
        """Each term's commonest column, the first among equals, and the total over its columns."""
        columns, uses = counts
        if not len(columns):
            return counts
        starts = np.flatnonzero(np.diff(self.term_numbers[columns], prepend=-1))
        # With the uses in the high bits and the column reversed in the low ones, one maximum finds both.
        commonest = _LOW - (np.maximum.reduceat(uses << 31 | _LOW - columns, starts) & _LOW)
        return commonest, np.add.reduceat(uses, starts)

    def ranked(self, groups: Sequence[Counts], limit: int | None) -> pl.DataFrame:
        """group, term, word, count: the first terms of each result of `by_term`, the commonest first."""
        group = np.repeat(np.arange(len(groups)), [len(columns) for columns, _ in groups])
        if limit is None:
            vocabulary, places = self._alphabetical
            keys = np.concatenate([np.sort(-totals << 31 | places[columns]) for columns, totals in groups])
            return vocabulary[keys & _LOW].select(pl.Series("group", group), pl.all(), count=-(keys >> 31))
        # Only what may make the cut is spelled.
        least = [
            np.partition(totals, -limit)[-limit] if 0 < limit < len(totals) else 0 for _, totals in groups
        ]
        columns, totals = (np.concatenate(arrays) for arrays in zip(*groups, strict=True))
        kept = totals >= np.take(least, group)
        table = self.spell(columns[kept]).select(
            pl.Series("group", group[kept]), pl.all(), count=totals[kept]
        )
        return by_frequency(table, "group").filter(pl.int_range(pl.len()).over("group") < limit)

    @cached_property
    def _alphabetical(self) -> tuple[pl.DataFrame, np.ndarray]:
        """Every column spelled, in order of term, and each one's place there. A full count holds as much."""
        vocabulary = self.spell(np.arange(len(self.term_numbers))).with_row_index().sort("term")
        places = np.empty(len(vocabulary), np.int32)
        places[vocabulary["index"].to_numpy()] = np.arange(len(vocabulary))
        return vocabulary.drop("index"), places

    @cached_property
    def _homes(self) -> np.ndarray:
        """For each column, one of its places in `columns.values`."""
        homes = np.empty(len(self.term_numbers), np.int32)
        homes[self.columns.values] = np.arange(len(self.columns.values), dtype=np.int32)
        return homes


class Tokens:
    """What `corpus.tokens()` returns. Looping gives each post's terms, in the order of `corpus.posts()`.

    >>> import tweetlab as tl
    >>> tokens = tl.load(tl.SAMPLE).tokens()
    >>> tokens.counts(n=1)["term"][0], sum("#hail" in terms for terms in tokens) > 10
    ('#rain', True)
    """

    def __init__(self, posts: Parts, tokenizer: Tokenizer, lexicon: Lexicon | None = None) -> None:
        self.tokenizer, self.executor = tokenizer, posts.executor
        self._posts, self._lexicon = posts, lexicon

    def __len__(self) -> int:
        return self._posts.posts

    def __iter__(self) -> Iterator[list[str]]:
        for frame in self._posts.in_order(lambda place: self.parts[place].lists().to_frame()):
            yield from frame["terms"].to_list()

    def __repr__(self) -> str:
        return f"<Tokens of {counted(len(self), 'post')}, by {self.tokenizer}>"

    def counts(self, n: int | None = None) -> "pd.DataFrame":
        """term, word, count, the commonest first. `word` is the term's commonest spelling."""
        totals = self.lexicon.by_term(self.uses()[ALL])
        return to_pandas(self.lexicon.ranked([totals], as_count(n)).drop("group"))

    @cached_property
    def lexicon(self) -> Lexicon:
        """The first use tokenises what has not been tokenised."""
        held = self._lexicon or self._posts.memo.get("lexicon")
        if held is None or held.tokenizer != self.tokenizer:
            held = self._posts.memo["lexicon"] = Lexicon.of(
                self._posts.members, self.tokenizer, self.executor
            )
        return held

    @cached_property
    def parts(self) -> list[PartTokens]:
        lexicon = self.lexicon
        names = [part.stored.name for part in lexicon.parts]
        columns = dict(
            zip(names, np.split(lexicon.columns.values, lexicon.columns.offsets[1:-1]), strict=True)
        )
        own = ((part, columns[part.stored.name]) for part in self._posts)
        return [PartTokens(part, self.tokenizer, its, lexicon.term_numbers.take(its)) for part, its in own]

    def numbered_alike(self, other: "Tokens") -> tuple["Tokens", "Tokens"]:
        """These tokens and those of another corpus, under one lexicon."""
        if self._posts.memo is other._posts.memo:
            return self, other
        lexicon = Lexicon.of([*self._posts, *other._posts], self.tokenizer, self.executor)
        return Tokens(self._posts, self.tokenizer, lexicon), Tokens(other._posts, self.tokenizer, lexicon)

    def of_posts(self, parts: Sequence[Part]) -> "Tokens":
        """The same, for other choices of rows from the same parts."""
        return Tokens(replace(self._posts, members=parts), self.tokenizer, self.lexicon)

    def uses(self, groups: Callable[[Part], dict[str, np.ndarray]] | None = None) -> dict[str, Counts]:
        """How often each column occurs in `ALL` posts, and in any groups of them: stored rows, by name."""
        size = len(self.lexicon.term_numbers)
        found = self.executor.reduce(partial(_count_part, groups), partial(_merge, size), self.parts)
        return {name: _add(size, shares) for name, shares in found.items()}


def is_address() -> pl.Expr:
    """True of each `term` that is a mention or a link."""
    return pl.col("term").str.contains(r"^@.|\w[./]\p{L}\w|^https?:")


def _ending(tokenizer: Tokenizer) -> str:
    return f"{digest(tokenizer.settings())}.tokens"


def _tokenised(tokenizer: Tokenizer, part: Part) -> Derived:
    def make() -> tuple[np.ndarray, pl.DataFrame]:
        posts = part.stored_rows(
            "lang", without_clipped_end(pl.col("text"), pl.col("truncated")).alias("text")
        )
        counts = count_terms(posts["text"], posts["lang"], tokenizer)
        return np.concatenate([counts.indptr, counts.indices], dtype=np.int32), counts.vocabulary

    return part.derived(_ending(tokenizer), make)


def _number(
    parts: Sequence[Part], tokenizer: Tokenizer, executor: Executor
) -> tuple[np.ndarray, pl.DataFrame]:
    """A lexicon's `columns`, as offsets and then values, and its `words`."""
    fresh = sum(part.stored.rows for part in parts if not storage.find(part.path(_ending(tokenizer))))
    found = executor.map(partial(_words_and_links, tokenizer), parts, fresh / POSTS_A_SECOND)
    is_links, words, links = zip(*found, strict=True)
    ordered = pl.concat(words).with_row_index().sort("term", "word")
    is_new = ordered.select(
        pl.any_horizontal(pl.col("term", "word").ne_missing(pl.col("term", "word").shift()))
    )
    of_words = np.empty(len(ordered), np.int32)
    of_words[ordered["index"].to_numpy()] = np.cumsum(is_new.to_series().to_numpy(), dtype=np.int32) - 1
    distinct = ordered.filter(is_new.to_series()).drop("index")
    is_link = np.concatenate(is_links)
    columns = np.empty(len(is_link), np.int32)
    columns[~is_link] = of_words
    columns[is_link] = len(distinct) + np.unique(np.concatenate(links), return_inverse=True)[1]
    return np.concatenate([np.cumsum([0, *map(len, is_links)]), columns], dtype=np.int32), distinct


def _words_and_links(tokenizer: Tokenizer, part: Part) -> tuple[np.ndarray, pl.DataFrame, np.ndarray]:
    """Which rows of a part's vocabulary are links; the other rows; and a hash of each link."""
    vocabulary = _tokenised(tokenizer, part).table
    is_link = vocabulary.select(_LINK).to_series()
    return (
        is_link.to_numpy(),
        compact(vocabulary.filter(~is_link)),
        vocabulary["term"].filter(is_link).hash().to_numpy(),
    )


def _vocabulary_rows(tokenizer: Tokenizer, task: tuple[Part, np.ndarray]) -> pl.DataFrame:
    part, rows = task
    return compact(_tokenised(tokenizer, part).table[rows])


def _find_terms(tokenizer: Tokenizer, terms: pl.Series, part: Part) -> pl.DataFrame:
    return _rows_with(terms, _tokenised(tokenizer, part).table)


def _rows_with(terms: pl.Series, vocabulary: pl.DataFrame) -> pl.DataFrame:
    return vocabulary.select("term").with_row_index("row").filter(pl.col("term").is_in(terms.implode()))


def _count_part(groups: Callable[[Part], dict[str, np.ndarray]] | None, own: PartTokens) -> Groups:
    tokens, found = own.tokens(np.arange(own.part.stored.rows)), {}
    for name, rows in ({ALL: own.part.rows()} | (groups(own.part) if groups else {})).items():
        if len(rows) * _SPARSE < len(tokens.lengths):
            used, counts = np.unique(tokens.take(rows).values, return_counts=True)
        else:
            chosen = np.zeros(len(tokens.lengths), bool)
            chosen[rows] = True
            every = np.bincount(tokens.values[np.repeat(chosen, tokens.lengths)])
            counts = every[used := np.flatnonzero(every)]
        found[name] = [(own.columns[used], counts)]
    return found


def _merge(size: int, left: Groups, right: Groups) -> Groups:
    joined = {name: left.get(name, []) + right.get(name, []) for name in left | right}
    return {
        name: [_add(size, shares)] if len(shares) > _UNADDED else shares for name, shares in joined.items()
    }


def _add(size: int, shares: Sequence[Counts]) -> Counts:
    if sum(len(columns) for columns, _ in shares) * _SPARSE < size:
        every, counts = (np.concatenate(arrays) for arrays in zip(*shares, strict=True))
        used, places = np.unique(every, return_inverse=True)
        return used, np.bincount(places, counts).astype(np.int64)
    total = np.zeros(size, np.int64)
    for columns, counts in shares:
        total[columns] += counts
    return (used := np.flatnonzero(total)), total[used]
