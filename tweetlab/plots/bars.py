"""Bars for the top of a table: words, accounts, phrases, labels and abbreviations."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from tweetlab.abbreviations.miner.short_forms import letters_of
from tweetlab.analysis.words import rows_of_tag
from tweetlab.base.arguments import as_count
from tweetlab.base.errors import MissingData, TweetlabError
from tweetlab.cache.tokens import ALL
from tweetlab.plots.fonts import legible
from tweetlab.plots.style import BLUE, GREY, Plot, count_ticks, plotting, say_empty

if TYPE_CHECKING:
    import pandas as pd

    from tweetlab.features.reading import Features

MAX_BARS = 200
_LABEL_WIDTH = 42
_SINGULAR = {"urls": "link", "emoji": "emoji"}
_MEANING_WIDTH = 64  # long forms often differ only near the end


def plot_top(table: "pd.DataFrame", n: int = 20, title: str | None = None, tag: str | None = None) -> Plot:
    """Bars for the first `n` rows of `word_counts`, `top_authors`, `top`, or any table of labels and counts.

    Of word counts it shows the rows of `tag`, or else of the table's first tag.

    >>> import tweetlab as tl
    >>> tl.plot_top(tl.top_authors(tl.load(tl.SAMPLE))).title
    'Most active accounts'
    """
    if "tag" in table and "word" in table:
        tag = tag or (table["tag"].iloc[0] if len(table) else ALL)
        table = rows_of_tag(table, tag)
        tag = table["tag"].iloc[0] if len(table) else tag
        own_title = "Commonest words in " + ("all posts" if tag == ALL else f"posts tagged {tag}")
        labels, counts, names = table["word"], table["count"], ("Word", "Uses")
    elif "author_id" in table and "posts" in table:
        own_title, names = "Most active accounts", ("Account", "Posts")
        labels, counts = account_names(table), table["posts"]
    elif len(numbers := table.select_dtypes("number").columns) and table.columns[0] != numbers[-1]:
        labels, counts, what = table.iloc[:, 0], table[numbers[-1]], table.attrs.get("what")
        noun = _SINGULAR.get(what, what.removesuffix("s")) if what else str(labels.name)
        own_title = f"Commonest {'links' if what == 'urls' else what}" if what else f"Top by {counts.name}"
        unit = ("Posts" if what in ("languages", "kinds") else "Uses") if what else str(counts.name)
        names = (noun.capitalize().replace("_", " "), unit.capitalize().replace("_", " "))
    else:
        raise TweetlabError(f"plot_top needs labels, then counts. This table has: {list(table.columns)}")
    rows = min(len(table), as_count(n) or len(table))
    if rows > MAX_BARS:
        raise TweetlabError(f"n={n} is over the limit of {MAX_BARS} bars in a plot.")
    with plotting(title or own_title, table.head(rows), 1.1 + 0.19 * max(rows, 3)) as (plot, axes):
        _draw_bars(axes, labels.head(rows), counts.head(rows))
        axes.set(ylabel=names[0], xlabel=names[1])
    return plot


def plot_words(counts: "pd.DataFrame", n: int = 20) -> list[Plot]:
    """A `plot_top` for each tag in the result of `word_counts`.

    >>> import tweetlab as tl
    >>> [plot.title for plot in tl.plot_words(tl.word_counts(tl.load(tl.SAMPLE), "snow"))]
    ['Commonest words in all posts', 'Commonest words in posts tagged #snow']
    """
    return [plot_top(rows, n) for _, rows in counts.groupby("tag", sort=False)]


def account_names(table: "pd.DataFrame", handle: str = "author", number: str = "author_id") -> "pd.Series":
    """Each row's "@handle", or its id where the handle is unknown."""
    return ("@" + table[handle].astype("str").str.removeprefix("@")).fillna(table[number])


def _draw_bars(axes: Axes, labels: "pd.Series", counts: "pd.Series") -> None:
    if labels.empty:
        return say_empty(axes)
    whole = bool((counts.dropna() % 1 == 0).all())
    bars = axes.barh(range(len(labels)), counts.astype(float), 0.72, color=BLUE)
    axes.bar_label(bars, fmt="{:,.0f}" if whole else "{:.3g}", padding=3, size=8, color=GREY)
    axes.set_yticks(range(len(labels)), [legible(label, _LABEL_WIDTH) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params("y", length=0)
    axes.margins(x=0.08)
    return count_ticks(axes.xaxis) if whole else None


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


def plot_labels(features: "Features", n: int = 20) -> Plot:
    """Bars for the posts of the `n` commonest labels.

    >>> import tweetlab as tl
    >>> tl.plot_labels(tl.featurize(tl.load(tl.SAMPLE), "counts", "#rain,#snow")).title
    'Posts by label'
    """
    if features.manifest.label is None:
        raise MissingData("These features have no labels.")
    counts = features.label_counts.astype({"label": str})
    title = "Training posts by label" if features.side == "train" else "Posts by label"
    return plot_top(
        counts, n, title + f": the commonest {n} of {len(counts):,}" * (len(counts) > (n or np.inf))
    )


def plot_glossary(glossary: "pd.DataFrame", n: int | None = 20, unit: str = "documents") -> Plot:
    """The meanings that most documents define.

    >>> import tweetlab as tl
    >>> tl.plot_glossary(tl.glossary(tl.SAMPLE)).title
    'The abbreviations defined most often'
    """
    return _meaning_bars("The abbreviations defined most often", glossary[: as_count(n)], unit)


def plot_meanings(glossary: "pd.DataFrame", n: int | None = 20, unit: str = "documents") -> Plot:
    """The commonest abbreviations that have several meanings, with each one's meanings together.

    >>> import tweetlab as tl
    >>> tl.plot_meanings(tl.glossary(tl.SAMPLE)).title
    'One abbreviation, several meanings'
    """
    return _meaning_bars(
        "One abbreviation, several meanings", with_several_meanings(glossary)[: as_count(n)], unit
    )


def meaning_keys(glossary: "pd.DataFrame") -> "pd.Series":
    return glossary["short"].map(letters_of)


def with_several_meanings(glossary: "pd.DataFrame") -> "pd.DataFrame":
    several = glossary[meaning_keys(glossary).duplicated(keep=False)]
    return several.iloc[meaning_keys(several).factorize()[0].argsort(kind="stable")]


def _meaning_bars(title: str, rows: "pd.DataFrame", unit: str) -> Plot:
    with plotting(title, rows[["short", "long", "documents"]], 1.2 + 0.24 * len(rows)) as (plot, axes):
        _draw_bars(axes, rows["short"], rows["documents"])
        labels = [legible(label, _MEANING_WIDTH) for label in rows["short"] + ": " + rows["long"]]
        axes.set_yticks(range(len(rows)), labels)
        axes.set_xlabel(f"{unit.capitalize()} that define it")
    return plot
