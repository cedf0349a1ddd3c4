"""Read one stored file, whatever it holds."""

import re
from collections.abc import Mapping
from typing import IO, Any, Literal

from tweetlab.base import storage
from tweetlab.readers import livejournal, preamble
from tweetlab.readers.batch import NAMED_REJECTS, AuditNote, Batch
from tweetlab.readers.containers import LimitError, Unpacker
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.json import academictwitter, files, scripts
from tweetlab.readers.tables import delimited, flat_json, parquet, workbooks

_OTHER_NAME = re.compile(
    r"(?i)(?:^|[/\\])(?:readme|licen[cs]e|changelog|citation|codebook|manifest|makefile|requirements|thumbs)[^/\\]*$"
    r"|\.(?:md|rst|pdf|py|pyc|ipynb|r|rmd|rproj|qmd|sh|toml|ya?ml|ini|lock|js|css|html|woff2?|ttf"
    r"|png|jpe?g|gif|svg|webp|ico|mp[34]|mov)$"
)
_OTHER_CONTENT = {
    rb"""(?is)\A(?!.*"(?:text|full_text|content|body)"\s*:).*followers_?count""": "a list of accounts",
    rb'"tweet_count"\s*:': "a list of counts",
    rb'\A\W*(?:delete|limit|errors|meta)"\s*:': "a list of a service's notices",
}
_ADVICE = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx, with no password",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or rar archive; unpack it first",
    rb"(?:RD[AX][23]\n)?X\n\0\0\0": "a file of R's own; save it with readr::write_csv",
    rb"\x80[\x04\x05]\x95": "a Python pickle, which is never opened; pass the DataFrame to load",
    rb"\[?\{u?'\w+': ": "records printed by Python, which are not JSON; save them with json.dump",
    rb"(?:\w+\s+)?(?:\d{15,20}\s+)+\d*\Z": "a list of ids; the posts themselves are needed",
}


def read_file(
    path: str,
    raw: IO[bytes],
    batch: Batch,
    options: Mapping[str, Any] | None = None,
    span: tuple[int, int] | None = None,
    is_named: bool = False,
) -> None:
    """Put a file's records in `batch`, and tally there whatever is wrong with its content."""
    unpacker, strays = Unpacker(path, raw, batch.claims), []
    try:
        for document in unpacker.documents():
            document.options, document.span = options or {}, span
            batch.member = "" if document.name == path else document.name
            document.is_named = is_named and not batch.member
            rejected = batch.tally.rejected
            try:
                if found := _format_of(document):
                    found.read(document, batch)
                elif batch.member and document.head:
                    strays.append(batch.member)
                is_silent = not (batch.tally.posts or batch.member or unpacker.faults or batch.tally.rejected)
                if is_silent and batch.claimed and (what := _other_content(document)):
                    batch.note(AuditNote(f"It is {what}", "not posts"))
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


def _other_content(document: Document) -> str | None:
    """What a file without posts plainly is."""
    if not document.head.strip(b"\0[]{} \r\n\xef\xbb\xbf"):
        return "an empty file"
    if _OTHER_NAME.search(document.name):
        return "a note, a program or media, by its name"
    opening = document.head[:4_096]
    return next((what for sign, what in _OTHER_CONTENT.items() if re.search(sign, opening)), None)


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
    if _format_of(document) is not files.FORMAT:
        return "whole"
    return "lines" if document.stream is raw and files.is_json_lines(document.head) else "stream"


def _format_of(document: Document) -> FileFormat | None:
    return next((known for known in FILE_FORMATS if known.matches(document)), None)


def companions(path: str) -> tuple[str, ...]:
    """The names of files beside this one that affect how it reads."""
    if other := academictwitter.other_half(path):
        return (other,)
    return ("account.js", "note-tweet.js") if path.lower().endswith(".js") else ()


def _advice(document: Document) -> str | None:
    return next((advice for start, advice in _ADVICE.items() if re.match(start, document.head[:512])), None)


def _advise(document: Document, batch: Batch) -> None:
    batch.note(f"{batch.member or 'It'} is {_advice(document)}")


_UNREADABLE = FileFormat(lambda document: bool(_advice(document)), _advise)


# In the order in which they are tried.
FILE_FORMATS: list[FileFormat] = [
    scripts.FORMAT,
    academictwitter.FORMAT,
    livejournal.FORMAT,
    flat_json.PANDAS_FORMAT,
    flat_json.FORMAT,
    files.FORMAT,
    _UNREADABLE,
    parquet.FORMAT,
    workbooks.FORMAT,
    preamble.SHORT_FORMAT,
    delimited.FORMAT,
    preamble.LONG_FORMAT,
    delimited.LINES_FORMAT,
]


def is_table(path: str) -> bool:
    """Is this JSON a table, as pandas or an export writes it? Read one by one, its rows may pass for X's."""
    with storage.open_file(path) as raw:
        document = next(Unpacker(path, raw).documents(), None)
        return document is not None and any(
            form.matches(document) for form in (flat_json.PANDAS_FORMAT, flat_json.FORMAT)
        )
