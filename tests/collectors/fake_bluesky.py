"""Stand-ins for Bluesky's Jetstream (v1 and v2) and its search, with invented posts."""

import contextlib
import json
import logging
import socket
import threading
import time
from collections import deque
from urllib.parse import parse_qsl, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.collectors.loopback import DROP, STALL, HttpService, iso, seconds

DID, POSTS = "did:plc:invented", "app.bsky.feed.post"
SEARCH, LOGIN = "/xrpc/app.bsky.feed.searchPosts", "/xrpc/com.atproto.server.createSession"
PASSWORD, TOO_SLOW = "made-up-app-password", "end with ConsumerTooSlow"
_V2 = "network.bsky.jetstream.subscribeEvents"


def uri(number, did=DID):
    return f"at://{did}/{POSTS}/{number}"


class FakeJetstream:
    """A connection without a cursor starts at the first event that was never sent.

    Events before `kept_from` have expired. Each connection takes the next of `faults`: an HTTP status, or a
    number of frames and what to do after them.
    """

    def __init__(self):
        self.events, self.asked, self.faults = [], [], deque()
        self.head = self.kept_from = self.pause = 0
        self.clock, self.closed = time.time() + 1, threading.Event()
        quiet = logging.Logger("quiet", logging.CRITICAL)
        self._server = serve(self._send, "127.0.0.1", 0, process_request=self._check, logger=quiet)
        address = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        self.v1, self.v2 = f"{address}/subscribe", f"{address}/xrpc/{_V2}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()

    def post(self, number, text="Wet #rain", did=DID, operation="create", after=0.5):
        record = {"$type": POSTS, "text": text, "createdAt": iso(self.clock + after), "langs": ["en"]}
        commit = {"operation": operation, "collection": POSTS, "rkey": str(number), "record": record}
        self._add("commit", did, commit, after)

    def delete(self, number):
        self._add("commit", DID, {"operation": "delete", "collection": POSTS, "rkey": str(number)}, 0.5)

    def close_account(self, did):
        self._add("account", did, {"active": False, "status": "deleted", "did": did}, 0.5)

    def _add(self, kind, did, body, after):
        self.clock += after
        event = {"did": did, "time_us": round(self.clock * 1e6), "kind": kind, kind: body}
        self.events.append(event | {"seq": 1000 + 3 * len(self.events)})  # other collections take numbers too

    def _check(self, connection, request):
        connection.params = params = dict(parse_qsl(urlsplit(request.path).query))
        connection.is_v1 = urlsplit(request.path).path == "/subscribe"
        connection.fault = self.faults.popleft() if self.faults else (None, None)
        self.asked.append(params)
        if isinstance(connection.fault, int):
            return connection.respond(connection.fault, "no")
        if not connection.is_v1 and "wantedCollections" in params:
            return connection.respond(400, '{"error":"InvalidRequest"}')
        if self.kept_from and int(params.get("cursor", 10**15)) < self.events[self.kept_from]["seq"]:
            return connection.respond(400, '{"error":"CursorTooOld"}')
        return None

    def _send(self, connection):
        place, (left, fault) = self.head, connection.fault
        with contextlib.suppress(ConnectionClosed):
            if cursor := int(connection.params.get("cursor", 0)):
                key = "time_us" if cursor >= 10**15 else "seq"
                place = next((n for n, event in enumerate(self.events) if event[key] >= cursor), self.head)
                if place < self.kept_from and not connection.is_v1:
                    info = {"$type": f"{_V2}#info", "name": "OutdatedCursor"}
                    connection.send(json.dumps({"$type": "message", "payload": info}))
                place = max(place, self.kept_from)
            while left != 0 and not self.closed.is_set() and connection.close_code is None:
                if place < len(self.events):
                    connection.send(json.dumps(_frame(self.events[place], connection.is_v1)))
                    place, left = place + 1, left and left - 1
                    self.head = max(self.head, place)
                if self.pause or place == len(self.events):
                    time.sleep(self.pause or 0.01)
            if fault == DROP:  # in the middle of a frame
                connection.socket.sendall(b'\x81\x7e\x01\x00{"did":"did:plc:')
                connection.socket.shutdown(socket.SHUT_RDWR)
            elif fault == STALL:
                self.closed.wait()
            elif fault == TOO_SLOW:
                connection.send('{"$type":"error","error":"ConsumerTooSlow"}')


def _frame(event, is_v1):
    kind = event["kind"]
    if is_v1:
        return {name: value for name, value in event.items() if name != "seq"}
    when = iso(event["time_us"] / 1e6)
    head = {"$type": f"{_V2}#{kind}", "seq": event["seq"], "did": event["did"], "time": when}
    return {"$type": "message", "payload": head | (event[kind] if kind == "commit" else {kind: event[kind]})}


def view(number, text="Wet #rain", created=None):
    created = iso(time.time() - 20_000 + number if created is None else created)
    author = {"did": DID, "handle": "invented.example"}
    return {
        "uri": uri(number),
        "author": author,
        "indexedAt": created,
        "record": {"text": text, "createdAt": created},
    }


class FakeSearch(HttpService):
    """It pages no deeper than `depth`, and with `needs_login` refuses anonymous calls."""

    def __init__(self):
        super().__init__()
        self.posts, self.depth, self.needs_login = [], 10_000, False

    def answer(self, request):
        if request.path == LOGIN:
            is_right = json.loads(request.body)["password"] == PASSWORD
            return (
                (200, {"accessJwt": "made-up-jwt"})
                if is_right
                else (401, {"error": "AuthenticationRequired"})
            )
        if self.needs_login and request.headers["Authorization"] != "Bearer made-up-jwt":
            return 403, b"<html>Forbidden</html>"
        params = request.params
        since, until = (seconds(params.get(*each)) for each in (("since", iso(0)), ("until", iso(2**32))))
        hits = [
            p
            for p in self.posts
            if params["q"] in p["record"]["text"] and since <= seconds(p["indexedAt"]) < until
        ]
        hits = sorted(hits, key=lambda post: post["indexedAt"], reverse=True)[: self.depth]
        start = int(params.get("cursor", 0))
        end = start + int(params["limit"])
        return 200, {"posts": hits[start:end]} | ({"cursor": str(end)} if end < len(hits) else {})
