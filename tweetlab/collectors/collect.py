"""Collect posts from sources into rolling files, S3 or Kafka."""

import os
import re
import sqlite3
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from tweetlab import storage
from tweetlab.collectors.layout import Layout, as_amount, as_seconds
from tweetlab.collectors.ledger import Ledger
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.resuming import reconcile
from tweetlab.collectors.rolling import RollingFiles
from tweetlab.collectors.run import Run, stopping_gently
from tweetlab.collectors.services import Origin, open_sources
from tweetlab.collectors.sink import Sink
from tweetlab.collectors.source import log
from tweetlab.collectors.summary import Collected
from tweetlab.collectors.targets import state_folder
from tweetlab.corpus.arguments import Moment, Names
from tweetlab.errors import TweetlabError, TweetlabWarning


def collect(
    source: Origin,
    to: str | os.PathLike[str],
    tags: Names = None,
    *,
    query: str | None = None,
    pattern: str | re.Pattern[str] | None = None,
    lang: Names = None,
    since: Moment = None,
    until: Moment = None,
    limit: int | str | None = None,
    mode: str | None = None,
    endpoint: str | Sequence[str] | None = None,
    every: float | str | None = None,
    budget: int | str | None = None,
    speed: float | None = None,
    path: str | None = None,
    framing: str | None = None,
    compression: str | None = None,
    roll_records: int | None = None,
    roll_bytes: int | str | None = None,
    roll_age: float | str | None = None,
    progress: bool = True,
) -> Collected:
    """Store the posts of a source that match, each once. The same call again resumes the collection.

    `source` is "bluesky", "x", "mastodon", a kafka:// address, files to replay, or a list of those. `to` is
    a folder, an s3:// URL or a kafka:// address. An interrupt ends the run cleanly. docs/collecting.md
    describes each argument.

    >>> import tempfile, tweetlab as tl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tl.collect(tl.SAMPLE, to=folder, limit=100).stored, len(tl.load(folder))
    (100, 100)
    """
    selection = Selection.of(tags, query, pattern, lang, since, until)
    layout = Layout.of(path, framing, compression, roll_records, roll_bytes, roll_age)
    budget = None if budget is None else as_amount("budget", budget)
    sources = open_sources(source, selection, mode=mode, endpoint=endpoint, budget=budget, speed=speed)
    for each in sources:
        if every is not None and not each.live:
            each.repeat_every = as_seconds("every", every)
    run = Run(sources, selection, None if limit is None else as_amount("limit", limit))
    with stopping_gently(run.interrupt), _opened(_as_target(to), layout) as sink:
        collected = run.into(sink, progress)
    if collected.unreadable:
        message = f"Records that could not be read, and were not stored: {collected.unreadable:,}."
        warnings.warn(message, TweetlabWarning, stacklevel=2)
    return collected


def _as_target(to: str | os.PathLike[str]) -> str:
    written = os.fspath(to).strip() if isinstance(to, str | os.PathLike) else ""
    if found := re.match(r"(s3|kafka)://(.*)", written, re.IGNORECASE):
        return f"{found[1].lower()}://{found[2].rstrip('/')}"
    if not written or re.match(r"\w\w+:/", written):
        raise TweetlabError("The target must be a folder, an s3:// URL or a kafka:// address.")
    if os.path.isfile(target := storage.absolute(written)):
        raise TweetlabError(f"{written} is a file. Name a folder to collect into.")
    return target


@contextmanager
def _opened(target: str, layout: Layout) -> Iterator[Sink]:
    """The sink for a target. It is closed whatever happens, and a failure to close never hides the cause."""
    folder = state_folder(target)
    try:
        with closing(Ledger(folder, target)) as ledger:
            if target.startswith("kafka://"):
                from tweetlab.collectors.kafka_sink import KafkaSink

                sink: Sink = KafkaSink(target, ledger, layout)
            else:
                sink = RollingFiles(target, ledger, layout)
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
