"""Output folders that appear whole or not at all, and never replace what they did not write."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob
from pathlib import Path

from filelock import FileLock, Timeout

from tweetlab import storage
from tweetlab.errors import TweetlabError
from tweetlab.storage import Place

_DRAFT = ".tweetlab-draft-"


def place_of(folder: Place) -> str:
    if not isinstance(folder, str | os.PathLike) or not str(folder).strip():
        raise TweetlabError(f"Give a folder or an s3:// URL, not {folder!r:.60}.")
    return storage.absolute(folder).rstrip("/")


def names_in(folder: str) -> set[str]:
    """The paths of a folder's visible files, from the folder. On disk, only two levels are looked at."""
    if not storage.is_remote(folder):
        own = [name for name in glob("*", root_dir=folder) if not os.path.isdir(f"{folder}/{name}")]
        return {*own, *(Path(name).as_posix() for name in glob("*/*", root_dir=folder))}
    return {file.path.removeprefix(f"{folder}/") for file in storage.list_all(folder)}


@contextmanager
def whole_folder(
    out: str, manifest: str | None = None, is_ours: Callable[[str], bool] = lambda _: False
) -> Iterator[str]:
    """Give the place to write to, and publish what is written there if the block ends well.

    `out` must be empty, or hold the `manifest` of an earlier output; then the files that `is_ours` are
    replaced, and others are left alone. S3 cannot rename, so there the manifest must be written last.
    """
    if os.path.isfile(out):
        raise TweetlabError(f"{out} is a file. Give a new or empty folder.")
    before = names_in(out)
    ours = set(filter(is_ours, before))
    if before - ours and manifest not in ours:
        raise TweetlabError(f"{out} already holds {min(before - ours)}. Give a new or empty folder.")
    if storage.is_remote(out):
        try:
            yield out
        except BaseException:
            _delete(out, names_in(out) - before)
            raise
        return
    with _draft_for(out) as draft:
        yield str(draft)
        written = names_in(str(draft))
        if clashes := (written & before) - ours:
            raise TweetlabError(f"{out} already holds {min(clashes)}. Give a new or empty folder.")
        if not os.path.exists(out):
            draft.rename(out)
        else:
            for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == manifest):
                entry.replace(Path(out, entry.name))


def _delete(folder: str, names: set[str]) -> None:
    for name in names:
        storage.delete(f"{folder}/{name}")


def remove(folder: str, names: set[str]) -> None:
    """Delete these files, and the subfolders that they leave empty."""
    _delete(folder, names)
    for subfolder in {os.path.dirname(name) for name in names} - {""}:
        with suppress(OSError):
            os.rmdir(os.path.join(folder, subfolder))


@contextmanager
def _draft_for(out: str) -> Iterator[Path]:
    """A hidden folder on the same disk as `out`. Those that killed runs left behind are cleared."""
    home = Path(out) if os.path.isdir(out) else Path(out).parent
    for lock in glob(f"{escape(str(home))}/{_DRAFT}*/lock"):
        with suppress(Timeout, OSError), FileLock(lock, blocking=False):
            shutil.rmtree(os.path.dirname(lock))
    own = home / f"{_DRAFT}{uuid.uuid4().hex}"
    (own / "folder").mkdir(parents=True)
    try:
        with FileLock(own / "lock"):
            yield own / "folder"
    finally:
        shutil.rmtree(own, ignore_errors=True)
