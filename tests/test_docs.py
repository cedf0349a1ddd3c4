"""Every example in the README and the manual runs, with loopback stand-ins for the services that it names."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
import requests

import tweetlab as tl
from tests.collectors import fake_mastodon, fake_x, processes
from tests.collectors.conftest import jetstream, kafka, mastodon, own_settings, x  # noqa: F401
from tests.collectors.loopback import seconds, wait_for
from tests.local_cluster import local_client
from tests.samples import tweet, write_lines
from tests.servers import bucket, free_ports, opensearch_server, s3_server  # noqa: F401

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SETTING_UP = (
    "make ",
    "pip ",
    "dask ",
)  # CI is the first two, and a cluster in this process stands for the last
REAL_SERVERS = re.compile("s3://study|localhost:9200|tweetlab hoard")


def examples(page):
    """Each block of Python, and each line for a shell."""
    for language, code in re.findall(r"```(python|sh|console)\n(.*?)```", page.read_text(), re.DOTALL):
        lines = [re.sub(r"\s+# .*", "", line) for line in code.splitlines()]
        yield from [("python", code)] if language == "python" else (("sh", line) for line in lines)


class Reader:
    """Someone who follows a page, in a folder with the files that it speaks of."""

    def __init__(self, request, monkeypatch, stack):
        self.fixture, self.monkeypatch, self.stack, self.names = (
            request.getfixturevalue,
            monkeypatch,
            stack,
            {},
        )
        monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
        monkeypatch.setenv("TWEETLAB_CACHE", str(Path("cache").resolve()))
        Path("tweets").symlink_to(tl.SAMPLE)
        write_lines(Path("posts/earlier.jsonl"), [tweet(1, "Wet #rain")])
        Path("papers").mkdir()
        Path("papers/a.txt").write_text("An ion trap (IT).")
        Path("umfrage.csv").write_text("Beitrag;Wer;Datum\nNass #rain;ann;01/02/2024\n")
        pd.DataFrame({"text": ["Wet #rain"], "tone": ["sad"]}).to_excel("labelled.xlsx")

    def follow(self, language, code):
        for place, stand_in in {
            "mastodon.social": self.mastodon,
            "kafka://localhost:9092/posts": self.topic,
            "s3://study": self.bucket,
            "http://localhost:9200": self.search_server,
            "tcp://HOST:8786": lambda: self.stack.enter_context(local_client()).scheduler.address,
            ".wait(60)": lambda: ".wait(0.2)",
        }.items():
            code = code.replace(place, stand_in()) if place in code else code
        if language == "python":
            if '"bluesky"' in code:
                code = code.replace('"bluesky"', f'"bluesky", endpoint="{self.jetstream()}"')
            exec(code, self.names)
        elif code.startswith("export "):
            self.monkeypatch.setenv(*code.removeprefix("export ").split("="))
        elif not code.startswith("tweetlab ") or "|" in code or "--scheduler" in code:
            subprocess.run(["bash", "-eo", "pipefail", "-c", code], check=True)
        else:
            self.command(shlex.split(code)[1:])

    def command(self, words):
        if "bluesky" in words:
            words += ["--endpoint", self.jetstream()]
        elif "x" in words:
            self.fixture("x").posts.append(fake_x.tweet(7, created=seconds("2026-03-02T00:00Z")))
            words += ["--endpoint", self.fixture("x").url]
        if words[0] == "dashboard":
            (port,) = free_ports(1)
            process = processes.start(*words, "--port", port)
            wait_for(lambda: not process.is_alive() or is_serving(port))
            os.kill(process.pid, signal.SIGINT)
            assert processes.finish(process) == 130
        else:
            limit = ["--limit", "1"] * (words[0] == "collect")  # in place of Ctrl-C
            assert processes.finish(processes.start(*words, *limit)) == 0

    def jetstream(self):
        self.fixture("jetstream").post(len(self.fixture("jetstream").events))
        return self.fixture("jetstream").v2

    def mastodon(self):
        self.fixture("mastodon").streams.append([fake_mastodon.event("update", fake_mastodon.status(1))])
        return self.fixture("mastodon").url

    def topic(self):
        tl.collect("posts", self.fixture("kafka"))
        return self.fixture("kafka")

    def bucket(self):
        tl.collect("posts", f"{self.fixture('bucket')}/posts")
        return self.fixture("bucket")

    def search_server(self):

        url, paper = self.fixture("opensearch_server"), {"text": "An ion trap (IT).", "isReferencedBy": 51032}
        requests.put(f"{url}/osi_manual/_doc/1?refresh=true", json=paper, timeout=60).raise_for_status()
        self.stack.callback(requests.delete, f"{url}/osi_manual", timeout=60)
        return url


def is_serving(port):

    try:
        return requests.get(f"http://127.0.0.1:{port}/stats", timeout=30).ok
    except requests.ConnectionError:
        return time.sleep(0.05)


def runs():
    for page in PAGES:
        codes = [code for _, code in examples(page)]
        if codes:
            yield pytest.param(page, False, id=page.stem)
        if any(map(REAL_SERVERS.search, codes)):
            yield pytest.param(page, True, id=f"{page.stem} on servers", marks=pytest.mark.servers)


@pytest.mark.parametrize(("page", "has_servers"), list(runs()))
def test_examples_run(page, has_servers, request, monkeypatch):
    with ExitStack() as stack:
        reader = Reader(request, monkeypatch, stack)
        for language, code in examples(page):
            if not code.startswith(SETTING_UP) and (has_servers or not REAL_SERVERS.search(code)):
                reader.follow(language, code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    targets = re.findall(r"\]\((?!http)([^)#]+)", re.sub("`[^`]*`", "", text))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    paths = re.findall(r"`((?:tweetlab|tests|benchmarks|notebooks)/[\w/.]*)`", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []
