"""JSON records that come after something else, such as a script's log or the NULs that a crash leaves."""

import re
from dataclasses import replace
from functools import partial
from itertools import islice

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import HEAD_BYTES, Document, FileFormat, rejoined
from tweetlab.readers.json import files
from tweetlab.readers.json.sampling import first_records
from tweetlab.readers.tables import flat_json

MAX_PREAMBLE_BYTES = 64 << 20
_BEFORE_RECORD = re.compile(rb'[\n\0](?=(?:\[\s*)?\{\s*")')
_BINARY = re.compile(rb"[\x01-\x06\x0e-\x1a]")
_TRIES = 20  # a log may have some JSON of its own
_FEW, _MANY = 3, 10


def _start(document: Document, reach: int) -> int | None:
    """Where the posts begin, if that is within `reach` bytes."""
    if document.name.lower().endswith((".md", ".rst", ".html")) or _BINARY.search(document.head[:1024]):
        return None
    data = document.peek(reach + HEAD_BYTES) if reach > len(document.head) == HEAD_BYTES else document.head
    starts = (found.end() for found in islice(_BEFORE_RECORD.finditer(data), _TRIES))
    return next((at for at in starts if _has_posts(replace(document, head=data[at : at + HEAD_BYTES]))), None)


def _has_posts(rest: Document) -> bool:
    """A note or a file of plain text may quote a record, so records must be many, or most of what is left."""
    records = [raw for raw, _ in first_records(rest)]
    if not records:  # a page of posts is longer than a head
        return len(rest.head) == HEAD_BYTES and b"\n" not in rest.head
    if len(records) < _MANY and 2 * sum(map(len, records)) < len(b"".join(rest.head.split())):
        return False
    if flat_json.FORMAT.matches(rest):
        return len(records) >= _FEW
    return files.read_lines(records).tally.posts > 0


def _read(document: Document, batch: Batch, reach: int) -> None:
    start = _start(document, reach) or 0  # looking ahead may replace the stream
    preamble = document.stream.read(start)
    batch.reject(1, "not valid JSON", sum(bool(line.strip()) for line in preamble.split(b"\n")))
    head = document.stream.read(HEAD_BYTES)
    stream = rejoined(b"\n" * preamble.count(b"\n") + head, document.stream)  # lines keep their numbers
    flat_json.read_any(replace(document, stream=stream, head=head), batch)


def _format(reach: int) -> FileFormat:
    return FileFormat(lambda document: _start(document, reach) is not None, partial(_read, reach=reach))


SHORT_FORMAT = _format(HEAD_BYTES)
LONG_FORMAT = _format(MAX_PREAMBLE_BYTES)  # it reads far ahead, so it is for files that are nothing else
