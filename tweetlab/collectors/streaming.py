"""The lines of an HTTP stream, read in bulk."""

import contextlib
import io
import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import requests

from tweetlab.collectors.source import Interruption, Source
from tweetlab.collectors.web import MAX_LINE_BYTES, root_cause

_TICK_SECONDS = 0.05
_READ_BYTES = 1 << 20
_MAX_UNREAD = 8  # reads that wait for the source, before the server is made to wait
_LONGEST_CHUNK_HEADER = 1024


@dataclass
class Lines:
    lines: list[bytes]  # whole, without their endings; a keep-alive is an empty one
    heard: float  # when the last of them arrived


def stream_lines(reply: requests.Response, source: Source, until: float | None) -> Iterator[Lines]:
    """A stream's lines, many at a time, until a stop or `until`. A line torn by a drop is thrown away."""
    arrived: queue.Queue[Lines | Interruption] = queue.Queue(_MAX_UNREAD)
    closed = threading.Event()

    def pump() -> None:  # a thread, because a read cannot be told to stop
        for item in _lines_then_fault(reply):
            while not closed.is_set():
                with contextlib.suppress(queue.Full):
                    arrived.put(item, timeout=_TICK_SECONDS)
                    break

    threading.Thread(target=pump, daemon=True).start()
    try:
        leaving = False
        while not leaving:
            leaving = source.stopped or (until is not None and time.time() >= until)
            for _ in range(arrived.qsize() if leaving else 1):
                with contextlib.suppress(queue.Empty):
                    item = arrived.get(timeout=_TICK_SECONDS)
                    if isinstance(item, Lines):
                        yield item
                    elif not leaving:
                        raise item
    finally:
        closed.set()
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # it may be closed already
            reply.raw.shutdown()


def _lines_then_fault(reply: requests.Response) -> Iterator[Lines | Interruption]:
    unfinished = bytearray()
    try:
        with reply:
            for pieces in _content(reply):
                lines = io.BytesIO(b"".join(pieces)).readlines()  # several times as fast as `split`
                rest = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
                if lines:
                    lines[0] = bytes(unfinished) + lines[0]
                    unfinished.clear()
                    yield Lines(list(map(bytes.rstrip, lines)), time.time())
                unfinished += rest
                if len(unfinished) > MAX_LINE_BYTES:
                    yield Interruption(f"a line is over the limit of {MAX_LINE_BYTES >> 20} MB", "http")
                    return
        yield Interruption("the server closed the stream")
    except Exception as error:
        yield Interruption(f"the stream broke ({root_cause(error)})")


def _content(reply: requests.Response) -> Iterator[list[bytes]]:
    if reply.raw.chunked and "Content-Encoding" not in reply.headers:
        # A post is a chunk, and urllib3 reads one chunk a call, which costs half as much as all the rest.
        return dechunked(reply.raw._fp.fp.read1)
    return ([piece] for piece in iter(lambda: reply.raw.read1(_READ_BYTES, decode_content=True), b""))


def dechunked(read: Callable[[int], bytes]) -> Iterator[list[bytes]]:
    r"""The content that each read brings of a body in the chunked coding (RFC 9112, section 7.1).

    >>> import io
    >>> list(dechunked(io.BytesIO(b"4\r\nrain\r\n1\r\n!\r\n0\r\n\r\n").read))
    [[b'rain', b'!']]
    """
    header, owed = b"", 0  # what has come of a chunk's header; the bytes due of a chunk and its line ending
    while data := read(_READ_BYTES):
        data, header, at = header + data, b"", 0
        pieces = []
        while at < len(data):
            if owed:
                if owed > 2:
                    pieces.append(data[at : at + owed - 2])
                at, owed = at + owed, max(owed - (len(data) - at), 0)
            elif (end := data.find(b"\n", at)) < 0:
                header, at = data[at:], len(data)
            elif (size := int(data[at:end].partition(b";")[0], 16)) > 0:
                at, owed = end + 1, size + 2
            else:
                yield pieces
                return
        yield pieces
        if len(header) > _LONGEST_CHUNK_HEADER:
            raise ValueError("a chunk has no length")
