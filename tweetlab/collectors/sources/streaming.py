"""The lines of an HTTP stream, read in bulk."""

import contextlib
import io
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import requests

from tweetlab.base.http import MAX_LINE_BYTES, Interruption, root_cause
from tweetlab.collectors.sources.source import Source

_TICK_SECONDS = 0.05
_READ_BYTES = 1 << 20
_MAX_UNREAD_BYTES = 8 << 20  # that wait for the source, before the server is made to wait


@dataclass
class Lines:
    lines: list[bytes]  # whole, without their endings; a keep-alive is an empty one
    heard: float  # when the last of them arrived


def stream_lines(reply: requests.Response, source: Source, until: float | None) -> Iterator[Lines]:
    """A stream's lines, many at a time, until a stop or `until`. A line torn by a drop is thrown away."""
    pump, unfinished, leaving = _Pump(reply), b"", False
    try:
        while not leaving:
            leaving = source.stopped or (until is not None and time.time() >= until)
            data, heard, fault = pump.take(0 if leaving else _TICK_SECONDS)
            lines = io.BytesIO(unfinished + data).readlines()  # several times as fast as `split`
            unfinished = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
            if lines:
                yield Lines(list(map(bytes.rstrip, lines)), heard)
            if len(unfinished) > MAX_LINE_BYTES:
                fault = Interruption(f"a line is over the limit of {MAX_LINE_BYTES >> 20} MB", "http")
            if fault and not leaving:
                raise fault
    finally:
        pump.close()


class _Pump:
    """Reads a reply in a thread, because a read cannot be told to stop."""

    def __init__(self, reply: requests.Response) -> None:
        self._reply, self._changed = reply, threading.Condition()
        self._unread, self._heard, self._is_closed = bytearray(), 0.0, False
        self._fault: Interruption | None = None
        threading.Thread(target=self._read, daemon=True).start()

    def take(self, seconds: float) -> tuple[bytes, float, Interruption | None]:
        """What comes in the next few moments, when the last of it came, and what ended the stream."""
        with self._changed:
            self._changed.wait_for(lambda: self._fault or len(self._unread) >= _READ_BYTES, seconds)
            data, self._unread = bytes(self._unread), bytearray()
            self._changed.notify_all()
            return data, self._heard, self._fault

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # it may be closed already
            self._reply.raw.shutdown()

    def _read(self) -> None:
        fault = Interruption("the server closed the stream")
        try:
            with self._reply:
                while not self._is_closed and (
                    piece := self._reply.raw.read1(_READ_BYTES, decode_content=True)
                ):
                    with self._changed:
                        self._unread += piece
                        self._heard = time.time()
                        if len(self._unread) >= _READ_BYTES:
                            self._changed.notify_all()
                            self._changed.wait_for(
                                lambda: self._is_closed or len(self._unread) < _MAX_UNREAD_BYTES
                            )
        except Exception as error:
            fault = Interruption(f"the stream broke ({root_cause(error)})")
        with self._changed:
            self._fault = fault
            self._changed.notify_all()
