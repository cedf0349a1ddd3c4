"""One run of a collection: rounds of routing, each ending in a checkpoint, until the end or a stop."""

import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from tweetlab.collectors.feed import Feed
from tweetlab.collectors.matcher import Matcher, Selection
from tweetlab.collectors.resuming import Cursors
from tweetlab.collectors.router import Router
from tweetlab.collectors.sink import Sink
from tweetlab.collectors.source import Delivery, Source
from tweetlab.collectors.summary import Collected, Meter

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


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
        cursors, router = Cursors(sink.ledger, self._sources, self._selection), Router(sink.ledger, sink)
        earlier = sink.ledger.get(cursors.count_name) or 0

        def room() -> int | None:
            left = None if self._limit is None else max(self._limit - earlier - router.counts["stored"], 0)
            for source in self._sources:
                source.wanted = left
            return left

        self._feed = Feed(
            self._sources, {source: cursors.load(source, time.time()) for source in self._sources}
        )
        if room() != 0 and not self._interrupted:
            meter = Meter(self._sources, self._selection.since is not None, progress)
            with closing(meter), self._feed as feed:
                for arrivals in feed:
                    for source, deliveries in _by_source(arrivals).items():
                        # What the limit cuts off must come again if the limit is raised.
                        if router.route(deliveries, self._matchers[source], room()):
                            cursors.save(source, deliveries[-1].cursor)
                    if arrivals:
                        sink.ledger.set(cursors.count_name, earlier + router.counts["stored"])
                        sink.sync(lambda: self._interrupted)
                        sink.ledger.commit()
                    sink.tend()
                    meter.show(router.counts["stored"])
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
