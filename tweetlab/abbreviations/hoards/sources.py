"""What hoards need from any source of documents, and the plainest source: a folder of text files."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tweetlab.abbreviations.hoards.documents import TextDocument, id_batches, plain_id, storable
from tweetlab.base import storage
from tweetlab.base.compression import PACKED_ENDINGS
from tweetlab.base.errors import TweetlabError
from tweetlab.base.executor import HERE
from tweetlab.base.storage import encoding_of

Result = TypeVar("Result")
Reader: TypeAlias = Callable[[], Iterable[TextDocument]]  # it pickles, and reads its own input
TEXT_ENDINGS = (".txt", ".text", ".md", ".markdown", ".rst")
POST_ENDINGS = (".json", ".jsonl", ".ndjson", ".js", ".csv", ".tsv", ".xlsx", ".xml", ".parquet", ".car")
LARGEST_FILE = 256 << 20
_BYTES_A_SECOND = 10 << 20


class Fields(NamedTuple):
    """The fields that name a document's groups, and those beyond the usual that may hold its text."""

    groups: tuple[str, ...] = ()
    text: tuple[str, ...] = ()


class DocumentSource(ABC):
    """Documents in named collections, which users know as indexes."""

    executor = HERE
    seconds = 0.0  # about how long mining all of it takes on one core

    def run(self, task: Callable[[Reader], Result], readers: Sequence[Reader]) -> Iterator[Result]:
        """A task's result for each reader, from every core or from the source's cluster."""
        return self.executor.map(task, readers, self.seconds)

    @abstractmethod
    def collections(self, pattern: str) -> list[str]:
        """The names of the indexes that a filter selects."""

    @abstractmethod
    def ids(self, collection: str) -> list[str]:
        """Every id in an index, whether or not its document has text."""

    @abstractmethod
    def readers(self, collections: Sequence[str], ids: Sequence[str] | None = None) -> Sequence[Reader]:
        """Tasks that together read these documents, or all. An id that is not there gives nothing."""


def select(source: DocumentSource, pattern: str) -> list[str]:
    """The indexes that a filter selects, of which there must be one."""
    if found := source.collections(pattern):
        return found
    known = source.collections("*")
    raise TweetlabError(f"No index matches {pattern}. The source has: {', '.join(known[:20]) or 'none'}.")


def matches(pattern: str, *names: str) -> bool:
    """Whether a filter selects an index that goes by these names.

    >>> matches("ori_*,-ori_zeist", "ori_leiden"), matches("ori_*,-ori_zeist", "ori_zeist")
    (True, False)
    """
    chosen = False
    for term in terms_of(pattern):
        glob = term.removeprefix("-").lower()
        if any(name.lower() == glob or fnmatchcase(name.lower(), glob) for name in names):
            chosen = not term.startswith("-")
    return chosen


def terms_of(pattern: str) -> list[str]:
    return [term.strip() for term in pattern.split(",") if term.strip()]


def groups_of(field: str, value: Any) -> Iterator[str]:
    """The hoards that a field's value names: one for a scalar or a linked object, several for a list."""
    if isinstance(value, list):
        for item in value:
            yield from groups_of(field, item)
    elif isinstance(value, dict):
        yield from groups_of(field, value.get("@id", value.get("id", value.get("name"))))
    elif value is not None and str(value).strip():
        yield f"{field}:{plain_id(str(value).strip())}"


def holds_text_files(path: Path) -> bool:
    """Whether a folder has more text files than files of posts. A .txt file of JSON counts as posts."""
    if not path.exists():
        return False
    names = [file.path for file in storage.list_files(path)]
    posts = sum(name.lower().endswith(POST_ENDINGS + PACKED_ENDINGS) for name in names)
    texts = [name for name in names if name.lower().endswith(TEXT_ENDINGS)]
    if len(texts) <= posts:
        return False
    with open(max(texts, key=os.path.getsize), "rb") as file:
        return not b"".join(file.read(64).split()).lstrip(b"\xef\xbb\xbf[").startswith(b'{"')


class TextFiles(DocumentSource):
    def __init__(self, path: Path, fields: Fields, home: Path) -> None:
        folder = path if path.is_dir() else path.parent
        self.name, self.by_folder = Path(os.path.relpath(folder, home)).as_posix(), "folder" in fields.groups
        files = [file for file in storage.list_files(path) if file.path.lower().endswith(TEXT_ENDINGS)]
        self.paths = {
            storable(Path(os.path.relpath(file.path, folder)).as_posix()): file.path for file in files
        }
        self.seconds = sum(file.size for file in files) / _BYTES_A_SECOND

    def collections(self, pattern: str) -> list[str]:
        return [self.name] if matches(pattern, self.name, Path(self.name).name) else []

    def ids(self, collection: str) -> list[str]:
        return sorted(self.paths)

    def readers(self, collections: Sequence[str], ids: Sequence[str] | None = None) -> Sequence[Reader]:
        names = sorted(self.paths) if ids is None else [name for name in ids if name in self.paths]
        return [
            partial(_read_files, self.name, {name: self.paths[name] for name in batch}, self.by_folder)
            for batch in id_batches(names, 50)
        ]


def _read_files(collection: str, paths: dict[str, str], by_folder: bool) -> Iterator[TextDocument]:
    for name, path in paths.items():
        groups = [f"folder:{folder.as_posix()}" for folder in Path(name).parents[:-1] if by_folder]
        try:
            yield TextDocument(collection, name, _text_of(path).split("\f"), Path(name).stem, groups)
        except (OSError, ValueError) as error:
            yield TextDocument(collection, name, fault=str(error))


def _text_of(path: str) -> str:
    if os.path.getsize(path) > LARGEST_FILE:
        raise ValueError(f"it is over the limit of {LARGEST_FILE >> 20} MB for one document")
    data = storage.read_bytes(path)
    if not (encoding := encoding_of(data)):
        raise ValueError("it is not text")
    return data.decode(encoding, "replace").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
