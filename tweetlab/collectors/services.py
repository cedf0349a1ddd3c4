"""From the name of a service, an address or a path to the sources that read it."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from tweetlab.collectors.credentials import secret
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.source import Source
from tweetlab.collectors.x_api import DEFAULT_BUDGET, XApi
from tweetlab.errors import TweetlabError, check_choice

Origin: TypeAlias = "str | os.PathLike[str] | Source | Sequence[str | os.PathLike[str] | Source]"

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
    budget: int | None = None,
    speed: float | None = None,
) -> list[Source]:
    """The sources for "bluesky", "x", "mastodon", a kafka:// address, stored files, or a list of those.

    The mode "stream" goes on until it is stopped, and "search" ends with what is there now. Each endpoint
    is a connection of its own. Nothing is contacted yet.

    >>> [source.name for source in open_sources("bluesky", Selection.of("rain,snow"), mode="search")]
    ['Bluesky search for #rain', 'Bluesky search for #snow']
    """
    endpoints = [endpoint] if isinstance(endpoint, str) else list(endpoint or [""])
    sources: list[Source] = []
    for one in list_origins(origin, endpoint):
        if isinstance(one, Source):
            sources.append(one)
            continue
        service = _service_of(one)
        how = (mode or MODES[service][0]).strip().lower()
        check_choice("mode", how, MODES[service])
        if service == "mastodon" and len(endpoints) > 1 and _has_token_for_unknown_server():
            raise TweetlabError("Set MASTODON_URL to the server that MASTODON_ACCESS_TOKEN belongs to.")
        if service == "files":
            if endpoint:
                raise TweetlabError(f"{one} is no service. Name one of: bluesky, x, mastodon, kafka.")
            sources.append(_files(one, how, speed))
        elif service == "kafka":
            sources += [_kafka(each or str(one), how) for each in endpoints]
        else:
            share = (DEFAULT_BUDGET if budget is None else budget) // len(endpoints)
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


def _service_of(origin: str | os.PathLike[str]) -> str:
    name = origin.strip().lower() if isinstance(origin, str) else ""
    name = "kafka" if name.startswith("kafka://") else {"twitter": "x"}.get(name, name)
    return name if name in MODES else "files"


def _has_token_for_unknown_server() -> bool:
    return bool(secret("MASTODON_ACCESS_TOKEN")) and not secret("MASTODON_URL")


def _files(path: str | os.PathLike[str], mode: str, speed: float | None) -> Source:
    from tweetlab.collectors.follow import Follow
    from tweetlab.collectors.replay import Replay

    return Follow(path) if mode == "stream" else Replay(path, speed)


def _kafka(address: str, mode: str) -> Source:
    from tweetlab.collectors.kafka import KafkaSource

    return KafkaSource(address, follow=mode == "stream")


def _platform(
    service: str, mode: str, selection: Selection, endpoint: str | None, budget: int
) -> list[Source]:
    from tweetlab.collectors import bluesky_search, jetstream, mastodon, x_search, x_stream

    tags: Sequence[str | None] = selection.spelled_tags or [None]
    if service == "mastodon":
        kind = mastodon.MastodonStream if mode == "stream" else mastodon.MastodonTimeline
        return [kind(selection, tag, endpoint) for tag in tags]
    if service == "bluesky":
        if mode == "stream":
            return [jetstream.Jetstream(selection, endpoint)]
        return [bluesky_search.BlueskySearch(selection, tag, endpoint) for tag in tags]
    api = XApi(endpoint, budget)
    if mode in ("stream", "sample"):
        return [x_stream.XStream(selection, api, sample=mode == "sample")]
    return [x_search.XSearch(selection, api, archive=mode == "archive")]
