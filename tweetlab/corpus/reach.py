"""Before a cluster is used, check that its workers can do the same work on the same files."""

import uuid
from collections.abc import Sequence

from tweetlab import cluster, parallel, storage
from tweetlab.corpus import cache
from tweetlab.errors import TweetlabError

_WAIT_SECONDS = 120


def check_workers(scheduler: parallel.Scheduler, root: str, sources: Sequence[str]) -> None:
    if not (client := cluster.client_for(scheduler)):
        return
    try:
        client.wait_for_workers(1, _WAIT_SECONDS)
    except TimeoutError:
        raise TweetlabError(f"The Dask cluster has had no workers for {_WAIT_SECONDS} seconds.") from None
    probe = cache.part_path(root, uuid.uuid4().hex[:24], "probe")
    cache.local_folder(root)
    storage.write_bytes(probe, b"probe")
    try:
        answers = client.run(_problem, cache.code_version(), [probe, *sources], on_error="return")
    finally:
        storage.delete(probe)
    for worker, answer in answers.items():
        if isinstance(answer, str | ImportError):  # any other error is a worker that has just been lost
            raise TweetlabError(f"The Dask worker at {worker} cannot take part: {answer}.")


def _problem(version: str, paths: Sequence[str]) -> str | None:
    if cache.code_version() != version:
        return "its tweetlab or libraries differ from this machine's; install the same versions"
    try:
        unseen = [path for path in paths if not storage.find(path)]
    except (OSError, TweetlabError) as error:
        return str(error)
    if paths[0] in unseen:
        return "it cannot see the cache; set TWEETLAB_CACHE to a folder in S3 or on a shared disk"
    return f"it cannot see {unseen[0]}; keep the posts in S3 or on a shared disk" if unseen else None
