"""Turn posts that readers hand over one at a time into columns."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
import pyarrow as pa
from msgspec.structs import astuple

from tweetlab.readers.schema import SCHEMA, TIME, WORDS, Post
from tweetlab.readers.times import parse_times

_CHUNK_ROWS = 150  # few enough that the objects are still in the processor's cache when converted
_COLLECTION_THRESHOLD = 50_000
_ARROW = {WORDS: pa.list_(pa.string()), pl.Int64: pa.int64(), pl.Boolean: pa.bool_()}
_ROW = pa.struct(
    {name: _ARROW.get(kind, pa.string()) for name, kind in SCHEMA.items()}
    | {"extra": pa.null(), "_record": pa.int64()}
)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Reading makes millions of short-lived lists, and Python would look for cycles after every 700."""
    usual = gc.get_threshold()
    gc.set_threshold(_COLLECTION_THRESHOLD, *usual[1:])
    try:
        yield
    finally:
        if usual[0] != _COLLECTION_THRESHOLD:  # or else another thread set it, and will put it back
            gc.set_threshold(*usual)


class RowBuffer:
    def __init__(self) -> None:
        self.count = self.nbytes = 0
        self._posts: list[Post] = []
        self._chunks: list[pa.Array] = []
        self._extras: dict[int, dict[str, Any]] = {}

    def append(self, post: Post) -> None:
        if post.extra is not None:
            self._extras[self.count], post.extra = post.extra, None
        self._posts.append(post)
        self.count += 1
        if not self.count % _CHUNK_ROWS:
            self._convert()

    def frame(self) -> pl.DataFrame:
        self._convert()
        columns = pa.concat_arrays(self._chunks).flatten()
        frame = pl.DataFrame(
            [pl.Series(field.name, column) for field, column in zip(_ROW, columns, strict=True)]
        )
        frame = frame.drop("extra")
        times = [parse_times(frame[name]) for name, kind in SCHEMA.items() if kind == TIME]
        names = dict.fromkeys(name for extra in self._extras.values() for name in extra)
        extras = [self._extras.get(row, {}) for row in range(self.count)] if names else []
        others = [pl.Series(name, [extra.get(name) for extra in extras], strict=False) for name in names]
        return frame.with_columns(*times, *others)

    def _convert(self) -> None:
        rows, self._posts = list(map(astuple, self._posts)), []
        try:
            chunk = pa.array(rows, _ROW)
        except (TypeError, ValueError, OverflowError):
            chunk = pa.array([tuple(map(_fitted, row, _ROW)) for row in rows], _ROW)
        self._chunks.append(chunk)
        self.nbytes += chunk.nbytes


def _fitted(value: Any, field: pa.Field) -> Any:
    """A time may be written as a number, and a count may be absurd."""
    if type(value) is not int:
        return value
    if field.type == pa.string():
        return str(value)
    return value if abs(value) < 2**63 else None
