"""A Kafka topic as a target. Delivery is at least once, and the message key is the post's id."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from tweetlab.base.errors import TweetlabError, import_extra
from tweetlab.base.http import MAX_LINE_BYTES
from tweetlab.collectors.checkpoint import Checkpoint
from tweetlab.collectors.sinks.layout import PACKINGS, PLAIN, FileLayout
from tweetlab.collectors.sinks.sink import Sink
from tweetlab.collectors.sources.kafka import parse_address
from tweetlab.collectors.sources.source import log

PATIENCE_SECONDS = 10  # for the first contact, and for the last messages at a stop
_CODECS = {PLAIN + PACKINGS[name]: name for name in ("none", "gzip", "zstd")}


class KafkaSink(Sink):
    """The matcher's key travels in the header `key`. While the brokers are down, the collection waits."""

    def __init__(self, target: str, checkpoint: Checkpoint, layout: FileLayout) -> None:
        super().__init__(target, checkpoint)
        if layout.ending not in _CODECS or layout != FileLayout(ending=layout.ending):
            raise TweetlabError(
                "Kafka takes a message a post: no path, framing or rolling, and gzip or zstd."
            )
        settings, self._topic = parse_address(target)
        self._kafka = import_extra("confluent_kafka", "kafka")
        self._refusal: Any = None
        settings |= {"enable.idempotence": True, "partitioner": "murmur2_random", "message.timeout.ms": 0}
        settings |= {"compression.type": _CODECS[layout.ending], "message.max.bytes": MAX_LINE_BYTES}
        settings |= {"delivery.report.only.error": True, "on_delivery": self._note_failure}
        # The checkpoint's commit comes soon enough to bound the queue.
        settings |= {"queue.buffering.max.messages": 0, "error_cb": self._note_fault}
        self._producer = self._kafka.Producer(settings)
        try:
            self._producer.list_topics(self._topic, timeout=PATIENCE_SECONDS)
        except self._kafka.KafkaException as error:
            self._producer.poll(0)
            raise TweetlabError(
                f"{target} cannot be reached: {(self._refusal or error.args[0]).str()}"
            ) from None

    def write(self, key: str, ids: Sequence[str], lines: Sequence[bytes]) -> None:
        headers = [("key", key.encode())]
        try:
            for post_id, line in zip(ids, lines, strict=True):
                self._producer.produce(self._topic, line, post_id, headers=headers)
        except self._kafka.KafkaException as error:
            raise TweetlabError(f"{self.target} refused a post: {error.args[0].str()}") from None

    def sync(self, is_stopping: Callable[[], bool]) -> None:
        deadline, has_warned = time.monotonic() + PATIENCE_SECONDS, False
        while self._producer.flush(0.2) and not self._refusal:
            if time.monotonic() > deadline:
                if is_stopping():
                    raise TweetlabError(
                        f"{self.target} did not take the last posts. Run the same command again."
                    )
                if not has_warned:
                    log.warning("%s does not answer; the collection waits for it", self.target)
                    has_warned = True
        if self._refusal:  # an empty queue does not prove delivery
            raise TweetlabError(f"{self.target} refused a post: {self._refusal.str()}")

    def tend(self) -> None:
        self._producer.poll(0)

    def close(self) -> None:
        self._producer.purge()
        self._producer.close()

    def _note_failure(self, error: Any, message: Any) -> None:
        self._refusal = self._refusal or error

    def _note_fault(self, error: Any) -> None:
        if "AUTH" in error.name() or error.fatal():
            self._refusal = self._refusal or error
