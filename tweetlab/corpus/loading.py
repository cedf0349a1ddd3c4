"""From a source to a corpus."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from tweetlab.base import storage
from tweetlab.base.arguments import Place, as_switch
from tweetlab.base.errors import TweetlabError, TweetlabWarning
from tweetlab.base.executor import Executor
from tweetlab.base.frames import flattened, to_polars
from tweetlab.cache.audit import Audit, first_few
from tweetlab.cache.catalog import Catalog
from tweetlab.cache.copies import without_copies
from tweetlab.cache.duplicates import find_duplicates
from tweetlab.cache.folder import Cache
from tweetlab.cache.importing import import_files
from tweetlab.cache.parts import Part, Parts
from tweetlab.corpus.corpus import Corpus
from tweetlab.readers.tables.columns import table_options

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

One: TypeAlias = "Place | storage.File | pd.DataFrame | pl.DataFrame"
Posts: TypeAlias = "Corpus | One | Iterable[One]"  # what an analysis takes

_TRIES = 5


def load(
    source: "One | Iterable[One]",
    *,
    columns: Mapping[str, str | int | None] | None = None,
    dayfirst: bool | None = None,
    scheduler: Any = None,
    pseudonymize: bool = False,
    progress: bool = True,
) -> Corpus:
    """Import posts from a file, folder, glob, `s3://` URL or DataFrame, or a list of those.

    Formats are told by content. Only new or changed files are read; the rest come from the cache.
    For tables, `columns` names what the usual names miss, as `{"text": "Message", "author": "Who"}`,
    and `dayfirst` settles dates such as 01/02/2024 where the file does not.
    With `scheduler`, a Dask address or client, all work on this corpus runs on that cluster.
    `pseudonymize` gives `corpus.pseudonymized()`.

    >>> import tweetlab as tl
    >>> len(tl.load(tl.SAMPLE)) > 1000
    True
    """
    is_several = (
        isinstance(source, Iterable)
        and not isinstance(source, str | bytes | Corpus)
        and not _is_table(source)
    )
    sources = list(source) if is_several else [source]  # type: ignore[arg-type]
    cache, options, executor = Cache.open(), table_options(columns, dayfirst), Executor.of(scheduler)
    pseudonymize, progress = as_switch("pseudonymize", pseudonymize), as_switch("progress", progress)
    dangling: list[str] = []
    for tries_left in reversed(range(_TRIES)):
        listed = sorted(file for one in sources for file in _files_of(one, cache, dangling))
        if not (files := {file.path: file for file in listed}):
            raise TweetlabError("No source of posts was given.")
        cache.check_workers(executor, [min(files), max(files)])
        try:
            receipts = import_files(list(files.values()), cache, options, progress, executor)
            break
        except FileNotFoundError as error:  # a collector renames a file that it has finished
            if not tries_left or error.filename not in files:
                raise
    kept, losses = find_duplicates(receipts, cache, executor)
    parts = [Part(cache, stored, bits) for stored, bits in kept.items()]
    parts, losses = without_copies(parts, receipts, losses, executor)
    audit = Audit(receipts, losses)
    audit.check_choices(options.get("columns", {}))
    if not audit.files["posts"].sum():
        named = ", ".join(
            "the table" if _is_table(one) else str(one.path if isinstance(one, storage.File) else one)
            for one in sources[:3]
        )
        raise TweetlabError(f"No posts found in {named}. {audit.describe_emptiness()}")
    for fault in audit.describe_faults():
        warnings.warn(f"{fault} See corpus.audit.", TweetlabWarning, stacklevel=2)
    if links := [storage.legible(link) for link in dict.fromkeys(dangling)]:
        warnings.warn(f"Links that lead nowhere: {first_few(links)}.", TweetlabWarning, stacklevel=2)
    corpus = Corpus(Parts(parts, audit, executor))
    return corpus.pseudonymized() if pseudonymize else corpus


def as_corpus(posts: Posts) -> Corpus:
    """A corpus as it is, or whatever `load` takes, loaded."""
    return posts if isinstance(posts, Corpus) else load(posts)


def parts_of(posts: Posts) -> Parts:
    """The one way from what a user holds to what analyses work on."""
    return as_corpus(posts)._parts


def _is_table(source: object) -> bool:
    return any(kind.__name__ == "DataFrame" for kind in type(source).__mro__)


def _stored(table: Any, cache: Cache) -> str:
    """A DataFrame is kept as a Parquet file, named by its content, and then read like any other."""
    buffer = io.BytesIO()
    flattened(to_polars(table)).write_parquet(buffer, compression="lz4", statistics=False)
    name = f"table-{hashlib.sha256(buffer.getbuffer()).hexdigest()[:24]}"
    path = f"{cache.root}/frames/{name}.parquet"
    Catalog(cache).touch([name])
    if not storage.find(path) or storage.read_bytes(path) != buffer.getbuffer():
        cache.write(path, buffer.getbuffer())
    return path


def _files_of(source: Any, cache: Cache, dangling: list[str]) -> list[storage.File]:
    if isinstance(source, storage.File):
        return [source]
    if _is_table(source):
        return storage.list_files(_stored(source, cache))
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise TweetlabError(f"A source is a file, folder, glob, s3:// URL or DataFrame, not {source!r:.60}.")
    own = cache.own_prefixes  # the cache may lie inside the folder that is loaded
    return [file for file in storage.list_files(source, dangling=dangling) if not file.path.startswith(own)]
