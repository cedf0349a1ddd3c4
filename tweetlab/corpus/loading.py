"""From a source to a corpus."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from tweetlab import storage
from tweetlab.corpus import cache
from tweetlab.corpus.audit import Audit
from tweetlab.corpus.catalog import Receipt, StoredPart
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.duplicates import without_duplicates
from tweetlab.corpus.importing import import_files
from tweetlab.corpus.part import Part
from tweetlab.errors import TweetlabError, TweetlabWarning

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


def load(source: "Source | Iterable[Source]", *, progress: bool = True) -> Corpus:
    """Import posts from a file, folder, glob, `s3://` URL or DataFrame, or a list of those.

    Formats are told by content. Only new or changed files are read; the rest come from the cache.

    >>> import tweetlab as tl
    >>> len(tl.load(tl.SAMPLE)) > 1000
    True
    """
    sources = (
        [source] if isinstance(source, str | os.PathLike) or hasattr(source, "columns") else list(source)
    )
    root, options = cache.root(), dict[str, Any]()
    files = {file.path: file for one in sources for file in _files_of(one, root)}
    if not files:
        raise TweetlabError("No source of posts was given.")
    receipts = import_files(sorted(files.values()), root, options, progress)
    parts, losses = without_duplicates(_parts(receipts, root))
    audit = Audit(receipts, losses)
    if not audit.files["posts"].sum():
        named = ", ".join(
            str(one) if isinstance(one, str | os.PathLike) else "the table" for one in sources[:3]
        )
        raise TweetlabError(f"No posts found in {named}. {audit.describe_emptiness()}")
    if audit.files["rejected"].sum():
        warnings.warn(f"{audit.describe_rejects()} See corpus.audit.", TweetlabWarning, stacklevel=2)
    return Corpus([part for part in parts if part.stored.rows], audit)


def _files_of(source: Any, root: str) -> list[storage.File]:
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise TweetlabError(f"A source is a file, folder, glob, s3:// URL or DataFrame, not {source!r:.60}.")
    own = cache.own_prefixes(root)  # the cache may lie inside the folder that is loaded
    return [file for file in storage.list_files(source) if not file.path.startswith(own)]


def _parts(receipts: Mapping[str, Receipt], root: str) -> list[Part]:
    members: dict[StoredPart, list[str]] = defaultdict(list)
    for path, receipt in receipts.items():
        for stored in receipt.parts:
            members[stored].append(path)
    return [
        Part(root, stored, tuple(paths) if len(paths) < stored.files else None)
        for stored, paths in members.items()
    ]
