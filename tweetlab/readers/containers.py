"""Open compressed files and archives as streams. Nothing is ever unpacked to the path that it names."""

import io
import posixpath
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import IO, Any

from tweetlab import storage
from tweetlab.readers.document import HEAD_BYTES, Document

MAX_DEPTH = 5
MAX_EXPANSION = 500  # times the stored size; real posts reach about 30
_ALWAYS_ALLOWED_BYTES = 64 << 20
_MEMBER_STRIPE_BYTES = 16 << 20  # of members as the archive holds them

COMPRESSIONS = {
    b"\x1f\x8b": "isal.igzip",
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
    b"\x04\x22\x4d\x18": "lz4.frame",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}


class LimitError(Exception):
    """The rest of the file is refused."""


def compression(head: bytes) -> str | None:
    """The module whose `open` reads a file that begins this way."""
    return next((module for magic, module in COMPRESSIONS.items() if head.startswith(magic)), None)


def is_archive(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04") or head[257:262] == b"ustar"


class Unpacker:
    """Walks the documents inside one stored file."""

    def __init__(self, path: str, raw: IO[bytes], claims: Callable[[int], bool] = lambda _: True) -> None:
        self.path, self.raw, self.claims = path, raw, claims
        self.faults: list[str] = []  # damage that ended a stream early; the caller empties this
        self.in_archive = False
        self._unpacked = self._stored = 0

    def documents(self) -> Iterator[Document]:
        head = self.raw.read(HEAD_BYTES)
        self.raw.seek(0)
        yield from self._walk(self._document(self.path, self.raw, head), 0)

    def _walk(self, document: Document, depth: int) -> Iterator[Document]:
        if depth > MAX_DEPTH:
            raise LimitError(f"archives are nested over the limit of {MAX_DEPTH} deep")
        if module := compression(document.head):
            yield from self._walk(
                self._open(document.name, import_module(module).open(document.stream)), depth + 1
            )
        elif is_archive(document.head) and not _is_workbook(document):
            outermost, self.in_archive, offset = not self.in_archive, True, 0
            for name, size, open_member in self._members(document):
                offset += size
                if not storage.is_hidden(name) and (
                    not outermost or self.claims(offset // _MEMBER_STRIPE_BYTES)
                ):
                    try:
                        member = self._open(name, open_member())
                    except (RuntimeError, zipfile.BadZipFile) as error:  # a password, or a rare method
                        self.faults.append(f"{name}: {error}")
                        continue
                    yield from self._walk(member, depth + 1)
        else:
            yield document

    def _members(self, document: Document) -> Iterator[tuple[str, int, Callable[[], Any]]]:
        if document.head.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(document.seekable()) as archive:
                for entry in archive.infolist():
                    if not entry.is_dir():
                        yield entry.filename, entry.compress_size, partial(archive.open, entry)
        else:
            with tarfile.open(
                fileobj=document.stream, mode="r:" if document.stream.seekable() else "r|"
            ) as tar:
                for member in tar:
                    if member.isfile():
                        yield member.name, member.size, partial(tar.extractfile, member)

    def _open(self, name: str, packed: Any) -> Document:
        guarded = _Guarded(packed, self)
        head = guarded.look_ahead(HEAD_BYTES)
        return self._document(name, io.BufferedReader(guarded, 1 << 16), head)

    def _document(self, name: str, stream: IO[bytes], head: bytes) -> Document:
        return Document(name, stream, head, partial(self._sibling, name))

    def _sibling(self, name: str, sibling: str) -> bytes | None:
        if name == self.path:
            path = beside(name, sibling)
            return storage.read_bytes(path) if storage.find(path) else None
        with storage.open_file(self.path) as raw:
            documents = Unpacker(self.path, raw).documents()
            return next(
                (found.stream.read() for found in documents if found.name == beside(name, sibling)), None
            )

    def count(self, unpacked: int) -> None:
        self._unpacked += unpacked
        self._stored = max(self._stored, self.raw.tell())
        if self._unpacked > max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * self._stored):
            raise LimitError(f"it expands over the limit of {MAX_EXPANSION} times its size")


def beside(path: str, name: str) -> str:
    return path.removesuffix(posixpath.basename(path.replace("\\", "/"))) + name


def _is_workbook(document: Document) -> bool:
    if not document.head.startswith(b"PK"):
        return False
    with zipfile.ZipFile(document.seekable()) as archive:
        found = "xl/workbook.xml" in archive.namelist()
    document.stream.seek(0)
    return found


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
            if isinstance(error, LimitError) or getattr(error, "errno", None):
                raise  # the disk or the network failed, and another try may succeed
            self.unpacker.faults.append(f"cut short or damaged ({error}); what came before is kept")
            self.ended = True
            return b""
        self.unpacker.count(len(data))
        return data
