"""Open compressed files and archives as streams. Nothing is ever unpacked to the path that it names."""

import errno
import io
import posixpath
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import IO, Any

from tweetlab import storage
from tweetlab.readers import archives
from tweetlab.readers.document import HEAD_BYTES, Document

MAX_DEPTH = 5
MAX_EXPANSION = 500  # times the stored size; real posts reach about 30
_ALWAYS_ALLOWED_BYTES = 64 << 20
_MEMBER_STRIPE_BYTES = 16 << 20  # of members as the archive holds them

COMPRESSIONS = {
    b"\x1f\x8b": "tweetlab.readers.gunzip",
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
    b"\x04\x22\x4d\x18": "lz4.frame",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}

Trail = tuple[str, ...]  # a stored file's path, then the name of a member at each level of archive


class LimitError(Exception):
    """The rest of the file is refused."""


def compression(head: bytes) -> str | None:
    """The module whose `open` reads a file that begins this way."""
    return next((module for magic, module in COMPRESSIONS.items() if head.startswith(magic)), None)


class Unpacker:
    """Walks the documents inside one stored file."""

    def __init__(self, path: str, raw: IO[bytes], claims: Callable[[int], bool] = lambda _: True) -> None:
        self.path, self.raw, self.claims = path, raw, claims
        self.faults: list[str] = []  # damage that ended a stream early; the caller empties this
        self.in_archive = False
        self._unpacked = self._stored = 0

    def documents(self, only: Trail | None = None) -> Iterator[Document]:
        """Every document, or `only` the one that a trail leads to."""
        head = self.raw.read(HEAD_BYTES)
        self.raw.seek(0)
        yield from self._walk(self._document((self.path,), self.raw, head), (self.path,), only, 0)

    def _walk(self, document: Document, trail: Trail, only: Trail | None, depth: int) -> Iterator[Document]:
        if depth > MAX_DEPTH:
            raise LimitError(f"archives are nested over the limit of {MAX_DEPTH} deep")
        if module := compression(document.head):
            unpacked = self._open(trail, import_module(module).open(document.stream))
            yield from self._walk(unpacked, trail, only, depth + 1)
        elif archives.is_archive(document.head):
            try:
                yield from self._walk_archive(document, trail, only, depth)
            except archives.DAMAGE as error:
                yield self._unreadable(trail, error)
        else:
            yield document

    def _walk_archive(
        self, document: Document, trail: Trail, only: Trail | None, depth: int
    ) -> Iterator[Document]:
        if archives.is_office_file(document):
            yield document
            return
        outermost, self.in_archive, offset = not self.in_archive, True, 0
        for name, size, open_member in archives.members(document):
            offset, inner = offset + size, (*trail, name)
            if storage.is_hidden(name) or (only and only[: len(inner)] != inner):
                continue
            if outermost and not self.claims(offset // _MEMBER_STRIPE_BYTES):
                continue
            try:
                member = self._open(inner, open_member())
            except archives.DAMAGE as error:
                yield self._unreadable(inner, error)
            else:
                yield from self._walk(member, inner, only, depth + 1)

    def _unreadable(self, trail: Trail, error: Exception) -> Document:
        self.faults.append(_describe(error))
        return self._document(trail, io.BytesIO(), b"")

    def _open(self, trail: Trail, packed: Any) -> Document:
        guarded = _Guarded(packed, self)
        head = guarded.look_ahead(HEAD_BYTES)
        return self._document(trail, io.BufferedReader(guarded, 1 << 16), head)

    def _document(self, trail: Trail, stream: IO[bytes], head: bytes) -> Document:
        return Document(trail[-1], stream, head, partial(self._sibling, trail))

    def _sibling(self, trail: Trail, name: str) -> bytes | None:
        trail = (*trail[:-1], beside(trail[-1], name))
        if len(trail) == 1 and not storage.find(trail[0]):
            return None
        with storage.open_file(trail[0]) as raw:
            return next((found.stream.read() for found in Unpacker(trail[0], raw).documents(trail)), None)

    def count(self, unpacked: int) -> None:
        self._unpacked += unpacked
        self._stored = max(self._stored, self.raw.tell())
        if self._unpacked > max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * self._stored):
            raise LimitError(f"it expands over the limit of {MAX_EXPANSION} times its size")


def beside(path: str, name: str) -> str:
    return path.removesuffix(posixpath.basename(path.replace("\\", "/"))) + name


def _describe(error: Exception) -> str:
    """Word the damage to a file. A failing disk or network is raised, as another try may succeed."""
    if isinstance(error, LimitError) or getattr(error, "errno", None) not in (None, errno.EINVAL):
        raise error
    return f"cut short, damaged or locked ({error}); what could be read is kept"


class _Guarded(io.RawIOBase):
    """A decompressed stream that ends quietly at damage, so that what came before it is kept."""

    def __init__(self, packed: Any, unpacker: Unpacker) -> None:
        self.packed, self.unpacker = packed, unpacker
        self.ahead, self.ended = b"", False

    def look_ahead(self, size: int) -> bytes:
        while len(self.ahead) < size and (data := self._next(size - len(self.ahead))):
            self.ahead += data
        return self.ahead

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.ahead[: len(buffer)] or self._next(len(buffer))
        self.ahead = self.ahead[len(data) :]
        buffer[: len(data)] = data
        return len(data)

    def _next(self, size: int) -> bytes:
        if self.ended:
            return b""
        try:
            data = self.packed.read1(size)
        except Exception as error:  # each decompressor has its own errors
            self.unpacker.faults.append(_describe(error))
            self.ended = True
            return b""
        self.unpacker.count(len(data))
        return data
