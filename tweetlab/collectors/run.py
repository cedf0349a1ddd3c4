"""One run of a collection: it takes up the checkpoint, and routes in rounds until the end or a stop."""

import os
import signal
import sqlite3
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError
from tweetlab.base.progress import progress_bar
from tweetlab.collectors.checkpoint import Checkpoint, state_folder
from tweetlab.collectors.matcher import Matcher, Selection
from tweetlab.collectors.router import VERSION_NAME, Router, deleted_names
from tweetlab.collectors.sinks.files import RollingFiles
from tweetlab.collectors.sinks.kafka import KafkaSink
from tweetlab.collectors.sinks.layout import FileLayout
from tweetlab.collectors.sinks.sink import Sink
from tweetlab.collectors.sources.feed import Feed
from tweetlab.collectors.sources.source import Cursor, Delivery, Source, log
from tweetlab.readers.batch import Gap
from tweetlab.readers.json.files import read_lines
from tweetlab.readers.json.raw import read_blocks

_BAR = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
_COUNTER = "{desc}: {n:,} posts in {elapsed}{postfix}"
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_LIVE = "live "
_ADOPTED_KEY = "_deleted"  # for the deletions of posts whose own key is no longer known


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


class _RunProgress:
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


class Run:
    """The caller closes the sink."""

    def __init__(self, sources: Sequence[Source], selection: Selection, limit: int | None) -> None:
        self._sources, self._selection, self._limit = sources, selection, limit
        self._matchers = {source: Matcher(selection, check_query=not source.searches) for source in sources}
        self._feed: Feed | None = None
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = True
        if self._feed:
            self._feed.stop()

    def into(self, sink: Sink, progress: bool) -> Collected:
        cursors, router = (
            Cursors(sink.checkpoint, self._sources, self._selection),
            Router(sink.checkpoint, sink),
        )
        earlier = sink.checkpoint.get(cursors.count_name) or 0

        def room() -> int | None:
            left = None if self._limit is None else max(self._limit - earlier - router.counts["stored"], 0)
            for source in self._sources:
                source.wanted = left
            return left

        self._feed = Feed(
            self._sources, {source: cursors.load(source, time.time()) for source in self._sources}
        )
        if room() != 0 and not self._interrupted:
            shown = _RunProgress(self._sources, self._selection.since is not None, progress)
            with closing(shown), self._feed as feed:
                for arrivals in feed:
                    for source, deliveries in _by_source(arrivals).items():
                        # What the limit cuts off must come again if the limit is raised.
                        if router.route(deliveries, self._matchers[source], room()):
                            cursors.save(source, deliveries[-1].cursor)
                    if arrivals:
                        sink.checkpoint.set(cursors.count_name, earlier + router.counts["stored"])
                        sink.sync(lambda: self._interrupted)
                        sink.checkpoint.commit()
                    sink.tend()
                    shown.show(router.counts["stored"])
                    if room() == 0:
                        feed.stop()
                        break
        return self._summary(sink.target, router, is_full=room() == 0)

    def _summary(self, target: str, router: Router, is_full: bool) -> Collected:
        is_spent = any(source.is_spent for source in self._sources)
        causes = {"the limit": is_full, "an interrupt": self._interrupted, "the budget": is_spent}
        cause = next((name for name, applies in causes.items() if applies), "the end")
        dollars, keys = sum(source.dollars for source in self._sources), dict(router.keys.most_common())
        return Collected(target, cause, dollars=dollars, keys=keys, gaps=router.gaps, **router.counts)


def _by_source(arrivals: list[tuple[Source, Delivery]]) -> dict[Source, list[Delivery]]:
    deliveries = defaultdict(list)
    for source, delivery in arrivals:
        deliveries[source].append(delivery)
    return deliveries


@contextmanager
def stopping_gently(stop: Callable[[], None]) -> Iterator[None]:
    """Turn the first Ctrl-C, notebook interrupt, SIGTERM or hang-up into `stop`. A second acts as usual."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.getsignal(number) for number in _SIGNALS if is_main}
    earlier = {number: handler for number, handler in earlier.items() if handler is not None}
    if earlier.get(getattr(signal, "SIGHUP", None)) == signal.SIG_IGN:  # nohup
        del earlier[signal.SIGHUP]
    caught: list[int] = []

    def handle(number: int, frame: Any) -> None:
        caught.append(number)
        if number == signal.SIGINT:
            signal.signal(number, earlier[number])
        stop()

    for number in earlier:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    for number in caught:
        if earlier[number] == signal.SIG_DFL:  # the program was meant to end here
            signal.raise_signal(number)


class Cursors:
    """Files each source's cursor under what was asked of it, so that a new question is answered in full."""

    def __init__(self, checkpoint: Checkpoint, sources: Sequence[Source], selection: Selection) -> None:
        self._checkpoint, self._selection = checkpoint, selection
        pattern = selection.pattern and (selection.pattern.pattern, selection.pattern.flags)
        asked = repr(
            (selection.tags, selection.query, pattern, selection.lang, selection.since, selection.until)
        )
        self.count_name = f"stored {asked}"
        self._names: dict[Source, list[str]] = {}
        copies: Counter[str] = Counter()
        for source in sources:
            copies[source.name] += 1
            name = f"{source.name} {copies[source.name]}"
            # A stream goes on where it stopped, whatever the tags are now, unless it is given a new start.
            live = [f"{_LIVE}{name} {since}" for since in (selection.since, None)]
            self._names[source] = live if source.live else [f"{name} {asked}"]

    def load(self, source: Source, now: float) -> Cursor:
        cursor = self._checkpoint.get(self._names[source][0])
        if cursor or not source.live or self._selection.since is not None:
            return cursor or {}
        if heard := self._checkpoint.get("heard"):
            return {"heard": heard}
        if (self._selection.until or now) < now:
            raise TweetlabError("A stream brings new posts, and `until` has passed. Use the mode 'search'.")
        return {}

    def save(self, source: Source, cursor: Cursor) -> None:
        for name in self._names[source]:
            self._checkpoint.set(name, cursor)


def reconcile(sink: RollingFiles, unpublished_seconds: float) -> None:
    """Make the checkpoint agree with a target that was emptied, or that has come without its checkpoint."""
    checkpoint = sink.checkpoint
    is_known = checkpoint.get("reconciled")
    try:
        files = storage.list_files(sink.target, empty_ok=True)
    except OSError as error:
        if is_known and not isinstance(error, PermissionError | FileNotFoundError):
            return  # S3 is down, and the spool will do for now
        raise
    if not files and not sink.has_unpublished:
        checkpoint.forget_posts(keeping=_LIVE)
    elif not is_known and (heard := _adopt(checkpoint, files)):
        checkpoint.set("heard", heard - (unpublished_seconds if storage.is_remote(sink.target) else 0))
    checkpoint.set("reconciled", True)
    checkpoint.commit()


def _adopt(checkpoint: Checkpoint, files: list[storage.File]) -> float:
    """Note the posts of these files as stored, and give the time at which the last one was received."""
    heard = 0.0
    for file in files:
        for lines in read_blocks(file.path) if ".json" in file.path.rpartition("/")[2] else ():
            batch = read_lines(lines)
            posts = batch.posts()
            names = [
                *posts.select(VERSION_NAME).to_series(),
                *(f"{name}\tdeleted" for name in deleted_names(batch)),
            ]
            checkpoint.add(dict.fromkeys(names, _ADOPTED_KEY))
            heard = max(heard, (posts.select(pl.max("received_at").dt.epoch("us")).item() or 0) / 1e6)
    return heard


def _as_target(to: Place) -> str:
    written = to.strip() if isinstance(to, str) else to
    if isinstance(written, str) and written.lower().startswith("kafka://"):
        return "kafka" + written[5:].rstrip("/")
    try:
        target = storage.as_place(written)
    except TweetlabError:
        raise TweetlabError("The target must be a folder, an s3:// URL or a kafka:// address.") from None
    if os.path.isfile(target):
        raise TweetlabError(f"{written} is a file. Name a folder to collect into.")
    return target


@contextmanager
def open_sink(to: Place, layout: FileLayout) -> Iterator[Sink]:
    """The sink for a target. It is closed whatever happens, and a failure to close never hides the cause."""
    folder = state_folder(target := _as_target(to))
    try:
        with closing(Checkpoint(folder, target)) as checkpoint:
            if target.startswith("kafka://"):
                sink: Sink = KafkaSink(target, checkpoint, layout)
            else:
                sink = RollingFiles(target, checkpoint, layout)
            try:
                if isinstance(sink, RollingFiles):
                    reconcile(sink, layout.seconds)
                yield sink
            except BaseException:
                try:
                    sink.close()
                except (OSError, TweetlabError, sqlite3.Error) as error:
                    log.warning("%s", error)
                raise
            sink.close()
    except sqlite3.Error as error:
        raise TweetlabError(f"The checkpoint in {folder} cannot be used: {error}.") from error
