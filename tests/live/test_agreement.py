"""Live, replayed and batch statistics of one stream are the same."""

import json
import random
import time

import pytest

import tweetlab as tl
from tests.collectors.loopback import DROP, wait_for
from tests.live.streams import WORDS, Pipe, at, counts, received, tags_of
from tests.samples import tweet, write_lines
from tweetlab.collectors.sources.bluesky import Jetstream
from tweetlab.collectors.sources.kafka import KafkaSource
from tweetlab.live import intake

POSTS = 300


def watched(source, posts, **options):
    with tl.watch(source, **options) as live:
        wait_for(lambda: live.stats().posts >= posts)
    return live


@pytest.fixture
def stream(jetstream):
    """Fill the server with posts that are out of order and partly repeated, and give their texts."""
    chance, jetstream.clock = random.Random(2), time.time() - 7200
    texts = [" ".join(chance.choices(["#Rain", "#rain", "#snow", *WORDS[5:]], k=3)) for _ in range(POSTS)]
    for number, text in enumerate(texts):
        jetstream.post(number, text, after=chance.choice([2, 1, -1, 20]))
        if number % 7 == 0:
            jetstream.events.append(
                chance.choice(jetstream.events[-5:]) | {"seq": 1000 + 3 * len(jetstream.events)}
            )
    return texts


@pytest.mark.parametrize("target", ["folder", "kafka"])
def test_a_stream_with_repeats_disorder_and_drops(jetstream, stream, target, tmp_path, request):
    def connect(*faults):
        jetstream.head = 0
        jetstream.faults += faults
        return Jetstream(endpoint=jetstream.v2)

    direct = watched(connect((50, DROP), (120, DROP)), POSTS)
    folder = tmp_path / "posts"
    folder.mkdir()
    to = request.getfixturevalue("kafka") if target == "kafka" else folder
    with tl.watch(to) as following:
        tl.collect(connect((90, DROP)), to, limit=POSTS, progress=False)
        wait_for(lambda: following.stats().posts == POSTS)
    if target == "kafka":
        tl.collect(to, folder, mode="search", progress=False)
        halves = [tl.replay(KafkaSource(to, False, partitions)) for partitions in ([0, 1], [2, 3])]
        assert halves[0].posts * halves[1].posts > 0
        assert sum(halves) == direct.stats()

    batch, restarted = tl.summarize(tl.load(folder)), watched(to, POSTS)
    assert direct.stats() == following.stats() == restarted.stats() == tl.replay(to) == batch
    assert direct.stats("day") == following.stats("day") == tl.replay(to, window="day") == batch
    assert (batch.posts, counts(batch, "hashtags")) == (POSTS, tags_of({"text": text} for text in stream))
    assert direct.to_dict()["repeats"] >= POSTS // 7
    assert not jetstream.faults


@pytest.mark.parametrize("target", ["folder", "kafka"])
def test_a_replay_equals_the_live_figures_of_its_moment(target, tmp_path, request):
    chance = random.Random(3)
    records = [
        received(tweet(n, chance.choice(WORDS), second=30 * n - chance.choice([0, 5, 4000])), 30 * n)
        for n in range(POSTS)
    ]
    windows, snapshots = ["all", "minute", "hour"], {}
    with tl.watch([one := Pipe(), other := Pipe()]) as live:
        for end in 1, 170, POSTS:
            one.send(records[:end])
            other.send(records[end // 2 : end])
            wait_for(lambda: live.stats().posts == end)  # noqa: B023
            snapshots[at(30 * (end - 1))] = [live.stats(window) for window in windows]
    write_lines(tmp_path / "a.jsonl", records[100:][::-1])
    write_lines(tmp_path / "b.jsonl", records[:200])
    source = tmp_path
    if target == "kafka":
        from confluent_kafka import Producer

        source = request.getfixturevalue("kafka")
        producer = Producer({"bootstrap.servers": source.split("/")[2]})
        for record in records + records[:50]:
            producer.produce("posts", json.dumps(record), record["id_str"])
        assert producer.flush(30) == 0
    for moment, expected in snapshots.items():
        assert tl.replay(source, moment, "hour") == expected[-1]
        with tl.watch(source, at=moment) as past:
            past.wait()
        assert [past.stats(window) for window in windows] == expected


def test_the_sample_in_every_way():
    corpus = tl.load(tl.SAMPLE)
    assert tl.replay(corpus) == watched(tl.SAMPLE, len(corpus), speed=1e9).stats() == tl.summarize(corpus)
    early = corpus.filter(until="2024-01-16 13:00:01", tz="Europe/Oslo", tags="snow")
    assert tl.replay(tl.SAMPLE, "2024-01-16 13:00", tags="#Snow", tz="Europe/Oslo") == tl.summarize(early)


def test_a_backlog_read_by_other_processes(monkeypatch):
    monkeypatch.setattr(intake, "_BACKLOG_BYTES", 1)
    monkeypatch.setattr(intake, "_BACKLOG_BYTES_A_SECOND", 1)
    monkeypatch.setattr("tweetlab.collectors.sources.feed._MAX_WAITING_BYTES", 1)
    assert tl.replay(tl.SAMPLE) == tl.summarize(tl.load(tl.SAMPLE))


@pytest.mark.filterwarnings("error::tweetlab.TweetlabWarning")
@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_tables_count_beside_raw_records(ending, tmp_path):
    raw = write_lines(tmp_path / "posts/raw.jsonl", [tweet(n, "#a") for n in range(1, 6)])
    tl.load(raw).export(tmp_path / f"posts/table.{ending}")
    assert tl.replay(tmp_path / f"posts/table.{ending}") == tl.replay(raw)
    write_lines(raw, [tweet(n, "#a") for n in range(4, 9)])
    assert counts(tl.replay(tmp_path / "posts"), "hashtags") == {"#a": 8}


def test_an_edited_post_counts_once_as_it_first_was(tmp_path):
    def on_x(number, text, history):
        return {"data": {"id": number, "text": text, "edit_history_tweet_ids": history}}

    def on_bluesky(operation, text, second):
        record = {"text": text, "createdAt": at(0).isoformat()}
        commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": "1", "record": record}
        return {
            "did": "did:plc:invented",
            "time_us": int(at(second).timestamp() * 1e6),
            "kind": "commit",
            "commit": commit,
        }

    write_lines(tmp_path / "a.jsonl", [on_bluesky("update", "👎", 9), on_x("1", "👍", ["1"])])
    write_lines(tmp_path / "b.jsonl", [on_bluesky("create", "👍", 1), on_x("2", "👎", ["1", "2"])])
    assert counts(tl.replay(tmp_path), "emoji") == {"👍": 2}


def test_what_is_left_out_is_said(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [tweet(1), {"data": {"id": "2", "text": "no time"}}])
    path.write_text(path.read_text() + '{"id_str": "3", "te\n')
    with pytest.warns(tl.TweetlabWarning) as caught:
        assert tl.replay(path, at(5)).posts == 1
    assert [str(each.message).split(",")[0] for each in caught] == [
        "1 record could not be read",
        "1 post had no usable time",
    ]


def test_a_table_that_cannot_be_read_is_named(tmp_path):
    write_lines(tmp_path / "a.jsonl", [tweet(1)])
    (tmp_path / "b.csv").write_text("width,height\n1,2\n")
    with pytest.warns(tl.TweetlabWarning, match="b.csv"):
        assert tl.replay(tmp_path).posts == 1


def test_a_failure_keeps_what_came_before_it():
    with tl.watch(pipe := Pipe()) as live:
        pipe.send([tweet(1)])
        pipe.send(error=tl.TweetlabError("refused"))
        with pytest.raises(tl.TweetlabError, match="refused"):
            live.wait()
    assert [live.to_dict()[name] for name in ("posts", "state", "error")] == [1, "failed", "refused"]


def test_bad_arguments_are_named(tmp_path):
    (tmp_path / "notes.txt").write_text("Nothing here.")
    for call, message in [
        (lambda: tl.watch(tmp_path / "absent"), "was not found"),
        (lambda: tl.watch(tmp_path), "No posts found"),
        (lambda: tl.watch(None), "A source is"),
        (lambda: tl.watch([]), "No source"),
        (
            lambda: tl.watch("bluesky", "rain", at="2024", endpoint="http://127.0.0.1:9"),
            "Collect from bluesky first",
        ),
        (lambda: tl.replay(tl.SAMPLE, window="fortnight"), "second, minute"),
        (lambda: tl.replay(tl.SAMPLE, at="noon"), "four-digit year"),
    ]:
        with pytest.raises(tl.TweetlabError, match=message):
            call()


def test_a_table_saved_as_json_counts_as_it_loads(tmp_path):
    tl.load(tl.SAMPLE).filter(tags="snow").export(tmp_path / "export.jsonl")
    (tmp_path / "rows.jsonl").write_text('{"id": "1", "text": "Wet", "author": "invented"}\n')
    write_lines(tmp_path / "raw.jsonl", [tweet(5, "Dry")])
    expected = tl.summarize(tl.load(tmp_path))
    assert tl.replay(tmp_path) == expected
    with tl.watch(tmp_path) as live:
        wait_for(lambda: live.sources[0].progress == 1)
    assert (live.stats(), live.to_dict()["repeats"]) == (expected, 0)
