"""Bursts as an annotated timeline, and in words."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from tweetlab.analysis.bursts import term_timeline
from tweetlab.analysis.bursts.bins import busy_span
from tweetlab.analysis.bursts.events import burst_events
from tweetlab.analysis.timeline import period_seconds, suitable_period, time_span, timeline
from tweetlab.corpus.corpus import Corpus
from tweetlab.errors import TweetlabError
from tweetlab.report.excerpts import excerpt
from tweetlab.report.fonts import legible
from tweetlab.report.markdown import Markdown, counted, fill, listing
from tweetlab.report.plots import draw_timeline
from tweetlab.report.style import GREY, ORANGE, Plot, plotting
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

MAX_EVENTS = 30
MOSTLY = 0.5  # of a burst's posts, from which one text or account is named as its cause
_INSTANT = 1e-7  # days
_KEY = """Each row is the first term's share of all posts,
from none to the figure at its left. The burst is
in orange, and its peak is numbered here."""


def plot_bursts(
    corpus: Corpus, bursts: "pd.DataFrame", n: int = 8, tokenizer: Tokenizer | None = None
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
    corpus = _without_strays(corpus, events)
    zone, coarsest = str(bursts["start"].dt.tz), suitable_period(time_span(corpus), most=2000)
    every = max(bursts.attrs.get("every", coarsest), coarsest, key=period_seconds)
    posts = timeline(corpus, every, zone)
    title = "Posts over time, and what surged" if len(events) else "Posts over time, with no bursts"
    with plotting(title, event_table(events), 2.3 + 0.52 * len(events)) as (plot, top):
        draw_timeline(top, posts)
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


def about_bursts(bursts: "pd.DataFrame", n: int = 3) -> list[Markdown]:
    """A sentence on each of the largest events, in time order."""
    sentences = []
    for event in burst_events(bursts, n).itertuples():
        size = fill("{}, where {} would be usual", counted(event.posts, "post"), _usual(event.expected))
        if event.one_text >= MOSTLY:
            what = fill("one post{} spread", fill(" by **{}**", by) if (by := _author(event)) else "")
            story = fill("{}: “{}”", what, excerpt(event.example, 150))
            sentences.append(fill("{}, {} (“{}” is in {}).", _when(event), story, event.word, size))
        else:
            lead, *others = event.words
            company = fill(", along with {}", listing(others)) if others else ""
            cause = ", mostly from one account" if event.one_account >= MOSTLY else ""
            sentences.append(
                fill("{}, **{}** surged ({})" + cause + "{}.", _when(event), lead, size, company)
            )
    return sentences or [Markdown("No term surged by more than chance.")]


def _without_strays(corpus: Corpus, events: "pd.DataFrame") -> Corpus:
    """A few posts from long before or after would squeeze all the others into a sliver."""
    whole, (busy, _) = time_span(corpus), busy_span(corpus)
    if not whole or not busy or whole[1] - whole[0] < 3 * (busy[1] - busy[0]):
        return corpus
    margin = (busy[1] - busy[0]) / 20
    return corpus.filter(min([busy[0] - margin, *events["start"]]), max([busy[1] + margin, *events["end"]]))


def _draw_event(axes: Axes, edges: np.ndarray, share: np.ndarray, number: int, event: Any) -> None:
    share = np.nan_to_num(share)
    start, end = dates.date2num([event.start.to_pydatetime(), event.end.to_pydatetime()])
    inside = (edges[1:] > start + _INSTANT) & (edges[:-1] < end - _INSTANT)
    axes.stairs(share, edges, fill=True, color="#c4c4c4")
    axes.stairs(share * inside, edges, fill=True, color=ORANGE)
    axes.set_ylim(0, share.max() * 1.05)
    axes.set_yticks(
        [share.max()], [f"{share.max():.0%}" if share.max() >= 0.01 else f"{share.max():.1g}"], size=7.5
    )
    heading = textwrap.shorten(legible(f"{number}. {', '.join(event.words)}"), 40, placeholder="").rstrip(",")
    quote = textwrap.fill(
        legible(f"{_author(event)}: {excerpt(event.example, 110)}".lstrip(": ")),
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


def _author(event: Any) -> str:
    return f"@{event.example_author.removeprefix('@')}" if isinstance(event.example_author, str) else ""


def _usual(expected: float) -> str:
    return f"{expected:,.0f}" if expected >= 0.5 else "none"


def _when(event: Any) -> str:
    start, end = event.start, event.end
    clock = "%H:%M:%S" if start.second or end.second else "%H:%M"
    if start.date() == end.date():
        return f"From {start:{clock}} to {end:{clock}} on {start.day} {start:%B}"
    timed = any(moment.hour or moment.minute for moment in (start, end))
    form = f"%Y-%m-%d {clock}" if timed else "%Y-%m-%d"
    return f"From {start:{form}} until {end:{form}}"
