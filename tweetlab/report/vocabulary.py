"""Comparisons and phrases, as plots and in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tweetlab.analysis.compare import compare
from tweetlab.analysis.timeline import time_span
from tweetlab.analysis.words import word_counts
from tweetlab.corpus.arguments import as_count, as_zone
from tweetlab.corpus.corpus import Corpus
from tweetlab.errors import MissingData
from tweetlab.report.fonts import legible
from tweetlab.report.markdown import Markdown, counted, fill, listing
from tweetlab.report.plots import MAX_BARS, plot_top
from tweetlab.report.sentences import is_word
from tweetlab.report.style import BLUE, GREY, ORANGE, Plot, plotting, say_empty

if TYPE_CHECKING:
    import pandas as pd

SURE = 0.05  # the highest q-value that a report speaks of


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
    span = time_span(corpus)
    if span is None or (span[1] - span[0]).total_seconds() < 120:
        raise MissingData("These posts span too short a time to compare its halves.")
    middle = (span[0] + (span[1] - span[0]) / 2).astimezone(as_zone(tz)).replace(second=0, microsecond=0)
    days = (span[1] - span[0]).days
    middle = middle.replace(hour=0, minute=0) if days >= 7 else middle
    name = f"{middle:{'%Y-%m-%d' if days >= 7 else '%Y-%m-%d %H:%M' if days else '%H:%M'}}"
    table = compare(corpus.filter(until=middle), corpus.filter(since=middle))
    return Comparison(table, (f"before {name}", f"from {name}"))


def plot_compare(table: "pd.DataFrame", names: Sequence[str] = ("a", "b"), n: int = 12) -> Plot:
    """The `n` surest terms of each side of `compare`, of those with q at most 0.05.

    >>> import tweetlab as tl
    >>> corpus = tl.load(tl.SAMPLE)
    >>> tl.plot_compare(tl.compare(corpus.filter(tags="rain"), corpus), ["#rain", "the rest"]).title
    'What sets posts apart: #rain against the rest'
    """
    rows = surest(table, min(as_count(n) or MAX_BARS, MAX_BARS // 2)).sort_values("z", ascending=False)
    title = f"What sets posts apart: {names[0]} against {names[1]}"
    with plotting(title, rows, 1.4 + 0.18 * max(len(rows), 3)) as (plot, axes):
        if rows.empty:
            say_empty(axes, "No term differs by more than chance")
            return plot
        for side, name, colour in zip("ab", names, (BLUE, ORANGE), strict=True):
            own = rows[rows["side"] == side]
            places = np.flatnonzero(rows["side"] == side)
            bars = axes.barh(places, own["z"], 0.72, color=colour, label=legible(name, 40))
            counts = [f"{a:,} : {b:,}" for a, b in zip(own["authors_a"], own["authors_b"], strict=True)]
            axes.bar_label(bars, counts, padding=3, size=8, color=GREY)
        axes.set_yticks(range(len(rows)), [legible(word, 32) for word in rows["word"]])
        axes.set(ylim=(len(rows) - 0.4, -0.6), ylabel="Term")
        axes.set_xlabel("z-score of the log-odds ratio. Beside each bar: accounts on each side")
        axes.tick_params("y", length=0)
        axes.use_sticky_edges = False
        axes.margins(x=0.17)
        axes.grid(axis="x")
        axes.legend(loc="lower right" if len(own) else "upper left")
    return plot


def plot_collocations(table: "pd.DataFrame", n: int = 20) -> Plot:
    """The first `n` phrases of `collocations`, by how many accounts use them.

    >>> import tweetlab as tl
    >>> tl.plot_collocations(tl.collocations(tl.load(tl.SAMPLE))).title
    'Strongest phrases'
    """
    rows = table.head(as_count(n) or len(table)).sort_values("authors", ascending=False, kind="stable")
    bars = rows[["phrase", "authors"]].rename(columns={"authors": "accounts"})
    plot = plot_top(bars, n, "Strongest phrases")
    plot.table = rows
    return plot


def commonest_word(corpus: Corpus) -> str:
    words = [word for word in word_counts(corpus, n=200)["word"] if is_word(word)]
    if not words:
        raise MissingData("These posts have no words.")
    return words[0]


def surest(table: "pd.DataFrame", n: int) -> "pd.DataFrame":
    return table[table["q"] <= SURE].groupby("side").head(n)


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
