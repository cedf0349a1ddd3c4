"""Files on disk or in S3, behind one set of functions. A path is a string; S3's start with `s3://`."""

import glob
import json
import os
import re
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from stat import S_ISREG
from typing import IO, BinaryIO, NamedTuple

from tweetlab.base import s3
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError

OUTPUT_MARK = ".tweetlab-output"  # names a folder's results, which are not more posts
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_EAST_ASIAN = ["cp932", "cp949", "gb18030", "big5"]
_ONE_BYTE = ["mac_roman", *(f"cp{number}" for number in range(1250, 1257))]


class File(NamedTuple):
    path: str
    size: int
    stamp: str  # changes whenever the content does
    is_named: bool = False  # by its own path, and not found in a folder or by a glob


def is_remote(path: str) -> bool:
    return path.startswith("s3://")


def absolute(path: Place) -> str:
    """The same place, whatever the working folder."""
    return str(path) if is_remote(str(path)) else os.path.abspath(os.path.expanduser(path))


def legible(path: str) -> str:
    r"""A path that can be stored and shown, though its name is not UTF-8.

    >>> legible("caf\udce9.csv")
    'caf\\xe9.csv'
    """
    return path if path.isascii() else path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def real(path: Place) -> str:
    """A place as `list_files` spells it."""
    return str(path).rstrip("/") if is_remote(str(path)) else os.path.realpath(absolute(path))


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


def _list_local(path: str, seen: set[str], dangling: list[str] | None = None) -> Iterator[File]:
    """Links that lead nowhere are added to `dangling`."""
    if path in seen:  # links may lead to one place twice, or in a circle
        return
    seen.add(path)
    if not os.path.isdir(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            if S_ISREG((stat := os.stat(path)).st_mode):
                yield File(path, stat.st_size, f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}")
        return
    is_whole = False
    while not is_whole:  # a collector may rename a file between the listing and the look at it
        with os.scandir(path) as entries:
            visible = [entry for entry in entries if not is_hidden(entry.name) and entry.path not in seen]
        is_whole = True
        for entry in visible:
            if entry.is_symlink() and not os.path.exists(entry):
                seen.add(entry.path)
                (dangling if dangling is not None else []).append(entry.path)
                continue
            if entry.is_dir():
                seen.update(_results_in(os.path.realpath(entry)))
            found = list(
                _list_local(os.path.realpath(entry) if entry.is_symlink() else entry.path, seen, dangling)
            )
            is_whole &= bool(found) or os.path.lexists(entry)
            yield from found


def _list_remote(url: str) -> Iterator[File]:
    folder = url.split("*")[0].rpartition("/")[0] if "*" in url else url
    for path, size, etag in s3.list_objects(folder):
        wanted = "*" not in url or fnmatchcase(path, url) or fnmatchcase(path, f"{url}/*")
        if wanted and not path.endswith("/") and not is_hidden(path[len(folder) :]):
            yield File(path, size, f"{size}-{etag}")


def open_file(path: str) -> BinaryIO:
    """Open for reading, as a seekable stream of bytes."""
    return s3.open_object(path) if is_remote(path) else open(path, "rb", buffering=1 << 16)


def read_bytes(path: str) -> bytes:
    with open_file(path) as file:
        return file.read()


def delete(path: str) -> None:
    if is_remote(path):
        s3.delete(path)
    else:
        Path(path).unlink(missing_ok=True)


def as_place(path: object) -> str:
    """A user's file, folder or s3:// URL, as `absolute` spells it."""
    written = os.fspath(path) if isinstance(path, str | os.PathLike) else ""
    if written.lower().startswith("s3://"):
        return "s3" + written[2:].rstrip("/")
    if not written.strip() or re.match(r"\w\w+:/", written):
        raise TweetlabError(f"Give a path on this machine or an s3:// URL, not {path!r:.60}.")
    return absolute(written)


def list_files(source: Place, empty_ok: bool = False, dangling: list[str] | None = None) -> list[File]:
    """The files that a file name, folder or glob names. Hidden files inside a folder are passed over."""
    path = absolute(source)
    if is_remote(path):
        files = list(_list_remote(path))
    else:
        there = next(
            one for one in (Path(path), *Path(path).parents) if os.path.exists(one) or one == one.parent
        )
        # What exists is no pattern, though it be called "data [2024]".
        pattern = os.path.join(glob.escape(str(there)), os.path.relpath(path, there))
        names = [path] if there == Path(path) else glob.glob(pattern, recursive=True)
        if dangling is not None:
            dangling += [name for name in names if not os.path.exists(name)]
        seen: set[str] = set()
        files = [file for name in names for file in _list_local(os.path.realpath(name), seen, dangling)]
    if not files and not empty_ok:
        problem = "holds no files" if os.path.isdir(path) else "was not found"
        is_dangling = os.path.islink(path) and not os.path.exists(path)
        raise TweetlabError(f"{source} {'is a link that leads nowhere' if is_dangling else problem}.")
    if len(files) == 1 and files[0].path == real(path):
        return [files[0]._replace(is_named=True)]
    return sorted(files)


def names_in(folder: str) -> set[str]:
    """The paths of a folder's visible files, from the folder. On disk, only two levels are looked at."""
    if is_remote(folder):
        return {file.path.removeprefix(f"{folder}/") for file in list_all(folder)}
    own = [name for name in glob.glob("*", root_dir=folder) if not os.path.isdir(f"{folder}/{name}")]
    return {*own, *(Path(name).as_posix() for name in glob.glob("*/*", root_dir=folder))}


def read_mark(folder: str) -> dict[str, dict[str, list[str]]] | None:
    """The results that a folder's mark lists: by owner, each file's checksums. None if it lists none.

    An empty mark stands for the whole folder.
    """
    try:
        return json.loads(Path(folder, OUTPUT_MARK).read_bytes())["owners"]
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, KeyError):
        return None


def _results_in(folder: str) -> list[str]:
    if (owners := read_mark(folder)) is None:
        return [folder]
    return [os.path.join(folder, *name.split("/")) for files in owners.values() for name in files]


def write_bytes(path: str, data: bytes) -> None:
    """Create or replace a file, so that it appears whole or not at all."""
    if is_remote(path):
        s3.put_bytes(path, data, overwrite=True)
    else:
        with replacing(path) as file:
            file.write(data)


@contextmanager
def replacing(path: Place) -> Iterator[BinaryIO]:
    """`drafting` for a path that a user gave, with its faults in words."""
    target = real(as_place(path))
    try:
        with drafting(target) as file:
            yield file
    except OSError as error:
        raise TweetlabError(f"{path} could not be written: {error.strerror or error}.") from error


@contextmanager
def drafting(path: str, draft: Path | None = None, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file to write, which appears at `path` whole or not at all.

    Name the `draft` if one that a kill leaves behind must be found again. Unless `overwrite`, an existing
    file raises FileExistsError.
    """
    if draft is None:
        folder = Path(tempfile.gettempdir()) if is_remote(path) else Path(path).parent
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f".{Path(path).name[:50]}.{uuid.uuid4().hex}.tmp"  # hidden from loads
    try:
        with draft.open("wb") as file:
            if is_remote(path) or os.path.isfile(path):
                draft.chmod(0o600 if is_remote(path) else os.stat(path).st_mode)
            yield file
            sync(file)
        if is_remote(path):
            s3.put_file(path, draft, overwrite)
        elif overwrite:
            draft.replace(path)
        else:
            move(draft, Path(path))
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, path: Path) -> None:
    """Rename a file for good, or raise FileExistsError. The caller keeps other writers out."""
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
    with suppress(PermissionError):  # Windows opens no folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove(folder: str, names: Iterable[str]) -> None:
    """Delete these files, and the subfolders that they leave empty."""
    for name in (names := set(names)):
        delete(f"{folder}/{name}")
    for subfolder in {os.path.dirname(name) for name in names} - {""}:
        with suppress(OSError):
            os.rmdir(os.path.join(folder, subfolder))


def encoding_of(data: bytes) -> str | None:
    """One of those that Windows and Excel for Mac save in, or None if the bytes are not text.

    >>> encoding_of("Grüße".encode())
    'utf-8'
    """
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_UNICODE + _EAST_ASIAN + _ONE_BYTE
    )
    return found["encoding"] and found["encoding"].lower()
