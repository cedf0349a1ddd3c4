"""A zip that was cut short has lost its index, which comes last, so it is read from the front."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any

_READ_BYTES = 1 << 16


class _Member:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.chunks, self.held, self.is_cut = iter(chunks), b"", False

    def open(self) -> "_Member":
        return self

    def read1(self, size: int) -> bytes:
        self.is_cut = True  # unless the next line succeeds
        self.held = self.held or next(filter(None, self.chunks), b"")
        data, self.held, self.is_cut = self.held[:size], self.held[size:], False
        return data


def members(stream: IO[bytes]) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    """As `archives.members`, but sizes are unknown. The damage is raised once, by a member or at the end."""
    from stream_unzip import UnzipError, stream_unzip

    stream.seek(0)
    try:
        for name, _, chunks in stream_unzip(iter(partial(stream.read, _READ_BYTES), b"")):
            member = _Member(_worded(chunks))
            yield name.decode(errors="replace"), 0, member.open
            if member.is_cut:
                return
            for _ in member.chunks:  # the next member begins where this one ends
                pass
    except UnzipError:
        pass
    raise zipfile.BadZipFile("the zip has no end")


def _worded(chunks: Iterable[bytes]) -> Iterator[bytes]:
    from stream_unzip import UnzipError

    try:
        yield from chunks
    except UnzipError:
        raise zipfile.BadZipFile("the zip has no end") from None
