"""Statistics that keep themselves up to date, and those of a past moment."""

import threading
import warnings
from typing import Any, Self

import msgspec
import polars as pl

from tweetlab.analysis.stats import Stats
from tweetlab.base.arguments import Moment, Names, as_moment
from tweetlab.base.errors import TweetlabError, TweetlabWarning
from tweetlab.collectors.matcher import Selection
from tweetlab.live.intake import Intake, Origins, PostFilter, open_origins
from tweetlab.live.tracker import EXACT, Clock, Snapshot, Tracker, as_window
from tweetlab.live.windows import EVER
from tweetlab.text.rules import as_tags


class Live:
    """What `tl.watch` returns. It counts in the background until its sources end, or until `stop`.

    >>> import tweetlab as tl
    >>> with tl.watch(tl.SAMPLE, mode="search") as live:
    ...     live.wait(), live.state
    (True, 'finished')
    """

    def __init__(self, intake: Intake, tracker: Tracker) -> None:
        self.sources = intake.sources
        self._intake, self._tracker = intake, tracker
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._count, name="tweetlab live", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Live statistics of {self._tracker.posts:,} posts, {self.state}>"

    def _repr_markdown_(self) -> str:
        return self.stats()._repr_markdown_()

    @property
    def state(self) -> str:
        """One of "running", "finished" and "failed"."""
        return "failed" if self._error else "running" if self._thread.is_alive() else "finished"

    def stats(self, window: str = EVER, tag: str | None = None) -> Stats:
        """The posts so far, or those of the last "second", "minute" and so on. A source's error is raised."""
        self.wait(0)
        return self._view(tag).stats(window)

    def to_dict(self, window: str = EVER, tag: str | None = None, n: int | None = 10) -> dict[str, Any]:
        """The figures that the dashboard shows, with the state of each connection."""
        state = self.state  # first, so that "finished" never comes with figures that are not final
        return self._view(tag).figures(window, n) | {
            "tag": _as_tag(tag),
            "state": state,
            "error": self._error and str(self._error),
            "sources": [{"name": s.name, "state": s.state, "detail": s.detail} for s in self.sources],
            "gaps": msgspec.to_builtins(self._intake.gaps),
            "repeats": self._tracker.repeats,
            "unreadable": self._intake.unreadable,
        }

    def wait(self, timeout: float | None = None) -> bool:
        """Wait for the sources to end, and say whether they have. A source's error is raised here."""
        self._thread.join(timeout)
        if self._error:
            raise self._error
        return not self._thread.is_alive()

    def stop(self) -> None:
        """Close the connections, and count what has arrived. The figures stay."""
        self._intake.stop()
        self._thread.join()

    def _view(self, tag: str | None) -> Snapshot:
        return self._tracker.view(_as_tag(tag))

    def _count(self) -> None:
        try:
            for posts in self._intake:
                self._tracker.add(posts)
        except Exception as error:
            self._error = error
        except KeyboardInterrupt:  # Polars raises it in whichever thread is using it
            self._error = TweetlabError("An interrupt stopped the counting.")


def _as_tag(tag: str | None) -> str | None:
    tags = [each for each in as_tags(tag) if each != "#"]
    if len(tags) > 1:
        raise TweetlabError(f"Filter by one tag at a time, not {len(tags)}.")
    return tags[0] if tags else None


def replay(
    source: Origins,
    at: Moment = None,
    window: str = EVER,
    *,
    tags: Names = None,
    tz: str | None = "UTC",
    partitions: Names = None,
) -> Stats:
    """The live statistics as they stood at a moment, rebuilt exactly from stored files or a Kafka topic.

    It counts the posts received by `at`, which is in `tz` unless it names a zone. The default is all.
    `partitions` reads only those of a Kafka topic.

    >>> import tweetlab as tl
    >>> tl.replay(tl.SAMPLE, at="2024-01-16 12:00", window="hour").first.hour
    11
    """
    selection, moment, window = Selection.of(tags), as_moment(at, tz), as_window(window)
    intake = Intake(
        *open_origins(source, selection, is_past=True, partitions=partitions), PostFilter(selection, moment)
    )
    tracker, is_edit, edits = Tracker(Clock(moment), EXACT), pl.col("edited_at").is_not_null(), []
    for posts in intake:
        tracker.add(posts.filter(~is_edit))
        edits.append(posts.filter(is_edit))
    if edits:  # the version that came first is the one that was counted, whichever file holds it
        tracker.add(pl.concat(edits).sort("edited_at"))
    for count, noun, cause in [
        (intake.unreadable, "record", "could not be read"),
        (intake.unplaced, "post", "had no usable time"),
    ]:
        if count:
            message = f"{count:,} {noun}{'s' * (count != 1)} {cause}, and did not count."
            warnings.warn(message, TweetlabWarning, stacklevel=2)
    return tracker.view().stats(window)
