"""Where closed files go: framed, compressed, and put in a folder or on S3 without replacing anything."""

import contextlib
import itertools
import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import IO

from tweetlab import s3, storage
from tweetlab.collectors.layout import PLAIN
from tweetlab.collectors.ledger import HIDDEN_FOLDER, state_home
from tweetlab.collectors.stored import BLOCK_BYTES, read_blocks
from tweetlab.corpus.cache import digest
from tweetlab.readers.containers import compression

_MAGIC = {".gz": b"\x1f\x8b", ".zst": b"\x28\xb5\x2f\xfd", ".bz2": b"BZh91AY&SY", ".xz": b"\xfd7zXZ\x00"}


def state_folder(target: str) -> Path:
    """Where a target's checkpoint lives. It is always on this machine, so that S3 may be down."""
    if storage.is_remote(target):
        return state_home() / digest(s3.endpoint(), target)
    return state_home() / digest(target) if target.startswith("kafka://") else Path(target, HIDDEN_FOLDER)


def publish(lines: Path, stem: str, ending: str, draft: Path) -> None:
    """Store a file of JSON Lines as `stem + ending`. Doing it again, as after a crash, changes nothing."""
    try:
        with lines.open("rb") as source, draft.open("wb") as raw:
            module = compression(_MAGIC.get(os.path.splitext(ending)[1], b""))
            with compressing(raw, module) as output:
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


def compressing(raw: IO[bytes], module: str | None) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A writer that leaves `raw` open when it closes."""
    return import_module(module).open(raw, "wb") if module else contextlib.nullcontext(raw)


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
