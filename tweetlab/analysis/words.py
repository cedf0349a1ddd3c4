"""Word frequencies, for a whole corpus and by tag."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.base.arguments import Names, as_count, as_switch
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import to_pandas
from tweetlab.cache.parts import Part
from tweetlab.cache.tokens import ALL
from tweetlab.corpus.loading import Posts, as_corpus
from tweetlab.text.queries import has_any_tag
from tweetlab.text.rules import as_tags
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import nltk
    import pandas as pd


def word_counts(
    corpus: Posts,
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
    tokens, limit, tag_sets = (
        as_corpus(corpus).tokens(tokenizer),
        as_count(n),
        as_switch("tag_sets", tag_sets),
    )
    uses = tokens.uses(partial(_sets_of_tags if tag_sets else _tagged, as_tags(tags)))
    names = [ALL, *sorted(uses.keys() - {ALL})] if tag_sets else list(uses)
    table = tokens.lexicon.ranked([tokens.lexicon.by_term(uses[name]) for name in names], limit)
    return to_pandas(table.select(pl.Series("tag", names).gather(table["group"]), "term", "word", "count"))


def _tagged(tags: Sequence[str], part: Part) -> dict[str, np.ndarray]:
    posts = part.read("_tags", numbered=True) if tags else pl.DataFrame()
    return {tag: posts.filter(has_any_tag([tag]))["row"].to_numpy() for tag in tags}


def _sets_of_tags(tags: Sequence[str], part: Part) -> dict[str, np.ndarray]:
    own = pl.col("_tags").str.extract_all(r"[^ ]+")
    chosen = own.list.eval(pl.element().filter(pl.element().is_in(tags))) if tags else own
    posts = part.read(chosen.list.unique().list.sort().list.join("_").alias("name"), numbered=True)
    members = posts.filter(pl.col("name") != "").group_by("name").agg("row")
    return {name: np.array(rows) for name, rows in members.iter_rows()}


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
