"""Synthetic streams, and a plain count of what they hold."""

import datetime as dt
import json
import queue
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import strategies as st

import tweetlab as tl
from tests.samples import START, corpus_of, tweet
from tweetlab.collectors.sources.source import Source
from tweetlab.readers.json.files import read_lines

WORDS = [
    "wet",
    "#Rain",
    "#rain",
    "#Straße",
    "#STRASSE",
    "@Ann",
    "@ann",
    "👍🏿",
    "🇳🇴",
    "https://a.bbc.co.uk/1",
]
texts = st.lists(st.sampled_from([*WORDS, "https://pic.twitter.com/x"]), max_size=5).map(" ".join)


def lines_of(records):
    return [json.dumps(record).encode() for record in records]


def frame_of(records):
    return read_lines(lines_of(records)).posts()


def stats_of(records):
    """The batch statistics of some records."""
    with tempfile.TemporaryDirectory() as folder:
        return tl.summarize(corpus_of(Path(folder), records)) if records else tl.Stats()


def at(second):
    return START + dt.timedelta(seconds=second)


def received(record, second):
    return record | {"__tweetlab": {"version": 1, "received_at": at(second).isoformat()}}


def counts(stats, what):
    return {row["value"].lower(): row["count"] for row in stats.to_dict(None)[what]}


def tags_of(records):
    return Counter(word.lower() for record in records for word in record["text"].split() if word[0] == "#")


def numbered(seconds_and_texts):
    return [tweet(n, text or "dry", second=second) for n, (second, text) in enumerate(seconds_and_texts, 1)]


class Pipe(Source):
    """Delivers what a test sends it, and raises an error that is sent."""

    def __init__(self):
        super().__init__("pipe")
        self._queue = queue.Queue()

    def send(self, records=(), gaps=(), error=None):
        self._queue.put((lines_of(records), list(gaps), error))

    def _read(self):
        self._connected()
        while not (self.stopped and self._queue.empty()):
            try:
                lines, gaps, error = self._queue.get(timeout=0.02)
            except queue.Empty:
                continue
            if error:
                raise error
            yield self._deliver(lines, {}, gaps=gaps)
