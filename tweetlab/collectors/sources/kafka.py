"""A Kafka topic as a source. Its address is kafka://HOST:PORT[,HOST:PORT]/TOPIC."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

from tweetlab.base.errors import TweetlabError, import_extra
from tweetlab.base.http import Interruption
from tweetlab.base.settings import setting
from tweetlab.collectors.records import STAMP_KEY, split_gaps, stamped
from tweetlab.collectors.sources.source import Delivery, Source, log
from tweetlab.readers.batch import Gap
from tweetlab.readers.json.raw import one_line

TIMEOUT_SECONDS = 30
_SECURITY = ("security.protocol", "sasl.mechanism", "sasl.username", "sasl.password", "ssl.ca.location")
_REFRESH_SECONDS = 60  # how soon a new partition is noticed


def parse_address(url: str) -> tuple[dict[str, Any], str]:
    """The client settings and the topic for an address. KAFKA_SASL_PASSWORD and the like join them."""
    if not (parts := re.fullmatch(r"(?:kafka://)?([^/@\s]+)/([\w.-]+)/?", url, re.ASCII)):
        raise TweetlabError("A Kafka address is kafka://HOST:PORT/TOPIC, with no password in it.")
    security = {name: setting(f"KAFKA_{name.upper().replace('.', '_')}") for name in _SECURITY}
    settings = {name: value for name, value in security.items() if value}
    return {
        "bootstrap.servers": parts[1],
        "logger": log.getChild("kafka"),
        "log_level": 2,
        **settings,
    }, parts[2]


class KafkaSource(Source):
    """Reads a topic from its first message, and waits for more unless `follow` is off.

    It joins no consumer group: its offsets are in its cursor. To share a topic, give readers `partitions`.

    >>> KafkaSource("kafka://localhost:9092/posts", follow=False).name
    'kafka://localhost:9092/posts'
    """

    def __init__(self, url: str, follow: bool = True, partitions: Sequence[int] | None = None) -> None:
        self._settings, self._topic = parse_address(url)
        super().__init__(f"kafka://{self._settings['bootstrap.servers']}/{self._topic}")
        self._kafka = import_extra("confluent_kafka", "kafka")
        self._follow, self._partitions = follow, partitions
        self._skipped: set[str] = set()
        self._fault: Any = None

    def _read(self) -> Iterator[Delivery]:
        self._fault = None
        own = {"group.id": "tweetlab", "enable.auto.commit": False, "enable.partition.eof": True}
        own |= {
            "auto.offset.reset": "error",
            "error_cb": self._note_fault,
            "queued.max.messages.kbytes": 16384,
        }
        consumer = self._kafka.Consumer({**self._settings, **own})
        try:
            yield from self._consume(consumer)
        except self._kafka.KafkaException as error:
            consumer.poll(0)  # hears of a refused login
            cause = self._fault or error.args[0]
            if re.search("AUTH|UNKNOWN_TOPIC", cause.name()):
                raise TweetlabError(f"{self.name}: {cause.str()}") from None
            raise Interruption(cause.str()) from None
        finally:
            consumer.close()

    def _note_fault(self, error: Any) -> None:
        if re.search("AUTH|ALL_BROKERS_DOWN", error.name()) and not self._fault:
            self._fault = error

    def _consume(self, consumer: Any) -> Iterator[Delivery]:
        assigned = self._find_partitions(consumer)
        consumer.assign([self._start_of(consumer, partition) for partition in assigned])
        self._connected()
        unfinished, refreshed = set(assigned), time.monotonic()
        while not self.stopped and (self._follow or unfinished):
            messages = consumer.consume(5000, 0.1)
            faults = [message for message in messages if message.error()]
            if sound := [message for message in messages if not message.error()]:
                self._recovered()
                yield self._unpack(sound)
            for message in faults:
                if message.error().code() != self._kafka.KafkaError._PARTITION_EOF:
                    raise self._kafka.KafkaException(message.error())
                unfinished.discard(message.partition())
            if self._fault:
                raise self._kafka.KafkaException(self._fault)
            if time.monotonic() > refreshed + _REFRESH_SECONDS:
                refreshed = time.monotonic()
                if self._find_partitions(consumer) != assigned:
                    raise Interruption("the topic has new partitions")

    def _find_partitions(self, consumer: Any) -> list[int]:
        topic = consumer.list_topics(self._topic, timeout=3).topics[self._topic]
        if topic.error:
            raise self._kafka.KafkaException(topic.error)
        if not set(self._partitions or []) <= set(topic.partitions):
            raise TweetlabError(f"{self.name} has only the partitions {sorted(topic.partitions)}.")
        return sorted(topic.partitions if self._partitions is None else self._partitions)

    def _start_of(self, consumer: Any, partition: int) -> Any:
        place = self._kafka.TopicPartition(self._topic, partition)
        low, high = consumer.get_watermark_offsets(place, timeout=TIMEOUT_SECONDS)
        offset, _ = self.cursor.get(str(partition), (low, None))
        if not low <= offset <= high:  # retention has overtaken the cursor, or the topic was made anew
            self._skipped.add(str(partition))
            offset = low
        return self._kafka.TopicPartition(self._topic, partition, offset)

    def _unpack(self, messages: list[Any]) -> Delivery:
        lost: list[Gap] = []
        for partition in list(self._skipped):
            if first := next((each for each in messages if str(each.partition()) == partition), None):
                self._skipped.remove(partition)
                reason = f"partition {partition} dropped messages before they were read"
                lost += self._gap(self.cursor[partition][1], first.timestamp()[1] / 1000, reason)
        last = {message.partition(): message for message in messages}
        moved = {
            str(number): [each.offset() + 1, each.timestamp()[1] / 1000] for number, each in last.items()
        }
        lines, gaps = split_gaps([_record_of(message) for message in messages if message.value()])
        return self._deliver(lines, moved, gaps=lost + gaps)


def _record_of(message: Any) -> bytes:
    line = one_line(message.value())
    if STAMP_KEY in line or not line.endswith(b"}"):
        return line
    return stamped([line], message.timestamp()[1] / 1000)[0]
