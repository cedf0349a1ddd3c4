"""From what a user names to its documents, and to a glossary in one call, with nothing stored."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tweetlab.abbreviations.hoards.documents import mentions_in
from tweetlab.abbreviations.hoards.hoard import Hoard
from tweetlab.abbreviations.hoards.search_server import SearchServer
from tweetlab.abbreviations.hoards.sources import (
    DocumentSource,
    Fields,
    Reader,
    TextFiles,
    holds_text_files,
    select,
)
from tweetlab.abbreviations.hoards.topics import Sighting, merge, topics_of
from tweetlab.base.errors import TweetlabWarning

if TYPE_CHECKING:
    import pandas as pd


def glossary(source: Any, index: str = "*") -> "pd.DataFrame":
    """The abbreviations that a corpus, a folder of text files or a search server's indexes define.

    A row a meaning: short, long, documents, mentions, variants, confidence, context.

    >>> import tweetlab as tl
    >>> list(tl.glossary(tl.load(tl.SAMPLE)).columns[:3])
    ['short', 'long', 'documents']
    """
    return mine_hoard(source, index).table()


def mine_hoard(source: Any, index: str = "*") -> Hoard:
    """The same as `glossary`, as a hoard that can mark a text.

    >>> import tweetlab as tl
    >>> mine_hoard(tl.load(tl.SAMPLE)).name
    'Abbreviations'
    """
    sightings = list(_sightings(open_source(source), index))
    return Hoard("Abbreviations", topics_of(sightings, merge(Counter(seen[2][:2] for seen in sightings))))


def _sightings(source: DocumentSource, pattern: str) -> Iterator[Sighting]:
    readers = source.readers(select(source, pattern))
    for sightings, faults in source.run(_read, readers):
        for fault in faults:
            warnings.warn(fault, TweetlabWarning, stacklevel=4)
        yield from sightings


def _read(reader: Reader) -> tuple[list[Sighting], list[str]]:
    mine = lru_cache(4096)(mentions_in)  # reposts repeat a text
    sightings, faults = [], []
    for document in reader():
        if document.fault:
            faults.append(f"{document.id} was left out: {document.fault}")
        for mention in mine(document.text):
            sightings.append((document.collection, document.id, mention))
    return sightings, faults


def open_source(
    source: Any, fields: Fields | None = None, home: Path | None = None, scheduler: str | None = None
) -> DocumentSource:
    """A source from a server's URL, a folder of text files, a corpus or whatever `tl.load` takes.

    A folder's index is named by its path from `home`, so the two can move together. Its files are read on
    this machine, whatever the `scheduler`.
    """
    fields = fields or Fields()
    if isinstance(source, DocumentSource):
        return source
    if isinstance(source, str) and source.strip().lower().startswith(("http://", "https://")):
        return SearchServer(source, fields, scheduler)
    if isinstance(source, str | os.PathLike) and str(source).strip():
        path = Path(source).expanduser().resolve()
        if holds_text_files(path):
            return TextFiles(path, fields, home or Path.cwd())

    from tweetlab.abbreviations.hoards.post_source import PostSource  # only posts need Polars

    return PostSource(source, fields, scheduler)
