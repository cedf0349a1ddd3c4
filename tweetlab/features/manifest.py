"""features.json, which says what a folder of features holds. It is written last."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import polars as pl

from tweetlab import parallel, storage
from tweetlab.errors import TweetlabError
from tweetlab.features.batches import write_table
from tweetlab.features.folder import names_in, remove, whole_folder
from tweetlab.features.staging import within_reach
from tweetlab.features.vocabulary import Trimmed, Vocabulary
from tweetlab.text import tokenizer

NAME = "features.json"
FORMAT = "tweetlab features"
VERSION = 1
_DATA_FILE = re.compile(r"data-[0-9a-f]{12}/[\w-]+\.(?:parquet|npz\.lz4)")


class Header(msgspec.Struct):
    format: str
    version: int


class Manifest(Header):
    data: str  # the subfolder with the files; each run has its own, so a rerun never mixes two
    tokenizer: dict[str, Any] | None
    tokenizer_version: int | None
    terms: int
    trimmed: Trimmed
    label: str | None
    dropped: dict[str, int]
    batches: dict[str, list[int]]  # for "all", or for "train" and "test": the posts in each batch
    transformation: str = "none"
    preprocessing: dict[str, Any] | None = None


def _header(folder: str) -> Header | None:
    try:
        header = msgspec.json.decode(storage.read_bytes(f"{folder}/{NAME}"), type=Header)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None
    return header if header.format == FORMAT else None


def read_manifest(folder: str) -> Manifest:
    if (header := _header(folder)) is None:
        raise TweetlabError(f"{folder} is not a whole folder of features: it has no sound {NAME}.")
    if header.version != VERSION:
        raise TweetlabError(f"{folder} is in format {header.version}, and this tweetlab reads {VERSION}.")
    try:
        return msgspec.json.decode(storage.read_bytes(f"{folder}/{NAME}"), type=Manifest)
    except msgspec.ValidationError as error:
        raise TweetlabError(f"{folder}/{NAME} is damaged ({error}).") from None


@dataclass
class Draft:
    """Features that are being written. Workers can reach `folder`."""

    folder: str
    facts: dict[str, Any] = field(default_factory=dict)

    def write_counts(self, side: str, counts: np.ndarray) -> None:
        self.write(f"{side}-counts", pl.DataFrame({"count": counts}))

    def write(self, name: str, table: pl.DataFrame) -> None:
        write_table(f"{self.folder}/{name}.parquet", table)

    def describe(self, vocabulary: Vocabulary, **facts: Any) -> None:
        """Give what the manifest is to say."""
        self.facts = facts | {
            "tokenizer": vocabulary.tokenizer.settings() if vocabulary.tokenizer else None,
            "tokenizer_version": tokenizer.VERSION if vocabulary.tokenizer else None,
            "terms": len(vocabulary),
            "trimmed": vocabulary.trimmed,
        }


@contextmanager
def new_features(out: str, scheduler: parallel.Scheduler = parallel.LOCAL) -> Iterator[Draft]:
    """Earlier features in `out` stay whole until the new ones are, and are then deleted."""
    earlier, replaces = set(filter(_DATA_FILE.fullmatch, names_in(out))), _header(out) is not None
    data = f"data-{uuid.uuid4().hex[:12]}"
    with whole_folder(out, NAME, lambda name: name in earlier or (replaces and name == NAME)) as root:
        with within_reach(f"{root}/{data}", scheduler, bring_back=True) as folder:
            yield (draft := Draft(folder))
        manifest = msgspec.json.encode(Manifest(FORMAT, VERSION, data, **draft.facts))
        storage.write_bytes(f"{root}/{storage.OUTPUT_MARK}", b"")
        storage.write_bytes(f"{root}/{NAME}", msgspec.json.format(manifest))
    remove(out, earlier)
