"""Where the cache's files lie: in a private folder, or in S3 with copies on each machine."""

import contextlib
import hashlib
import io
import mmap
import os
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path

import numpy as np
import platformdirs
import polars as pl
from xxhash import xxh3_64_digest

from tweetlab.base import s3, storage
from tweetlab.base.errors import TweetlabError
from tweetlab.base.executor import Executor
from tweetlab.base.settings import CACHE_SETTING, place_setting

# Parquet of posts; what is worked out from those; DataFrames that were loaded; lists of rows for SQL engines.
FOLDERS = ("parts", "derived", "frames", "views")
COPIES_BYTES = 10 << 30  # of a cache in S3, kept on each machine that reads it
_COPY_IN_USE_SECONDS = 600
_WAIT_FOR_WORKERS_SECONDS = 120


@dataclass(frozen=True, eq=False)
class Derived:
    """Some int32 numbers and a table, stored as: a checksum, how many numbers, the numbers, the table."""

    content: memoryview

    @staticmethod
    def pack(numbers: np.ndarray, table: pl.DataFrame) -> memoryview:
        stored = io.BytesIO()
        stored.write(bytes(8) + len(numbers).to_bytes(8))
        stored.write(np.ascontiguousarray(numbers, np.int32).data)
        table.write_ipc_stream(stored, compression="lz4")
        content = stored.getbuffer()
        content[:8] = xxh3_64_digest(content[8:])
        return content

    @property
    def is_sound(self) -> bool:
        return self.content[:8] == xxh3_64_digest(self.content[8:])

    @cached_property
    def numbers(self) -> np.ndarray:
        return np.frombuffer(self.content, np.int32, int.from_bytes(self.content[8:16]), 16)

    @cached_property
    def table(self) -> pl.DataFrame:
        return pl.read_ipc_stream(bytes(self.content[16 + self.numbers.nbytes :]))


@dataclass(frozen=True)
class Cache:
    root: str

    @classmethod
    def open(cls) -> "Cache":
        """The one at `TWEETLAB_CACHE`, or else in the user's cache folder."""
        opened = cls(place_setting(CACHE_SETTING, _user_folder()))
        try:
            os.makedirs(opened.local_folder, mode=0o700, exist_ok=True)
            # The user may have named a folder that others can read, and these hold the posts' text.
            for name in ["copies"] if storage.is_remote(opened.root) else FOLDERS:
                (folder := Path(opened.local_folder, name)).mkdir(mode=0o700, exist_ok=True)
                if (mode := folder.stat().st_mode) & 0o077:
                    folder.chmod(mode & ~0o077)
        except OSError as error:
            raise opened.unusable(error.strerror) from error
        return opened

    def unusable(self, cause: object) -> TweetlabError:
        return TweetlabError(
            f"The cache in {self.root} cannot be used: {cause}."
            f" Set {CACHE_SETTING} to a folder that you can write to."
        )

    @property
    def local_folder(self) -> str:
        """For a cache in S3, this has the catalog and the copies."""
        return (
            os.path.join(_user_folder(), f"s3-{digest(self.root)}")
            if storage.is_remote(self.root)
            else self.root
        )

    @property
    def own_prefixes(self) -> tuple[str, ...]:
        """How the paths of the cache's own files begin."""
        folder = (
            f"{self.root}/" if storage.is_remote(self.root) else os.path.join(os.path.realpath(self.root), "")
        )
        return (f"{folder}catalog-", *(folder + name + folder[-1] for name in FOLDERS))

    def path(self, name: str, ending: str = "parquet") -> str:
        """That of a part, or of something worked out from it."""
        return f"{self.root}/{'parts' if ending == 'parquet' else 'derived'}/{name}.{ending}"

    def write(self, path: str, content: bytes | memoryview) -> None:
        try:
            with storage.drafting(path) as file:
                file.write(content)
        except OSError as error:
            raise self.unusable(error.strerror or error) from error
        self.drop_copy(path)

    def local_copy(self, path: str) -> str:
        """A path on this machine to a file of the cache. Such a file never changes."""
        if not storage.is_remote(path):
            os.stat(path)
            return path
        copy = self._copy_of(path)
        try:
            os.utime(copy)
        except FileNotFoundError:
            copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _trim_copies(copy.parent)
            s3.download(path, copy)
        return str(copy)

    def drop_copy(self, path: str) -> None:
        if storage.is_remote(path):
            self._copy_of(path).unlink(missing_ok=True)

    def derived(self, name: str, ending: str, make: Callable[[], tuple[np.ndarray, pl.DataFrame]]) -> Derived:
        """What `make` gives, mapped from disk. It is made only if it is missing or damaged."""
        path = self.path(name, ending)
        with contextlib.suppress(FileNotFoundError, ValueError), open(self.local_copy(path), "rb") as file:
            if (found := Derived(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))).is_sound:
                return found
        self.write(path, content := Derived.pack(*make()))
        return Derived(content)

    def check_workers(self, executor: Executor, sources: Sequence[str] = ()) -> None:
        """Before a cluster is used, check that its workers can do the same work on the same files."""
        if not (client := executor.client):
            return
        try:
            client.wait_for_workers(1, _WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            raise TweetlabError(
                f"The Dask cluster has had no workers for {_WAIT_FOR_WORKERS_SECONDS} seconds."
            ) from None
        self.write(probe := self.path(uuid.uuid4().hex[:24], "probe"), b"probe")
        try:
            answers = client.run(_problem, code_version(), [probe, *sources], on_error="return")
        finally:
            storage.delete(probe)
        for worker, answer in answers.items():
            if isinstance(answer, str | ImportError):  # any other error is a worker that has just been lost
                raise TweetlabError(f"The Dask worker at {worker} cannot take part: {answer}.")

    def _copy_of(self, path: str) -> Path:
        return Path(self.local_folder, "copies", path.rpartition("/")[2])


def digest(*things: object) -> str:
    return hashlib.blake2b(repr(things).encode(), digest_size=12).hexdigest()


@cache
def code_version() -> str:
    """Changes with any code that shapes a part or its term counts, so no stale entry is ever read."""
    package = Path(__file__).parent.parent
    patterns = [
        "readers/**/*.py",
        "readers/*.tsv",
        "text/*.py",
        "text/stopwords/*.txt",
        "cache/*.py",
        "base/*.py",
    ]
    sources = [source for pattern in patterns for source in package.glob(pattern)]
    # Polars' hashes find the duplicates, and the other libraries decide the text and its tokens.
    libraries = [
        metadata.version(name)
        for name in ("polars", "PyStemmer", "emoji", "regex", "icu4py", "selectolax", "ftfy", "babel")
    ]
    return digest(libraries, [source.read_bytes() for source in sorted(sources)])


def _user_folder() -> str:
    return platformdirs.user_cache_dir("tweetlab")


def _trim_copies(folder: Path) -> None:
    with contextlib.suppress(FileNotFoundError):  # another process is trimming
        total = 0
        for copy in sorted(folder.iterdir(), key=os.path.getmtime, reverse=True):
            total += copy.stat().st_size
            if total > COPIES_BYTES and copy.stat().st_mtime < time.time() - _COPY_IN_USE_SECONDS:
                copy.unlink()


def _problem(version: str, paths: Sequence[str]) -> str | None:
    if code_version() != version:
        return "its tweetlab or libraries differ from this machine's; install the same versions"
    try:
        unseen = [path for path in paths if not storage.find(path)]
    except (OSError, TweetlabError) as error:
        return str(error)
    if paths[0] in unseen:
        return "it cannot see the cache; set TWEETLAB_CACHE to a folder in S3 or on a shared disk"
    return f"it cannot see {unseen[0]}; keep the posts in S3 or on a shared disk" if unseen else None
