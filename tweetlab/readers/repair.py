"""Decode a record some of whose fields have changed type. Those fields are lost, and the record is kept."""

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.record import Shape, decoder

_UNFIT: Any = object()
_MONGO_WRAPPERS = {"$numberLong", "$numberInt", "$numberDouble", "$date"}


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
