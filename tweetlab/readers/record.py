"""What a JSON format is made of, and how a record is decoded into its shape."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import msgspec

from tweetlab.readers.batch import Batch, Gap

COLLECTED_VERSION = 1

Shape = TypeVar("Shape", bound=msgspec.Struct)

_RAW = msgspec.json.Decoder(msgspec.Raw)
_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")


class Deletion(msgspec.Struct, gc=False):
    platform: str
    id: str


class Stamp(msgspec.Struct, gc=False):
    """What tweetlab's collectors add to a record that they store."""

    version: int = COLLECTED_VERSION
    received_at: str | None = None
    deleted: Deletion | None = None
    gap: Gap | None = None


class Record(msgspec.Struct, gc=False, kw_only=True):
    """The base of each format's top-level type. Declare only the fields in use: the rest are skipped."""

    stamp: Stamp | None = msgspec.field(default=None, name="__tweetlab")


@dataclass(frozen=True)
class JsonFormat:
    """One family of JSON records.

    A file's next record is decoded straight into `shape` and given to `read`. Only if that fails, or if
    `read` returns False, is it decoded in full and shown to each format's `matches`. So `read` must
    return False for another format's record, before it touches the batch.
    """

    name: str
    shape: type[Record]
    matches: Callable[[dict[str, Any]], bool]
    read: Callable[[Any, Batch], bool]
    # After a broken record, these tell its pieces from the next record.
    embeds: tuple[str, ...] = ()  # keys whose value is another post, given as context
    found_inside: tuple[str, ...] = ()  # keys of another format, beneath which lie lookalikes of this one


@cache
def decoder(shape: type[Shape]) -> msgspec.json.Decoder[Shape]:
    return msgspec.json.Decoder(shape, strict=False)


def value_end(data: bytes | memoryview, start: int) -> int:
    """Where the JSON value that begins at `start` ends, with any space after it."""
    try:
        _RAW.decode(memoryview(data)[start:])
    except msgspec.DecodeError as error:
        # msgspec has no call that stops after one value, but its error says where the next begins.
        if trailing := _TRAILING.search(str(error)):
            return start + int(trailing[1]) - 1
        raise
    return len(data)
