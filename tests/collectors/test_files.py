import csv
import gzip
import json
import resource
import shutil
import threading
import time

import pytest

import tweetlab as tl
from tests.collectors import stored
from tests.collectors.fake_x import message
from tests.collectors.loopback import wait_for
from tweetlab.base import storage
from tweetlab.cli.main import main
from tweetlab.collectors.sources.feed import Feed
from tweetlab.collectors.sources.files import Follow, Replay


@pytest.fixture
def source(tmp_path):
    return stored.write_posts(tmp_path / "in.jsonl", ["Wet #rain"] * 25)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("framing", ["lines", "array"])
@pytest.mark.parametrize("compression", ["none", "gzip", "zstd", "bzip2", "xz"])
def test_rolling_framing_and_compression_compose(source, out, framing, compression):
    tl.collect(source, out, roll_records=10, framing=framing, compression=compression)
    assert [len(records) for records in stored.files(out).values()] == [10, 10, 5]
    assert stored.records(out) == [json.loads(line) for line in source.read_text().splitlines()]
    assert len(tl.load(out)) == 25


def test_files_roll_by_size_and_a_larger_record_gets_its_own(tmp_path, out):
    source = stored.write_posts(tmp_path / "in.jsonl", ["small"] * 7 + ["large " * 500, "small"])
    tl.collect(source, out, roll_bytes=3 * len(message(1, "small")), path="{year}/posts")
    assert [len(records) for records in stored.files(out).values()] == [3, 3, 1, 1, 1]
    assert next(iter(stored.files(out))) == f"{time.gmtime().tm_year}/posts-000001.jsonl"


def test_a_file_is_closed_by_age_though_nothing_more_comes(jetstream, out):
    jetstream.post(1)
    threading.Thread(target=lambda: (wait_for(lambda: list(out.glob("all/*.gz"))), jetstream.post(2))).start()
    tl.collect("bluesky", out, endpoint=jetstream.v1, limit=2, roll_age="0.3s", compression="gzip")
    assert [len(records) for records in stored.files(out).values()] == [1, 1]


def test_odd_keys_stay_inside_the_folder_and_many_need_few_handles(tmp_path, out):
    odd = ["../../escape", "/absolute", "..", ".hidden", "雨" * 400, "雨" * 401, "a\\b:c", "a\0b"]
    source = stored.write_posts(tmp_path / "in.jsonl", odd + [f"key{number}" for number in range(1200)])
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        tl.collect(source, out, pattern=".+")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out"]
    assert len(list(out.glob("[!.]*/*.jsonl"))) == len(stored.numbers(out)) == 1208


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.servers)])
def place(request, out):
    return request.getfixturevalue("bucket") if request.param == "s3" else str(out)


@pytest.mark.parametrize("ending", [".jsonl", ".jsonl.gz"])
def test_an_existing_file_is_never_overwritten(source, place, ending):
    theirs = gzip.compress(message(99)) if ending.endswith(".gz") else message(99)
    storage.write_bytes(f"{place}/posts-000001{ending}", theirs)
    tl.collect(source, place, path=f"posts{ending}")
    assert storage.read_bytes(f"{place}/posts-000001{ending}") == theirs
    assert stored.numbers(place) == [*range(25), 99]


def test_a_collection_goes_on_without_its_checkpoint(jetstream, place, own_settings):
    jetstream.clock -= 100
    for number in range(3):
        jetstream.post(number)
    tl.collect("bluesky", place, endpoint=jetstream.v1, limit=3)
    shutil.rmtree(own_settings / "state" if storage.is_remote(place) else f"{place}/.tweetlab")
    jetstream.post(3, after=100)
    jetstream.delete(0)
    jetstream.post(4)
    jetstream.head = len(jetstream.events) - 1  # post 3 came while no collector ran
    tl.collect("bluesky", place, endpoint=jetstream.v1, limit=2)
    assert (stored.numbers(place), len(tl.load(place))) == ([0, 1, 2, 3, 4], 4)


def test_a_target_that_was_emptied_is_filled_again(source, place):
    tl.collect(source, place)
    assert tl.collect(source, place).received == 0
    for file in storage.list_files(place):
        storage.delete(file.path)
    tl.collect(source, place)
    assert stored.numbers(place) == list(range(25))


def test_other_tags_read_the_source_again(tmp_path, out):
    source = stored.write_posts(tmp_path / "in.jsonl", ["#rain", "#snow", "#rain #snow"])
    assert [tl.collect(source, out, tags).stored for tags in ("rain", "snow")] == [2, 1]


@pytest.mark.servers
def test_load_and_report_read_over_1000_collected_objects(tmp_path, bucket):
    source = stored.write_posts(tmp_path / "in.jsonl", ["Wet #rain"] * 1010)
    tl.collect(source, bucket, "rain", roll_records=1)
    assert len(tl.load(bucket).audit) == 1010
    assert main(["report", bucket, "--out", str(tmp_path / "report")]) == 0
    assert any("1,010" in page.read_text() for page in (tmp_path / "report").glob("*.md"))


@pytest.mark.filterwarnings("ignore::tweetlab.TweetlabWarning")
def test_replaying_real_files_keeps_every_post_as_analysis_reads_it(shared, tmp_path):
    with (shared / "posts/MANIFEST.tsv").open() as manifest:
        names = [row[0] for row in csv.reader(manifest, delimiter="\t")]
    kinds = ("bluesky/", "mastodon/", "v1_array/", "v1_search/", "v2_", "v1_jsonl/twut", "graphql/", "gnip/")
    paths = [shared / "posts" / name for name in names if name.startswith(kinds)]
    assert len(paths) > 15
    tl.collect(paths, tmp_path)
    columns = ["id", "text", "author", "kind", "original_author", "reply_to_author"]
    copy, original = (
        tl.load(each).posts(columns).sort_values("id", ignore_index=True) for each in (tmp_path, paths)
    )
    assert copy.fillna("").to_dict("records") == original.fillna("").to_dict("records")


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: b"\xef\xbb\xbf" + b"\r\n\r\n".join(lines),
        lambda lines: b",\n".join(lines),
        lambda lines: b"".join(lines),
        lambda lines: b"\n".join(lines).decode().encode("utf-16"),
        lambda lines: json.dumps(list(map(json.loads, lines)), indent=2).encode(),
        lambda lines: b"".join(json.dumps(line.decode()).encode() + b"\n" for line in lines),
    ],
)
def test_replay_takes_files_as_people_save_them(source, out, save):
    source.write_bytes(save(source.read_bytes().splitlines()))
    tl.collect(source, out, framing="array")
    assert stored.numbers(out) == list(range(25))


@pytest.mark.parametrize(
    ("name", "content", "remark"),
    [
        ("more.csv", b"id,text\n77,Wet\n", "passed over: 1"),
        ("rows.jsonl", b'{"id": 77, "text": "Wet"}\n', "passed over: 1"),
        ("more.json", b"[" + message(1) + b"," + message(77)[:40], "only in part"),
        ("more.jsonl.gz", gzip.compress(message(1) + message(2))[:-4], "only in part"),
    ],
    ids=["table", "table as JSON", "torn array", "cut gzip"],
)
def test_replay_says_what_it_could_not_read(source, out, name, content, remark):
    source.with_name(name).write_bytes(content)
    with pytest.warns(tl.TweetlabWarning, match=remark):
        tl.collect(source.parent, out)
    assert stored.numbers(out) == list(range(25))


def test_posts_whose_ids_were_rounded_away_are_told_apart(source, out):
    posts = [{"id": 6.1e17, "text": text, "user": {"id_str": "9"}} for text in ("Wet", "Dry", "Wet")]
    source.write_text("".join(json.dumps(post) + "\n" for post in posts))
    tl.collect(source, out)
    assert stored.records(out) == posts[:2]


def test_an_export_is_not_mistaken_for_posts_of_x(source, out):
    tl.load(source).export(export := source.with_name("export.jsonl"))
    with pytest.raises(tl.TweetlabError, match="no service's JSON"):
        tl.collect(export, out)


def test_replay_interleaves_files_at_the_speed_asked_for(tmp_path):
    for name in (0, 1):
        (tmp_path / f"{name}.jsonl").write_bytes(
            b"".join(message(n, created=1e9 + 60 * n) for n in range(name, 11, 2))
        )
    began = time.monotonic()
    lines = [line for delivery in Replay(tmp_path, speed=600).deliveries() for line in delivery.lines]
    assert [stored.number_of(json.loads(line)) for line in lines] == list(range(11))
    assert time.monotonic() - began > 0.9


def test_following_a_folder_gives_each_record_once_as_files_grow_and_close(out):
    seen, lines = [], [message(number) for number in range(6)]
    with Feed([Follow(out, every=0.01)], interval=0.01) as feed:
        arrivals = iter(feed)

        def expect(count):
            while len(seen) < count:
                seen.extend(
                    stored.number_of(json.loads(line)) for _, one in next(arrivals) for line in one.lines
                )

        storage.write_bytes(f"{out}/.draft", b"")
        (out / "a.jsonl").write_bytes(lines[0] + lines[1][:30])
        expect(1)
        with (out / "a.jsonl").open("ab") as file:
            file.write(lines[1][30:] + lines[2])
        expect(3)
        (out / ".draft").write_bytes(gzip.compress(b"[" + b",".join(lines[:5]) + b"]"))
        (out / ".draft").rename(out / "a.json.gz")
        (out / "a.jsonl").unlink()
        (out / "b.jsonl").write_bytes(lines[5])
        expect(6)
    assert sorted(seen) == list(range(6))


def test_following_reads_all_of_a_file_that_only_shares_or_inherits_a_name(out):
    def numbers_until(count):
        while len(seen) < count and time.monotonic() < deadline:
            seen.extend(stored.number_of(json.loads(line)) for _, one in next(arrivals) for line in one.lines)
        return sorted(seen)

    out.mkdir()
    stored.write_posts(out / "a.jsonl", ["Wet"] * 3)
    stored.write_posts(out / "a.jsonl.1", ["Wet"] * 3, first=3)
    (out / "a.jsonl.gz").write_bytes(gzip.compress(message(6) + message(7)))
    with Feed([Follow(out, every=0.01)], interval=0.01) as feed:
        seen, arrivals, deadline = [], iter(feed), time.monotonic() + 20
        assert numbers_until(8) == list(range(8))
        stored.write_posts(out / ".next", ["Wet"] * 2, first=8).rename(out / "a.jsonl")  # as logrotate does
        assert numbers_until(10) == list(range(10))


def test_a_wrong_kind_of_source_or_target_is_named(source, out):
    for arguments in [(tl.load(source), out), (None, out), ([{"id": "1"}], out), (source, None)]:
        with pytest.raises(tl.TweetlabError, match="A source is|The target must"):
            tl.collect(*arguments)
    assert not out.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--to", "gs://bucket/rain"], "must be a folder"),
        (["--limit", "0"], "at least 1"),
        (["--pattern", "(rain"], "not a regular expression"),
        (["--since", "2020-02-01", "--until", "2020-01-01"], "is not before"),
        (["--mode", "archive"], "not one of"),
    ],
)
def test_the_command_names_a_wrong_argument(source, out, capsys, arguments, cause):
    assert main(["collect", str(source), "--to", str(out), *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert not out.exists()


def test_a_search_over_dates_shows_a_bar_and_a_stream_a_counter(x, out, capsys, monkeypatch):
    monkeypatch.setattr("tweetlab.base.progress.is_watched", lambda: True)
    x.delay = 0.6
    tl.collect("x", out, "rain", mode="search", endpoint=x.url, since="2020-01-01", until="2020-01-02")
    assert "100%|" in capsys.readouterr().err
    x.streams.append(time.sleep(0.4) or message(number) for number in range(2))
    tl.collect("x", out, "rain", endpoint=x.url, limit=2)
    assert "Collecting: 2 posts" in (shown := capsys.readouterr().err)
    assert "about $0.01" in shown
