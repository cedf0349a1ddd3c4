import json

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

import tweetlab as tl
from tests.collectors import stored
from tests.collectors.fake_x import message
from tests.servers import free_ports
from tweetlab.collectors.checkpoint import Checkpoint
from tweetlab.collectors.sinks import kafka as kafka_sink
from tweetlab.collectors.sources.kafka import KafkaSource


def client(kind, address, **settings):
    return kind({"bootstrap.servers": address.split("/")[2], "log_level": 0, **settings})


def messages(address, count):
    consumer = client(Consumer, address, **{"group.id": "test"})
    consumer.assign([TopicPartition("posts", partition, 0) for partition in range(4)])
    found = consumer.consume(count, 30) + consumer.consume(1, 0.2)
    consumer.close()
    return found


def test_posts_go_through_a_topic_keyed_by_id_and_readers_resume(kafka, tmp_path):
    for first in (0, 100):
        source = stored.write_posts(tmp_path / f"{first}.jsonl", ["#rain", "#sun"] * 50, first)
        tl.collect(source, kafka, "rain", compression="zstd")
        assert tl.collect(kafka, tmp_path / "out", mode="search").received == 50
    assert stored.numbers(tmp_path / "out") == list(range(0, 200, 2))
    for each in messages(kafka, 100):
        assert (each.key().decode(), each.headers()) == (
            json.loads(each.value())["data"]["id"],
            [("key", b"#rain")],
        )


def test_a_crash_before_the_checkpoint_sends_again_and_readers_drop_the_repeats(kafka, tmp_path, monkeypatch):
    source = stored.write_posts(tmp_path / "in.jsonl", ["#rain"] * 20)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Checkpoint, "commit", lambda _: 1 / 0)
        tl.collect(source, kafka)
    tl.collect(source, kafka)
    assert tl.collect("kafka", tmp_path / "out", endpoint=kafka, mode="search").repeated == 20
    assert stored.numbers(tmp_path / "out") == list(range(20))


def test_deletions_and_gaps_travel_through_a_topic(kafka, jetstream, tmp_path):
    jetstream.post(1)
    tl.collect("bluesky", kafka, endpoint=jetstream.v1, limit=1)
    jetstream.post(2, after=100)
    jetstream.delete(1)
    jetstream.kept_from = 1
    jetstream.post(3)
    tl.collect("bluesky", kafka, endpoint=jetstream.v1, limit=3)
    tl.collect(kafka, tmp_path, mode="search")
    corpus = tl.load(tmp_path)
    assert (len(corpus), len(corpus.gaps)) == (2, 1)


def test_readers_may_share_a_topic_and_retention_leaves_a_gap(kafka, tmp_path):
    producer = client(Producer, kafka)

    def send(numbers, partition, text="#rain"):
        for number in numbers:
            producer.produce("posts", message(number, text), partition=partition)
        assert producer.flush(30) == 0

    send([1, 2], 0)
    send([3], 1)
    tl.collect(KafkaSource(kafka, follow=False, partitions=[0]), tmp_path)
    assert stored.numbers(tmp_path) == [1, 2]
    send(range(10, 30), 0, "drip " * 100_000)  # twice what the mock keeps
    tl.collect(KafkaSource(kafka, follow=False, partitions=[0]), tmp_path)
    assert 29 in stored.numbers(tmp_path) and 10 not in stored.numbers(tmp_path)
    assert len(stored.notes(tmp_path, "gap")) == 1


def test_brokers_that_go_away_never_advance_the_checkpoint(tmp_path, monkeypatch):
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = owner.list_topics("posts", timeout=30).brokers.values()
    address, sync = f"kafka://{broker.host}:{broker.port}/posts", kafka_sink.KafkaSink.sync
    write = kafka_sink.KafkaSink.write
    monkeypatch.setattr(kafka_sink, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(kafka_sink.KafkaSink, "write", lambda *given: (owner.close(), write(*given)))
    monkeypatch.setattr(kafka_sink.KafkaSink, "sync", lambda sink, _: sync(sink, is_stopping=lambda: True))
    commits = []
    monkeypatch.setattr(Checkpoint, "commit", commits.append)
    with pytest.raises(tl.TweetlabError, match="did not take the last posts"):
        tl.collect(stored.write_posts(tmp_path / "in.jsonl", ["#rain"]), address)
    assert commits == []


def test_a_wrong_address_or_option_is_named(kafka, monkeypatch):
    monkeypatch.setattr(kafka_sink, "PATIENCE_SECONDS", 0.3)
    with pytest.raises(tl.TweetlabError, match="cannot be reached"):
        tl.collect(tl.SAMPLE, f"kafka://127.0.0.1:{free_ports(1)[0]}/posts")
    with pytest.raises(tl.TweetlabError, match="HOST:PORT/TOPIC"):
        tl.collect(tl.SAMPLE, kafka.removesuffix("/posts"))
    with pytest.raises(tl.TweetlabError, match="a message a post"):
        tl.collect(tl.SAMPLE, kafka, framing="array")
