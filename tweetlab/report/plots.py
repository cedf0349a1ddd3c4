"""Bars for the top of a table, and posts over time."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from tweetlab.analysis.words import ALL, rows_of_tag
from tweetlab.corpus.arguments import as_count
from tweetlab.errors import TweetlabError
from tweetlab.report.fonts import legible
from tweetlab.report.style import BLUE, GREY, Plot, count_ticks, plotting, say_empty

if TYPE_CHECKING:
    import pandas as pd

MAX_BARS = 200
_LABEL_WIDTH = 42
_SINGULAR = {"urls": "link", "emoji": "emoji"}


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
        draw_bars(axes, labels.head(rows), counts.head(rows))
        axes.set(ylabel=names[0], xlabel=names[1])
    return plot


def plot_words(counts: "pd.DataFrame", n: int = 20) -> list[Plot]:
    """A `plot_top` for each tag in the result of `word_counts`.

    >>> import tweetlab as tl
    >>> [plot.title for plot in tl.plot_words(tl.word_counts(tl.load(tl.SAMPLE), "snow"))]
    ['Commonest words in all posts', 'Commonest words in posts tagged #snow']
    """
    return [plot_top(rows, n) for _, rows in counts.groupby("tag", sort=False)]


def plot_timeline(table: "pd.DataFrame", title: str = "Posts over time") -> Plot:
    """The result of `timeline`. Periods in which a collector was down are hatched.

    >>> import tweetlab as tl
    >>> tl.plot_timeline(tl.timeline(tl.load(tl.SAMPLE), tz="Europe/Oslo")).axes[0].get_xlabel()
    'Time (Europe/Oslo)'
    """
    with plotting(title, table) as (plot, axes):
        draw_timeline(axes, table)
    return plot


def account_names(table: "pd.DataFrame", handle: str = "author", number: str = "author_id") -> "pd.Series":
    """Each row's "@handle", or its id where the handle is unknown."""
    return ("@" + table[handle].astype("str").str.removeprefix("@")).fillna(table[number])


def draw_bars(axes: Axes, labels: "pd.Series", counts: "pd.Series") -> None:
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


def draw_timeline(axes: Axes, table: "pd.DataFrame") -> None:
    if table.empty:
        return say_empty(axes, "No posts")
    zone, posts = table["time"].dt.tz, table["posts"].to_numpy(float, na_value=np.nan)
    starts = dates.date2num(table["time"].dt.tz_convert(None).to_numpy())
    last = starts[-1] - starts[-2] if len(starts) > 1 else table.attrs.get("seconds", 3600) / 86_400
    edges, down = np.append(starts, starts[-1] + last), np.isnan(posts)
    axes.fill_between(edges, np.nan_to_num(np.append(posts, 0)), step="post", color=BLUE, linewidth=0.3)
    if down.any():
        heights, full = np.append(down, False).astype(float), axes.get_xaxis_transform()
        look = {"facecolor": "none", "edgecolor": "#bbbbbb", "hatch": "////", "linewidth": 0}
        axes.fill_between(edges, heights, step="post", transform=full, label="Not collected", **look)  # type: ignore[arg-type]
        axes.legend(loc="upper right")
    locator = dates.AutoDateLocator(zone, minticks=4, maxticks=9)
    axes.xaxis.set_major_locator(locator)
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    firsts = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
    corners = ["", "%Y", "%Y", "%d %b %Y", "%d %b %Y", "%d %b %Y"]
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone, formats, corners, firsts))
    period = table.attrs.get("period", "period")
    axes.set(
        xlim=(edges[0], edges[-1]), ylim=(0, None), xlabel=f"Time ({zone})", ylabel=f"Posts per {period}"
    )
    return count_ticks(axes.yaxis)
