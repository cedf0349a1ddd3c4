"""The members of zip and tar files."""

import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

from tweetlab.readers import cut_zip
from tweetlab.readers.document import Document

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
        yield from cut_zip.members(document.stream)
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
