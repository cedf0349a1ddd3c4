"""From a source to a corpus."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from tweetlab import cluster, storage
from tweetlab.corpus import cache
from tweetlab.corpus.arguments import as_switch
from tweetlab.corpus.audit import Audit
from tweetlab.corpus.catalog import Catalog
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.duplicates import distinct_parts
from tweetlab.corpus.importing import import_files
from tweetlab.corpus.reach import check_workers
from tweetlab.errors import TweetlabError, TweetlabWarning
from tweetlab.readers.dataframes import flattened, to_polars
from tweetlab.readers.tables.options import chosen, table_options
from tweetlab.readers.tables.table import UNREAD_TIMES

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


def load(
    source: "Source | Iterable[Source]",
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
        isinstance(source, Iterable) and not isinstance(source, str | bytes) and not _is_table(source)
    )
    sources = list(source) if is_several else [source]  # type: ignore[arg-type]
    root, options = cache.root(), table_options(columns, dayfirst)
    files = {file.path: file for one in sources for file in _files_of(one, root)}
    if not files:
        raise TweetlabError("No source of posts was given.")
    scheduler = cluster.address_of(scheduler)
    check_workers(scheduler, root, [min(files), max(files)])
    receipts = import_files(sorted(files.values()), root, options, progress, scheduler)
    parts, losses = distinct_parts(receipts, root, scheduler)
    audit = Audit(receipts, losses)
    notes = [(path, note) for path, receipt in receipts.items() for note in receipt.tally.notes]
    for role, name in options.get("columns", {}).items():
        if name is not None and not any(chosen(role, name) in note for _, note in notes):
            raise TweetlabError(
                f"No table of posts has the column {name!r}, which columns= gives for {role}."
                + ("" if parts else f" {audit.describe_emptiness()}")
            )
    if not audit.files["posts"].sum():
        named = ", ".join(
            str(one) if isinstance(one, str | os.PathLike) else "the table" for one in sources[:3]
        )
        raise TweetlabError(f"No posts found in {named}. {audit.describe_emptiness()}")
    if audit.files["rejected"].sum():
        warnings.warn(f"{audit.describe_rejects()} See corpus.audit.", TweetlabWarning, stacklevel=2)
    if unread := [f"{os.path.basename(path)}: {note}." for path, note in notes if UNREAD_TIMES in note]:
        warnings.warn(f"{' '.join(unread[:3])} See corpus.audit.", TweetlabWarning, stacklevel=2)
    corpus = Corpus(parts, audit, scheduler)
    return corpus.pseudonymized() if as_switch("pseudonymize", pseudonymize) else corpus


def _is_table(source: object) -> bool:
    return any(kind.__name__ == "DataFrame" for kind in type(source).__mro__)


def _stored(table: Any, root: str) -> str:
    """A DataFrame is kept as a Parquet file, named by its content, and then read like any other."""
    buffer = io.BytesIO()
    flattened(to_polars(table)).write_parquet(buffer, compression="lz4", statistics=False)
    name = f"table-{hashlib.sha256(buffer.getbuffer()).hexdigest()[:24]}"
    path = f"{root}/frames/{name}.parquet"
    Catalog(root).touch([name])
    if not storage.find(path):
        storage.write_bytes(path, buffer.getvalue())
    return path


def _files_of(source: Any, root: str) -> list[storage.File]:
    if _is_table(source):
        return storage.list_files(_stored(source, root))
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise TweetlabError(f"A source is a file, folder, glob, s3:// URL or DataFrame, not {source!r:.60}.")
    own = cache.own_prefixes(root)  # the cache may lie inside the folder that is loaded
    return [file for file in storage.list_files(source) if not file.path.startswith(own)]
