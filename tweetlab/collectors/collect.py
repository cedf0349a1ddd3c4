"""Collect posts from sources into rolling files, S3 or Kafka."""

import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tweetlab.base.arguments import Length, Moment, Names, Place, as_duration, as_limit, as_switch
from tweetlab.base.errors import TweetlabWarning

if TYPE_CHECKING:
    from tweetlab.collectors.run import Collected
    from tweetlab.collectors.sources.services import Origin


def collect(
    source: "Origin",
    to: Place,
    tags: Names = None,
    *,
    query: str | None = None,
    pattern: str | re.Pattern[str] | None = None,
    lang: Names = None,
    since: Moment = None,
    until: Moment = None,
    tz: str = "UTC",
    limit: int | str | None = None,
    mode: str | None = None,
    endpoint: str | Sequence[str] | None = None,
    every: Length | None = None,
    budget: int | str | None = None,
    speed: float | None = None,
    path: str | None = None,
    framing: str | None = None,
    compression: str | None = None,
    roll_records: int | None = None,
    roll_bytes: int | str | None = None,
    roll_age: Length | None = None,
    progress: bool = True,
) -> "Collected":
    """Collect posts from Bluesky, X, Mastodon, Kafka or files, and store each match once.

    An interrupt ends the run cleanly, and the same call again resumes the collection.

    Args:
        source: bluesky, x, mastodon, kafka://HOST:PORT/TOPIC or files to replay; or several of those.
        to: A folder, s3://BUCKET/FOLDER or kafka://HOST:PORT/TOPIC.
        tags: Hashtags, such as rain,snow.
        query: Keywords, such as 'flood OR "heavy rain"'.
        pattern: A regular expression. Case is ignored.
        lang: Language codes, such as en,de.
        since: The first moment.
        until: The moment to end at.
        tz: The zone of those times, unless they name one.
        limit: Stop once the collection has this many posts.
        mode: stream or search; for X also archive or sample.
        endpoint: Another host of the service, or several for several connections.
        every: Repeat a search this often, such as 15min.
        budget: The most posts that this run buys from X. The default is 2,000.
        speed: Replay files at this multiple of their own pace.
        path: The files' names inside the target. The default is {key}/{time}.
        framing: lines, the default, or array.
        compression: none, the default, gzip, zstd, bzip2, xz or lz4.
        roll_records: Close a file at this many records.
        roll_bytes: Close a file at this size. The default is 100MB.
        roll_age: Close files this often. The default is 1h.
        progress: Show a bar or a counter.

    Examples:
        >>> import tweetlab as tl
        >>> tl.collect(tl.SAMPLE, to="posts", limit=100).stored, len(tl.load("posts"))
        (100, 100)
    """
    # The command's help is made from this function, and should not wait for Polars.
    from tweetlab.collectors.matcher import Selection
    from tweetlab.collectors.run import Run, open_sink, stopping_gently
    from tweetlab.collectors.sinks.layout import FileLayout
    from tweetlab.collectors.sources.services import open_sources

    selection = Selection.of(tags, query, pattern, lang, since, until, tz)
    layout = FileLayout.of(path, framing, compression, roll_records, roll_bytes, roll_age)
    sources = open_sources(source, selection, mode=mode, endpoint=endpoint, budget=budget, speed=speed)
    for each in sources:
        if every is not None and not each.live:
            each.repeat_every = as_duration("every", every).seconds
    run = Run(sources, selection, as_limit("limit", limit))
    with stopping_gently(run.interrupt), open_sink(to, layout) as sink:
        collected = run.into(sink, as_switch("progress", progress))
    if collected.unreadable:
        message = f"Records that could not be read, and were not stored: {collected.unreadable:,}."
        warnings.warn(message, TweetlabWarning, stacklevel=2)
    return collected
