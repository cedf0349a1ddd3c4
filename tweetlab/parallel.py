"""Run one function over many items, on every core."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Literal, TypeVar

from tweetlab.errors import TweetlabError

Item = TypeVar("Item")
Result = TypeVar("Result")
# Threads suit work done inside Polars or NumPy. Work done in Python needs processes, which take
# half a second to start, so a small job of that kind is better done "here".
Mode = Literal["here", "threads", "processes"]


def workers() -> int:
    """How many items are worked on at once: `TWEETLAB_WORKERS`, or else the cores at hand."""
    if setting := os.environ.get("TWEETLAB_WORKERS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise TweetlabError(f"TWEETLAB_WORKERS={setting!r} is not a positive whole number.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(
    function: Callable[[Item], Result], items: Iterable[Item], mode: Mode = "threads"
) -> Iterator[Result]:
    """Yield each item's result, in order. Only a few results wait in memory at a time."""
    if mode == "here" or workers() == 1 or (isinstance(items, Sequence) and len(items) < 2):
        yield from map(function, items)
    elif mode == "threads":
        with ThreadPoolExecutor(workers()) as threads:
            yield from _in_order(threads, function, items)
    else:
        pool = _process_pool()
        try:
            yield from _in_order(pool, function, items)
        except BaseException:
            pool.shutdown(kill_workers=True)  # type: ignore[call-arg]
            raise


def reduce(
    function: Callable[[Item], Result],
    combine: Callable[[Result, Result], Result],
    items: Sequence[Item],
    mode: Mode = "threads",
) -> Result:
    """Combine the items' results in a balanced tree. `combine` must be associative."""
    stack: list[Result] = []
    for count, result in enumerate(run(function, items, mode), 1):
        while count % 2 == 0:
            result, count = combine(stack.pop(), result), count // 2
        stack.append(result)
    return functools.reduce(combine, stack)


def _in_order(pool: Executor, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _process_pool() -> Executor:
    from joblib.externals.loky import get_reusable_executor

    # Naming the settings makes loky start fresh workers when one of them changes.
    settings = {key: value for key, value in os.environ.items() if key.startswith(("AWS_", "TWEETLAB_"))}
    one_thread = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")
    return get_reusable_executor(workers(), timeout=2, env=settings | one_thread)
