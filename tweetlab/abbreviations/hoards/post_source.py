"""A corpus as a source of documents. Each platform is an index, and each post a document."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from tweetlab.abbreviations.hoards.documents import TextDocument, digest_of
from tweetlab.abbreviations.hoards.sources import DocumentSource, Fields, Reader, groups_of, matches
from tweetlab.cache.parts import Part
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import load, parts_of
from tweetlab.text.rules import normalize_tag

_POSTS_A_SECOND = 130_000
_COLUMNS = {"tag": "hashtags", "tags": "hashtags"}
_PLATFORM = pl.col("platform").fill_null("posts")


class PostSource(DocumentSource):
    def __init__(self, source: Any, fields: Fields, scheduler: str | None) -> None:
        self.parts = parts_of(source if isinstance(source, Corpus) else load(source, scheduler=scheduler))
        self.executor, self.seconds = self.parts.executor, self.parts.posts / _POSTS_A_SECOND
        self.groups = [field for field in fields.groups if field != "index"]

    def collections(self, pattern: str) -> list[str]:
        names = self.parts.reduce(_platforms, operator.or_, ["platform"])
        return sorted(name for name in names or ["posts"] if matches(pattern, name))

    def ids(self, collection: str) -> list[str]:
        found = self.parts.map(partial(_ids, collection))
        return [name for names in found for name in names]

    def readers(self, collections: Sequence[str], ids: Sequence[str] | None = None) -> Sequence[Reader]:
        wanted = None if ids is None else pl.Series(ids, dtype=pl.String)
        return [partial(_read, part, collections, wanted, self.groups) for part in self.parts]


def _platforms(frame: pl.DataFrame) -> set[str]:
    return set(frame.select(_PLATFORM.unique()).to_series())


def _ids(collection: str, part: Part) -> list[str]:
    return _frame(part, [collection], [])["id"].to_list()


def _frame(part: Part, collections: Sequence[str], others: Sequence[str]) -> pl.DataFrame:
    frame = part.read(*dict.fromkeys(["platform", "id", "text", *others]))
    frame = frame.with_columns(_PLATFORM, pl.col("id").str.replace(r"(?i)^orid:(\d+)$", "$1"))
    frame = frame.filter(pl.col("platform").is_in(collections))
    if frame["id"].has_nulls():  # such a post is known by its text, and its place among equal texts
        digest = pl.col("text").map_elements(digest_of, pl.String)
        repeat = pl.int_range(pl.len()).over("text")
        frame = frame.with_columns(pl.col("id").fill_null(pl.format("{}-{}", digest, repeat)))
    return frame


def _read(
    part: Part, collections: Sequence[str], ids: pl.Series | None, fields: Sequence[str]
) -> Iterator[TextDocument]:
    columns = [_COLUMNS.get(field, field) for field in fields]
    frame = _frame(part, collections, columns)
    if ids is not None:
        frame = frame.filter(pl.col("id").is_in(ids.implode()))
    values = [frame[name].to_list() for name in ["platform", "id", "text", *columns]]
    for platform, name, text, *cells in zip(*values, strict=True):
        groups: list[str] = []
        for field, column, cell in zip(fields, columns, cells, strict=True):
            groups += groups_of(field, [*map(normalize_tag, cell)] if column == "hashtags" else cell)
        yield TextDocument(platform, name, (text,), "", groups)
