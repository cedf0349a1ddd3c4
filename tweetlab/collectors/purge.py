"""Remove deleted posts from raw files, as the platforms' terms require."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.compression import compressing
from tweetlab.cache.eviction import clear_cache
from tweetlab.collectors.checkpoint import (
    BusyError,
    Checkpoint,
    has_checkpoint,
    state_folder,
    state_home,
    unfinished_stems,
)
from tweetlab.collectors.sinks.files import RollingFiles
from tweetlab.collectors.sinks.layout import PLAIN, FileLayout
from tweetlab.readers.batch import Batch
from tweetlab.readers.files import read_file
from tweetlab.readers.json.editing import Scrubber
from tweetlab.readers.json.raw import form_of, read_blocks, write_records

_HELD_BYTES = 32 << 20


@dataclass(repr=False)
class Purged:
    """How many posts went, from which files, and why any file that holds a deleted post was `left`.

    >>> Purged(2, ["a.jsonl"])
    Posts removed: 2. Files changed: 1.
    """

    posts: int = 0
    files: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        left = "".join(f"\nNot purged: {path}: {why}." for path, why in self.left.items())
        return f"Posts removed: {self.posts:,}. Files changed: {len(self.files):,}.{left}"


def purge(source: Place) -> Purged:
    """Remove each post that a deletion notice in `source` names, with its reposts and its embedded copies.

    Each file is replaced whole or not at all, and the notices stay. It is safe beside a running collector.

    >>> import tweetlab as tl
    >>> _ = tl.collect(tl.SAMPLE, to="posts", limit=10)
    >>> tl.purge("posts")
    Posts removed: 0. Files changed: 0.
    """
    state_home().mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(state_home() / "purge.lock"):
        targets = _targets_of(storage.list_files(source))
        for target in targets:
            with suppress(BusyError), closing(Checkpoint(state_folder(target), target)) as checkpoint:
                RollingFiles(target, checkpoint, FileLayout()).close()  # whatever a killed collector left
        files = storage.list_files(source)
        # Asked after the listing: a collector notes a file before that file appears.
        still_open = {
            f"{each}/{stem}{PLAIN}" for each in targets for stem in unfinished_stems(state_folder(each))
        }
        deleted = _deleted_in(files)
        return _remove(Scrubber(deleted), files, still_open) if deleted else Purged()


def _remove(scrubber: Scrubber, files: list[storage.File], still_open: set[str]) -> Purged:
    purged, removed = Purged(), set[str]()
    affected = [file for file in files if _holds_any(scrubber, file)]
    if affected:  # the cache has its own copy of each post's text
        clear_cache(*(file.path for file in affected))
    for file in affected:
        gone: set[str] = set()
        try:
            if file.path in still_open:
                raise ValueError("a collector is still writing it; purge again once it is closed")
            _replace_records(file, _scrubbed(scrubber, file, gone))
        except ValueError as error:
            purged.left[file.path] = str(error)
        else:
            purged.files.append(file.path)
            removed |= gone
    purged.posts = len(removed)
    return purged


def _scrubbed(scrubber: Scrubber, file: storage.File, gone: set[str]) -> Iterator[list[bytes]]:
    for block in read_blocks(file.path, exact=True):
        remaining, ids = scrubber.scrub(block)
        gone |= ids
        yield remaining


def _holds_any(scrubber: Scrubber, file: storage.File) -> bool:
    try:
        return any(scrubber.scrub(block)[0] != block for block in read_blocks(file.path, exact=True))
    except FileNotFoundError:  # a collector has closed it under another name
        return True
    except ValueError:
        found: list[bool] = []
        _scan(file, lambda batch: found.append(any(scrubber.doomed(batch.posts()))))
        return any(found)


def _deleted_in(files: list[storage.File]) -> set[tuple[str, str]]:
    deleted: set[tuple[str, str]] = set()
    for file in files:
        _scan(
            file,
            lambda batch: deleted.update(batch.notices().filter(reason="deleted")["platform", "id"].rows()),
        )
    return deleted


def _scan(file: storage.File, look: Callable[[Batch], None]) -> None:
    """Show a file of any format to `look`, a piece at a time."""

    class Pieces(Batch):
        def checkpoint(self) -> None:
            if self.nbytes > _HELD_BYTES:
                look(self)
                self.clear()

    with suppress(FileNotFoundError), storage.open_file(file.path) as raw:
        read_file(file.path, raw, batch := Pieces())
        look(batch)


def _targets_of(files: list[storage.File]) -> list[str]:
    """The collections that these files belong to."""
    folders = {
        file.path[:end] for file in files for end, sign in enumerate(file.path) if sign in ("/", os.sep)
    }
    return [folder for folder in folders - {"", "s3:", "s3:/"} if has_checkpoint(state_folder(folder))]


def _replace_records(file: storage.File, blocks: Iterable[list[bytes]]) -> None:
    """Make these the file's records, in the same framing and compression. One left with none is removed."""
    is_remote, place = storage.is_remote(file.path), Path(file.path)
    draft = state_home() / "purging" if is_remote else place.with_name(".tweetlab-purging")
    try:
        ending, is_array = form_of(file.path)
        with storage.drafting(file.path, draft) as raw:
            with compressing(raw, ending) as output:
                has_records = write_records(filter(None, blocks), output, is_array)
            if storage.find(file.path) != file:
                raise FileNotFoundError(file.path)
    except FileNotFoundError:
        raise ValueError("it changed while it was being read; purge again") from None
    if not has_records:
        storage.delete(file.path)
    if not is_remote:
        storage.sync_folder(place.parent)
