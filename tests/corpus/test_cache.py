import time
from pathlib import Path

import duckdb
import pytest

import tweetlab as tl
from tests.samples import tweet, write_lines
from tweetlab.cli import main
from tweetlab.corpus.cache import code_version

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
