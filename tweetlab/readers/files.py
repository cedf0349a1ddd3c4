"""Read one stored file, whatever it holds."""

import tarfile
import zipfile
from collections.abc import Mapping
from typing import IO, Any, Literal

from tweetlab.readers import json_lines
from tweetlab.readers.batch import Batch
from tweetlab.readers.containers import LimitError, Unpacker
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.formats import FILE_FORMATS

_ARCHIVE_ERRORS = (LimitError, zipfile.BadZipFile, tarfile.TarError)


def read_file(
    path: str,
    raw: IO[bytes],
    batch: Batch,
    options: Mapping[str, Any] | None = None,
    span: tuple[int, int] | None = None,
) -> None:
    """Put a file's records in `batch`, and tally there whatever is wrong with its content."""
    unpacker = Unpacker(path, raw, batch.claims)
    try:
        for document in unpacker.documents():
            document.options, document.span = options or {}, span
            batch.member = document.name if unpacker.in_archive else ""
            rejected = batch.tally.rejected
            try:
                if found := _format_of(document):
                    found.read(document, batch)
            except ValueError as error:
                _report([str(error)], batch, counted=False)
            _report(unpacker.faults, batch, counted=batch.tally.rejected > rejected)
            batch.checkpoint()
    except _ARCHIVE_ERRORS as error:
        unpacker.faults.append(str(error))
    _report(unpacker.faults, batch, counted=False)


def _report(faults: list[str], batch: Batch, counted: bool) -> None:
    """A fault that ends a file is one rejected record, unless the record that it tore is `counted`."""
    for fault in faults if batch.claimed else ():
        batch.note(f"{batch.member}: {fault}" if batch.member else fault)
        if not counted:
            batch.reject(0, fault)
    faults.clear()


def layout(path: str, raw: IO[bytes]) -> Literal["lines", "stream", "whole"]:
    """How workers can share a file: by ranges of lines, by turns at its stream, or not at all."""
    unpacker = Unpacker(path, raw)
    try:
        document = next(unpacker.documents())
    except (StopIteration, *_ARCHIVE_ERRORS):
        return "whole"
    if unpacker.in_archive:
        return "stream"
    if _format_of(document) is not json_lines.FORMAT:
        return "whole"
    return "lines" if document.stream is raw and json_lines.is_json_lines(document.head) else "stream"


def _format_of(document: Document) -> FileFormat | None:
    return next((known for known in FILE_FORMATS if known.matches(document)), None)
