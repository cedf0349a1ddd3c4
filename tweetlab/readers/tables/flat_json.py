"""JSON that holds a table: records that are its rows, or an object for each column as pandas writes."""

import io
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import dropwhile, islice
from operator import not_
from typing import Any

import msgspec
import polars as pl

from tweetlab.base.frames import distinct_names, to_series
from tweetlab.readers import reddit
from tweetlab.readers.batch import Batch
from tweetlab.readers.document import HEAD_BYTES, Document, FileFormat
from tweetlab.readers.json import files
from tweetlab.readers.json.files import MAX_RECORD_BYTES, TOO_LARGE
from tweetlab.readers.json.records import RecordReader
from tweetlab.readers.json.sampling import first_records
from tweetlab.readers.record import JsonFormat, Record, mend
from tweetlab.readers.tables.columns import MAX_COLUMNS, fold, recognise
from tweetlab.readers.tables.table import Table

_ROWS = 20_000
_SAMPLED = 200
_SURE_NAMES = {"text", "tweet", "fulltext", "tweettext"}
_ROW = JsonFormat("json table", Record, lambda _: True, lambda *_: False)
_PANDAS_START = re.compile(rb'\s*\{\s*(?:"[^"]*":\s*\{\s*"\d+":|"columns":\s*\[\s*")')


def _text_key(document: Document) -> str | None:
    """The key of the records' text, if they are rows of a table and no service's payloads."""
    if not files.FORMAT.matches(document):
        return None
    given, reader = document.options.get("columns", {}), RecordReader(Batch())
    keys: list[str | None] = []
    for _, fields in islice(first_records(document), _SAMPLED):
        payload = reader.recognise(fields)
        key = _key_in_row(fields, payload, given)
        if payload and not key:
            if not (keys and keys[0]):
                return None
            break
        keys.append(key)
    if not (rows := Counter(filter(None, keys))):
        return None
    # The first records may be about the collection, or lack text. Then most from there on must be rows.
    is_table = keys[0] or 2 * rows.total() > len(list(dropwhile(not_, keys)))
    return rows.most_common(1)[0][0] if is_table else None


def _key_in_row(fields: dict[str, Any], payload: JsonFormat | None, given: Mapping[str, Any]) -> str | None:
    columns = recognise(list(fields), given)
    roles = columns.roles
    if "text" not in roles or not isinstance(fields[roles["text"]], str | None):
        return None
    if payload is reddit.THINGS:  # its records are flat enough to be rows, if `columns=` asks for that
        return roles["text"] if columns.chosen else None
    is_dated_post = fold(roles["text"]) in _SURE_NAMES and {"id", "created_at"} <= roles.keys()
    if dict in map(type, fields.values()) and (payload or not (is_dated_post or "text" in columns.chosen)):
        return None
    # A payload never has its author as a plain name, nor a flag for a repost.
    is_plain = isinstance(fields.get(roles.get("author", "")), str) or "is_repost" in roles
    # An error's "message" has no id, author and time.
    is_sure = fold(roles["text"]) in _SURE_NAMES or "text" in given or len(set(roles.values())) > 2
    return roles["text"] if columns.own or (is_sure and (is_plain or not payload)) else None


class _RowReader(RecordReader):
    """Gathers rows. Any other record is read as in any other file."""

    def __init__(self, document: Document, batch: Batch, text: str) -> None:
        super().__init__(batch)
        self.options, self.text = document.options, text
        self.rows: list[dict[str, Any]] = []
        self.table: Table | None = None

    def read(self, raw: bytes | memoryview, line: int) -> None:
        try:
            fields = msgspec.json.decode(raw)
        except (ValueError, RecursionError):
            fields = {}
        if not self._is_row(fields):
            return super().read(raw, line)
        self.rows.append(_spread(fields) if dict in map(type, fields.values()) else fields)
        return self.flush() if len(self.rows) >= _ROWS else None

    def recognise(self, fields: dict[str, Any]) -> JsonFormat | None:
        return _ROW if self._is_row(fields) else super().recognise(fields)

    def _is_row(self, fields: dict[str, Any]) -> bool:
        is_flat = dict not in map(type, fields.values())
        return self.text in fields and (is_flat or super().recognise(fields) in (None, reddit.THINGS))

    def flush(self) -> None:
        rows, self.rows = self.rows, []
        keys = dict.fromkeys(key for shape in dict.fromkeys(map(tuple, rows)) for key in shape)
        if len(keys) > MAX_COLUMNS:
            self.batch.reject(0, f"the records have over the limit of {MAX_COLUMNS:,} keys", len(rows))
        elif rows:
            self.table = self.table or Table(list(keys), "json", self.options, self.batch)
            keys |= dict.fromkeys(self.table.header)
            columns = (to_series([row.get(key) for row in rows]) for key in keys)
            self.table.add(pl.DataFrame(dict(zip(distinct_names(keys), columns, strict=True))))


def _spread(fields: dict[str, Any]) -> dict[str, Any]:
    """Give the fields of an account's object columns of their own, as `author.id`."""
    for key in "author", "user":
        if isinstance(fields.get(key), dict):
            fields |= {f"{key}.{name}": value for name, value in fields.pop(key).items()}
    return fields


def _read(document: Document, batch: Batch) -> None:
    reader = _RowReader(document, batch, str(_text_key(document)))
    try:
        files.read_objects(document.as_utf8(), reader)
    finally:
        reader.flush()
        if reader.table:
            reader.table.finish()


FORMAT = FileFormat(lambda document: bool(_text_key(document)), _read)


def read_any(document: Document, batch: Batch) -> None:
    """Read JSON records, whether they are rows or payloads."""
    (FORMAT if FORMAT.matches(document) else files.FORMAT).read(document, batch)


class _Split(msgspec.Struct):
    columns: list[str]
    data: list[list[Any]]


def _pandas_rows(data: bytes, is_split: bool) -> list[dict[str, Any]]:
    if is_split:
        table = msgspec.json.decode(data, type=_Split)
        return [dict(zip(table.columns, row, strict=True)) for row in table.data]
    columns = msgspec.json.decode(data, type=dict[str, dict[str, Any]])
    index = next(iter(columns.values()))
    return [{name: cells.get(label) for name, cells in columns.items()} for label in index]


def _is_from_pandas(document: Document) -> bool:
    return bool(_PANDAS_START.match(document.head)) and b"\n{" not in document.head.lstrip()


def _read_pandas(document: Document, batch: Batch) -> None:
    data = document.stream.read(MAX_RECORD_BYTES + 1)
    if len(data) > MAX_RECORD_BYTES:
        raise ValueError(f"{TOO_LARGE}; save it with to_json(orient='records')")
    try:
        rows = _pandas_rows(mend(data), b'"columns"' in data[:32])
        data = msgspec.json.Encoder().encode_lines(rows)
    except (ValueError, RecursionError):
        pass  # it is no such table, and is read as any other JSON
    read_any(replace(document, stream=io.BytesIO(data), head=data[:HEAD_BYTES], span=None), batch)


PANDAS_FORMAT = FileFormat(_is_from_pandas, _read_pandas)
