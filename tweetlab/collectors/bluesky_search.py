"""Bluesky's searchPosts."""

import time
from collections.abc import Iterator
from typing import Any

from tweetlab.collectors.credentials import secret
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.records import iso, seconds_of, stamped, to_line
from tweetlab.collectors.source import Cursor, Delivery, Interruption, Source
from tweetlab.collectors.web import Session, checked_endpoint, json_of
from tweetlab.errors import TweetlabError

PUBLIC_ENDPOINT = "https://api.bsky.app"
LOGIN_ENDPOINT = "https://bsky.social"
_OVERLAP_SECONDS = 600  # posts reach the index late
_HOW_TO_LOG_IN = "BLUESKY_HANDLE and BLUESKY_APP_PASSWORD"


class BlueskySearch(Source):
    """Pages from the newest post back, for one tag: the service has no OR. A later run adds what is new."""

    searches = True

    def __init__(self, selection: Selection, tag: str | None = None, endpoint: str | None = None) -> None:
        self._query = " ".join(filter(None, [selection.query, tag]))
        if not self._query:
            raise TweetlabError("A Bluesky search needs tags or a query.")
        super().__init__(f"Bluesky search for {self._query}")
        self._selection = selection
        self._login = {"identifier": secret("BLUESKY_HANDLE"), "password": secret("BLUESKY_APP_PASSWORD")}
        if any(self._login.values()) and not all(self._login.values()):
            raise TweetlabError(f"To log in to Bluesky, set both {_HOW_TO_LOG_IN}.")
        self._entrance = endpoint or (LOGIN_ENDPOINT if self._login["password"] else PUBLIC_ENDPOINT)
        self._session = Session(self._entrance, None, 30)

    def _read(self) -> Iterator[Delivery]:
        since, until = self._selection.since, self._selection.until
        if covered := self.cursor.get("covered"):
            since = max(covered - _OVERLAP_SECONDS, since or 0)
        if since is not None and until is not None and since >= until:
            return self.stop()
        place = self.cursor.get("place") or {"since": since, "until": until, "began": time.time()}
        while place:
            self._pause_until(self._session.resume_at, "keeping to the rate limit")
            if self.stopped:
                break
            page, began = self._fetch(place), place["began"]
            self._connected()
            self._recovered()
            times = [*filter(None, map(_sort_time, page["posts"])), *filter(None, [place.get("oldest")])]
            place = _next_place({**place, "oldest": min(times, default=None)}, page.get("cursor"))
            self._show_progress(since, until or began, place.get("oldest") if place else since)
            lines = stamped((to_line({"posts": [post]}) for post in page["posts"]), time.time())
            yield self._deliver(
                lines, {"place": place} if place else {"place": None, "covered": began}, urgent=True
            )
        return None

    def _fetch(self, place: Cursor) -> dict[str, Any]:
        is_fresh = self._log_in()
        params = {"q": self._query, "limit": 100, "sort": "latest", "cursor": place.get("token")}
        params |= {name: iso(place[name]) for name in ("since", "until") if place[name] is not None}
        if len(self._selection.lang) == 1:
            params["lang"] = self._selection.lang[0]
        reply = self._session.get("/xrpc/app.bsky.feed.searchPosts", params=params)
        self._session.raise_if_passing(reply)
        if self._session.token and not is_fresh and not reply.ok and "ExpiredToken" in reply.text:
            self._session.token = None
            raise Interruption("the login has expired", wait=0)
        if reply.status_code in (400, 403) and place.get("token"):
            return {"posts": []}  # as deep as the service will page
        if not reply.ok:
            advice = "" if self._session.token else f" It may need a login: set {_HOW_TO_LOG_IN}."
            raise TweetlabError(f"Bluesky refused the search ({self._session.describe(reply)}).{advice}")
        if not isinstance((page := json_of(reply)).get("posts"), list):
            raise Interruption("the reply had no list of posts", "http")
        return page

    def _log_in(self) -> bool:
        if self._session.token or not self._login["password"]:
            return False
        self._session = Session(self._entrance, None, 30)
        reply = self._session.post("/xrpc/com.atproto.server.createSession", json=self._login)
        self._session.raise_if_passing(reply)
        if not reply.ok:
            raise TweetlabError(
                f"Bluesky refused the login (HTTP {reply.status_code}). Check {_HOW_TO_LOG_IN}."
            )
        account = json_of(reply)
        self._session.token = account["accessJwt"]
        for service in (
            account.get("didDoc", {}).get("service", []) if self._entrance == LOGIN_ENDPOINT else ()
        ):
            if service["id"].endswith("#atproto_pds"):
                self._session.endpoint = checked_endpoint(service["serviceEndpoint"], "https")
        return True


def _sort_time(post: dict[str, Any]) -> float | None:
    """The time that search sorts and bounds by."""
    times = (post.get("indexedAt"), post.get("record", {}).get("createdAt"))
    return min(filter(None, map(seconds_of, times)), default=None)


def _next_place(place: Cursor, token: str | None) -> Cursor:
    if token and token != place.get("token"):
        return {**place, "token": token}
    # Paging may end before the hits do, so ask again for what is older until that brings nothing.
    if place["oldest"] is not None and place["oldest"] != place.get("oldest_before"):
        return {**place, "token": None, "until": place["oldest"] + 0.001, "oldest_before": place["oldest"]}
    return {}
