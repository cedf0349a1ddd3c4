"""A stand-in for X API v2, with invented posts. It refuses what X is documented to refuse."""

import itertools
import json
import time
from collections import deque

from tests.collectors.loopback import HttpService, iso, line, seconds

TOKEN = "made-up-bearer-token"
RECENT, ARCHIVE = "/2/tweets/search/recent", "/2/tweets/search/all"
STREAM, RULES, SAMPLE = "/2/tweets/search/stream", "/2/tweets/search/stream/rules", "/2/tweets/sample/stream"
AUTHOR = {"id": "900001", "username": "invented_author", "name": "Invented"}


def tweet(number, text="Wet #rain", created=None, **fields):
    created = iso(time.time() - 20_000 + number if created is None else created)
    return {
        "id": str(number),
        "text": text,
        "created_at": created,
        "author_id": AUTHOR["id"],
        "lang": "en",
    } | fields


def message(number, text="Wet #rain", rule="1", **fields):
    record = {"data": tweet(number, text, **fields), "includes": {"users": [AUTHOR]}}
    return line(record | {"matching_rules": [{"id": rule}]})


def problem(status, kind, title="", headers=None, **fields):
    return status, {"type": f"https://api.x.com/2/problems/{kind}", "title": title} | fields, headers or {}


class FakeX(HttpService):
    """Search serves `posts`. Each connection to a stream plays the next of `streams`, and then idles."""

    def __init__(self):
        super().__init__()
        self.posts, self.rules, self.streams = [], [], deque()
        self.billed, self.delay, self.is_renamed = 0, 0, False
        self._rule_ids = itertools.count(1)

    def answer(self, request):
        if request.path == "/oauth2/token":
            return 200, {"token_type": "bearer", "access_token": TOKEN}
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return problem(401, "about:blank", "Unauthorized", detail=request.headers["Authorization"])
        if request.path == RULES:
            return self._rules(json.loads(request.body or "{}"))
        if request.path == STREAM and not self.rules:
            return problem(409, "streaming-connection", "ConnectionException")
        if request.path in (STREAM, SAMPLE):
            return 200, itertools.chain(self.streams.popleft() if self.streams else [], self.idle(b"\r\n"))
        return self._search(request.params, request.path == ARCHIVE)

    def _rules(self, change):
        self.rules += [rule | {"id": str(next(self._rule_ids))} for rule in change.get("add", [])]
        self.rules = [
            rule for rule in self.rules if rule["id"] not in change.get("delete", {}).get("ids", [])
        ]
        return 200, {"meta": {}} | ({"data": self.rules} if self.rules else {})

    def _search(self, params, is_archive):
        time.sleep(self.delay)
        size, now = int(params.get("max_results", 10)), time.time()
        start = (
            seconds(params["start_time"])
            if "start_time" in params
            else now - 86_400 * (30 if is_archive else 7)
        )
        end = seconds(params["end_time"]) if "end_time" in params else now - 30
        refusals = {
            "max_results": not 10 <= size <= (500 if is_archive else 100),
            "ids with times": {"since_id", "until_id"} & set(params)
            and {"start_time", "end_time"} & set(params),
            "start_time": not is_archive and not now - 7 * 86_400 <= start <= now - 10,
            "tweet.fields": self.is_renamed and "tweet.fields" in params,
        }
        if refused := [name for name, applies in refusals.items() if applies]:
            return problem(400, "invalid-request", "Invalid Request", detail=f"Not valid: {refused}")
        above = int(params.get("since_id", -1))
        below = min(int(params.get(name, 2**63)) for name in ("until_id", "next_token"))
        hits = [
            p for p in self.posts if above < int(p["id"]) < below and start <= seconds(p["created_at"]) < end
        ]
        page = sorted(hits, key=lambda post: -int(post["id"]))[:size]
        self.billed += len(page)
        meta = {"result_count": len(page)} | ({"next_token": page[-1]["id"]} if len(hits) > size else {})
        return 200, {"meta": meta} | ({"data": page, "includes": {"users": [AUTHOR]}} if page else {})
