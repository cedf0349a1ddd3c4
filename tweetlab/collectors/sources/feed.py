"""Several sources as one, each read by a thread of its own so that slow work never stalls a connection."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from tweetlab.collectors.sources.source import Cursor, Delivery, Source

_MAX_WAITING_BYTES = 16 << 20
_GRACE_SECONDS = 3  # for a request that is under way at a stop


class Feed:
    """Gives what has arrived from all sources, as a list, every `interval` seconds or when much is waiting.

    The list is empty when nothing came. A source's error stops the others, and is raised after the last list.


    """

    def __init__(
        self,
        sources: Sequence[Source],
        cursors: Mapping[Source, Cursor] | None = None,
        interval: float = 0.25,
    ) -> None:
        self.sources, self._cursors, self._interval = sources, cursors or {}, interval
        self._changed = threading.Condition()
        self._waiting: list[tuple[Source, Delivery]] = []
        self._bytes = self._taken = self._finished = 0
        self._running = len(sources)
        self._due = self._closed = False
        self._deadline = float("inf")
        self._error: Exception | None = None
        self._threads = [threading.Thread(target=self._pump, args=[each], daemon=True) for each in sources]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:  # so that the connections are closed
            thread.join(max(self._deadline - time.monotonic(), 0))

    def stop(self) -> None:
        """End the iteration after what has arrived. Safe from any thread and from a signal handler."""
        self._deadline = min(self._deadline, time.monotonic() + _GRACE_SECONDS)
        for source in self.sources:
            source.stop()

    def __iter__(self) -> Iterator[list[tuple[Source, Delivery]]]:
        last = False
        while not last:
            with self._changed:
                self._changed.wait_for(lambda: self._due or not self._running, self._interval)
                arrivals, self._waiting, self._bytes, self._due = self._waiting, [], 0, False
                last = not self._running or (not arrivals and time.monotonic() > self._deadline)
                self._taken += 1
                self._changed.notify_all()
            yield arrivals
            with self._changed:
                self._finished += 1
                self._changed.notify_all()
        if self._error:
            raise self._error

    def _pump(self, source: Source) -> None:
        try:
            for delivery in source.deliveries(self._cursors.get(source)):
                self._hand_over(source, delivery)
        except Exception as error:
            self._error = self._error or error
            self.stop()
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _hand_over(self, source: Source, delivery: Delivery) -> None:
        with self._changed:
            self._waiting.append((source, delivery))
            self._bytes += sum(map(len, delivery.lines))
            if delivery.urgent or self._bytes >= _MAX_WAITING_BYTES:
                self._due, turn = True, self._taken + 1
                self._changed.notify_all()
                self._changed.wait_for(
                    lambda: self._closed or (self._finished if delivery.urgent else self._taken) >= turn
                )
