"""The compressions that are read and written."""

import bz2
import contextlib
import lzma
import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any, NamedTuple

import lz4.frame
from isal import igzip
from isal.igzip_lib import DECOMP_GZIP, IgzipDecompressor

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_READ_BYTES = 1 << 17
_LONG_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # 2 GB, as in Reddit's dumps


class Compression(NamedTuple):
    ending: str
    starts: tuple[bytes, ...]  # how such a file may begin
    reader: Callable[[IO[bytes]], Any]  # gives something with `read1`
    writer: Callable[..., Any]  # takes a file and "wb", and leaves the file open when it closes


class _Gunzip:
    """ISA-L's own `open` discards the last text that it unpacked from a file cut short."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.member = IgzipDecompressor(DECOMP_GZIP)

    def read1(self, size: int) -> bytes:
        while True:
            packed, is_starved = b"", False
            if self.member.eof:
                if not (packed := self._next_member()):
                    return b""
                self.member = IgzipDecompressor(DECOMP_GZIP)
            elif self.member.needs_input:
                packed = self.stream.read(_READ_BYTES)
                is_starved = not packed
            if data := self.member.decompress(packed, size):
                return data
            if is_starved and not self.member.eof:
                raise EOFError("the gzip stream has no end")

    def _next_member(self) -> bytes:
        """Appending to a gzip file adds a member. Zeros may lie between them."""
        packed = self.member.unused_data.lstrip(b"\0")
        while not packed and (more := self.stream.read(_READ_BYTES)):
            packed = more.lstrip(b"\0")
        return packed


COMPRESSIONS = {
    "gzip": Compression(".gz", (b"\x1f\x8b",), _Gunzip, igzip.open),
    "zstd": Compression(".zst", (b"\x28\xb5\x2f\xfd",), partial(zstd.open, options=_LONG_WINDOW), zstd.open),
    "bzip2": Compression(".bz2", tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)), bz2.open, bz2.open),
    "xz": Compression(".xz", (b"\xfd7zXZ\x00",), lzma.open, lzma.open),
    "lz4": Compression(".lz4", (b"\x04\x22\x4d\x18",), lz4.frame.open, lz4.frame.open),
}
PACKED_ENDINGS = (*(each.ending for each in COMPRESSIONS.values()), ".zip", ".tar", ".tgz")


def compression_of(head: bytes) -> Compression | None:
    """That of a file which begins this way."""
    return next((each for each in COMPRESSIONS.values() if head.startswith(each.starts)), None)


def compressing(raw: IO[bytes], ending: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A writer for a file whose name has this ending. It leaves `raw` open."""
    found = next((each for each in COMPRESSIONS.values() if ending.endswith(each.ending)), None)
    return found.writer(raw, "wb") if found else contextlib.nullcontext(raw)
