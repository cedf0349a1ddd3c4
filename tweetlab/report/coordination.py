"""Coordinated groups as a plot, and in words."""

from typing import TYPE_CHECKING

import numpy as np

from tweetlab.analysis.coordination.groups import coordination_groups
from tweetlab.corpus.arguments import as_count
from tweetlab.report.excerpts import excerpt
from tweetlab.report.fonts import legible
from tweetlab.report.markdown import Markdown, counted, fill
from tweetlab.report.plots import MAX_BARS
from tweetlab.report.style import GREY, ORANGE, Plot, count_ticks, plotting, say_empty

if TYPE_CHECKING:
    import pandas as pd

_DOING = {
    "text": "posted the same text",
    "similar": "posted nearly the same text",
    "repost": "reposted the same post",
    "link": "shared the same link",
}
_NAMED = 4


def plot_coordination(pairs: "pd.DataFrame", n: int = 10) -> Plot:
    """The `n` largest groups in the result of `coordination`: how often their pairs matched, and by chance.

    >>> import tweetlab as tl
    >>> tl.plot_coordination(tl.coordination(tl.load(tl.SAMPLE))).title
    'Groups that posted the same text within 60 seconds'
    """
    groups = coordination_groups(pairs).head(min(as_count(n) or MAX_BARS, MAX_BARS))
    with plotting(f"Groups that {_doing(pairs)}", groups, 1.5 + 0.36 * max(len(groups), 1)) as (plot, axes):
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


def about_coordination(pairs: "pd.DataFrame") -> Markdown:
    """How many groups there are, and the largest."""
    groups = coordination_groups(pairs)
    if pairs.empty:
        return fill("No two accounts repeatedly {}.", _doing(pairs))
    if groups.empty:
        found = counted(len(pairs), "pair")
        return fill("{} of accounts repeatedly {}, but no more than chance explains.", found, _doing(pairs))
    largest = groups.iloc[0]
    return fill(
        "**{}** in {} repeatedly {}, more often than chance explains. {}, for example: “{}”",
        counted(int(groups["accounts"].sum()), "account"),
        counted(len(groups), "group"),
        _doing(pairs),
        f"The largest group, of {largest['accounts']:,}, shared" if len(groups) > 1 else "They shared",
        excerpt(largest["evidence"], 140),
    )


def evidence(pairs: "pd.DataFrame") -> list[object]:
    """The plot and the table of the groups, if there are any."""
    groups = coordination_groups(pairs)
    members = [
        ", ".join(
            f"@{handle}" if handle else author for handle, author in zip(handles[:_NAMED], ids, strict=False)
        )
        + (", …" if len(ids) > _NAMED else "")
        for handles, ids in zip(groups["handles"], groups["authors"], strict=True)
    ]
    columns = ["group", "accounts", "count", "expected", "seconds", "members", "evidence"]
    return [plot_coordination(pairs), groups.assign(members=members)[columns]] if len(groups) else []


def _doing(pairs: "pd.DataFrame") -> str:
    doing, seconds = _DOING.get(pairs.attrs.get("by"), "acted together"), pairs.attrs.get("seconds")
    return doing if seconds is None else f"{doing} within {seconds:,g} second{'s' * (seconds != 1)}"
