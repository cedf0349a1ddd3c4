"""A Mastodon server's hashtag timeline and stream. Without a tag, they are its public timeline's."""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from tweetlab.base.errors import TweetlabError
from tweetlab.base.http import Session, checked_endpoint, json_of
from tweetlab.base.settings import secret
from tweetlab.base.times import seconds_of
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.records import stamped
from tweetlab.collectors.sources.source import Cursor, Delivery, Source
from tweetlab.collectors.sources.streaming import stream_lines
from tweetlab.readers.json.raw import to_line
from tweetlab.readers.record import Deletion

_PAGE = 40
Status = dict[str, Any]


class MastodonTimeline(Source):
    """Pages from the newest post back. Once done, a later run fetches only what has been posted since."""

    def __init__(
        self, selection: Selection, tag: str | None = None, endpoint: str | None = None, timeout: float = 60
    ) -> None:
        if not (endpoint := endpoint or secret("MASTODON_URL")):
            raise TweetlabError("Name the Mastodon server: give an endpoint, or set MASTODON_URL.")
        self._session = Session(endpoint, None, timeout)
        # A token belongs to one server, and any other could post in the user's name with it.
        if checked_endpoint(secret("MASTODON_URL") or endpoint, "https", "http") == self._session.endpoint:
            self._session.token = secret("MASTODON_ACCESS_TOKEN")
        self._host, self._selection = urlsplit(self._session.endpoint).netloc, selection
        self._tag = tag.removeprefix("#") if tag else None
        super().__init__(
            f"Mastodon {'stream' if self.live else 'timeline'} of {tag or 'all'} on {self._host}"
        )

    def _read(self) -> Iterator[Delivery]:
        if "recent" in self.cursor:
            yield from self._page_forward()
        if not self.cursor.get("reached_start") or "recent" not in self.cursor:
            yield from self._page_back(self._selection.since)

    def _page_back(self, since: float | None) -> Iterator[Delivery]:
        while (page := self._page({"max_id": self.cursor.get("max_id")})) is not None:
            oldest = min(page, key=_order, default={})
            reached = seconds_of(oldest.get("created_at"))
            done = oldest.get("id") in (None, self.cursor.get("max_id"))
            done = done or (since is not None and reached is not None and reached < since)
            self._show_progress(since, self._selection.until or time.time(), since if done else reached)
            moved = {"max_id": None if done else oldest["id"], "reached_start": done}
            wanted = [
                status for status in page if (seconds_of(status.get("created_at")) or 0) >= (since or 0)
            ]
            yield self._statuses(wanted, moved | self._anchors(page), urgent=True)
            if done:
                return

    def _page_forward(self) -> Iterator[Delivery]:
        # From a page before the newest post seen: those from other servers arrive late, with earlier ids.
        after = self.cursor["recent"][0]
        while page := self._page({"min_id": after}):
            yield self._statuses(page, self._anchors(page), urgent=True)
            if after == (after := max(page, key=_order)["id"]):
                return

    def _page(self, bounds: dict[str, str | None]) -> list[Status] | None:
        """One page, or None after a stop."""
        self._pause_until(self._session.resume_at, "keeping to the rate limit")
        if self.stopped:
            return None
        timeline = f"tag/{quote(self._tag, safe='')}" if self._tag else "public"
        reply = self._session.get(f"/api/v1/timelines/{timeline}", params={"limit": _PAGE, **bounds})
        is_unknown_tag = reply.status_code == 404 and "Record not found" in reply.text
        page = [] if is_unknown_tag else json_of(self._checked(reply), list)
        self._connected()
        if not self.live:
            self._recovered()
        return page

    def _checked(self, reply: requests.Response) -> requests.Response:
        self._session.raise_if_passing(reply)
        if not reply.ok:
            advice = (
                " Set MASTODON_ACCESS_TOKEN to a user's token."
                if reply.status_code in (401, 403, 422)
                else ""
            )
            raise TweetlabError(
                f"{self._host} refused the request ({self._session.describe(reply)}).{advice}"
            )
        return reply

    def _anchors(self, statuses: list[Status]) -> Cursor:
        """The ids of the last page's worth of posts. A backdated one must not drag the next poll far back."""
        recent = self.cursor.get("recent", [])
        newer = [each for each in statuses if not recent or _order(each) > _order({"id": recent[-1]})]
        return (
            {"recent": [*recent, *(each["id"] for each in sorted(newer, key=_order))][-_PAGE:]}
            if newer
            else {}
        )

    def _statuses(self, statuses: list[Status], moved: Cursor, **more: Any) -> Delivery:
        aliases = {self._alias(status["id"]): status["uri"] for status in statuses if "uri" in status}
        return self._deliver(stamped(map(to_line, statuses), time.time()), moved, aliases=aliases, **more)

    def _alias(self, local_id: str) -> str:
        """A deletion names a post only by its id on this server."""
        return f"{self._host} {local_id}"


class MastodonStream(MastodonTimeline):
    """Posts and deletions as they happen. After an outage it reads the timeline for what it missed."""

    live = True

    def _read(self) -> Iterator[Delivery]:
        since, until = self._selection.since, self._selection.until
        self._pause_until(since, "the time frame has not begun")
        if self.stopped:
            return
        path = f"/api/v1/streaming/{'hashtag' if self._tag else 'public'}"
        with self._checked(self._streaming_host().open_stream(path, {"tag": self._tag})) as reply:
            self._connected()
            connected_at = time.time()
            if (heard := self.cursor.get("heard", since)) is not None:
                yield from self._catch_up(heard, min(connected_at, until or connected_at))
            if self.stopped:
                return
            yield self._deliver([], {"heard": connected_at}, urgent=True)
            event = b""
            for arrived in stream_lines(reply, self, until):
                statuses, deleted = [], []
                for name, _, value in (line.partition(b":") for line in arrived.lines):
                    if name == b"event":
                        event = value.strip()
                    elif name == b"data" and event == b"delete":
                        deleted.append(Deletion("mastodon", self._alias(value.strip(b' "').decode())))
                    elif name == b"data" and event in (b"update", b"status.update"):
                        with contextlib.suppress(ValueError):
                            statuses.append(json.loads(value))
                if statuses or arrived.heard > connected_at + self._session.timeout:
                    self._recovered()
                yield self._statuses(
                    statuses, {"heard": arrived.heard} | self._anchors(statuses), withdrawn=deleted
                )

    def _streaming_host(self) -> Session:
        reply, address = self._session.get("/api/v2/instance"), self._session.endpoint
        self._session.raise_if_passing(reply)
        if reply.ok:
            address = json_of(reply).get("configuration", {}).get("urls", {}).get("streaming") or address
        return Session(re.sub("^ws", "http", address), self._session.token, self._session.timeout)

    def _catch_up(self, heard: float, now: float) -> Iterator[Delivery]:
        try:
            if self._page({}) == [] and "recent" in self.cursor:
                raise TweetlabError("The server does not show its timeline.")
            if "recent" in self.cursor:
                yield from self._page_forward()
            if "recent" not in self.cursor or self.cursor.get("max_id"):
                self.cursor = {**self.cursor, "heard": heard}
                yield from self._page_back(heard)
        except TweetlabError as error:
            yield self._deliver([], {"max_id": None}, gaps=self._gap(heard, now, f"not connected. {error}"))
        finally:
            self.progress = None


def _order(status: Status) -> tuple[int, str]:
    """Ids are not always numbers. This is the order that Mastodon's guidelines give for them."""
    return len(status["id"]), status["id"]
