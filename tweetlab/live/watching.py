"""Start counting a stream."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tweetlab.base.arguments import Moment, Names, as_moment

if TYPE_CHECKING:
    from tweetlab.live.counting import Live
    from tweetlab.live.intake import Origins


def watch(
    source: "Origins",
    tags: Names = None,
    *,
    query: str | None = None,
    lang: Names = None,
    at: Moment = None,
    tz: str = "UTC",
    mode: str | None = None,
    endpoint: str | Sequence[str] | None = None,
    budget: int | str | None = None,
    speed: float | None = None,
    partitions: Names = None,
) -> "Live":
    """Count the posts of any source of `tl.collect` as they arrive, each once, in bounded memory.

    Files and Kafka topics are read from their start, and then followed.

    Args:
        source: bluesky, x, mastodon, kafka://HOST:PORT/TOPIC or files; or several of those.
        tags: Count only posts with these hashtags.
        query: Count only posts with these keywords.
        lang: Count only posts in these languages.
        at: Stop the clock at this past moment.
        tz: The zone of that time, unless it names one.
        mode: stream, the default, or another mode of collecting.
        endpoint: Another host of the service, or several for several connections.
        budget: The most posts to buy from X. The default is 2,000.
        speed: Replay files at this multiple of their own pace.
        partitions: Read only these partitions of a Kafka topic.

    Examples:
        >>> import tweetlab as tl
        >>> with tl.watch(tl.SAMPLE, mode="search") as live:
        ...     live.wait(), live.stats("day").posts < live.stats().posts == len(tl.load(tl.SAMPLE))
        (True, True)
    """
    # The dashboard command's help is made from this function, and should not wait for Polars.
    from tweetlab.collectors.matcher import Selection
    from tweetlab.live.counting import Live
    from tweetlab.live.intake import Intake, PostFilter, open_origins
    from tweetlab.live.tracker import Clock, Limits, Tracker

    selection, moment = Selection.of(tags, query, lang=lang), as_moment(at, tz)
    sources, corpora = open_origins(
        source,
        selection,
        is_past=bool(moment) or speed is not None,
        mode=mode,
        endpoint=endpoint,
        budget=budget,
        speed=speed,
        partitions=partitions,
    )
    clock = Clock(moment, ticking=any(each.live for each in sources))
    return Live(
        Intake(sources, corpora, PostFilter(selection, moment)), Tracker(clock, Limits(), selection.tags)
    )
