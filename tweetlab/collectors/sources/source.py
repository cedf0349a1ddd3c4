"""What every source has in common: it yields raw records, resumes from a cursor and stops on request."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tweetlab.base.errors import TweetlabError
from tweetlab.base.http import Interruption
from tweetlab.base.times import iso
from tweetlab.collectors.records import split_gaps
from tweetlab.readers.batch import Gap
from tweetlab.readers.record import Deletion

log = logging.getLogger("tweetlab.collect")
Cursor = dict[str, Any]
_FIRST_CONTACT_TRIES = 12  # about 15 seconds


@dataclass
class Delivery:
    """Some raw JSON records, for `readers.json.files.read_lines`, and where to resume after them.

    Records may repeat across deliveries, above all after a reconnect.
    """

    lines: list[bytes]
    cursor: Cursor
    gaps: list[Gap] = field(default_factory=list)
    urgent: bool = False  # the source should not go on until this has been dealt with
    aliases: dict[str, str] = field(default_factory=dict)  # a service's other name for a post, to its id
    withdrawn: list[Deletion] = field(default_factory=list)  # by alias, or by an id prefix that ends in "/"


def back_off(kind: str, failures: int) -> float:
    """Seconds to wait after so many earlier failures in a row. X publishes this schedule; it suits the rest.

    >>> [back_off("network", n) for n in range(3)], [back_off("http", n) for n in range(3)]
    ([0.0, 0.25, 0.5], [5, 10, 20])
    """
    if kind == "network":
        return min(0.25 * failures, 16)
    first, longest = {"http": (5, 320), "rate limit": (60, 960)}[kind]
    return min(first * 2**failures, longest)


class Source(ABC):
    """One connection to posts. It needs no sink, and serves one run.

    Other threads may call `stop`, and read `state` ("connecting", "connected", "waiting" or "stopped"),
    `detail` (why it is waiting) and `progress` (from 0 to 1, or None where no end is in sight).
    """

    # Does it bring what is being posted now? Then it takes the cursor {"heard": seconds since 1970} as the
    # moment when the collection was last complete, and fills in or logs the time since.
    live = False
    searches = False  # has the service already applied the selection's query?

    def __init__(self, name: str) -> None:
        self.name = name  # a checkpoint files the cursor under this, so it says what is being asked for
        self.state, self.detail = "connecting", ""
        self.progress: float | None = None
        self.repeat_every: float | None = None  # seconds until a finished search looks for newer posts
        self.wanted: int | None = None  # how many more posts the caller needs, so that no more are bought
        self.is_spent = False  # did it end because its budget did?
        self.cursor: Cursor = {}
        self._stopping = threading.Event()
        self._failures: Counter[str] = Counter()
        self._ever_connected = False

    def deliveries(self, cursor: Cursor | None = None) -> Iterator[Delivery]:
        """Read from the start, or from an earlier delivery's cursor. Passing faults are waited out."""
        self.cursor = dict(cursor or {})
        try:
            while not self.stopped:
                try:
                    yield from self._read()
                    if self.repeat_every is None:
                        return
                    self._pause(self.repeat_every, "up to date")
                except Interruption as fault:
                    self._wait_out(fault, is_new=not cursor)
        finally:
            self.state = "stopped"

    @property
    def dollars(self) -> float:
        """An estimate of what this run has cost so far."""
        return 0.0

    def stop(self) -> None:
        """Make `deliveries` end, once it has yielded what has already arrived."""
        self._stopping.set()

    @property
    def stopped(self) -> bool:
        return self._stopping.is_set()

    @abstractmethod
    def _read(self) -> Iterator[Delivery]:
        """Read on from `self.cursor` until the end or a stop. After an Interruption it is called again."""

    def _deliver(self, lines: list[bytes], moved: Cursor, **more: Any) -> Delivery:
        self.cursor = {**self.cursor, **moved}
        return Delivery(lines, self.cursor, **more)

    def _stored(self, lines: list[bytes], moved: Cursor) -> Delivery:
        """Deliver records that a collector may have written, with its gap log among them."""
        lines, gaps = split_gaps(lines)
        return self._deliver(lines, moved, gaps=gaps)

    def _connected(self) -> None:
        self.state, self.detail, self._ever_connected = "connected", "", True

    def _recovered(self) -> None:
        """Start the back-off afresh. Only real progress counts: a server may accept and hang up in a loop."""
        self._failures.clear()

    def _show_progress(self, since: float | None, until: float, reached: float | None) -> None:
        """For a search that works back from `until`."""
        if since is not None and reached is not None and since < until:
            self.progress = min(max((until - reached) / (until - since), 0.0), 1.0)

    def _gap(self, since: float, until: float, reason: str) -> list[Gap]:
        if until <= since:
            return []
        log.warning("%s: gap from %s to %s: %s", self.name, iso(since), iso(until), reason)
        return [Gap(iso(since), iso(until), f"{self.name}: {reason}")]

    def _wait_out(self, fault: Interruption, is_new: bool) -> None:
        if is_new and not self._ever_connected and self._failures["network"] >= _FIRST_CONTACT_TRIES:
            raise TweetlabError(f"{self.name} cannot be reached: {fault}") from None
        seconds = back_off(fault.kind, self._failures[fault.kind]) if fault.wait is None else fault.wait
        self._failures[fault.kind] += 1
        if not self.stopped:
            log.warning("%s: %s; trying again in %.4g s", self.name, fault, seconds)
            self._pause(seconds, str(fault))

    def _pause(self, seconds: float, why: str) -> None:
        self.state, self.detail = "waiting", why
        self._stopping.wait(seconds)
        self.state = "connecting"

    def _pause_until(self, moment: float | None, why: str) -> None:
        if moment is not None and moment > time.time():
            self._pause(moment - time.time(), why)
