import gzip
import itertools

import pytest

import tweetlab as tl
from tests.collectors import stored
from tests.collectors.fake_x import STREAM, message


@pytest.mark.parametrize("size", [1, 7, 400])
def test_lines_are_whole_however_the_chunks_fall(x, tmp_path, size):
    content = b"".join(map(message, range(5)))
    x.streams.append([content[start : start + size] for start in range(0, len(content), size)])
    tl.collect("x", tmp_path, "rain", endpoint=x.url, limit=5)
    assert stored.numbers(tmp_path) == list(range(5))


CONTENT = message(1) + message(2)


@pytest.mark.parametrize(
    "answer", [(200, CONTENT), (200, iter([gzip.compress(CONTENT)]), {"Content-Encoding": "gzip"})]
)
def test_a_stream_may_be_unchunked_or_compressed(x, tmp_path, answer):
    x.fail(STREAM, answer)
    tl.collect("x", tmp_path, "rain", endpoint=x.url, limit=2)
    assert stored.numbers(tmp_path) == [1, 2]


def test_a_line_without_end_costs_only_its_connection(x, tmp_path, waits, caplog):
    x.streams += [itertools.chain([message(1)], itertools.repeat(b"x" * (1 << 20))), [message(2)]]
    tl.collect("x", tmp_path, "rain", endpoint=x.url, limit=2)
    assert stored.numbers(tmp_path) == [1, 2]
    assert "over the limit of 16 MB" in caplog.text
