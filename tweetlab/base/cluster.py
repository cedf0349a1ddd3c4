"""Run work on a Dask cluster. Every task reads its own input, so Dask can redo those of a lost worker."""

import sys
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from operator import itemgetter
from typing import Any

from tweetlab.base.errors import TweetlabError, import_extra

LOCAL = "local"
_CONNECT_SECONDS = 10
_FAN_IN = 4
_clients: dict[str, Any] = {}


def address_of(scheduler: Any) -> str | None:
    """A scheduler as text. It may be given as an address, a Dask client or cluster, "local" or None."""
    if scheduler is None or isinstance(scheduler, str):
        return LOCAL if str(scheduler).lower() == LOCAL else scheduler or None
    if hasattr(scheduler, "submit") and hasattr(scheduler, "scheduler"):
        _clients[scheduler.scheduler.address] = scheduler
        return scheduler.scheduler.address
    if hasattr(scheduler, "scheduler_address"):
        return scheduler.scheduler_address
    raise TweetlabError(f"scheduler={scheduler!r} is not an address such as 'tcp://host:8786', or a client.")


def client_for(scheduler: str | None) -> Any:
    """The client for an address. With no address, the active client, or else None: work on this machine."""
    if scheduler == LOCAL or (scheduler is None and "distributed" not in sys.modules):
        return None
    distributed = import_extra("distributed", "dask")
    if hasattr(distributed.worker.thread_state, "key"):  # inside a task
        return None
    if scheduler is None:
        try:
            return distributed.default_client()
        except ValueError:
            return None
    if scheduler not in _clients or _clients[scheduler].status != "running":
        try:
            _clients[scheduler] = distributed.Client(
                scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise TweetlabError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    return _clients[scheduler]


def threads(client: Any) -> int:
    return max(1, sum(client.nthreads().values()))


def submit(client: Any, function: Callable[[Any], Any], item: Any) -> Any:
    # Inside a partial, Dask does not take the item's tuples and lists for a graph of its own.
    return client.submit(partial(function, item), key=_key(function))


def result(future: Any) -> Any:
    try:
        return future.result()
    except CancelledError as error:
        raise TweetlabError(f"The Dask cluster dropped the work: {error}") from None


def reduce(client: Any, function: Callable, combine: Callable, items: Sequence[Any]) -> Any:
    """Combine the items' results on the workers, in order, so that only the total comes back."""
    return _total(client, combine, [submit(client, function, item) for item in items])


def shuffle(
    client: Any, deal: Callable, finish: Callable, combine: Callable, items: Sequence[Any], buckets: int
) -> Any:
    """The pieces go from worker to worker."""
    dealt, results = [submit(client, deal, item) for item in items], []
    for bucket in range(buckets):
        pieces = client.map(itemgetter(bucket), dealt, key=_key(deal), pure=False)
        results.append(client.submit(finish, pieces, key=_key(finish)))
    return _total(client, combine, results)


def _total(client: Any, combine: Callable, level: list[Any]) -> Any:
    while len(level) > 1:
        groups = (level[start : start + _FAN_IN] for start in range(0, len(level), _FAN_IN))
        level = [client.submit(partial(_fold, combine), *group, key=_key(combine)) for group in groups]
    return result(level[0])


def _fold(combine: Callable, total: Any, *others: Any) -> Any:
    for other in others:
        total = combine(total, other)
    return total


def _key(function: Any) -> str:
    """A task's name, as Dask's dashboard groups it."""
    name = getattr(getattr(function, "func", function), "__name__", "task").strip("_<>")
    return f"tweetlab_{name}-{uuid.uuid4().hex}"
