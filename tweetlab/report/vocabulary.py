"""Comparisons in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from tweetlab.analysis.compare import compare
from tweetlab.analysis.words import word_counts
from tweetlab.base.arguments import as_zone
from tweetlab.base.errors import MissingData
from tweetlab.base.markdown import Markdown, counted, fill, listing
from tweetlab.cache.periods import time_span
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import parts_of
from tweetlab.plots.statistics import SURE, surest
from tweetlab.report.sentences import is_word

if TYPE_CHECKING:
    import pandas as pd


class Comparison(NamedTuple):
    table: "pd.DataFrame"
    names: tuple[str, str]


def between_tags(corpus: Corpus, tags: Sequence[str]) -> Comparison:
    """The first two tags, compared on every term but themselves."""
    if len(tags) < 2:
        raise MissingData("A comparison of tags needs two of them.")
    first, second = tags[:2]
    table = compare(corpus.filter(tags=first), corpus.filter(tags=second))
    return Comparison(table[~table["term"].isin([first, second])], (first, second))


def between_halves(corpus: Corpus, tz: str | None = "UTC") -> Comparison:
    """The posts before and after the middle of their span."""
    span = time_span(parts_of(corpus))
    if span is None or (span[1] - span[0]).total_seconds() < 120:
        raise MissingData("These posts span too short a time to compare its halves.")
    middle = (span[0] + (span[1] - span[0]) / 2).astimezone(as_zone(tz)).replace(second=0, microsecond=0)
    days = (span[1] - span[0]).days
    middle = middle.replace(hour=0, minute=0) if days >= 7 else middle
    name = f"{middle:{'%Y-%m-%d' if days >= 7 else '%Y-%m-%d %H:%M' if days else '%H:%M'}}"
    table = compare(corpus.filter(until=middle), corpus.filter(since=middle))
    return Comparison(table, (f"before {name}", f"from {name}"))


def commonest_word(corpus: Corpus) -> str:
    words = [word for word in word_counts(corpus, n=200)["word"] if is_word(word)]
    if not words:
        raise MissingData("These posts have no words.")
    return words[0]


def about_comparison(comparison: Comparison, n: int = 5) -> Markdown:
    """The words that mark each side."""
    sure, (first, second) = surest(comparison.table, len(comparison.table)), comparison.names
    if sure.empty:
        return fill("No term differs by more than chance: {} against {}.", first, second)
    marks = []
    for side, name in zip("ab", comparison.names, strict=True):
        own = sure.loc[sure["side"] == side, "word"].drop_duplicates()
        words = ([word for word in own if is_word(word)] or list(own))[:n]
        quoted = listing(fill("“{}”", word) for word in words) if words else "no term in particular"
        marks += [fill("tagged **{}**" if name.startswith("#") else "**{}**", name), quoted]
    return fill("Posts {} are marked by {}; those {}, by {}.", *marks)


def about_sides(comparison: Comparison) -> Markdown:
    """How many posts were compared, and how many terms differ."""
    table, figures = comparison.table, comparison.table.attrs
    return fill(
        "This compares {} with {:,}; {:,} belong to both sides. Of {}, {:,} differ by more than chance.",
        counted(figures["posts_a"], "post"),
        figures["posts_b"],
        figures["posts_in_both"],
        counted(len(table), "term"),
        int((table["q"] <= SURE).sum()),
    )


def examples(comparison: Comparison, n: int = 4) -> "pd.DataFrame | None":
    """A post for each of the first terms of each side."""
    rows = surest(comparison.table, n).sort_values("side", kind="stable")
    side = rows["side"].map(dict(zip("ab", comparison.names, strict=True)))
    return rows.assign(side=side)[["side", "word", "example"]] if len(rows) else None
