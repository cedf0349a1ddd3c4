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

from tweetlab.base import storage
from tweetlab.base.errors import TweetlabError
from tweetlab.base.executor import HERE, Executor
from tweetlab.base.output import OutputFolder
from tweetlab.cache.folder import Cache
from tweetlab.features.batches import write_table
from tweetlab.features.vocabulary import Trimmed, Vocabulary

NAME = "features.json"
FORMAT = "tweetlab features"
VERSION = 1
_DATA_FILE = re.compile(r"data-[0-9a-f]{12}/[\w-]+\.(?:parquet|npz\.lz4)")


class _Identity(msgspec.Struct):
    format: str
    version: int


class Manifest(_Identity):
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


def _identity(folder: str) -> _Identity | None:
    try:
        found = msgspec.json.decode(storage.read_bytes(f"{folder}/{NAME}"), type=_Identity)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None
    return found if found.format == FORMAT else None


def read_manifest(folder: str) -> Manifest:
    if (found := _identity(folder)) is None:
        raise TweetlabError(f"{folder} is not a whole folder of features: it has no sound {NAME}.")
    if found.version != VERSION:
        raise TweetlabError(f"{folder} is in format {found.version}, and this tweetlab reads {VERSION}.")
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
            "tokenizer_version": vocabulary.tokenizer_version if vocabulary.tokenizer else None,
            "terms": len(vocabulary),
            "trimmed": vocabulary.trimmed,
        }


@contextmanager
def new_features(out: str, executor: Executor = HERE) -> Iterator[Draft]:
    """Earlier features in `out` stay whole until the new ones are, and are then deleted."""
    data, replaces = f"data-{uuid.uuid4().hex[:12]}", _identity(out) is not None
    output = OutputFolder(
        out,
        manifest=NAME,
        is_ours=lambda name: replaces if name == NAME else bool(_DATA_FILE.fullmatch(name)),
    )
    with output.writing() as root:
        with within_reach(f"{root}/{data}", executor, bring_back=True) as folder:
            yield (draft := Draft(folder))
        manifest = msgspec.json.encode(Manifest(FORMAT, VERSION, data, **draft.facts))
        storage.write_bytes(f"{root}/{NAME}", msgspec.json.format(manifest))


@contextmanager
def within_reach(folder: str, executor: Executor, bring_back: bool) -> Iterator[str]:
    """Give a folder with the same files that the workers can use; it is `folder` itself if they can.

    A cluster's workers cannot see this machine's folders, so files pass to and from them through the cache.
    """
    if storage.is_remote(folder) or not executor.client:
        yield folder
        return
    (cache := Cache.open()).check_workers(executor)
    home, name = f"{cache.root}/derived", f"{uuid.uuid4().hex[:24]}.features"
    staged = f"{home}/{name}"
    try:
        _copy(folder, staged)
        yield staged
        if bring_back:
            _copy(staged, folder)
    finally:
        storage.remove(home, {f"{name}/{file}" for file in storage.names_in(staged)})


def _copy(source: str, target: str) -> None:
    def copy(name: str) -> None:
        storage.write_bytes(f"{target}/{name}", storage.read_bytes(f"{source}/{name}"))

    list(HERE.map(copy, sorted(storage.names_in(source))))
