"""From a loopback stream to files: tweetlab against tweepy's StreamingClient. python -m benchmarks.collect

The server is a process of its own, and sends each post as one HTTP chunk, as fast as the client reads.
The posts are real ones under fresh ids; X's come with their context. tweetlab is also timed on Jetstream.
"""

import contextlib
import itertools
import json
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

from websockets.frames import Frame, Opcode

from benchmarks.measure import SHARED, print_table, run_process
from tests.collectors.fake_bluesky import FakeJetstream
from tests.collectors.fake_x import STREAM, TOKEN, FakeX
from tweetlab.readers.json.editing import split_page

POSTS = 100_000
ROUNDS = 2
_BURST = 100  # chunks a write, so that the server is never what is measured


def real_posts() -> list[tuple[bytes, bytes]]:
    """Stream messages, each cut in two at its post's id."""
    lines = [line for path in sorted((SHARED / "posts/v2_pages").glob("*.jsonl")) for line in path.open("rb")]
    posts = [
        post for line in lines if line.strip() for post in split_page(json.loads(line)) if "data" in post
    ]
    halves = []
    for post in posts:
        data = post["data"] | {"id": "<id>", "edit_history_tweet_ids": []}
        for included in post.get("includes", {}).get("tweets", []):  # tweepy warns of a post without it
            included.setdefault("edit_history_tweet_ids", [included["id"]])
        message = {"data": data, "includes": post.get("includes", {})}
        message["matching_rules"] = [{"id": "1", "tag": "tweetlab"}]
        halves.append(_halves(message))
    return halves


def _halves(message: dict) -> tuple[bytes, bytes]:
    before, after = json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode().split(b"<id>")
    return before, after + b"\r\n"


def _bursts(halves: list[tuple[bytes, bytes]]):
    posts = (
        b"%b%d%b" % (before, id, after) for id, (before, after) in enumerate(itertools.cycle(halves), 10**18)
    )
    while True:
        yield list(itertools.islice(posts, _BURST))


class Firehose(FakeX):
    def __init__(self) -> None:
        super().__init__()
        self.halves = real_posts()

    def answer(self, request):
        return (200, _bursts(self.halves)) if request.path == STREAM else super().answer(request)


class Jetfire(FakeJetstream):
    def _send(self, connection) -> None:
        lines = (SHARED / "posts/bluesky/jetstream-production.jsonl").read_bytes().splitlines()
        halves = []
        for event in map(json.loads, lines):
            if event.get("commit", {}).get("record", {}).get("$type") == "app.bsky.feed.post":
                event |= {"time_us": round(self.clock * 1e6), "commit": event["commit"] | {"rkey": "<id>"}}
                halves.append(_halves(event))
        with contextlib.suppress(OSError):
            for burst in _bursts(halves):
                frames = (Frame(Opcode.TEXT, each.rstrip()).serialize(mask=False) for each in burst)
                connection.socket.sendall(b"".join(frames))


def serve(addresses) -> None:
    with Firehose() as x, Jetfire() as jetstream:
        addresses.put((x.url, jetstream.v1))
        x.closed.wait()


def with_tweetlab(url: str, posts: int, folder: str) -> float:
    from tweetlab import collect

    began = time.perf_counter()
    source, options = (
        ("bluesky", {}) if url.startswith("ws") else ("x", {"query": "any", "budget": 10 * posts})
    )
    assert collect(source, folder, endpoint=url, limit=posts, **options).stored == posts
    return time.perf_counter() - began


def with_tweepy(url: str, posts: int, folder: str, parse: bool) -> float:
    import requests
    import tweepy

    class ToLoopback(requests.adapters.HTTPAdapter):
        def send(self, request, **options):
            request.url = url + request.path_url
            return super().send(request, **options)

    class Writer(tweepy.StreamingClient):
        written = 0

        def on_data(self, raw):
            super().on_data(raw) if parse else self.write(raw)

        def on_response(self, response):
            includes = {kind: [item.data for item in items] for kind, items in response.includes.items()}
            self.write(json.dumps({"data": response.data.data, "includes": includes}, default=str).encode())

        def write(self, line):
            file.write(line + b"\n")
            self.written += 1
            if self.written == posts:
                self.disconnect()

    client = Writer(TOKEN)
    client.session.mount("https://", ToLoopback())
    began = time.perf_counter()
    with open(f"{folder}/posts.jsonl", "wb") as file:
        client.filter()
    assert client.written == posts
    return time.perf_counter() - began


CLIENTS = {
    "tweetlab": with_tweetlab,
    "tweepy, `on_response` writes JSON": lambda *given: with_tweepy(*given, parse=True),
    "tweepy, `on_data` writes unread bytes": lambda *given: with_tweepy(*given, parse=False),
}


def measure(client: str, url: str, posts: int) -> tuple[float, float]:
    """Posts a second, not counting imports, and peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        run = run_process([sys.executable, "-m", "benchmarks.collect", client, url, posts, folder])
        return posts / float(Path(folder, "seconds").read_text()), run.peak_mb


def main() -> None:
    addresses = multiprocessing.Queue()
    server = multiprocessing.Process(target=serve, args=[addresses], daemon=True)
    server.start()
    with contextlib.ExitStack() as stack:
        stack.callback(server.kill)
        x, jetstream = addresses.get()
        cases = [(client, x, POSTS) for client in CLIENTS]
        cases += [("tweetlab", x, 4 * POSTS), ("tweetlab", jetstream, 2 * POSTS)]
        rounds = [[measure(*case) for case in cases] for _ in range(ROUNDS)]
    best, rows = [max(runs) for runs in zip(*rounds, strict=True)], []
    for (client, url, posts), (rate, memory) in zip(cases, best, strict=True):
        ratio = "" if client == "tweetlab" else best[0][0] / rate
        rows.append(
            ["X" if url == x else "Jetstream", client, f"{posts:,}", f"{rate:,.0f}", ratio, round(memory)]
        )
    print_table(["Stream", "Client", "Posts", "Posts a second", "tweetlab's speed-up", "Peak MB"], rows)
    halves = real_posts()
    print(f"\nAn X post has {sum(len(a + b) for a, b in halves) // len(halves):,} bytes on average.")


if __name__ == "__main__":
    if sys.argv[1:]:
        os.environ["X_BEARER_TOKEN"] = TOKEN
        name, address, count, out = sys.argv[1:]
        Path(out, "seconds").write_text(str(CLIENTS[name](address, int(count), out)))
    else:
        main()
