"""Posts over time, and the bursts among them."""

import datetime as dt
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from tweetlab.analysis.bursts import burst_events, term_timeline
from tweetlab.analysis.timeline import timeline
from tweetlab.base.arguments import as_period
from tweetlab.base.errors import TweetlabError
from tweetlab.base.markdown import counted
from tweetlab.cache.periods import suitable_period, time_span, without_strays
from tweetlab.corpus.loading import Posts, as_corpus, parts_of
from tweetlab.plots.fonts import legible
from tweetlab.plots.style import BLUE, GREY, ORANGE, Plot, count_ticks, excerpt, plotting, say_empty
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

MAX_EVENTS = 30
_INSTANT = dt.timedelta(microseconds=1)
_SLACK = 1e-7  # days
_KEY = """Each row is the first term's share of all posts,
from none to the figure at its left. The burst is
in orange, and its peak is numbered here."""


def plot_timeline(table: "pd.DataFrame", title: str = "Posts over time") -> Plot:
    """The result of `timeline`. Periods in which a collector was down are hatched.

    A few stray posts from long before or after the rest are counted above the plot, and do not set its axis.

    >>> import tweetlab as tl
    >>> tl.plot_timeline(tl.timeline(tl.load(tl.SAMPLE), tz="Europe/Oslo")).axes[0].get_xlabel()
    'Time (Europe/Oslo)'
    """
    with plotting(title, table) as (plot, axes):
        shown = _without_strays(table)
        _draw_timeline(axes, shown)
        if strays := int(table["posts"].sum() - shown["posts"].sum()):
            note = f"Not shown: {counted(strays, 'post')} from long before or after"
            axes.set_title(note, loc="right", size=8, color=GREY)
    return plot


def _without_strays(table: "pd.DataFrame") -> "pd.DataFrame":
    """A few posts from long before or after would squeeze all the others into a sliver."""
    filled = table[table["posts"].fillna(0) > 0]
    starts = _numbers(filled["time"]) * 86_400
    kept = filled["time"].iloc[
        without_strays(starts, starts + table.attrs.get("seconds", 0), filled["posts"].to_numpy(int))
    ]
    return table if len(kept) == len(filled) else table[table["time"].between(kept.iloc[0], kept.iloc[-1])]


def _draw_timeline(axes: Axes, table: "pd.DataFrame") -> None:
    if table.empty:
        return say_empty(axes, "No posts")
    zone, posts = table["time"].dt.tz, table["posts"].to_numpy(float, na_value=np.nan)
    starts = _numbers(table["time"])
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


def plot_bursts(
    corpus: Posts, bursts: "pd.DataFrame", n: int = 8, tokenizer: Tokenizer | None = None
) -> Plot:
    """Posts over time and, beneath, the rise and fall of the `n` largest events in the result of `bursts`.

    >>> import tweetlab as tl
    >>> corpus = tl.load(tl.SAMPLE)
    >>> len(tl.plot_bursts(corpus, tl.bursts(corpus), n=2).axes)
    3
    """
    events = burst_events(bursts, n)
    if len(events) > MAX_EVENTS:
        raise TweetlabError(f"n={n} is over the limit of {MAX_EVENTS} events in a plot.")
    corpus, zone = as_corpus(corpus), str(bursts["start"].dt.tz)
    if span := time_span(parts_of(corpus)):
        corpus = corpus.filter(min([span[0], *events["start"]]), max([span[1] + _INSTANT, *events["end"]]))
    coarsest = suitable_period(span, most=2000)
    every = max(
        as_period(bursts.attrs.get("every", coarsest)), coarsest, key=lambda period: period.seconds
    ).code
    posts = timeline(corpus, every, zone)
    title = "Posts over time, and what surged" if len(events) else "Posts over time, with no bursts"
    with plotting(title, event_table(events), 2.3 + 0.52 * len(events)) as (plot, top):
        _draw_timeline(top, posts)
        if events.empty:
            return plot
        grid = plot.add_gridspec(
            1 + len(events), 2, height_ratios=[2.8] + [1] * len(events), width_ratios=[10, 9.5]
        )
        top.set_subplotspec(grid[0, 0])
        terms = term_timeline(corpus, list(events["term"].unique()), every, zone, tokenizer)
        shares = terms.pivot(index="time", columns="term", values="share").reindex(posts["time"])
        edges = np.append(_numbers(posts["time"]), top.get_xlim()[1])
        for number, event in enumerate(events.itertuples(), 1):
            axes = plot.add_subplot(grid[number, 0], sharex=top)
            _draw_event(axes, edges, shares[event.term].to_numpy(), number, event)
            axes.tick_params(labelbottom=number == len(events))
            axes.xaxis.get_offset_text().set_visible(number == len(events))
        _mark_peaks(top, _numbers(events["peak"]) + (edges[1] - edges[0]) / 2)
        axes.set_xlabel(top.get_xlabel())
        top.set_xlabel("")
        top.xaxis.get_offset_text().set_visible(False)
        top.tick_params(labelbottom=False)
        for row in plot.axes:
            row.xaxis.set_tick_params(labelsize=7.5)

        top.text(1.04, 0, _KEY, transform=top.transAxes, size=7.5, color=GREY, in_layout=False)
    return plot


def event_table(events: "pd.DataFrame") -> "pd.DataFrame":
    """What a reader needs of `burst_events`, numbered as in the plot."""
    table = events[["start", "end", "words", "posts", "expected", "one_text", "example_author", "example"]]
    table = table.assign(words=[", ".join(words) for words in events["words"]])
    return table.assign(number=range(1, len(table) + 1))[["number", *table.columns]]


def _draw_event(axes: Axes, edges: np.ndarray, share: np.ndarray, number: int, event: Any) -> None:
    share = np.nan_to_num(share)
    start, end = dates.date2num([event.start.to_pydatetime(), event.end.to_pydatetime()])
    inside = (edges[1:] > start + _SLACK) & (edges[:-1] < end - _SLACK)
    axes.stairs(share, edges, fill=True, color="#c4c4c4")
    axes.stairs(share * inside, edges, fill=True, color=ORANGE)
    axes.set_ylim(0, share.max() * 1.05)
    axes.set_yticks(
        [share.max()], [f"{share.max():.0%}" if share.max() >= 0.01 else f"{share.max():.1g}"], size=7.5
    )
    heading = textwrap.shorten(legible(f"{number}. {', '.join(event.words)}"), 40, placeholder="").rstrip(",")
    quote = textwrap.fill(
        legible(f"{event_author(event)}: {excerpt(event.example, 110)}".lstrip(": ")),
        54,
        max_lines=2,
        placeholder="…",
    )
    axes.annotate(
        heading, (1.04, 1), xycoords="axes fraction", size=8, weight="bold", va="top", in_layout=False
    )
    axes.annotate(
        quote,
        (1.04, 1),
        (0, -10.5),
        "axes fraction",
        "offset points",
        size=7,
        color=GREY,
        va="top",
        in_layout=False,
    )


def _mark_peaks(axes: Axes, peaks: np.ndarray) -> None:
    """Numbers above the timeline, stacked where they would collide."""
    room, taken = np.ptp(axes.get_xlim()) / 28, list[tuple[float, int]]()
    for number, peak in enumerate(peaks, 1):
        level = min(set(range(len(peaks))) - {used for other, used in taken if abs(other - peak) < room})
        taken.append((peak, level))
        axes.axvline(peak, color=ORANGE, linewidth=0.7)
        place = (peak, 1), (0, 2 + 9 * level), ("data", "axes fraction"), "offset points"
        axes.annotate(str(number), *place, ha="center", size=8, weight="bold", color=ORANGE)


def _numbers(times: "pd.Series") -> np.ndarray:
    return dates.date2num(times.dt.tz_convert(None).to_numpy())


def event_author(event: Any) -> str:
    return f"@{event.example_author.removeprefix('@')}" if isinstance(event.example_author, str) else ""
