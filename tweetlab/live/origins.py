"""From what a user names to the sources to read, and the stored posts that no source can deliver."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

from tweetlab import storage
from tweetlab.collectors.follow import Follow
from tweetlab.collectors.kafka import KafkaSource
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.records import STAMP_KEY
from tweetlab.collectors.replay import Replay
from tweetlab.collectors.services import list_origins, open_sources
from tweetlab.collectors.source import Cursor, Source
from tweetlab.collectors.stored import files_in, is_table, read_blocks
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import load
from tweetlab.errors import TweetlabError, TweetlabWarning
from tweetlab.readers.json_lines import read_lines

One: TypeAlias = str | os.PathLike[str] | Source | Corpus
Origins: TypeAlias = One | Sequence[One]
_PROBE_BYTES = 1 << 16


def open_origins(
    origins: Origins, selection: Selection, is_past: bool, mode: str | None = None, **options: Any
) -> tuple[dict[Source, Cursor], list[Corpus]]:
    """`options` are those of `open_sources`. The past can be read only from where it is stored."""
    sources: dict[Source, Cursor] = {}
    corpora: list[Corpus] = []
    for one in list_origins(origins, options.get("endpoint"), Corpus):
        if isinstance(one, Corpus):
            corpora.append(one)
        elif isinstance(one, Source):
            sources[one] = {}
        else:
            opened = open_sources(one, selection, mode="search" if is_past else mode or "stream", **options)
            if is_past and not isinstance(opened[0], Replay | KafkaSource):
                raise TweetlabError(f"Only files and Kafka topics can be replayed. Collect from {one} first.")
            if options.get("speed") and isinstance(opened[0], KafkaSource):
                raise TweetlabError("Only files can be replayed at a chosen speed.")
            files = _files_in(one) if isinstance(opened[0], Follow | Replay) else []
            tables = [file for file in files if file.size and not _holds_records(file.path)]
            has_records = not files or len(tables) < len(files)
            corpora += _loaded(tables, is_all=not has_records)
            # A replay takes these for read, and so does not warn that it has passed them over.
            done = {file.path: [file.stamp, None] for file in tables if isinstance(opened[0], Replay)}
            sources |= dict.fromkeys(opened if has_records else [], done)
    return sources, corpora


def _files_in(path: str | os.PathLike[str]) -> list[storage.File]:
    """A folder may be empty, for a collector to fill. A path that names nothing is a slip."""
    whole = storage.absolute(path)
    return files_in(whole) if os.path.isdir(whole) else storage.list_files(path)


def _loaded(tables: list[storage.File], is_all: bool) -> list[Corpus]:
    """The posts of spreadsheets, archives and whatever else is not raw records."""
    try:
        return [load([file.path for file in tables], progress=False)] if tables else []
    except TweetlabError as error:
        if is_all:
            raise
        if not all(file.path.lower().endswith((".md", ".txt")) for file in tables):  # notes beside records
            warnings.warn(str(error), TweetlabWarning, stacklevel=4)
        return []


def _holds_records(path: str) -> bool:
    try:
        lines = [] if is_table(path) else next(filter(None, read_blocks(path, _PROBE_BYTES)), [])
    except FileNotFoundError:  # a collector has just closed it under another name
        return True
    return any(STAMP_KEY in line for line in lines) or bool(read_lines(lines).tally.formats)
