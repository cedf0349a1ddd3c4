"""Coordinated groups in words."""

from typing import TYPE_CHECKING

from tweetlab.analysis.coordination import coordination_groups
from tweetlab.base.markdown import Markdown, counted, fill
from tweetlab.plots.statistics import plot_coordination, what_pairs_did
from tweetlab.plots.style import excerpt

if TYPE_CHECKING:
    import pandas as pd

_NAMED = 4


def about_coordination(pairs: "pd.DataFrame") -> Markdown:
    """How many groups there are, and the largest."""
    groups = coordination_groups(pairs)
    if pairs.empty:
        return fill("No two accounts repeatedly {}.", what_pairs_did(pairs))
    if groups.empty:
        found = counted(len(pairs), "pair")
        return fill(
            "{} of accounts repeatedly {}, but no more than chance explains.", found, what_pairs_did(pairs)
        )
    largest = groups.iloc[0]
    return fill(
        "**{}** in {} repeatedly {}, more often than chance explains. {}, for example: “{}”",
        counted(int(groups["accounts"].sum()), "account"),
        counted(len(groups), "group"),
        what_pairs_did(pairs),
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
