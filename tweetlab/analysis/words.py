"""Word frequencies, for a whole corpus and by tag."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.corpus.arguments import Names, as_count, as_tags
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.filters import has_any_tag
from tweetlab.corpus.frames import to_pandas
from tweetlab.corpus.lexicon import Lexicon, lexicon_of
from tweetlab.corpus.part_terms import PartTerms
from tweetlab.errors import TweetlabError
from tweetlab.text.chunks import Rows
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import nltk
    import pandas as pd

ALL = "all"
Counts: TypeAlias = tuple[np.ndarray, np.ndarray]  # distinct columns, and how often each occurs
Groups: TypeAlias = dict[str, list[Counts]]  # by tag, counts that are yet to be added
_UNADDED = 15  # adding many at once is faster than adding pairs


def word_counts(
    corpus: Corpus,
    tags: Names = None,
    tokenizer: Tokenizer | None = None,
    *,
    tag_sets: bool = False,
    n: int | None = None,
) -> "pd.DataFrame":
    """How often each term occurs: tag, term, word, count. `word` is the term's commonest spelling.

    The rows of "all", where each post counts once, come first, then those of each of `tags`; within each,
    the largest first. With `tag_sets`, a post counts only under the exact set of `tags` that it has, such as
    "#a_#b" (of all its tags, if none are given). `n` keeps each tag's first rows.

    >>> import tweetlab as tl
    >>> tl.word_counts(tl.load(tl.SAMPLE), tags="rain", n=1)[["tag", "term"]].values.tolist()
    [['all', '#rain'], ['#rain', '#rain']]
    """
    wanted, limit, lexicon = as_tags(tags), as_count(n), lexicon_of(corpus, tokenizer)
    work = partial(_count_part, wanted, tag_sets)
    shares = [(PartTerms(part, lexicon.tokenizer), lexicon.columns_of(part)) for part in corpus.parts]
    merge = partial(_merge, len(lexicon.vocabulary))
    groups = parallel.reduce(work, merge, shares, scheduler=corpus.scheduler)
    names = [ALL, *sorted(groups.keys() - {ALL})] if tag_sets else list(groups)
    ranked = [_rank(groups[name], lexicon, limit) for name in names]
    columns, totals = (np.concatenate(arrays) for arrays in zip(*ranked, strict=True))
    tag = pl.Series("tag", names).gather(np.repeat(np.arange(len(names)), [len(top) for top, _ in ranked]))
    return to_pandas(pl.DataFrame([tag, *lexicon.vocabulary[columns], pl.Series("count", totals)]))


def _count_part(tags: Sequence[str], tag_sets: bool, share: tuple[PartTerms, np.ndarray]) -> Groups:
    terms, columns = share
    tokens, mask = terms.tokens(), terms.part.mask()
    rows = {ALL: np.flatnonzero(mask)}
    if tag_sets:
        own = pl.col("_tags").str.extract_all(r"[^ ]+")
        chosen = own.list.eval(pl.element().filter(pl.element().is_in(tags))) if tags else own
        sets = terms.part.scan().select(name=chosen.list.unique().list.sort().list.join("_")).collect()
        members = (
            sets.with_row_index().filter(pl.Series(mask), pl.col("name") != "").group_by("name").agg("index")
        )
        rows |= {name: np.array(numbers) for name, numbers in members.iter_rows()}
    elif tags:
        hits = terms.part.scan().select(has_any_tag([tag]).alias(tag) for tag in tags).collect()
        rows |= {tag: np.flatnonzero(mask & hits[tag].to_numpy()) for tag in tags}
    return {name: [_count_rows(tokens, numbers, columns)] for name, numbers in rows.items()}


def _merge(size: int, left: Groups, right: Groups) -> Groups:
    joined = {name: left.get(name, []) + right.get(name, []) for name in left | right}
    return {name: [_add(terms, size)] if len(terms) > _UNADDED else terms for name, terms in joined.items()}


def _count_rows(tokens: Rows, rows: np.ndarray, columns: np.ndarray) -> Counts:
    lengths = tokens.lengths
    if len(rows) * 20 < len(lengths):
        used, counts = np.unique(tokens.take(rows).values, return_counts=True)
    else:
        chosen = np.zeros(len(lengths), bool)
        chosen[rows] = True
        every = np.bincount(tokens.values[np.repeat(chosen, lengths)])
        counts = every[used := np.flatnonzero(every)]
    return columns[used], counts


def _rank(shares: Sequence[Counts], lexicon: Lexicon, limit: int | None) -> Counts:
    """Each term's commonest column and its total, largest first. Ties keep the terms' sorted order."""
    columns, counts = _add(shares, len(lexicon.vocabulary))
    if not len(columns):
        return columns, counts
    starts = np.flatnonzero(np.diff(lexicon.term_numbers[columns], prepend=-1))
    totals = np.add.reduceat(counts, starts)
    last = np.iinfo(np.int32).max
    commonest = last - (np.maximum.reduceat(counts << 31 | last - columns, starts) & last)
    order = np.sort(-totals << 31 | np.arange(len(totals)))[:limit] & last
    return commonest[order], totals[order]


def _add(shares: Sequence[Counts], size: int) -> Counts:
    if sum(len(columns) for columns, _ in shares) * 20 < size:
        every, counts = (np.concatenate(arrays) for arrays in zip(*shares, strict=True))
        used, places = np.unique(every, return_inverse=True)
        return used, np.bincount(places, counts).astype(np.int64)
    total = np.zeros(size, np.int64)
    for columns, counts in shares:
        total[columns] += counts
    return (used := np.flatnonzero(total)), total[used]


def to_freqdist(counts: "pd.DataFrame", tag: str = ALL) -> "nltk.FreqDist":
    """One tag's terms from `word_counts`, as NLTK's `FreqDist`.

    >>> import tweetlab as tl
    >>> tl.to_freqdist(tl.word_counts(tl.load(tl.SAMPLE))).max()
    '#rain'
    """
    from nltk import FreqDist

    rows = rows_of_tag(counts, tag)
    return FreqDist(dict(zip(rows["term"].tolist(), rows["count"].tolist(), strict=True)))


def to_conditional_freqdist(counts: "pd.DataFrame") -> "nltk.ConditionalFreqDist":
    """The whole of `word_counts` as NLTK's `ConditionalFreqDist`, with a condition for each tag.

    >>> import tweetlab as tl
    >>> tl.to_conditional_freqdist(tl.word_counts(tl.load(tl.SAMPLE), "snow")).conditions()
    ['all', '#snow']
    """
    from nltk import ConditionalFreqDist

    distribution = ConditionalFreqDist()
    for tag, rows in counts.groupby("tag", sort=False):
        distribution[tag] = to_freqdist(rows, str(tag))
    return distribution


def rows_of_tag(counts: "pd.DataFrame", tag: str) -> "pd.DataFrame":
    """One tag's rows of `word_counts`. The tag may be in any case, with or without its "#"."""
    for name in [tag, *as_tags(tag)]:
        if len(rows := counts[counts["tag"] == name]):
            return rows
    if counts.empty:
        return counts
    raise TweetlabError(
        f"The table has no rows for {tag!r}, only for: {', '.join(counts['tag'].unique()[:20])}"
    )
