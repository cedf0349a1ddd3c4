import gzip
import json
import os
import shutil
import subprocess
import sys
import time

import joblib
import pandas as pd
import pytest

import tweetlab as tl
from tests.samples import tweet, write_lines
from tweetlab.cache import duplicates, importing, writer
from tweetlab.corpus.loading import parts_of
from tweetlab.readers.json import files


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TWEETLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def files_read(monkeypatch):
    names, read_file = [], importing.read_file

    def noting(path, *rest):
        names.append(os.path.basename(path))
        read_file(path, *rest)

    monkeypatch.setattr(importing, "read_file", noting)
    return names


def ids(corpus):
    return sorted(map(int, corpus.posts()["id"]))


def test_a_second_load_reads_only_what_changed(tmp_path, files_read):
    for number, name in enumerate("abc"):
        write_lines(tmp_path / name, [tweet(number + 1)])
    assert ids(tl.load(tmp_path)) == [1, 2, 3]
    files_read.clear()
    before = (tmp_path / "b").stat()
    write_lines(tmp_path / "b", [tweet(7)])
    os.utime(tmp_path / "b", ns=(before.st_atime_ns, before.st_mtime_ns))  # the same size and date
    write_lines(tmp_path / "d", [tweet(4), tweet(1)])
    (tmp_path / "c").unlink()
    assert ids(tl.load(tmp_path)) == [1, 4, 7]
    assert files_read == ["b", "d"]
    assert ids(tl.load(tmp_path / "d")) == [1, 4]
    assert files_read == ["b", "d"]


def test_the_audit_balances_and_names_rejects(tmp_path):
    write_lines(tmp_path / "a.jsonl", [tweet(1), tweet(2), tweet(2), {"limit": {"track": 5}}, tweet(3)])
    second = write_lines(tmp_path / "b.jsonl", [tweet(1), {"delete": {"status": {"id_str": "3"}}}])
    second.write_text(second.read_text() + '{"id_str": "9", "te\n' + json.dumps(tweet(4)))
    with pytest.warns(tl.TweetlabWarning, match="1 record was rejected. b.jsonl, line 3"):
        corpus = tl.load(tmp_path)
    assert ids(corpus) == [1, 2, 4]
    counts = corpus.audit[["records", "posts", "duplicates", "other", "rejected"]]
    assert counts.values.tolist() == [[5, 2, 1, 2, 0], [4, 1, 1, 1, 1]]
    with pytest.warns(tl.TweetlabWarning):  # from the cache too
        tl.load(tmp_path)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("workers", [1, 2, 5])
def test_how_a_file_is_cut_changes_nothing(tmp_path, cache, monkeypatch, zipped, workers):
    lines = [json.dumps(tweet(n % 450 + 1, f"word{n % 7} #t{n % 3}", n % 11)).encode() for n in range(500)]
    lines[333] = b'{"torn'
    (tmp_path / "posts").write_bytes((gzip.compress if zipped else bytes)(b"\n".join(lines)))

    def results():
        with pytest.warns(tl.TweetlabWarning, match="line 334"):
            corpus = tl.load(tmp_path / "posts")
        posts = corpus.posts().sort_values("id", ignore_index=True)
        return len(parts_of(corpus).members), [
            posts,
            corpus.audit,
            tl.word_counts(corpus, "t1"),
            tl.top_authors(corpus),
        ]

    _, whole = results()
    shutil.rmtree(cache)

    for module, name, value in [
        (importing, "BYTES_A_SECOND", 1),
        (files, "STRIPE_BYTES", 9000),
        (files, "_BLOCK_BYTES", 2000),
        (writer, "PART_ROWS", 60),
        (duplicates, "BUCKET_ROWS", 100),
    ]:
        monkeypatch.setattr(module, name, value)
    with joblib.parallel_config("threading", n_jobs=workers):  # patches would not reach processes
        parts, cut = results()
    assert parts > 5
    for left, right in zip(whole, cut, strict=True):
        pd.testing.assert_frame_equal(left, right)


LOADER = """import sys, tweetlab as tl
from tweetlab.cache import writer
writer.PART_ROWS = 500
corpus = tl.load(sys.argv[1])
print(len(corpus), tl.word_counts(corpus)["count"].sum())"""


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("many") / "a", [tweet(n, "wet day") for n in range(1, 40_001)])


def test_a_killed_import_leaves_a_sound_cache(cache, many):
    process = subprocess.Popen([sys.executable, "-c", LOADER, many])
    while len(list(cache.rglob("*.parquet"))) < 3 and process.poll() is None:
        time.sleep(0.002)
    process.kill()
    assert process.wait() < 0
    corpus = tl.load(many)
    assert (len(corpus), tl.word_counts(corpus)["count"].tolist()) == (40_000, [40_000, 40_000])


def test_two_imports_at_once(cache, many):
    both = [subprocess.Popen([sys.executable, "-c", LOADER, many], stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0] for process in both] == [b"40000 80000\n"] * 2


def test_worker_processes_give_the_same(cache, many, monkeypatch):
    monkeypatch.setattr(importing, "BYTES_A_SECOND", 1)
    monkeypatch.setenv("TWEETLAB_WORKERS", "2")
    corpus = tl.load(many)
    assert (len(parts_of(corpus).members), ids(corpus)) == (2, list(range(1, 40_001)))


def test_deleted_parts_are_made_again(tmp_path, cache):
    source = write_lines(tmp_path / "a", [tweet(1)])
    tl.load(source)
    shutil.rmtree(cache / "parts")
    assert ids(tl.load(source)) == [1]


def test_sources_of_every_kind(tmp_path, cache):
    write_lines(tmp_path / "in [1]" / "a.json", [tweet(1)])
    write_lines(tmp_path / "in [1]" / "deep" / "b.txt", [tweet(2)])
    write_lines(tmp_path / "in [1]" / ".git" / "c.json", [tweet(3)])
    assert ids(tl.load(tmp_path / "in [1]")) == ids(tl.load(tmp_path)) == [1, 2]
    assert ids(tl.load(f"{tmp_path}/**/*.txt")) == [2]
    assert tl.load([tmp_path / "in [1]", tmp_path / "in [1]" / "a.json"]).audit["duplicates"].sum() == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "was not found"), ("", "No posts found"), ('{"limit": {}}', "not posts"), ('{"a": ', "rejected")],
)
def test_a_source_without_posts_is_an_error(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.json").write_text(content)
    with pytest.raises(tl.TweetlabError, match=cause):
        tl.load(tmp_path / "a.json")
