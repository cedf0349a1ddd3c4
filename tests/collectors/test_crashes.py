import contextlib
import errno
import itertools
import os
import random
import signal
import socket
import threading
import time
from pathlib import Path

import pytest

import tweetlab as tl
from tests.collectors import processes, stored
from tests.collectors.fake_x import tweet
from tests.collectors.loopback import wait_for
from tests.servers import free_ports
from tweetlab.collectors.checkpoint import Checkpoint

TEXTS = ["Wet #rain", "Dry #rainbow", "#RAIN and #snow", "#snow"]
PACKED = ["--roll-records", 25, "--compression", "gzip", "--framing", "array"]


@pytest.fixture(params=["folder", "packed", pytest.param("s3", marks=pytest.mark.servers)])
def target(request, tmp_path):
    """A place, and how files are written there."""
    place = request.getfixturevalue("bucket") if request.param == "s3" else tmp_path
    return place, [] if request.param == "folder" else PACKED


def kill_twenty_times(command, has_begun, feed=lambda: None):
    """Most kills come a moment after a run has reached its source, and the others while it repairs."""
    chance = random.Random(4)
    for _ in range(20):
        before = has_begun()
        process = processes.start(*command)
        if chance.random() < 0.8 or not before:
            wait_for(lambda: has_begun() > before or not process.is_alive())  # noqa: B023
            feed()
            time.sleep(chance.uniform(0, 0.4))
        else:
            time.sleep(chance.uniform(0, 0.08))
        process.kill()
        assert processes.finish(process) in (0, -signal.SIGKILL)


def test_a_stream_that_is_killed_twenty_times_stores_each_post_once(jetstream, target):
    place, options = target
    count, jetstream.pause = itertools.count(), 0.002

    def feed():
        for number in itertools.islice(count, 60):
            jetstream.post(number, TEXTS[number % 4])

    command = ["collect", "bluesky", "--tags", "rain", "--to", place, "--endpoint", jetstream.v1, *options]
    kill_twenty_times(command, lambda: len(jetstream.asked), feed)
    feed()
    wanted = list(range(0, len(jetstream.events), 2))
    assert processes.finish(processes.start(*command, "--limit", len(wanted))) == 0
    assert stored.numbers(place) == wanted
    assert stored.notes(place, "gap") == []


def test_a_search_that_is_killed_twenty_times_stores_each_post_once(x, target):
    place, options = target
    x.posts, x.delay = [tweet(number, TEXTS[number % 4]) for number in range(4000)], 0.05
    command = [
        "collect",
        "x",
        "--mode",
        "search",
        "--tags",
        "rain",
        "--to",
        place,
        "--endpoint",
        x.url,
        *options,
    ]
    kill_twenty_times([*command, "--budget", 5000], lambda: len(x.requests))
    assert processes.finish(processes.start(*command, "--budget", 5000)) == 0
    assert stored.numbers(place) == list(range(0, 4000, 2))
    assert x.billed <= 4000 + 20 * 100  # a kill costs one page at most


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_closes_every_file(jetstream, tmp_path, number):
    for post in range(40):
        jetstream.post(post, TEXTS[post % 4])
    process = processes.start("collect", "bluesky", "--to", tmp_path, "--endpoint", jetstream.v2, *PACKED)
    wait_for(lambda: jetstream.head == 40 and list(tmp_path.glob("all/*2.jsonl")))
    time.sleep(0.2)
    os.kill(process.pid, number)
    assert processes.finish(process) == (-number if number == signal.SIGHUP else 0)
    assert [(name[-8:], len(held)) for name, held in stored.files(tmp_path).items()] == [
        (".json.gz", 25),
        (".json.gz", 15),
    ]


def test_a_notebooks_interrupt_returns_the_summary_and_a_second_collector_is_refused(jetstream, tmp_path):
    jetstream.post(1)
    refusals = []

    def meanwhile():
        try:
            wait_for(lambda: list(tmp_path.glob("all/*")))
            tl.collect(tl.SAMPLE, tmp_path)
        except tl.TweetlabError as error:
            refusals.append(str(error))
        finally:
            signal.raise_signal(signal.SIGINT)

    threading.Thread(target=meanwhile).start()
    collected = tl.collect("bluesky", tmp_path, endpoint=jetstream.v1, framing="array")
    assert (collected.stopped_at, stored.numbers(tmp_path)) == ("an interrupt", [1])
    assert "Another collector" in refusals[0]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("largest_file", [90_000, 250_000])
def test_a_write_that_the_system_cuts_short_is_repaired(x, tmp_path, largest_file):
    x.posts = [tweet(number, "#rain " + "drip " * 100) for number in range(500)]
    command = ["collect", "x", "--mode", "search", "--tags", "rain", "--to", tmp_path, "--endpoint", x.url]
    assert processes.finish(processes.start(*command, largest_file=largest_file)) == 1
    assert len(stored.numbers(tmp_path)) < 500
    assert processes.finish(processes.start(*command)) == 0
    assert stored.numbers(tmp_path) == list(range(500))


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_a_disk_that_fills_at_any_step_loses_and_repeats_nothing(tmp_path, monkeypatch, compression):
    source = stored.write_posts(tmp_path / "in.jsonl", TEXTS * 2)
    options = {
        "tags": "rain,snow",
        "roll_records": 1 if compression == "none" else 3,
        "compression": compression,
    }

    def failing(step, steps, last):
        def attempt(*arguments, **named):
            if next(steps) >= last:
                raise OSError(errno.ENOSPC, "No space left on device")
            return step(*arguments, **named)

        return attempt

    for last in itertools.count():
        steps, folder = itertools.count(), tmp_path / str(last)
        with monkeypatch.context() as patch, contextlib.suppress(OSError, tl.TweetlabError):
            for owner, name in [(os, "fsync"), (Path, "rename"), (Path, "unlink"), (Checkpoint, "commit")]:
                patch.setattr(owner, name, failing(getattr(owner, name), steps, last))
            tl.collect(source, folder, **options)
            break
        tl.collect(source, folder, **options)
        assert stored.numbers(folder) == [0, 2, 3, 4, 6, 7], last
        assert all(name.endswith(".gz") == (compression == "gzip") for name in stored.files(folder))
    assert last > 20


class Relay:
    """A way to a loopback server that can be cut."""

    def __init__(self, url):
        self.port, self.onward, self.sockets = free_ports(1)[0], int(url.rpartition(":")[2]), []

    def open(self):
        self.sockets.append(listener := socket.create_server(("127.0.0.1", self.port)))
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def cut(self):
        while self.sockets:
            with contextlib.suppress(OSError), self.sockets.pop(0) as each:
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                pair = [listener.accept()[0], socket.create_connection(("127.0.0.1", self.onward))]
                self.sockets += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)


@pytest.mark.servers
def test_posts_wait_on_this_machine_while_s3_is_down(jetstream, bucket, s3_server, monkeypatch, waits):
    relay = Relay(s3_server)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{relay.port}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")

    def collect(first, limit):
        for number in range(first, limit):
            jetstream.post(number)
        tl.collect("bluesky", bucket, endpoint=jetstream.v1, limit=limit, roll_records=4)

    relay.open()
    collect(0, 10)
    relay.cut()
    with pytest.raises(tl.TweetlabError, match="safe on this machine"):
        collect(10, 20)

    def recover():
        wait_for(lambda: len(waits) >= 2)
        relay.open()
        wait_for(lambda: len(stored.numbers(bucket)) == 20)
        jetstream.post(20)

    threading.Thread(target=recover).start()
    collect(21, 21)
    assert stored.numbers(bucket) == list(range(21))
    assert len(tl.load(bucket)) == 21
    relay.cut()
