"""Where imported posts are kept. Anything here can be deleted, and is made again from the raw files."""

import contextlib
import hashlib
import os
import time
from functools import cache
from importlib import metadata
from pathlib import Path

import platformdirs

from tweetlab import storage

# Parquet of posts; what is worked out from each; DataFrames that were loaded; lists of rows for SQL engines.
FOLDERS = ("parts", "derived", "frames", "views")
COPIES_BYTES = 10 << 30  # of a cache in S3, kept on each machine that reads it
_COPY_IN_USE_SECONDS = 600


def root() -> str:
    """`TWEETLAB_CACHE`, or else the user's cache folder."""
    return storage.absolute(os.environ.get("TWEETLAB_CACHE") or _user_folder()).rstrip("/")


def local_folder(root: str) -> str:
    """The cache's folder on this machine, private to its user. For S3, it has the catalog and copies."""
    folder = os.path.join(_user_folder(), f"s3-{digest(root)}") if storage.is_remote(root) else root
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def part_path(root: str, name: str, ending: str = "parquet") -> str:
    return f"{root}/{'parts' if ending == 'parquet' else 'derived'}/{name}.{ending}"


def own_prefixes(root: str) -> tuple[str, ...]:
    """How the paths of the cache's own files begin."""
    folder = f"{root}/" if storage.is_remote(root) else os.path.join(os.path.realpath(root), "")
    return (f"{folder}catalog-", *(folder + name + folder[-1] for name in FOLDERS))


def local_copy(root: str, path: str) -> str:
    """A path on this machine to a file of the cache. Such a file never changes."""
    if not storage.is_remote(path):
        os.stat(path)
        return path
    copy = Path(local_folder(root), "copies", path.rpartition("/")[2])
    try:
        os.utime(copy)
    except FileNotFoundError:
        copy.parent.mkdir(exist_ok=True)
        _trim_copies(copy.parent)
        storage.download(path, str(copy))
    return str(copy)


def digest(*things: object) -> str:
    return hashlib.blake2b(repr(things).encode(), digest_size=12).hexdigest()


@cache
def code_version() -> str:
    """Changes with any code that shapes a part or its term counts, so no stale entry is ever read."""
    package = Path(__file__).parent.parent
    patterns = ["readers/**/*.py", "text/*.py", "text/stopwords/*.txt", "corpus/part*.py"]
    sources = [source for pattern in patterns for source in package.glob(pattern)]
    # Polars' hashes find the duplicates, and the other libraries decide the tokens.
    libraries = [metadata.version(name) for name in ("polars", "PyStemmer", "emoji", "regex", "icu4py")]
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
