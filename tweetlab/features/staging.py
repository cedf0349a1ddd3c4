"""A cluster's workers cannot see this machine's folders, so files pass to and from them through the cache."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from tweetlab import cluster, parallel, storage
from tweetlab.corpus import cache
from tweetlab.corpus.reach import check_workers
from tweetlab.features.folder import names_in, remove


@contextmanager
def within_reach(folder: str, scheduler: parallel.Scheduler, bring_back: bool) -> Iterator[str]:
    """Give a folder with the same files that the workers can use; it is `folder` itself if they can."""
    if storage.is_remote(folder) or not cluster.client_for(scheduler):
        yield folder
        return
    check_workers(scheduler, root := cache.root(), [])
    home, name = f"{root}/derived", f"{uuid.uuid4().hex[:24]}.features"
    staged = f"{home}/{name}"
    try:
        _copy(folder, staged)
        yield staged
        if bring_back:
            _copy(staged, folder)
    finally:
        remove(home, {f"{name}/{file}" for file in names_in(staged)})


def _copy(source: str, target: str) -> None:
    def copy(name: str) -> None:
        storage.write_bytes(f"{target}/{name}", storage.read_bytes(f"{source}/{name}"))

    list(parallel.run(copy, sorted(names_in(source))))
