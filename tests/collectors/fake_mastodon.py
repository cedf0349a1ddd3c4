"""A stand-in for a Mastodon server, with invented posts."""

import itertools
import json
import re
import time
from collections import deque

from tests.collectors.loopback import HttpService, iso

TOKEN = "made-up-user-token"
TIMELINE, STREAM = "/api/v1/timelines/tag/rain", "/api/v1/streaming/hashtag"


def uri(number):
    return f"https://invented.example/statuses/{number}"


def status(number, text="Wet #rain", created=None, **fields):
    return {
        "id": str(number),
        "uri": uri(number),
        "created_at": iso(time.time() - 20_000 + number if created is None else created),
        "content": f"<p>{text}</p>",
        "tags": [{"name": name.lower()} for name in re.findall(r"#(\w+)", text)],
        "account": {"id": "1", "acct": "invented", "url": "https://invented.example/@invented"},
    } | fields


def event(name, payload):
    return f"event: {name}\ndata: {payload if isinstance(payload, str) else json.dumps(payload)}\n\n".encode()


class FakeMastodon(HttpService):
    """Timelines serve `posts`. Each connection to a stream plays the next of `streams`, and then idles."""

    def __init__(self):
        super().__init__()
        self.posts, self.streams = [], deque()

    def answer(self, request):
        if request.path == "/api/v2/instance":
            return 200, {"configuration": {"urls": {"streaming": self.url.replace("http", "ws")}}}
        if request.path == STREAM:
            if request.headers["Authorization"] != f"Bearer {TOKEN}":
                return 401, {"error": "Missing access token"}
            return 200, itertools.chain(
                self.streams.popleft() if self.streams else [], self.idle(b":thump\n")
            )
        params, tag = request.params, {"name": request.path.rpartition("/")[2]}
        above, below = int(params.get("min_id", -1)), int(params.get("max_id", 2**63))
        hits = [post for post in self.posts if tag in post["tags"] and above < int(post["id"]) < below]
        hits, size = sorted(hits, key=lambda post: int(post["id"])), min(int(params.get("limit", 20)), 40)
        return 200, (hits[:size] if "min_id" in params else hits[-size:])[::-1]
