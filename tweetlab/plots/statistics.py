"""What a test or a law makes of the counts: differences, coordinated groups and Zipf's law."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tweetlab.analysis.coordination import coordination_groups
from tweetlab.base.arguments import as_count
from tweetlab.base.markdown import counted
from tweetlab.plots.bars import MAX_BARS
from tweetlab.plots.fonts import legible
from tweetlab.plots.style import BLUE, GREY, ORANGE, Plot, count_ticks, excerpt, plotting, say_empty

if TYPE_CHECKING:
    import pandas as pd

    from tweetlab.features.vocabulary import Vocabulary

SURE = 0.05  # the highest q-value that a report speaks of
_DOING = {
    "text": "posted the same text",
    "similar": "posted nearly the same text",
    "repost": "reposted the same post",
    "link": "shared the same link",
}
_POINTS = 400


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


def surest(table: "pd.DataFrame", n: int) -> "pd.DataFrame":
    return table[table["q"] <= SURE].groupby("side").head(n)


def plot_coordination(pairs: "pd.DataFrame", n: int = 10) -> Plot:
    """The `n` largest groups in the result of `coordination`: how often their pairs matched, and by chance.

    >>> import tweetlab as tl
    >>> tl.plot_coordination(tl.coordination(tl.load(tl.SAMPLE))).title
    'Groups that posted the same text within 60 seconds'
    """
    groups = coordination_groups(pairs).head(min(as_count(n) or MAX_BARS, MAX_BARS))
    with plotting(f"Groups that {what_pairs_did(pairs)}", groups, 1.5 + 0.36 * max(len(groups), 1)) as (
        plot,
        axes,
    ):
        if groups.empty:
            say_empty(axes, "No accounts did so more often than chance explains")
            return plot
        places = np.arange(len(groups))
        axes.hlines(places, groups["expected"], groups["count"], color="#cccccc", zorder=1)
        axes.scatter(
            groups["expected"], places, color=GREY, marker="D", s=16, label="By chance", clip_on=False
        )
        axes.scatter(groups["count"], places, color=ORANGE, label="Seen")
        labels = [
            f"{group.group}: {counted(group.accounts, 'account')}\n{legible(excerpt(group.evidence, 56), 58)}"
            for group in groups.itertuples()
        ]
        axes.set_yticks(places, labels, size=8)
        axes.set(ylim=(len(groups) - 0.4, -0.6), xlabel="Matches for the average pair in the group")
        axes.set_xlim(0, groups["count"].max() * 1.08)
        axes.tick_params("y", length=0, pad=7)
        count_ticks(axes.xaxis)
        plot.legend(loc="outside lower right", ncols=2)
    return plot


def what_pairs_did(pairs: "pd.DataFrame") -> str:
    doing, seconds = _DOING.get(pairs.attrs.get("by"), "acted together"), pairs.attrs.get("seconds")
    return doing if seconds is None else f"{doing} within {seconds:,g} second{'s' * (seconds != 1)}"


def plot_zipf(vocabulary: "Vocabulary") -> Plot:
    """Each term's count against its rank, on logarithmic axes, where Zipf's law is a straight line.

    >>> import tweetlab as tl
    >>> tl.plot_zipf(tl.master_dictionary(tl.load(tl.JOURNALS))).table.columns.tolist()
    ['rank', 'term', 'count']
    """
    import pandas as pd

    order = np.argsort(-vocabulary.counts, kind="stable")[: np.count_nonzero(vocabulary.counts)]
    ranks = np.unique(np.geomspace(1, max(1, len(order)), _POINTS).round().astype(int))[: len(order)]
    columns = order[ranks - 1]
    table = pd.DataFrame({"rank": ranks, "term": vocabulary[columns], "count": vocabulary.counts[columns]})
    with plotting("A few words are common, and most are rare", table) as (plot, axes):
        if table.empty:
            say_empty(axes)
            return plot
        axes.loglog(ranks, table["count"], color=BLUE, label="Terms")
        level = np.median(ranks * table["count"])
        axes.loglog(ranks, level / ranks, "--", color=GREY, linewidth=0.8, label="Zipf's law")
        for rank, term, count in table.iloc[np.flatnonzero(np.diff(np.log10(ranks) // 1, prepend=-1))].values:
            axes.plot(rank, count, "o", color=BLUE, markersize=3)
            axes.annotate(legible(term, 20), (rank, count), (4, 4), textcoords="offset points")
        axes.set(xlabel="Rank", ylabel="Uses")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
        axes.grid(True)
        axes.legend()
    return plot
