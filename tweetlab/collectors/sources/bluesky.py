"""Bluesky: Jetstream v1 and v2, which send every post for the matcher to choose from, and searchPosts."""

import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode, urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from tweetlab.base.errors import TweetlabError
from tweetlab.base.http import MAX_LINE_BYTES, USER_AGENT, Interruption, Session, checked_endpoint, json_of
from tweetlab.base.settings import secret
from tweetlab.base.times import iso, seconds_of
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.records import stamped
from tweetlab.collectors.sources.source import Cursor, Delivery, Source
from tweetlab.readers.batch import Gap
from tweetlab.readers.bluesky import Envelope, envelope_of
from tweetlab.readers.json.raw import one_line, to_line
from tweetlab.readers.record import Deletion
from tweetlab.text.languages import normalized

V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
ENDPOINT = f"wss://jetstream.us-east.bsky.network{V2_PATH}"
_POSTS = "app.bsky.feed.post"
_REWIND_SECONDS = 5  # a time cursor goes back this far, for events that came out of order
_SILENCE_SECONDS = 60  # the network is never this quiet, so a later first event means that some are gone
_TICK_SECONDS = 0.05
_MAX_FRAMES = 2000
PUBLIC_ENDPOINT = "https://api.bsky.app"
LOGIN_ENDPOINT = "https://bsky.social"
_OVERLAP_SECONDS = 600  # posts reach the index late
_HOW_TO_LOG_IN = "BLUESKY_HANDLE and BLUESKY_APP_PASSWORD"


class Jetstream(Source):
    """Posts and deletions as they happen. An endpoint that ends in /subscribe speaks v1.

    It resumes where it stopped, for as long as the server keeps events (about 36 hours), and logs the rest.

    >>> Jetstream(endpoint="ws://127.0.0.1:6008/subscribe").state
    'connecting'
    """

    live = True

    def __init__(self, selection: Selection | None = None, endpoint: str | None = None, timeout: float = 30):
        super().__init__("Bluesky Jetstream")
        address = checked_endpoint(endpoint or ENDPOINT, "wss", "ws").partition("?")[0]
        self._endpoint = address if urlsplit(address).path else address + V2_PATH
        self._is_v1 = self._endpoint.endswith("/subscribe")
        self._selection, self._timeout = selection or Selection(), timeout
        self._may_rewind = self._is_resumed = True

    def _read(self) -> Iterator[Delivery]:
        self._pause_until(self._selection.since, "the time frame has not begun")
        if self.stopped or self._is_over(self.cursor.get("time")):
            return
        self._is_resumed = bool(self.cursor)
        if "time" not in self.cursor and self._selection.since is not None:
            self.cursor = {"from": self._selection.since}
        elif not self.cursor:  # if this run is killed before its first event, the next knows when it began
            yield self._deliver([], {"heard": time.time()}, urgent=True)
        try:
            with self._connect() as socket:
                self._connected()
                yield from self._listen(socket)
        except InvalidStatus as refusal:
            self._explain(refusal.response.status_code, bytes(refusal.response.body).decode(errors="replace"))
        except (OSError, WebSocketException) as error:
            raise Interruption(f"no connection to {self._endpoint} ({error})") from None

    def _connect(self) -> ClientConnection:
        asked: dict[str, Any] = {"wantedCollections" if self._is_v1 else "collections": _POSTS}
        if self._has_sequence():
            asked["cursor"] = self.cursor["seq"]
        elif "time" in self.cursor:
            asked["cursor"] = round((self.cursor["time"] - _REWIND_SECONDS * self._may_rewind) * 1e6)
        elif "from" in self.cursor:
            asked["cursor"] = round(self.cursor["from"] * 1e6)
        options: dict[str, Any] = {
            "open_timeout": self._timeout,
            "close_timeout": 0.5,
            "user_agent_header": USER_AGENT,
        }
        # No pings: their answers would queue behind a backlog, and silence shows a dead line anyway.
        options |= {"ping_interval": None, "max_size": MAX_LINE_BYTES, "max_queue": _MAX_FRAMES}
        return connect(f"{self._endpoint}?{urlencode(asked)}", compression=None, **options)

    def _has_sequence(self) -> bool:
        """Sequence numbers mean something only to the server that gave them."""
        return self.cursor.get("seq") is not None and self.cursor["server"] == self._endpoint

    def _explain(self, status: int, body: str) -> None:
        if "CursorTooOld" in body and self._has_sequence():
            self.cursor = {**self.cursor, "seq": None}
            raise Interruption("the server no longer has the place where the collection stopped", wait=0)
        if status == 429 or status >= 500:
            raise Interruption(
                f"the server answered HTTP {status}", "rate limit" if status == 429 else "http"
            )
        raise TweetlabError(f"{self._endpoint} refused the connection: HTTP {status} {body[:400]}")

    def _listen(self, socket: ClientConnection) -> Iterator[Delivery]:
        is_first, outdated, heard, advanced = True, False, time.time(), False
        try:
            while not self.stopped:
                frames = _receive(socket, 1 if is_first else _MAX_FRAMES)
                if not frames:
                    if time.time() > heard + _REWIND_SECONDS and self._is_over(time.time() - _REWIND_SECONDS):
                        return
                    if time.time() > heard + self._timeout:
                        raise Interruption(f"nothing has arrived for {self._timeout:g} s")
                    continue
                heard, events = time.time(), [envelope_of(frame) for frame in frames]
                outdated = outdated or any(event.name == "OutdatedCursor" for event in events)
                if timed := [(moment, event) for event in events if (moment := event.moment)]:
                    if is_first:
                        yield self._begin(*timed[0], outdated)
                        is_first = False
                    latest = max(moment for moment, _ in timed)
                    if latest > self.cursor["time"]:
                        advanced = True
                        self._recovered()
                    yield self._delivery(frames, events, max(latest, self.cursor["time"]), timed[-1][1].seq)
                if fault := next((event.error for event in events if event.error), None):
                    raise Interruption(f"the server closed the stream ({fault})")
                if self._is_over(self.cursor.get("time")):
                    return
        finally:
            # A line that drops within the rewound stretch every time would never get past it.
            self._may_rewind = advanced or is_first

    def _begin(self, moment: float, event: Envelope, outdated: bool) -> Delivery:
        """Compare a connection's first event with what was asked for, and make the starting point durable."""
        known = self.cursor.get("time", self.cursor.get("from"))
        if known is None and self._is_resumed and moment > self.cursor["heard"]:
            # Asked only now, because this machine's clock may be ahead of the server's.
            self.cursor = {"from": self.cursor["heard"] - _REWIND_SECONDS}
            raise Interruption("going back to when the collection began", wait=0)
        is_in_sequence = self._has_sequence()
        if is_in_sequence and (event.seq or 0) - self.cursor["seq"] not in (0, 1):
            self.cursor = {**self.cursor, "seq": None}
            raise Interruption("the server's sequence numbers have changed", wait=0)
        gaps: list[Gap] = []
        if known is not None and not is_in_sequence:
            # v1 moves a stale cursor forward in silence, but the last event seen should have come again.
            is_rewound = "time" in self.cursor and self._may_rewind
            if outdated or is_rewound or moment > known + _SILENCE_SECONDS:
                until = min(moment, self._selection.until or moment)
                gaps = self._gap(known, until, "the server no longer had these events")
        moved: Cursor = {"time": max(moment, known or 0), "seq": event.seq, "server": self._endpoint}
        return self._deliver([], moved, gaps=gaps, urgent=True)

    def _delivery(
        self, frames: list[bytes], events: list[Envelope], latest: float, seq: int | None
    ) -> Delivery:
        closed = [event.did for event in events if event.closes_account]
        lines = [
            one_line(frame)
            for frame, event in zip(frames, events, strict=True)
            if not event.name and not event.error
        ]
        withdrawn = [Deletion("bluesky", f"at://{did}/") for did in closed]
        return self._deliver(stamped(lines, time.time()), {"time": latest, "seq": seq}, withdrawn=withdrawn)

    def _is_over(self, moment: float | None) -> bool:
        return moment is not None and self._selection.until is not None and moment >= self._selection.until


def _receive(socket: ClientConnection, most: int) -> list[bytes]:
    """The frames of one tick. Those before a drop are returned, and the next call raises."""
    frames: list[bytes] = []
    deadline = time.monotonic() + _TICK_SECONDS
    try:
        while len(frames) < most and (left := deadline - time.monotonic()) > 0:
            frames.append(socket.recv(left, decode=False))
    except TimeoutError:
        pass
    except ConnectionClosed:
        if not frames:
            raise
    return frames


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
            params["lang"] = normalized(self._selection.lang[0])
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
