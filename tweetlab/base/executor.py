"""Run one function over many items: on threads, on joblib's processes or on a Dask cluster."""

import ctypes
import functools
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from tweetlab.base import cluster
from tweetlab.base.arguments import as_whole
from tweetlab.base.settings import setting

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_PROCESSES = 1.5  # seconds of work in Python; with less, starting processes costs more than it saves
_IDLE_SECONDS = 3
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's names for two settings of malloc


@dataclass(frozen=True)
class Executor:
    """Where work runs. `scheduler` is a Dask address, "local", or None for the active Dask client if any.

    On this machine, work inside Polars and NumPy runs on threads. A caller whose work is done in Python
    gives a rough guess of its `seconds` on one core, and enough of those get processes.

    >>> Executor().reduce(len, max, ["a", "abc"])
    3
    """

    scheduler: str | None = cluster.LOCAL

    @classmethod
    def of(cls, scheduler: Any) -> "Executor":
        """From a user's `scheduler=`, which may also be a Dask client or cluster."""
        return cls(cluster.address_of(scheduler))

    @property
    def client(self) -> Any:
        """The Dask client, or None for this machine."""
        return cluster.client_for(self.scheduler)

    @property
    def workers(self) -> int:
        """The cluster's threads; `joblib.parallel_config`'s `n_jobs`; `TWEETLAB_WORKERS`; or the cores."""
        if client := self.client:
            return cluster.threads(client)
        if "joblib" in sys.modules:  # or else nobody has configured it
            import joblib

            with joblib.parallel_config() as config:
                if isinstance(config["n_jobs"], int):
                    return joblib.effective_n_jobs(config["n_jobs"])
        if chosen := setting("TWEETLAB_WORKERS"):
            return as_whole("TWEETLAB_WORKERS", chosen)
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], seconds: float = 0
    ) -> Iterator[Result]:
        """Yield each item's result, in order."""
        if client := self.client:
            futures = _ahead(partial(cluster.submit, client, function), items, 4 * self.workers)
            yield from map(cluster.result, futures)
        elif (isinstance(items, Sequence) and len(items) < 2) or (workers := self.workers) == 1:
            yield from map(function, items)
        elif seconds > WORTH_PROCESSES:
            yield from _in_processes(function, items, workers)
        else:  # joblib would poll for these results, which takes longer than many of the tasks
            with ThreadPoolExecutor(workers) as threads:
                yield from map(
                    Future.result, _ahead(lambda item: threads.submit(function, item), items, 2 * workers)
                )

    def reduce(
        self,
        function: Callable[[Item], Result],
        combine: Callable[[Result, Result], Result],
        items: Sequence[Item],
    ) -> Result:
        """Combine the items' results in a tree. `combine` is associative, and changes neither argument."""
        if client := self.client:
            return cluster.reduce(client, function, combine, items)
        stack: list[Result] = []
        for count, result in enumerate(self.map(function, items), 1):
            while count % 2 == 0:
                result, count = combine(stack.pop(), result), count // 2
            stack.append(result)
        return functools.reduce(combine, stack)

    def shuffle(
        self,
        deal: Callable[[Item], Sequence[Any]],
        finish: Callable[[list[Any]], Result],
        combine: Callable[[Result, Result], Result],
        items: Sequence[Item],
        buckets: int,
    ) -> Result:
        """`deal` cuts an item into a piece for each bucket. `finish` takes a bucket's pieces; results add."""
        if client := self.client:
            return cluster.shuffle(client, deal, finish, combine, items, buckets)
        return self.reduce(
            finish, combine, [list(pieces) for pieces in zip(*self.map(deal, items), strict=True)]
        )


HERE = Executor()  # for work on what only this machine can reach


def _ahead(submit: Callable[[Item], Any], items: Iterable[Item], waiting: int) -> Iterator[Any]:
    """Each item's future, in order, with the next few already submitted."""
    pending: deque[Any] = deque()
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


def _in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    # With the settings among its arguments, joblib starts fresh workers when one of them changes.
    settings = {key: value for key, value in os.environ.items() if key.startswith(("AWS_", "TWEETLAB_"))}
    pool = {"initializer": _prepare_worker, "initargs": (settings,), "idle_worker_timeout": _IDLE_SECONDS}
    # A backend that cannot stream its results forks this process, which Polars' threads do not survive.
    backend = None if get_active_backend()[0].supports_return_generator else "loky"
    run = Parallel(workers, backend, return_as="generator", batch_size=1, max_nbytes=None, **pool)
    return run(delayed(function)(item) for item in items)


def _prepare_worker(settings: dict[str, str]) -> None:
    os.environ.update(settings, POLARS_MAX_THREADS="1")
    # A worker needs for each part what it freed after the last, and fresh pages from the system are slow.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)
