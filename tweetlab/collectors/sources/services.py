"""From the name of a service, an address or a path to the sources that read it."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from tweetlab.base.arguments import Names, Place, as_limit, as_names, as_whole, check_choice
from tweetlab.base.errors import TweetlabError
from tweetlab.base.settings import secret
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.sources import bluesky, mastodon, x
from tweetlab.collectors.sources.files import Follow, Replay
from tweetlab.collectors.sources.kafka import KafkaSource
from tweetlab.collectors.sources.source import Source
from tweetlab.collectors.sources.x import DEFAULT_BUDGET, XApi

Origin: TypeAlias = "Place | Source | Sequence[Place | Source]"

MODES = {  # the first is the default
    "bluesky": ("stream", "search"),
    "x": ("stream", "search", "archive", "sample"),
    "mastodon": ("stream", "search"),
    "kafka": ("stream", "search"),
    "files": ("search", "stream"),
}


def open_sources(
    origin: Origin,
    selection: Selection | None = None,
    *,
    mode: str | None = None,
    endpoint: str | Sequence[str] | None = None,
    budget: int | str | None = None,
    speed: float | None = None,
    partitions: Names = None,
) -> list[Source]:
    """The sources for "bluesky", "x", "mastodon", a kafka:// address, stored files, or a list of those.

    The mode "stream" goes on until it is stopped, and "search" ends with what is there now. Each endpoint
    is a connection of its own. Nothing is contacted yet.

    >>> [source.name for source in open_sources("bluesky", Selection.of("rain,snow"), mode="search")]
    ['Bluesky search for #rain', 'Bluesky search for #snow']
    """
    endpoints = [endpoint] if isinstance(endpoint, str) else list(endpoint or [""])
    chosen = None if partitions is None else [as_whole("partitions", one, 0) for one in as_names(partitions)]
    sources: list[Source] = []
    for one in list_origins(origin, endpoint):
        if isinstance(one, Source):
            sources.append(one)
            continue
        service = _service_of(one)
        how = (mode or MODES[service][0]).strip().lower()
        check_choice("mode", how, MODES[service])
        if chosen is not None and service != "kafka":
            raise TweetlabError(f"Only a Kafka topic has partitions, and {one} is none.")
        if service == "mastodon" and len(endpoints) > 1 and _has_token_for_unknown_server():
            raise TweetlabError("Set MASTODON_URL to the server that MASTODON_ACCESS_TOKEN belongs to.")
        if service == "files":
            if endpoint:
                raise TweetlabError(f"{one} is no service. Name one of: bluesky, x, mastodon, kafka.")
            sources.append(Follow(one) if how == "stream" else Replay(one, speed))
        elif service == "kafka":
            sources += [KafkaSource(each or str(one), how == "stream", chosen) for each in endpoints]
        else:
            share = (as_limit("budget", budget) or DEFAULT_BUDGET) // len(endpoints)
            for each in endpoints:
                sources += _platform(service, how, selection or Selection(), each or None, share)
    return sources


def list_origins(origin: Any, endpoint: object, *other_types: type) -> list[Any]:
    """One origin or several as a list. Each is a name, a path, a Source or of the `other_types`."""
    origins = list(origin) if isinstance(origin, Sequence) and not isinstance(origin, str) else [origin]
    if not origins:
        raise TweetlabError("No source of posts was given.")
    names = [one for one in origins if not isinstance(one, (Source, *other_types))]
    for one in names:
        if not isinstance(one, str | os.PathLike) or not str(one).strip():
            raise TweetlabError(f"A source is a service, a kafka:// address or raw files, not {one!r:.60}.")
    if endpoint and len(set(map(_service_of, names))) > 1:  # one service's key would go to another's host
        raise TweetlabError(
            "An endpoint belongs to one service, and several sources were named. Set MASTODON_URL for a"
            " Mastodon server, or run each source alone."
        )
    return origins


def _service_of(origin: Place) -> str:
    name = origin.strip().lower() if isinstance(origin, str) else ""
    name = "kafka" if name.startswith("kafka://") else {"twitter": "x"}.get(name, name)
    return name if name in MODES else "files"


def _has_token_for_unknown_server() -> bool:
    return bool(secret("MASTODON_ACCESS_TOKEN")) and not secret("MASTODON_URL")


def _platform(
    service: str, mode: str, selection: Selection, endpoint: str | None, budget: int
) -> list[Source]:

    tags: Sequence[str | None] = selection.spelled_tags or [None]
    if service == "mastodon":
        kind = mastodon.MastodonStream if mode == "stream" else mastodon.MastodonTimeline
        return [kind(selection, tag, endpoint) for tag in tags]
    if service == "bluesky":
        if mode == "stream":
            return [bluesky.Jetstream(selection, endpoint)]
        return [bluesky.BlueskySearch(selection, tag, endpoint) for tag in tags]
    api = XApi(endpoint, budget)
    if mode in ("stream", "sample"):
        return [x.XStream(selection, api, sample=mode == "sample")]
    return [x.XSearch(selection, api, archive=mode == "archive")]
