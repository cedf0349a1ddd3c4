import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import tweetlab as tl
from tests.features.writing import journal, post, write_tweets
from tests.local_cluster import local_client
from tweetlab.corpus.loading import parts_of
from tweetlab.features.batches import BatchFiles

KILLED = """
import os, sys, tweetlab as tl
from tweetlab.features.manifest import Draft
Draft.describe = lambda *_, **__: os._exit(9)
tl.featurize(tl.load(tl.JOURNALS), sys.argv[1])
"""


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def fail_at_the_second_batch(monkeypatch):
    write = BatchFiles.write

    def failing(files, number, batch):
        if number == 1:
            raise OSError("No space left on device")
        write(files, number, batch)

    monkeypatch.setattr(BatchFiles, "write", failing)


@pytest.mark.parametrize("name", ["notes.txt", "features.json", "deep/er/notes.txt"])
def test_a_folder_of_other_files_is_refused(journals, features, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("{}")
    steps = {tl.featurize: journals, tl.preprocess: features, tl.to_bidmat: features, tl.combine: tl.JOURNALS}
    for step, source in steps.items():
        for out in tmp_path, tmp_path / name:
            with pytest.raises(tl.TweetlabError, match="new or empty folder|is a file"):
                step(source, out)
    assert contents(tmp_path) == {name: b"{}"}


def test_a_rerun_replaces_only_its_own_files(journals, tmp_path):
    first = tl.featurize(journals, tmp_path, batch_size=300)
    (tmp_path / "notes.txt").write_text("mine")
    tl.preprocess(first, tmp_path / "split")
    second = tl.featurize(journals, tmp_path, max_words=10)
    visible = {name for name in os.listdir(tmp_path) if not name.startswith(".tweetlab-output")}
    assert visible == {"features.json", second.manifest.data, "notes.txt", "split"}
    assert tl.load_features(tmp_path / "split").train.matrix().shape[1] > second.matrix().shape[1] == 10
    with pytest.raises(tl.TweetlabError, match="load it again"):
        first.matrix()


def test_a_failure_changes_nothing(journals, tmp_path, monkeypatch):
    tl.featurize(journals, tmp_path / "old")
    before = contents(tmp_path)
    fail_at_the_second_batch(monkeypatch)
    for name in "old", "new":
        with pytest.raises(OSError, match="No space"):
            tl.featurize(journals, tmp_path / name, batch_size=500)
    assert contents(tmp_path) == before and os.listdir(tmp_path) == ["old"]


def test_a_killed_run_shows_nothing_and_is_cleared_by_the_next(journals, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "out"]).returncode == 9
    assert [name[0] for name in os.listdir(tmp_path)] == ["."]
    tl.featurize(journals, tmp_path / "out")
    assert os.listdir(tmp_path) == ["out"]


def test_damage_and_other_versions_are_named(journals, tmp_path):
    features = tl.featurize(journals, tmp_path)
    batch = next(tmp_path.glob("*/all-00000.npz.lz4"))
    batch.write_bytes(batch.read_bytes()[:-99])
    with pytest.raises(tl.TweetlabError, match="all-00000.npz.lz4 is damaged"):
        features.matrix()
    manifest = tmp_path / "features.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(tl.TweetlabError, match="format 2"):
        tl.load_features(tmp_path)
    with pytest.raises(tl.TweetlabError, match="not a whole folder"):
        tl.load_features(tmp_path / "absent")


def test_combining_is_lossless(tmp_path):
    raw = tmp_path / "raw"
    for number in range(60):
        (folder := raw / f"é{number % 3}").mkdir(parents=True, exist_ok=True)
        text = journal(*(post(f"u{number}", item, "café " * 40, 15) for item in range(number % 5)))
        (folder / f"u{number}.xml").write_text(
            text.removesuffix("</posts>\n"), ["utf-8", "utf-16"][number % 2]
        )
    write_tweets(raw / "tweets.jsonl", ["rain " * 9000])
    packed = tl.combine(raw, tmp_path / "packed", megabytes=0.03)
    assert packed["files"].sum() == 61 and len(packed) > 3
    assert packed["bytes"][packed["files"] > 1].max() <= 30_000 + tarfile.RECORDSIZE
    for path in packed["file"]:
        with tarfile.open(path) as archive:
            archive.extractall(tmp_path / "unpacked", filter="data")
    assert contents(tmp_path / "unpacked") == contents(raw)
    apart, together = tl.load(raw), tl.load(tmp_path / "packed")
    assert (
        together.posts().equals(apart.posts())
        and parts_of(together).audit.authors == parts_of(apart).audit.authors
    )


@pytest.mark.servers
def test_every_step_works_on_s3(journals, features, bucket, monkeypatch):
    from tweetlab.base import storage

    tl.combine(tl.JOURNALS, f"{bucket}/raw")
    for _ in range(2):
        remote = tl.featurize(tl.load(f"{bucket}/raw"), f"{bucket}/counts/", batch_size=500)
    stored = storage.list_files(f"{bucket}/counts")
    assert {file.path.split("/")[-2] for file in stored} == {"counts", remote.manifest.data}
    assert (remote.matrix() != features.matrix()).nnz == 0
    assert sum(map(len, tl.preprocess(f"{bucket}/counts", f"{bucket}/split"))) == len(features)
    tl.to_bidmat(remote, f"{bucket}/bidmat")
    assert (tl.from_bidmat(f"{bucket}/bidmat", f"{bucket}/back").matrix() != features.matrix()).nnz == 0
    with pytest.raises(tl.TweetlabError, match="new or empty folder|is a file"):
        tl.featurize(journals, f"{bucket}/raw")
    fail_at_the_second_batch(monkeypatch)
    with pytest.raises(OSError, match="No space"):
        tl.featurize(journals, f"{bucket}/counts", batch_size=500)
    assert storage.list_files(f"{bucket}/counts") == stored


def test_a_cluster_gives_the_same_and_leaves_nothing_in_the_cache(features, tmp_path, monkeypatch):
    monkeypatch.setenv("TWEETLAB_CACHE", str(tmp_path / "cache"))
    expected = tl.preprocess(features, tmp_path / "expected", transformation="tfidf")
    with local_client() as client:
        counts = tl.featurize(tl.load(tl.JOURNALS, scheduler=client), tmp_path / "counts", batch_size=300)
        split = tl.preprocess(counts, tmp_path / "split", transformation="tfidf")
        done = set(client.cluster.scheduler.task_prefixes)
    assert {
        f"tweetlab_{name}" for name in ["words_and_links", "count_part", "count_share", "write_batches"]
    } <= done
    for ours, theirs in zip([counts, *split], [features, *expected], strict=True):
        assert (ours.matrix() != theirs.matrix()).nnz == 0 and (ours.ids == theirs.ids).all()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.suffix in (".features", ".shards")]
