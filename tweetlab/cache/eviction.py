"""See what the cache holds, clear it, and keep it from growing without end."""

import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING

import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place, as_number
from tweetlab.base.frames import to_pandas
from tweetlab.base.settings import setting
from tweetlab.cache.catalog import Catalog
from tweetlab.cache.folder import FOLDERS, Cache

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_GB = 20
_HOUR, _DAY = 3600, 86_400
_UNUSED_SECONDS = 30 * _DAY
_ORPHAN_SECONDS = _DAY  # an open notebook may still hold a part whose file has changed
_IN_USE_SECONDS = _HOUR
_NAME, _DRAFT = "[0-9a-f]{24}", r"\.[0-9a-f]{32}\.tmp"
# All else is not ours, though it may look alike: MongoDB's ids are 24 hex digits too.
_ENTRY = re.compile(
    rf"parts/({_NAME}-\d+)\.parquet|frames/(table-{_NAME})\.parquet|views/({_NAME})/{_NAME}-\d+\.parquet"
    rf"|derived/({_NAME}-\d+)\..+|derived/({_NAME})\.(?:probe|[\w-]+\.lexicon|features/.+)"
    rf"|\w+/(?:{_NAME}/)?\.((?:table-)?{_NAME}(?:-\d+)?)\..*{_DRAFT}"
)


def cache_info() -> "pd.DataFrame":
    """What the cache holds, a row for each folder of raw files: source, files, bytes, last_used.

    >>> import tweetlab as tl
    >>> corpus = tl.load(tl.SAMPLE)
    >>> tl.SAMPLE in tl.cache_info()["source"].tolist()
    True
    """
    cache = Cache.open()
    catalog, entries = Catalog(cache), _entries(cache)
    uses, files, names = catalog.last_uses(), defaultdict(set), defaultdict(list)
    owners: dict[str, str] = {}
    for path, parts in catalog.parts_by_file():
        folder = os.path.dirname(path)
        files[folder].add(path)
        owners |= dict.fromkeys(parts, folder)
    for name, own in entries.items():
        part = own[0].path.split(".")[-2] if _is_lexicon(own) else name  # one of those that it numbers
        names[owners.get(part, "(other)")].append(name)
    rows = [
        (
            folder,
            len(files[folder]),
            sum(_size(entries[name]) for name in own),
            max(uses.get(name, time.time()) for name in own),
        )
        for folder, own in names.items()
    ]
    table = pl.DataFrame(rows, {"source": str, "files": int, "bytes": int, "last_used": float}, orient="row")
    used = pl.from_epoch(pl.col("last_used").cast(pl.Int64)).dt.replace_time_zone("UTC")
    return to_pandas(table.with_columns(used).sort("bytes", "source", descending=[True, False]))


def clear_cache(*sources: Place) -> int:
    """Delete what the cache holds of some files or folders, or else all of it. Returns the bytes freed.

    Raw files are never touched. A corpus that was loaded before must be loaded again.

    >>> import tweetlab as tl
    >>> tl.clear_cache("never/loaded")
    0
    """
    cache = Cache.open()
    entries, places = _entries(cache), {storage.real(source) for source in sources}
    # The parts are asked, not the catalog: a part may hold a file as it was before it changed.
    return _delete(cache, entries, [name for name in entries if not places or _holds(cache, name, places)])


def tidy(cache: Cache) -> None:
    """Delete what has gone unused for long, and then the least recently used until the cache fits."""
    catalog, entries, now = Catalog(cache), _entries(cache), time.time()
    needed = {name for _, parts in catalog.parts_by_file() for name in parts}
    if not storage.is_remote(cache.root):  # in S3, an unknown entry may be a colleague's
        catalog.touch(entries.keys() - catalog.last_uses().keys())
    idle = {name: now - used for name, used in catalog.last_uses().items()}
    gigabytes = as_number("TWEETLAB_CACHE_GB", setting("TWEETLAB_CACHE_GB") or DEFAULT_GB, zero=True)
    doomed, total, limit = set(), 0, gigabytes * 1e9
    for name in sorted(idle, key=lambda name: (name not in needed, idle[name])):
        total += _size(entries.get(name, []))
        is_view = "-" not in name and not _is_lexicon(entries.get(name, []))
        lifetime = _UNUSED_SECONDS if name in needed or is_view else _ORPHAN_SECONDS
        if idle[name] > (_IN_USE_SECONDS if total > limit else lifetime):
            doomed.add(name)
    _delete(cache, entries, doomed)


def _entries(cache: Cache) -> dict[str, list[storage.File]]:
    """The cache's files, by the part, table or view that they belong to."""
    entries = defaultdict(list)
    for folder in FOLDERS:
        for file in storage.list_all(f"{cache.root}/{folder}"):
            if found := _ENTRY.fullmatch(file.path[len(cache.root) + 1 :].replace(os.sep, "/")):
                entries["".join(found.groups(""))].append(file)
    return dict(entries)


def _holds(cache: Cache, name: str, places: set[str]) -> bool:
    try:
        part = pl.scan_parquet(cache.local_copy(cache.path(name)), glob=False)
        paths = part.select(pl.col("_file").unique()).collect().to_series()
    except FileNotFoundError:
        return False
    except (pl.exceptions.PolarsError, OSError):  # nobody can tell what a damaged part holds
        return True
    return any(path[: end.start()] in places for path in paths for end in re.finditer(r"[/\\]|$", path))


def _is_lexicon(files: Collection[storage.File]) -> bool:
    return any(file.path.endswith(".lexicon") for file in files)


def _size(files: Collection[storage.File]) -> int:
    return sum(file.size for file in files)


def _delete(cache: Cache, entries: dict[str, list[storage.File]], names: Collection[str]) -> int:
    if any(file.path.endswith(".parquet") for name in names for file in entries.get(name, [])):
        # A lexicon has the words of all its parts, and is quickly made again.
        names = {*names, *(name for name, files in entries.items() if _is_lexicon(files))}
    Catalog(cache).forget(set(names), time.time() - _UNUSED_SECONDS)
    files = [file for name in names for file in entries.get(name, [])]
    for file in files:
        storage.delete(file.path)
    if files and storage.is_remote(cache.root):
        shutil.rmtree(os.path.join(cache.local_folder, "copies"), ignore_errors=True)
    return _size(files)
