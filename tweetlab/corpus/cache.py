"""Where imported posts are kept. Anything here can be deleted, and is made again from the raw files."""

import hashlib
import os
from functools import cache
from importlib import metadata
from pathlib import Path

import platformdirs

from tweetlab import storage


def root() -> str:
    """`TWEETLAB_CACHE`, or else the user's cache folder."""
    return storage.absolute(os.environ.get("TWEETLAB_CACHE") or platformdirs.user_cache_dir("tweetlab"))


def own_prefixes(root: str) -> tuple[str, ...]:
    """How the paths of the cache's own files begin."""
    folder = root.rstrip("/") + "/" if storage.is_remote(root) else os.path.join(os.path.realpath(root), "")
    return tuple(folder + name for name in ("parts", "frames", "catalog-"))


def digest(*things: object) -> str:
    return hashlib.blake2b(repr(things).encode(), digest_size=12).hexdigest()


@cache
def code_version() -> str:
    """Changes with any code that shapes a part or its term counts, so no stale entry is ever read."""
    package = Path(__file__).parent.parent
    sources = [*package.glob("readers/**/*.py"), *package.glob("text/*.py"), *package.glob("corpus/part*.py")]
    # Polars' hashes find the duplicates, and the other libraries decide the tokens.
    libraries = [metadata.version(name) for name in ("polars", "PyStemmer", "emoji", "regex", "icu4py")]
    return digest(libraries, [source.read_bytes() for source in sorted(sources)])
