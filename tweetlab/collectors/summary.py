"""What a run of the collector did, while it runs and when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tweetlab.collectors.source import Source
from tweetlab.progress import progress_bar
from tweetlab.readers.batch import Gap

_BAR = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
_COUNTER = "{desc}: {n:,} posts in {elapsed}{postfix}"


@dataclass(frozen=True, repr=False)
class Collected:
    """One run's figures. `keys` has the number of posts stored under each key.

    >>> Collected("rain", "the limit", received=9, stored=2, repeated=1)
    Stored 2 of 9 posts in rain, and stopped at the limit. Repeats dropped: 1.
    """

    target: str
    stopped_at: str  # "the end", "the limit", "the budget" or "an interrupt"
    received: int = 0
    stored: int = 0
    repeated: int = 0
    deleted: int = 0
    unreadable: int = 0
    dollars: float = 0.0
    keys: dict[str, int] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)

    def __repr__(self) -> str:
        counts = {"Repeats dropped": self.repeated, "Deletions recorded": self.deleted}
        counts |= {"Unreadable records": self.unreadable, "Gaps logged": len(self.gaps)}
        remarks = [f" {name}: {count:,}." for name, count in counts.items() if count]
        cost = f" Estimated cost: ${self.dollars:,.2f}." if self.dollars else ""
        stored = f"Stored {self.stored:,} of {self.received:,} posts in {self.target}"
        return f"{stored}, and stopped at {self.stopped_at}.{''.join(remarks)}{cost}"


class Meter:
    """A bar for a search over a date range, and a counter for anything else."""

    def __init__(self, sources: Sequence[Source], has_range: bool, shown: bool) -> None:
        self._sources = sources
        self._is_bar = has_range and not any(source.live for source in sources)
        self._bar = progress_bar("Collecting", 100 if self._is_bar else None, " posts", shown)
        self._bar.bar_format = _BAR if self._is_bar else _COUNTER

    def show(self, stored: int) -> None:
        dollars = sum(source.dollars for source in self._sources)
        remarks = [f"{stored:,} posts" if self._is_bar else "", f"about ${dollars:,.2f}" if dollars else ""]
        remarks += {source.detail for source in self._sources if source.state == "waiting"}
        self._bar.set_postfix_str(", ".join(filter(None, remarks)), refresh=False)
        percent = 100 * sum(source.progress or 0 for source in self._sources) / len(self._sources)
        self._bar.update((percent if self._is_bar else stored) - self._bar.n)

    def close(self) -> None:
        self._bar.close()
