"""Read one stored file, whatever it holds."""

from collections.abc import Mapping
from typing import IO, Any, Literal

from tweetlab.readers import json_lines
from tweetlab.readers.batch import NAMED_REJECTS, Batch
from tweetlab.readers.containers import LimitError, Unpacker
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.formats import FILE_FORMATS


def read_file(
    path: str,
    raw: IO[bytes],
    batch: Batch,
    options: Mapping[str, Any] | None = None,
    span: tuple[int, int] | None = None,
) -> None:
    """Put a file's records in `batch`, and tally there whatever is wrong with its content."""
    unpacker, strays = Unpacker(path, raw, batch.claims), []
    try:
        for document in unpacker.documents():
            document.options, document.span = options or {}, span
            batch.member = "" if document.name == path else document.name
            rejected = batch.tally.rejected
            try:
                if found := _format_of(document):
                    found.read(document, batch)
                elif batch.member and document.head:
                    strays.append(batch.member)
            except ValueError as error:
                _report([str(error)], batch, counted=False)
            _report(unpacker.faults, batch, counted=batch.tally.rejected > rejected)
            batch.checkpoint()
    except LimitError as error:
        unpacker.faults.append(str(error))
    _report(unpacker.faults, batch, counted=False)
    if strays:
        named = ", ".join(strays[:NAMED_REJECTS]) + (", …" if strays[NAMED_REJECTS:] else "")
        batch.note(f"members that are not posts ({len(strays):,}): {named}")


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
    except (StopIteration, LimitError):
        return "whole"
    if unpacker.in_archive:
        return "stream"
    if _format_of(document) is not json_lines.FORMAT:
        return "whole"
    return "lines" if document.stream is raw and json_lines.is_json_lines(document.head) else "stream"


def _format_of(document: Document) -> FileFormat | None:
    return next((known for known in FILE_FORMATS if known.matches(document)), None)
