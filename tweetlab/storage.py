"""Files on disk or in S3, behind one set of functions. A path is a string; S3's start with `s3://`."""

import glob
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, NamedTuple

from tweetlab.errors import TweetlabError

OUTPUT_MARK = ".tweetlab-output"  # names a folder's results, which are not more posts

Place = str | os.PathLike[str]


class File(NamedTuple):
    path: str
    size: int
    stamp: str  # changes whenever the content does


def is_remote(path: str) -> bool:
    return path.startswith("s3://")


def absolute(path: str | os.PathLike[str]) -> str:
    """The same place, whatever the working folder."""
    return str(path) if is_remote(str(path)) else os.path.abspath(os.path.expanduser(path))


def real(path: str | os.PathLike[str]) -> str:
    """A place as `list_files` spells it."""
    return str(path).rstrip("/") if is_remote(str(path)) else os.path.realpath(absolute(path))


def list_files(source: str | os.PathLike[str]) -> list[File]:
    """The files that a file name, folder or glob names. Hidden files inside a folder are passed over."""
    path = absolute(source)
    if is_remote(path):
        files = list(_list_remote(path))
    else:
        names = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
        seen: set[str] = set()
        files = [file for name in names for file in _list_local(os.path.realpath(name), seen)]
    if not files:
        problem = "holds no files" if os.path.isdir(path) else "was not found"
        raise TweetlabError(f"{source} {problem}.")
    return files


def find(path: str) -> File | None:
    """The file at exactly this path, if there is one."""
    files = _list_remote(path) if is_remote(path) else _list_local(path, set())
    return next((file for file in files if file.path == path), None)


def list_all(folder: str) -> list[File]:
    """Every file under a folder, hidden or not. A folder that does not exist has none."""
    if is_remote(folder):
        return list(_list_remote(folder))
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return [file for path in paths for file in _list_local(path, set())]


def is_hidden(relative_path: str) -> bool:
    """Is this a file that tools leave beside the user's own, such as `.git/config` or `__MACOSX/x`?"""
    names = relative_path.split("/")
    return any(name == "__MACOSX" or (name.startswith(".") and name.strip(".")) for name in names)


def _list_local(path: str, seen: set[str]) -> Iterator[File]:
    if path in seen:  # links may lead to one place twice, or in a circle
        return
    seen.add(path)
    if os.path.isdir(path):
        with os.scandir(path) as entries:
            visible = [entry for entry in entries if not is_hidden(entry.name)]
        for entry in visible:
            if entry.is_dir():
                seen.update(_results_in(os.path.realpath(entry)))
            yield from _list_local(os.path.realpath(entry) if entry.is_symlink() else entry.path, seen)
    elif os.path.isfile(path):
        try:
            stat = os.stat(path)
        except FileNotFoundError:  # a collector has just renamed it
            return
        yield File(path, stat.st_size, f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}")


def _results_in(folder: str) -> list[str]:
    """What tweetlab wrote in a folder: the files that its mark lists, or with no list the whole folder."""
    try:
        owners = json.loads(Path(folder, OUTPUT_MARK).read_bytes())["owners"]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError):
        return [folder]
    return [os.path.join(folder, *name.split("/")) for files in owners.values() for name in files]


def _list_remote(url: str) -> Iterator[File]:
    folder = url.split("*")[0].rpartition("/")[0] if "*" in url else url
    for path, size, etag in _s3().list_objects(folder):
        wanted = "*" not in url or fnmatchcase(path, url) or fnmatchcase(path, f"{url}/*")
        if wanted and not path.endswith("/") and not is_hidden(path[len(folder) :]):
            yield File(path, size, f"{size}-{etag}")


def open_file(path: str) -> BinaryIO:
    """Open for reading, as a seekable stream of bytes."""
    return _s3().open_object(path) if is_remote(path) else open(path, "rb", buffering=1 << 16)


def read_bytes(path: str) -> bytes:
    with open_file(path) as file:
        return file.read()


def download(url: str, path: str) -> None:
    """Copy an object from S3 to a file, which appears whole or not at all."""
    _s3().download(url, path)


def write_bytes(path: str, data: bytes) -> None:
    """Create or replace a file, so that it appears whole or not at all."""
    if is_remote(path):
        _s3().put_bytes(path, data, overwrite=True)
    else:
        with replacing(path) as file:
            file.write(data)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write, which appears at `path` whole or not at all."""
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex}.tmp")  # hidden from loads
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                if target.is_file():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TweetlabError(f"{path} could not be written: {error.strerror or error}.") from error


def delete(path: str) -> None:
    if is_remote(path):
        _s3().delete(path)
    else:
        Path(path).unlink(missing_ok=True)


def _s3() -> ModuleType:
    return import_module("tweetlab.s3")
