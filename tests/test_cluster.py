"""A real scheduler, two workers with no folder in common, and SeaweedFS, all on loopback."""

import contextlib
import gzip
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

import tweetlab as tl
from tests.local_cluster import local_client
from tests.samples import tweet, write_lines
from tests.servers import aws_settings, bucket, free_ports, s3_server  # noqa: F401
from tweetlab.base import storage
from tweetlab.cache import duplicates, importing
from tweetlab.corpus.loading import parts_of

QUESTIONS = {
    "audit": lambda corpus: corpus.audit,
    "words": lambda corpus: tl.word_counts(corpus, "rain,snow"),
    "filtered": lambda corpus: tl.word_counts(corpus.filter(since="2024-01-16", reposts=False)),
    "authors": lambda corpus: tl.top_authors(corpus, None),
    "emoji": lambda corpus: tl.top(corpus, "emoji"),
    "timeline": tl.timeline,
    "stats": lambda corpus: tl.summarize(corpus).to_dict(),
    "compare": lambda corpus: tl.compare(corpus.filter(tags="rain"), corpus.filter(tags="snow")),
    "collocations": tl.collocations,
    "context": lambda corpus: tl.keyword_in_context(corpus, "hail"),
    "bursts": tl.bursts,
    "coordination": tl.coordination,
    "similar": lambda corpus: tl.coordination(corpus, by="similar"),
    "network": lambda corpus: tl.network(corpus, "repost"),
    "glossary": tl.glossary,
    "pseudonyms": lambda corpus: tl.top_authors(corpus.pseudonymized()),
}


def answers(corpus):
    return {name: ask(corpus) for name, ask in QUESTIONS.items()}


def assert_same(found, expected):
    for name, answer in expected.items():
        if isinstance(answer, pd.DataFrame):
            pd.testing.assert_frame_equal(found[name], answer, obj=name)
        else:
            assert found[name] == answer


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr(importing, "TASK_BYTES", 200_000)
    monkeypatch.setattr(importing, "BYTES_A_SECOND", 1)
    monkeypatch.setattr(duplicates, "BUCKET_ROWS", 1000)


@pytest.fixture
def cluster(s3_server, tmp_path):  # noqa: F811
    """The scheduler's address, and the workers' processes."""
    (port,) = free_ports(1)
    address = f"tcp://127.0.0.1:{port}"
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", "127.0.0.1"]
    commands = [
        ["scheduler", "--port", str(port)],
        *[["worker", address, "--nthreads", "1", "--no-nanny"]] * 2,
    ]
    with contextlib.ExitStack() as stack:
        processes = []
        for number, command in enumerate(commands):
            (home := tmp_path / f"machine{number}").mkdir()
            own = {"HOME": str(home), "TMPDIR": str(home), "PATH": os.defpath, **aws_settings(s3_server)}
            process = subprocess.Popen([sys.executable, "-m", "dask", *command, *quiet], cwd=home, env=own)
            stack.callback(process.wait)
            stack.callback(process.kill)
            processes.append(process)
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, 120)
        yield address, processes[1:]


@pytest.fixture
def posts(bucket, tmp_path, monkeypatch):  # noqa: F811
    """The sample in S3, and enough more that an import takes a while."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "client"))
    for file in Path(tl.SAMPLE).glob("synthetic*"):
        storage.write_bytes(f"{bucket}/posts/{file.name}", file.read_bytes())
    day = 1476 * 86_400
    more = [tweet(n % 9000 + 1, f"word{n % 97} #rain", n % 50, day + n % 9000 * 9) for n in range(10_000)]
    lines = "\n".join(map(json.dumps, more)).encode()
    storage.write_bytes(f"{bucket}/posts/more.jsonl", lines)
    storage.write_bytes(f"{bucket}/posts/again.jsonl.gz", gzip.compress(lines))
    return f"{bucket}/posts"


def features_of(corpus, out):
    features = tl.featurize(corpus, out, label=["rain", "snow"], batch_size=1000)
    matrix = features.matrix()
    return list(features.vocabulary), list(features.labels), matrix.indices.tolist(), matrix.data.tolist()


@pytest.mark.servers
@pytest.mark.parametrize("lose_a_worker", [False, True])
def test_results_equal_the_local_ones(posts, cluster, tmp_path, monkeypatch, request, lose_a_worker):
    local = tl.load(posts)
    expected, expected_features = answers(local), features_of(local, tmp_path / "local")
    request.getfixturevalue("small_tasks")
    (address, workers), cache = cluster, posts.replace("/posts", "/cache")
    monkeypatch.setenv("TWEETLAB_CACHE", cache)

    def kill_midway():
        while len(storage.list_all(f"{cache}/parts")) < 3 and not loaded.is_set():
            time.sleep(0.02)
        killed_in_time.append(not loaded.is_set())
        workers[0].kill()

    loaded, killed_in_time = threading.Event(), []
    if lose_a_worker:
        threading.Thread(target=kill_midway, daemon=True).start()
    corpus = tl.load(posts, scheduler=address)
    loaded.set()
    assert len(parts_of(corpus).members) > 10 and killed_in_time == [True] * lose_a_worker
    assert_same(answers(corpus), expected)
    assert features_of(corpus, f"{cache}-features") == expected_features
    assert features_of(corpus, tmp_path / "remote") == expected_features
    # The client has fetched no part and no keys, and each worker left has fetched its own.
    assert not [file for file in (tmp_path / "client").rglob("*") if file.suffix in (".parquet", ".npy")]
    assert list((tmp_path / "machine2").rglob("*.parquet"))


@pytest.mark.servers
def test_a_report_on_the_cluster(posts, cluster, tmp_path, monkeypatch):
    local = tl.write_report(posts, tmp_path / "local", only="words,authors")
    monkeypatch.setenv("TWEETLAB_CACHE", posts.replace("/posts", "/cache"))
    remote = tl.write_report(posts, tmp_path / "remote", only="words,authors", scheduler=cluster[0])
    assert remote.read_text() == local.read_text()
    assert not list((tmp_path / "client").rglob("*.parquet"))


@pytest.fixture
def active_client():
    with local_client() as client:
        yield client


def test_an_active_client_takes_the_work(tmp_path, active_client):
    source = write_lines(tmp_path / "a", [tweet(1, "wet wet"), tweet(1, "wet wet"), tweet(2, "wet")])

    def tasks():
        return active_client.cluster.scheduler.n_tasks

    assert tl.word_counts(tl.load(source, scheduler="local"))["count"].tolist() == [3]
    assert tasks() == 0
    assert tl.word_counts(tl.load(source), tokenizer=tl.Tokenizer(stem=False))["count"].tolist() == [3]
    assert tasks() > 2


def test_workers_that_cannot_see_the_cache_are_named(tmp_path, active_client, monkeypatch):
    source = write_lines(tmp_path / "a", [tweet(1)])
    monkeypatch.setattr(storage, "find", lambda path: None)
    with pytest.raises(tl.TweetlabError, match="cannot see the cache; set TWEETLAB_CACHE"):
        tl.load(source)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("tweetlab.base.cluster._CONNECT_SECONDS", 0.2)
    with pytest.raises(tl.TweetlabError, match="No Dask scheduler answers"):
        tl.load(tl.SAMPLE, scheduler=f"tcp://127.0.0.1:{free_ports(1)[0]}")
