"""Read gzip with ISA-L. Its own `open` discards the last text that it unpacked from a file cut short."""

from typing import IO

from isal.igzip_lib import DECOMP_GZIP, IgzipDecompressor

_READ_BYTES = 1 << 17


class Reader:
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


open = Reader  # the name that every compression module has
