"""Run one function over many items, on every core of this machine or on a Dask cluster."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar

from tweetlab import cluster
from tweetlab.cluster import LOCAL
from tweetlab.errors import TweetlabError

Item = TypeVar("Item")
Result = TypeVar("Result")
# Threads suit work done inside Polars or NumPy. Work done in Python needs processes, which take
# half a second to start, so a small job of that kind is better done "here". A cluster takes all three.
Mode = Literal["here", "threads", "processes"]
# A Dask scheduler's address; LOCAL; or None for the active Dask client, if there is one.
Scheduler: TypeAlias = str | None

_IDLE_SECONDS = 3
# A worker needs for each part what it freed after the last, and fresh pages from the system are slow.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}


def workers(scheduler: Scheduler = LOCAL) -> int:
    """How many items are worked on at once: the cluster's threads, `TWEETLAB_WORKERS`, or the cores."""
    if client := cluster.client_for(scheduler):
        return cluster.threads(client)
    if setting := os.environ.get("TWEETLAB_WORKERS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise TweetlabError(f"TWEETLAB_WORKERS={setting!r} is not a positive whole number.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    mode: Mode = "threads",
    scheduler: Scheduler = LOCAL,
) -> Iterator[Result]:
    """Yield each item's result, in order. Only a few results wait in memory at a time."""
    if client := cluster.client_for(scheduler):
        futures = _ahead(partial(cluster.submit, client, function), items, 4 * cluster.threads(client))
        yield from map(cluster.result, futures)
    elif mode == "here" or workers() == 1 or (isinstance(items, Sequence) and len(items) < 2):
        yield from map(function, items)
    elif mode == "threads":
        with ThreadPoolExecutor(workers()) as threads:
            yield from map(Future.result, _ahead(lambda item: threads.submit(function, item), items))
    else:
        pool = _process_pool()
        try:
            yield from map(Future.result, _ahead(lambda item: pool.submit(function, item), items))
        except BaseException:
            pool.shutdown(kill_workers=True)  # type: ignore[call-arg]
            raise


def reduce(
    function: Callable[[Item], Result],
    combine: Callable[[Result, Result], Result],
    items: Sequence[Item],
    mode: Mode = "threads",
    scheduler: Scheduler = LOCAL,
) -> Result:
    """Combine the items' results in a tree. `combine` must be associative, and change neither argument."""
    if client := cluster.client_for(scheduler):
        return cluster.reduce(client, function, combine, items)
    stack: list[Result] = []
    for count, result in enumerate(run(function, items, mode), 1):
        while count % 2 == 0:
            result, count = combine(stack.pop(), result), count // 2
        stack.append(result)
    return functools.reduce(combine, stack)


def shuffle(
    deal: Callable[[Item], Sequence[Any]],
    finish: Callable[[list[Any]], Result],
    combine: Callable[[Result, Result], Result],
    items: Sequence[Item],
    buckets: int,
    scheduler: Scheduler = LOCAL,
) -> Result:
    """`deal` cuts an item into a piece for each bucket. `finish` gets one bucket's pieces; results add."""
    if client := cluster.client_for(scheduler):
        return cluster.shuffle(client, deal, finish, combine, items, buckets)
    return reduce(finish, combine, [list(pieces) for pieces in zip(*run(deal, items), strict=True)])


def _ahead(submit: Callable[[Item], Any], items: Iterable[Item], waiting: int = 0) -> Iterator[Any]:
    """Each item's future, in order, with the next few already submitted."""
    pending: deque[Any] = deque()
    waiting = waiting or 2 * workers()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > waiting:
                yield pending.popleft()
        while pending:
            yield pending.popleft()
    finally:
        for future in pending:
            future.cancel()


def _process_pool() -> Executor:
    from joblib.externals.loky import get_reusable_executor

    # Naming the settings makes loky start fresh workers when one of them changes.
    settings = {key: value for key, value in os.environ.items() if key.startswith(("AWS_", "TWEETLAB_"))}
    one_thread = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")
    return get_reusable_executor(workers(), timeout=_IDLE_SECONDS, env=settings | one_thread | _KEEP_MEMORY)
