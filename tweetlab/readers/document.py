"""One file's content, unpacked and ready for a reader."""

import codecs
import io
import json
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, cast

from tweetlab.readers.batch import Batch

HEAD_BYTES = 1 << 18
STRIPE_BYTES = 256 << 20  # of text, for each turn that a worker takes at a shared stream


@dataclass
class Document:
    name: str  # the path, or inside an archive the member's path
    stream: IO[bytes]  # at the start, whatever `head` holds
    head: bytes  # the first HEAD_BYTES
    sibling: Callable[[str], bytes | None]  # the content of a file beside this one, by name
    options: Mapping[str, Any] = field(default_factory=dict)  # the reading options given to `load`
    span: tuple[int, int] | None = None  # read only the lines that begin in this range of bytes
    is_named: bool = False  # the user gave this file's own path, not its folder's

    @property
    def encoding(self) -> str:
        """That of JSON or XML, which begin with ASCII. PowerShell's ">" writes UTF-16."""
        rest = self.head.lstrip(b"\0")  # a crash leaves a run of NULs, which is not half of a character
        return json.detect_encoding(self.head if b"\0" in rest[:2] else rest)

    def opening(self) -> str:
        """The first characters of JSON or XML."""
        return self.head[:8192].decode(self.encoding, "replace")

    def as_utf8(self) -> IO[bytes]:
        """The content of JSON or XML."""
        if self.encoding.startswith("utf-8"):
            return self.stream
        return cast(IO[bytes], codecs.EncodedFile(self.stream, "utf-8", self.encoding, "replace"))

    def peek(self, size: int) -> bytes:
        """More than `head` holds. The stream is still at its start."""
        data = self.stream.read(size)
        if self.stream.seekable():
            self.stream.seek(0)
        else:
            self.stream = rejoined(data, self.stream)
        return data

    def seekable(self) -> IO[bytes]:
        """The content as a file that can be read in any order."""
        if not self.stream.seekable():
            spool = tempfile.SpooledTemporaryFile(64 << 20)  # noqa: SIM115 - it lives as long as the document
            shutil.copyfileobj(self.stream, spool)
            spool.seek(0)
            self.stream = spool
        return self.stream


class _Rejoined(io.RawIOBase):
    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self.start, self.rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.start.read(len(buffer)) or self.rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def rejoined(start: bytes, rest: IO[bytes]) -> IO[bytes]:
    """A stream with some bytes put before it."""
    return io.BufferedReader(_Rejoined(start, rest), 1 << 16)


@dataclass(frozen=True)
class FileFormat:
    """One family of files. `read` raises ValueError to give up on the rest of a file, with the cause."""

    matches: Callable[[Document], bool]
    read: Callable[[Document, Batch], None]
