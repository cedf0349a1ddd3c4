"""Where closed files go: framed, compressed, and put in a folder or on S3 without replacing anything."""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import IO

from tweetlab import s3, storage
from tweetlab.collectors.layout import PLAIN
from tweetlab.collectors.ledger import HIDDEN_FOLDER, state_home
from tweetlab.collectors.stored import BLOCK_BYTES, read_blocks
from tweetlab.corpus.cache import digest

_WRITERS = {  # by ending: how such a file begins, and the module that writes one
    ".gz": (b"\x1f\x8b", "isal.igzip"),
    ".zst": (b"\x28\xb5\x2f\xfd", "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"),
    ".bz2": (b"BZh", "bz2"),
    ".xz": (b"\xfd7zXZ", "lzma"),
    ".lz4": (b"\x04\x22\x4d\x18", "lz4.frame"),
}


def state_folder(target: str) -> Path:
    """Where a target's checkpoint lives. It is always on this machine, so that S3 may be down."""
    if storage.is_remote(target):
        return state_home() / digest(s3.endpoint(), target)
    return state_home() / digest(target) if target.startswith("kafka://") else Path(target, HIDDEN_FOLDER)


def publish(lines: Path, stem: str, ending: str, draft: Path) -> None:
    """Store a file of JSON Lines as `stem + ending`. Doing it again, as after a crash, changes nothing."""
    try:
        with lines.open("rb") as source, draft.open("wb") as raw:
            with compressing(raw, os.path.splitext(ending)[1]) as output:
                blocks = iter(lambda: source.readlines(BLOCK_BYTES), [])
                write_records(blocks, output, as_array=not ending.startswith(PLAIN))
            sync(raw)
        for attempt in itertools.count(1):
            path = f"{stem}{f'-{attempt}' if attempt > 1 else ''}{ending}"
            with contextlib.suppress(FileExistsError):
                return s3.put_file(path, draft) if storage.is_remote(path) else move(draft, Path(path))
            if _same_records(path, str(lines)):
                return None
    finally:
        draft.unlink(missing_ok=True)


def write_records(blocks: Iterable[list[bytes]], output: IO[bytes], as_array: bool) -> bool:
    """Write lines, which have their endings, as they are or as one JSON array. Say if there were any."""
    separator = b"["
    for lines in blocks:
        output.write(
            separator + b"\n" + b",\n".join(map(bytes.rstrip, lines)) if as_array else b"".join(lines)
        )
        separator = b","
    if as_array:
        output.write(b"\n]\n")
    return separator == b","


def compressing(raw: IO[bytes], ending: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A writer that leaves `raw` open when it closes."""
    return (
        import_module(_WRITERS[ending][1]).open(raw, "wb")
        if ending in _WRITERS
        else contextlib.nullcontext(raw)
    )


def compressed_ending(head: bytes) -> str:
    """The ending that suits a file that begins this way, or "" if it is not compressed."""
    return next((ending for ending, (magic, _) in _WRITERS.items() if head.startswith(magic)), "")


def move(source: Path, path: Path) -> None:
    """Rename a file for good, or raise FileExistsError. The ledger's lock keeps other collectors out."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise NotADirectoryError(f"{path.parent} is a file, where a folder is needed") from None
    if os.path.lexists(path):
        raise FileExistsError(path)
    source.rename(path)
    sync_folder(path.parent)


def sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make the names in a folder outlast a power cut."""
    with contextlib.suppress(PermissionError):  # Windows opens no folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _same_records(one: str, other: str) -> bool:
    records = [itertools.chain.from_iterable(read_blocks(path)) for path in (one, other)]
    return all(mine == theirs for mine, theirs in itertools.zip_longest(*records))
