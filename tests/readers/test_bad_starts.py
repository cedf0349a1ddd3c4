"""Whatever a JSON file begins with, only the bad records are lost."""

import gzip
import json

import pytest

from tests.readers.samples import ISO, counts, lines, page, read, v1, v2

TEXTS = [f"Post {number}" for number in range(1000)]
ROWS = [{"id": n, "user": "ann", "created_at": ISO, "text": text} for n, text in enumerate(TEXTS)]
TWEETS = [v1(n, text) for n, text in enumerate(TEXTS)]
BODIES = {
    "flat": lines(*ROWS),
    "flat array": json.dumps(ROWS, indent=1).encode(),
    "tweets": lines(*TWEETS),
    "array": lines(TWEETS),
    "long page": lines(page(*(v2(n, text, source="a" * 400) for n, text in enumerate(TEXTS)))),
}
LOG = b"2024-01-31 23:59:58 INFO connecting, please wait\n"
STARTS = {
    "torn": b'{"id": 7, "user": "ann", "te\n',
    "the end of a record": b'xt": "Rain"}\n',
    "metadata": lines({"query": "rain", "options": {"count": 1000}}),
    "metadata like a post": lines({"id": 1, "created_at": ISO, "message": "started"}),
    "no text": lines({"id": 7, "user": "ann", "created_at": ISO}),
    "a title": b"Rain posts\n",
    "11 lines of log": LOG * 11,
    "a log in brackets": b"[INFO] connecting\n" * 1000,
    "a log with JSON": LOG + lines({"retries": 3}) + LOG * 1000,
    "a long log": LOG * 20_000,
    "one NUL": b"\0",
    "NULs": bytes(4096),
    "many NULs": bytes(3 << 20),
}


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("start", STARTS)
def test_every_post_is_read_and_the_rest_is_tallied(start, body):
    content = STARTS[start] + BODIES[body]
    for batch in read(content, "a.json"), read(gzip.compress(content, 1)):
        assert [text for text in batch.posts()["text"] if text != "started"] == TEXTS
        assert batch.tally.posts + batch.tally.other + batch.tally.rejected > 1000


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_whose_first_row_is_broken(indent):
    assert counts(read(json.dumps(ROWS, indent=indent).replace('"ann"', '"a"nn"', 1).encode())) == (999, 0, 1)


def test_lines_keep_their_numbers_after_a_log():
    batch = read(LOG * 30 + lines(*TWEETS[:5]) + b"torn\n")
    assert (counts(batch), [reject.line for reject in batch.tally.rejects]) == ((5, 0, 31), [1, 36])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"rain again\n" * 30 + lines({"text": "a joke"})),
        ("a.txt", b"rain again\n" * 30 + lines(v1()) + b"snow again\n" * 300),
        ("a.csv", b"id,text\n" + b"1,rain\n" * 30 + b'2,"see\n{""text"": ""a""}\n"\n'),
        ("README.md", b"An example:\n" * 30 + lines(v1())),
    ],
    ids=range(4),
)
def test_text_that_quotes_a_record_is_not_json(name, content):
    assert not {"json", "twitter v1.1"} & set(read(content, name).tally.formats)


def test_the_pieces_of_a_large_reply_are_not_rows():
    tags = {"hashtags": [{"text": "rain", "indices": [0, 5]}] * 3}
    reply = {"statuses": [tweet | {"entities": tags} for tweet in TWEETS]}
    assert counts(read(json.dumps(reply, indent=1).encode())) == (1000, 0, 0)
