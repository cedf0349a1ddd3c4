import gzip
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.collectors import stored
from tests.collectors.fake_x import STREAM, message
from tweetlab.collectors.streaming import dechunked


@given(st.lists(st.binary(min_size=1) | st.just(b"0\r\n\r\n")), st.lists(st.integers(1, 40), min_size=1))
def test_chunks_give_the_same_content_however_the_reads_fall(chunks, sizes):
    body = bytearray(b"".join(b"%X;note\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks) + b"0\r\n\r\n")
    steps = itertools.cycle(sizes)

    def read(_):
        data = bytes(body[: next(steps)])
        del body[: len(data)]
        return data

    assert b"".join(itertools.chain.from_iterable(dechunked(read))) == b"".join(chunks)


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
