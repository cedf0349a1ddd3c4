"""academictwitteR's folder. A page of API v2 is two files: data_<id>.json, and `includes` in users_."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.json.files import read_objects
from tweetlab.readers.json.records import FORMATS, RecordReader
from tweetlab.readers.record import decode_leniently, mend
from tweetlab.readers.twitter import v2

_NAME = re.compile(r"(?:^|[/\\])(data|users)(_\d+\.json(?:\.\w+)?)$")
_DATA = re.compile(rb'(?s)(?=.*?"conversation_id")(?=.*?"public_metrics")(?:\xef\xbb\xbf)?\s*\[\s*\{')
_INCLUDES = re.compile(r'\s*\{\s*"(?:users|tweets|places|media|polls)"\s*:\s*\[')


def other_half(path: str) -> str | None:
    """The name of the file that holds the rest of this one's page.

    >>> other_half("pages/data_17.json")
    'users_17.json'
    """
    named = _NAME.search(path)
    return ("users" if named[1] == "data" else "data") + named[2] if named else None


class _Reader(RecordReader):
    def read(self, raw: bytes | memoryview, line: int) -> None:
        with suppress(ValueError, RecursionError):
            raw = _tidied(raw)
        super().read(raw, line)


def _tidied(raw: bytes | memoryview) -> bytes:
    return msgspec.json.encode(_without_blanks(msgspec.json.decode(raw)))


def _without_blanks(node: Any) -> Any:
    """R writes {} for whatever a post lacks, even a list."""
    if type(node) is dict:
        return {key: kept for key, value in node.items() if (kept := _without_blanks(value)) != {}}
    return list(map(_without_blanks, node)) if type(node) is list else node


def _includes(document: Document, batch: Batch) -> v2.Includes:
    name = str(other_half(document.name))
    if (content := document.sibling(name)) is None:
        batch.note("handles and the whole text of reposts are unknown where the users_ file is missing")
        return v2.Includes()
    try:
        return decode_leniently(_tidied(mend(content.removeprefix(b"\xef\xbb\xbf"))), v2.Includes, batch)
    except (ValueError, RecursionError):
        batch.reject(0, f"{name} is damaged, so some posts may lack their author or their whole text")
        return v2.Includes()


def _matches(document: Document) -> bool:
    if not (named := _NAME.search(document.name)):
        return False
    return bool(_DATA.match(document.head) if named[1] == "data" else _INCLUDES.match(document.opening()))


def _read(document: Document, batch: Batch) -> None:
    if str(other_half(document.name)).startswith("users"):
        own = v2.flat_format("academictwitteR", _includes(document, batch))
        read_objects(document.stream, _Reader(batch, [own, *FORMATS]))
    else:
        batch.name_format("academictwitteR")
        batch.note("a users_ file only completes the posts of its data_ file")
        batch.skip()


FORMAT = FileFormat(_matches, _read)
