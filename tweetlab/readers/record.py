"""What a JSON format is made of, and how a record is decoded into its shape."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec

from tweetlab.readers.batch import Batch, Gap

COLLECTED_VERSION = 1

Shape = TypeVar("Shape", bound=msgspec.Struct)

_RAW = msgspec.json.Decoder(msgspec.Raw)
_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")
_UNFIT: Any = object()
_MONGO_WRAPPERS = {"$numberLong", "$numberInt", "$numberDouble", "$date"}
_LONE_SURROGATE = re.compile(
    rb"""\\(?: \\                                 # an escaped backslash
    | ud[89ab]\w\w (?: \\ud[c-f]\w\w            # a whole pair
                     | (?=(?:\\\w{0,4})?\Z) )   # or one whose second half is yet to be read
    | (ud[89a-f]\w\w) )""",
    re.IGNORECASE | re.VERBOSE,
)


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


def decode_leniently(raw: bytes | memoryview | str | msgspec.Raw, shape: type[Shape], batch: Batch) -> Shape:
    """Decode into `shape`, and note in the audit each field that had to be left out."""
    try:
        return decoder(shape).decode(raw)
    except msgspec.ValidationError:
        fields = _fit(msgspec.json.decode(raw), shape, "", batch.note)
        if fields is _UNFIT:
            raise
        return decoder(shape).decode(msgspec.json.encode(fields))


def _fit(value: Any, kind: Any, name: str, note: Callable[[str], None]) -> Any:
    """As much of `value` as fits the type `kind`."""
    if _fits(value, kind):
        return value
    if isinstance(value, dict) and len(value) == 1 and value.keys() <= _MONGO_WRAPPERS:
        return _fit(next(iter(value.values())), kind, name, note)
    for option in get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]:
        if isinstance(value, list) and get_origin(option) is list:
            items = (_fit(item, get_args(option)[0], name, note) for item in value)
            return [item for item in items if item is not _UNFIT]
        if isinstance(value, dict) and hasattr(option, "__struct_fields__"):
            kinds = _field_types(option)
            fields = {key: _fit(value[key], kinds[key], key, note) for key in value if key in kinds}
            fields = {key: field for key, field in fields.items() if field is not _UNFIT}
            if _fits(fields, option):
                return fields
    if name and value is not None:
        note(f'some values of "{name}" have an unexpected type, and were left out')
    return _UNFIT


def _fits(value: Any, kind: Any) -> bool:
    try:
        decoder(kind).decode(msgspec.json.encode(value))
    except msgspec.ValidationError:
        return False
    return True


@cache
def _field_types(shape: type[msgspec.Struct]) -> dict[str, Any]:
    return {field.encode_name: field.type for field in msgspec.structs.fields(shape)}


def mend(data: bytes) -> bytes:
    """Replace halves of surrogate pairs, which Twitter leaves where it clips an emoji."""
    return _LONE_SURROGATE.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)
