"""JSON as `DataFrame.to_json` writes it by default, an object for each column, or with orient="split"."""

import io
import re
from dataclasses import replace
from typing import Any

import msgspec

from tweetlab.readers import json_lines
from tweetlab.readers.batch import Batch
from tweetlab.readers.document import HEAD_BYTES, Document, FileFormat
from tweetlab.readers.json_scan import MAX_RECORD_BYTES, TOO_LARGE, mend
from tweetlab.readers.tables import flat_json

_START = re.compile(rb'\s*\{\s*(?:"[^"]*":\s*\{\s*"\d+":|"columns":\s*\[\s*")')


class _Split(msgspec.Struct):
    columns: list[str]
    data: list[list[Any]]


def _rows(data: bytes, is_split: bool) -> list[dict[str, Any]]:
    if is_split:
        table = msgspec.json.decode(data, type=_Split)
        return [dict(zip(table.columns, row, strict=True)) for row in table.data]
    columns = msgspec.json.decode(data, type=dict[str, dict[str, Any]])
    index = next(iter(columns.values()))
    return [{name: cells.get(label) for name, cells in columns.items()} for label in index]


def _matches(document: Document) -> bool:
    return bool(_START.match(document.head)) and b"\n{" not in document.head.lstrip()


def _read(document: Document, batch: Batch) -> None:
    data = document.stream.read(MAX_RECORD_BYTES + 1)
    if len(data) > MAX_RECORD_BYTES:
        raise ValueError(f"{TOO_LARGE}; save it with to_json(orient='records')")
    try:
        rows = _rows(mend(data), b'"columns"' in data[:32])
        data = msgspec.json.Encoder().encode_lines(rows)
    except (ValueError, RecursionError):
        pass  # it is no such table, and is read as any other JSON
    lines = replace(document, stream=io.BytesIO(data), head=data[:HEAD_BYTES], span=None)
    (flat_json.FORMAT if flat_json.FORMAT.matches(lines) else json_lines.FORMAT).read(lines, batch)


FORMAT = FileFormat(_matches, _read)
