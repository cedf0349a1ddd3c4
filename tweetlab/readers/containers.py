"""Open compressed files and archives as streams. Nothing is ever unpacked to the path that it names."""

import errno
import io
import posixpath
import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any, Self

from tweetlab.base import storage
from tweetlab.base.compression import compression_of
from tweetlab.readers.document import HEAD_BYTES, Document

MAX_DEPTH = 5
MAX_EXPANSION = 500  # times the stored size; real posts reach about 30
_ALWAYS_ALLOWED_BYTES = 64 << 20
_MEMBER_STRIPE_BYTES = 16 << 20  # of members as the archive holds them


Trail = tuple[str, ...]  # a stored file's path, then the name of a member at each level of archive
# RuntimeError is for a password or a rare method, and OSError for an offset that lies outside the file.
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    RuntimeError,
    ValueError,
    OverflowError,
    OSError,
    struct.error,
)

_ZIP, _ZIP_INDEX_ENTRY = b"PK\x03\x04", b"PK\x01\x02"
_READ_BYTES = 1 << 16


class LimitError(Exception):
    """The rest of the file is refused."""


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
        if packed := compression_of(document.head):
            unpacked = self._open(trail, packed.reader(document.stream))
            yield from self._walk(unpacked, trail, only, depth + 1)
        elif is_archive(document.head):
            try:
                yield from self._walk_archive(document, trail, only, depth)
            except DAMAGE as error:
                yield self._unreadable(trail, error)
        else:
            yield document

    def _walk_archive(
        self, document: Document, trail: Trail, only: Trail | None, depth: int
    ) -> Iterator[Document]:
        if is_office_file(document):
            yield document
            return
        outermost, self.in_archive, offset = not self.in_archive, True, 0
        for name, size, open_member in members(document):
            offset, inner = offset + size, (*trail, name)
            if storage.is_hidden(name) or (only and only[: len(inner)] != inner):
                continue
            if outermost and not self.claims(offset // _MEMBER_STRIPE_BYTES):
                continue
            try:
                member = self._open(inner, open_member())
            except DAMAGE as error:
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


def is_archive(head: bytes) -> bool:
    return head.startswith(_ZIP) or head[257:265] in (tarfile.POSIX_MAGIC, tarfile.GNU_MAGIC)


def is_office_file(document: Document) -> bool:
    """A workbook or a Word file is a zip, but is one document."""
    if not document.head.startswith(_ZIP):
        return False
    found = False
    if zipfile.is_zipfile(document.seekable()):
        with zipfile.ZipFile(document.stream) as archive:
            found = not {"[Content_Types].xml", "xl/workbook.xml"}.isdisjoint(archive.namelist())
    document.stream.seek(0)
    return found


def members(document: Document) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    """Each file's name, its size in the archive, and a call that opens it. Links are not followed."""
    if document.head.startswith(_ZIP) and not zipfile.is_zipfile(document.seekable()):
        yield from _cut_zip_members(document.stream)
    elif document.head.startswith(_ZIP):
        with zipfile.ZipFile(document.seekable()) as archive:
            for entry in archive.infolist():
                if not entry.filename.endswith("/"):
                    yield entry.filename, entry.compress_size, partial(archive.open, entry)
            # A wrong length in the index makes zipfile take the next entries for part of this one.
            if any(_ZIP_INDEX_ENTRY in entry.comment + entry.extra for entry in archive.infolist()):
                raise zipfile.BadZipFile("its index hides some members")
    else:
        mode: Any = "r:" if document.stream.seekable() else "r|"
        with tarfile.open(None, mode, document.stream, tarinfo=_StrictHeader) as tar:
            for member in tar:
                if member.isfile():
                    yield member.name, member.size, partial(tar.extractfile, member)


class _StrictHeader(tarfile.TarInfo):
    """Left to itself, tarfile takes a cut or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tar)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(error) from None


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


def _cut_zip_members(stream: IO[bytes]) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    """A zip that was cut short has lost its index, which comes last, so it is read from the front.

    Sizes are unknown. The damage is raised once, by a member or at the end.
    """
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
