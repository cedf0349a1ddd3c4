"""A folder of text files as one index. A file's id is its path inside the folder."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from tweetlab import storage
from tweetlab.hoards.documents import Document, storable
from tweetlab.hoards.ids import batches
from tweetlab.hoards.sources.source import Fields, Reader, Source, matches
from tweetlab.readers.encoding import encoding_of

TEXT_ENDINGS = (".txt", ".text", ".md", ".markdown", ".rst")
POST_ENDINGS = (".json", ".jsonl", ".ndjson", ".js", ".csv", ".tsv", ".xlsx", ".xml", ".parquet", ".car")
PACKED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".tar", ".tgz")
LARGEST_FILE = 256 << 20
_WORTH_PROCESSES = 16 << 20  # bytes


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


class TextFiles(Source):
    def __init__(self, path: Path, fields: Fields, home: Path) -> None:
        folder = path if path.is_dir() else path.parent
        self.name, self.by_folder = Path(os.path.relpath(folder, home)).as_posix(), "folder" in fields.groups
        files = [file for file in storage.list_files(path) if file.path.lower().endswith(TEXT_ENDINGS)]
        self.paths = {
            storable(Path(os.path.relpath(file.path, folder)).as_posix()): file.path for file in files
        }
        self.mode = "processes" if sum(file.size for file in files) > _WORTH_PROCESSES else "here"

    def collections(self, pattern: str) -> list[str]:
        return [self.name] if matches(pattern, self.name, Path(self.name).name) else []

    def ids(self, collection: str) -> list[str]:
        return sorted(self.paths)

    def readers(self, collections: Sequence[str], ids: Sequence[str] | None = None) -> Sequence[Reader]:
        names = sorted(self.paths) if ids is None else [name for name in ids if name in self.paths]
        return [
            partial(_read, self.name, {name: self.paths[name] for name in batch}, self.by_folder)
            for batch in batches(names, 50)
        ]


def _read(collection: str, paths: dict[str, str], by_folder: bool) -> Iterator[Document]:
    for name, path in paths.items():
        groups = [f"folder:{folder.as_posix()}" for folder in Path(name).parents[:-1] if by_folder]
        try:
            yield Document(collection, name, _text_of(path).split("\f"), Path(name).stem, groups)
        except (OSError, ValueError) as error:
            yield Document(collection, name, fault=str(error))


def _text_of(path: str) -> str:
    if os.path.getsize(path) > LARGEST_FILE:
        raise ValueError(f"it is over the limit of {LARGEST_FILE >> 20} MB for one document")
    data = storage.read_bytes(path)
    if not (encoding := encoding_of(data)):
        raise ValueError("it is not text")
    return data.decode(encoding, "replace").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
