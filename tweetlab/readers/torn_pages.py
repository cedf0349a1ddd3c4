"""What is whole in a page of API v2 that was torn: the posts before the tear, and any context."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from tweetlab.readers.record import value_end

_PAGE = re.compile(rb'\{\s*"(?:data|includes|meta|errors)"')
_KEY = re.compile(rb'[{,]\s*"(\w+)"\s*:\s*')
_ITEM = re.compile(rb"[\[,]\s*(?=\{)")


def whole_part(data: bytes, start: int) -> dict[str, Any]:
    """The broken object that begins at `start`, closed at the tear. It is empty unless it has posts.

    >>> whole_part(b'{"data": [{"id": "1", "text": "Rain"}, {"id": "2", "te', 0)
    {'data': [{'id': '1', 'text': 'Rain'}]}
    """
    page = _fields(data, start) if _PAGE.match(data, start) else {}
    listed = page.get("data")
    items = listed if isinstance(listed, list) else [listed]
    posts = [item for item in items if isinstance(item, dict) and "id" in item and "text" in item]
    return page | {"data": posts} if posts else {}


def _fields(data: bytes, at: int, is_page: bool = True) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    while key := _KEY.match(data, at):
        name = key[1].decode()
        try:
            fields[name], at = _value(data, key.end())
        except (ValueError, RecursionError):
            is_context = is_page and name == "includes"
            fields[name] = _fields(data, key.end(), False) if is_context else _items(data, key.end())
            break
    return {name: value for name, value in fields.items() if value}


def _items(data: bytes, at: int) -> list[Any]:
    items = []
    with suppress(ValueError, RecursionError):
        while start := _ITEM.match(data, at):
            item, at = _value(data, start.end())
            items.append(item)
    return items


def _value(data: bytes, start: int) -> tuple[Any, int]:
    end = value_end(data, start)
    return msgspec.json.decode(data[start:end]), end
