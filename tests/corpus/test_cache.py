import sqlite3
import time
from pathlib import Path
from unittest.mock import Mock

import duckdb
import pytest

import tweetlab as tl
from tests.samples import tweet, write_lines
from tweetlab.base import storage
from tweetlab.cache.folder import code_version
from tweetlab.cli.main import main

DAY = 86_400


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TWEETLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def wait(monkeypatch):
    def skip_ahead(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return skip_ahead


def load(folder, name, text="hello"):
    return tl.load(write_lines(folder / name / "posts.jsonl", [tweet(1, text)]))


def sources():
    return sorted(source.rpartition("/")[2] for source in tl.cache_info()["source"])


def test_show_and_clear(tmp_path, cache, capsys):
    tl.word_counts(load(tmp_path, "a"))
    stale = load(tmp_path, "ab")
    (cache / "parts" / "mine.txt").write_text("not tweetlab's")
    assert sources() == ["a", "ab"]
    assert tl.cache_info()["bytes"].sum() == sum(
        f.stat().st_size for f in cache.glob("*/*") if f.stem != "mine"
    )
    assert main(["cache", "clear", str(tmp_path / "a")]) == main(["cache"]) == 0
    assert str(tmp_path / "ab") in capsys.readouterr().out
    assert sources() == ["ab"]
    tl.clear_cache()
    assert [file.name for file in cache.glob("*/*")] == ["mine.txt"]
    with pytest.raises(tl.TweetlabError, match="Load it again"):
        stale.posts()
    assert len(tl.load(tmp_path / "a")) == 1


def test_files_that_only_look_like_the_caches_stay(tmp_path, cache):
    load(tmp_path, "a").parquet()
    name = "507f1f77bcf86cd799439011"
    mine = [f"frames/{name}.jpg", f"parts/{name}.json", f"views/{name}/a.csv", f"derived/{name}.csv"]
    for path in [*mine, f"parts/.{name}-0.parquet.{'0' * 32}.tmp"]:
        write_lines(cache / path, [tweet(1)])
    tl.clear_cache()
    assert {file for file in cache.glob("*/**/*") if file.is_file()} == {cache / path for path in mine}


def test_clearing_a_file_takes_its_earlier_content_too(tmp_path, cache):
    write_lines(tmp_path / "in" / "b", [tweet(2)])
    for text in "regretted", "fine":
        write_lines(tmp_path / "in" / "a", [tweet(1, text)])
        tl.load(tmp_path / "in")
    tl.clear_cache(tmp_path / "in" / "a")
    assert not list(cache.glob("parts/*"))


def test_old_entries_go(tmp_path, cache, wait):
    load(tmp_path, "idle")
    load(tmp_path, "changing", "before")
    load(tmp_path, "changing", "after")
    assert len(list(cache.glob("parts/*"))) == 3
    wait(2 * DAY)
    load(tmp_path, "new")
    assert sources() == ["changing", "idle", "new"]
    wait(29 * DAY)
    tl.load(tmp_path / "changing")
    load(tmp_path, "newer")
    assert sources() == ["changing", "new", "newer"]


def test_the_least_recently_used_go_when_it_is_full(tmp_path, monkeypatch, wait):
    for name in "abc":
        load(tmp_path, name)
        wait(DAY)
    tl.load(tmp_path / "a")
    wait(DAY)
    monkeypatch.setenv("TWEETLAB_CACHE_GB", str(tl.cache_info()["bytes"].mean() * 3.5 / 1e9))
    load(tmp_path, "d")
    assert sources() == ["a", "c", "d"]


def test_other_engines_query_the_distinct_posts_in_place(tmp_path, cache):
    load(tmp_path, "another")
    write_lines(
        tmp_path / "it's" / "a", [tweet(1, "#a"), tweet(2, "#a"), tweet(1, "#a"), tweet(3), tweet(4, "#a")]
    )
    write_lines(tmp_path / "it's" / "b", [tweet(2, "#a"), {"delete": {"status": {"id_str": "4"}}}])
    view = tl.load(tmp_path / "it's").filter(tags="a").parquet()
    assert sorted(duckdb.sql(view.duckdb).df()["id"]) == ["1", "2"]
    as_hive_would = f"FROM '{cache}/parts/*.parquet' a JOIN '{view.kept}/*.parquet' b USING (_part, _row)"
    assert sorted(duckdb.sql(as_hive_would).df()["id"]) == ["1", "2"]


def test_other_stop_words_make_another_cache(monkeypatch):
    before, read = code_version(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"rain" * (path.name == "english.txt"))
    assert code_version.__wrapped__() != before


def answers(folder):
    corpus = load(folder, "a") if not (folder / "a").exists() else tl.load(folder / "a")
    hidden = corpus.pseudonymized().posts()["text"].tolist()
    return tl.word_counts(corpus)["word"].tolist(), tl.summarize(corpus).posts, hidden


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: b"x" * len(data)])
@pytest.mark.parametrize(
    "pattern", ["*.sqlite", "parts/*", "*/*.npy", "*/*.tokens", "*/*.lexicon", "*/*.uses", "**/*.*"]
)
def test_a_damaged_cache_mends_itself(tmp_path, cache, pattern, damage):
    before, files = answers(tmp_path), list(cache.glob(pattern))
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert files and answers(tmp_path) == before == (["hello"], 1, ["hello"])


def test_damage_after_a_load_is_named_and_then_mended(tmp_path, cache):
    corpus = load(tmp_path, "a")
    next(cache.glob("parts/*")).write_bytes(b"damaged")
    with pytest.raises(tl.TweetlabError, match="damaged. Load it again"):
        corpus.posts()
    assert len(tl.load(tmp_path / "a").posts()) == 1


@pytest.mark.parametrize("fault", ["a file in its place", "no new files", "no writing to the catalog"])
def test_a_cache_that_cannot_be_written_is_named(tmp_path, cache, monkeypatch, fault):
    """Permissions would not stop root, so each refusal is staged."""
    source = write_lines(tmp_path / "a", [tweet(1)])
    if fault == "a file in its place":
        cache.touch()
    elif fault == "no new files":
        monkeypatch.setattr(storage, "sync", Mock(side_effect=PermissionError(13, "Permission denied")))
    else:
        tl.load(source)
        connect = sqlite3.connect
        monkeypatch.setattr(
            sqlite3, "connect", lambda path, **how: connect(f"file:{path}?mode=ro", uri=True, **how)
        )
    with pytest.raises(tl.TweetlabError, match="cannot be used.*Set TWEETLAB_CACHE"):
        tl.load(source)


def test_a_cache_in_an_open_folder_is_private(tmp_path, cache):
    for folder in cache, cache / "parts":
        folder.mkdir()
        folder.chmod(0o755)
    answers(tmp_path)
    assert {path.stat().st_mode & 0o077 for path in cache.iterdir()} == {
        0
    } and cache.stat().st_mode & 0o777 == 0o755


def test_clearing_a_source_leaves_none_of_its_words(tmp_path, cache):
    load(tmp_path, "a", "secretive"), load(tmp_path, "b", "plain")
    tl.word_counts(tmp_path / "a"), tl.word_counts([tmp_path / "a", tmp_path / "b"])
    tl.clear_cache(tmp_path / "a")
    assert not [file for file in cache.glob("*/*") if b"secretiv" in file.read_bytes()]
