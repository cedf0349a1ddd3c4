"""A glossary in one call, with nothing stored."""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tweetlab.errors import TweetlabWarning
from tweetlab.hoards.documents import mentions_in
from tweetlab.hoards.hoard import Hoard
from tweetlab.hoards.sources import open_source
from tweetlab.hoards.sources.source import Reader, Source, select
from tweetlab.hoards.topics import Sighting, merge, topics_of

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


def _sightings(source: Source, pattern: str) -> Iterator[Sighting]:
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
