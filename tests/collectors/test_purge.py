import gzip
import json
import os
import signal
import zipfile
from pathlib import Path

import polars as pl
import pytest

import tweetlab as tl
from tests.collectors import processes, stored
from tests.collectors.fake_bluesky import uri, view
from tests.collectors.fake_x import message, tweet
from tests.collectors.loopback import line, wait_for
from tweetlab.cli.main import main

SECRET = "Regretted words"


def notice(post_id, platform="twitter"):
    return line({"__tweetlab": {"version": 1, "deleted": {"platform": platform, "id": str(post_id)}}})


@pytest.mark.parametrize(
    "options", [{}, {"framing": "array", "compression": "zstd"}, {"compression": "gzip"}]
)
@pytest.mark.parametrize("remote", [False, pytest.param(True, marks=pytest.mark.servers)])
def test_purge_removes_deleted_posts_and_nothing_else(jetstream, tmp_path, request, options, remote):
    place = request.getfixturevalue("bucket") if remote else str(tmp_path)
    for number in range(9):
        jetstream.post(number, SECRET if number in (1, 3, 4, 5) else "Kept")
    for number in (1, 3, 4, 5):
        jetstream.delete(number)
    jetstream.post(9, "Kept")
    tl.collect("bluesky", place, endpoint=jetstream.v1, limit=10, roll_records=3, **options)
    before, analysed = stored.records(place), tl.load(place).posts()
    purged = tl.purge(place)
    assert (purged.posts, len(purged.files), purged.left) == (4, 2, {})
    assert stored.records(place) == [record for record in before if SECRET not in json.dumps(record)]
    for part in Path(os.environ["TWEETLAB_CACHE"]).glob("parts/*.parquet"):
        assert SECRET not in pl.read_parquet(part).get_column("text", default=pl.Series([""])).to_list()
    assert tl.load(place).posts().equals(analysed)
    assert tl.purge(place).files == []


def test_purge_takes_reposts_and_embedded_copies_out_of_pages_of_any_kind(tmp_path):
    gone = tweet(1, SECRET)
    repost = tweet(2, f"RT @invented_author: {SECRET}", referenced_tweets=[{"type": "retweeted", "id": "1"}])
    quote = tweet(3, "So true", referenced_tweets=[{"type": "quoted", "id": "1"}])
    flat = tweet(5, "Flat", referenced_tweets=[{"type": "quoted", **gone}])
    old = {
        "id_str": "6",
        "text": "Old",
        "user": {"id_str": "9"},
        "quoted_status": {"id_str": "1", "text": SECRET},
    }
    page = {"data": [gone, repost, quote, tweet(4)], "includes": {"tweets": [gone]}}
    feed = {"feed": [{"post": view(7, SECRET)}, {"post": view(8)}]}
    untouched = b'{"data": {"id": "10",  "text": "caf\\u00e9"}}\r\nnot JSON\n'
    (tmp_path / "a.jsonl").write_bytes(b"".join(map(line, [page, flat, old, feed])) + untouched)
    (tmp_path / "a.jsonl").chmod(0o600)
    (tmp_path / "notices.jsonl").write_bytes(notice(1) + notice(uri(7), "bluesky") + notice(4, "mastodon"))
    assert tl.purge(tmp_path).posts == 3
    content = (tmp_path / "a.jsonl").read_bytes()
    assert SECRET.encode() not in content and content.endswith(untouched)
    assert (tmp_path / "a.jsonl").stat().st_mode & 0o777 == 0o600
    with pytest.warns(tl.TweetlabWarning):
        kinds = dict(tl.load(tmp_path).posts(["id", "kind"]).to_numpy().tolist())
    assert kinds == {"3": "quote", "4": "post", "5": "quote", "6": "quote", uri(8): "post", "10": "post"}


def test_a_file_that_cannot_be_rewritten_safely_is_left_and_named(tmp_path, capsys):
    content = message(1) + b"".join(message(number) for number in range(2, 3000))
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(content)[:-200])
    (tmp_path / "torn.json").write_bytes(b"[" + message(1) + b"," + message(2)[:50])
    with zipfile.ZipFile(tmp_path / "posts.zip", "w") as archive:
        archive.writestr("posts.jsonl", content)
    (tmp_path / "notices.jsonl").write_bytes(notice(1))
    (tmp_path / "README.txt").write_text("Notes")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["purge", str(tmp_path)]) == 1
    assert capsys.readouterr().out.count("Not purged") == 3
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_purge_that_cannot_write_leaves_the_file_whole(tmp_path):
    path = stored.write_posts(tmp_path / "a.jsonl", ["Kept"] * 500)
    (tmp_path / "notices.jsonl").write_bytes(notice(1))
    before = path.read_bytes()
    assert processes.finish(processes.start("purge", tmp_path, largest_file=50_000)) == 1
    assert (path.read_bytes(), len(list(tmp_path.iterdir()))) == (before, 2)


def test_purge_leaves_an_open_file_to_its_collector_and_repairs_after_a_kill(jetstream, tmp_path):
    for number in range(6):
        jetstream.post(number)
    for number in (0, 5):
        jetstream.delete(number)
    process = processes.start(
        "collect", "bluesky", "--to", tmp_path, "--endpoint", jetstream.v1, "--roll-records", 5
    )
    wait_for(lambda: sum(path.read_bytes().count(b"deleted") for path in tmp_path.glob("all/*")) == 2)
    wait_for(lambda: len(tl.purge(tmp_path).left) == 1)
    assert stored.numbers(tmp_path) == [1, 2, 3, 4, 5]
    process.kill()
    assert processes.finish(process) == -signal.SIGKILL
    with max(tmp_path.glob("all/*")).open("ab") as file:
        file.write(b'{"did":"torn')
    assert tl.purge(tmp_path).left == {}
    jetstream.post(6)
    tl.collect("bluesky", tmp_path, endpoint=jetstream.v1, limit=7)
    assert stored.numbers(tmp_path) == [1, 2, 3, 4, 6]
