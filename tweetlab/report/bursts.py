"""Bursts in words."""

from typing import TYPE_CHECKING, Any

from tweetlab.analysis.bursts import burst_events
from tweetlab.base.markdown import Markdown, counted, fill, listing
from tweetlab.plots.style import excerpt
from tweetlab.plots.timelines import event_author
from tweetlab.plots.timelines import event_table as event_table

if TYPE_CHECKING:
    import pandas as pd

MOSTLY = 0.5  # of a burst's posts, from which one text or account is named as its cause


def about_bursts(bursts: "pd.DataFrame", n: int = 3) -> list[Markdown]:
    """A sentence on each of the largest events, in time order."""
    sentences = []
    for event in burst_events(bursts, n).itertuples():
        size = fill("{}, where {} would be usual", counted(event.posts, "post"), _usual(event.expected))
        if event.one_text >= MOSTLY:
            what = fill("one post{} spread", fill(" by **{}**", by) if (by := event_author(event)) else "")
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
