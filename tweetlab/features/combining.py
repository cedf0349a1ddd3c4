"""Many small raw files as a few large ones."""

import io
import os
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place, as_number
from tweetlab.base.errors import TweetlabError
from tweetlab.base.executor import HERE
from tweetlab.base.frames import to_pandas
from tweetlab.base.output import OutputFolder
from tweetlab.readers.files import companions

if TYPE_CHECKING:
    import pandas as pd

MAX_MEGABYTES = 1000  # an archive is made in memory


def combine(source: Place | Iterable[Place], out: Place, megabytes: float = 100) -> "pd.DataFrame":
    """Pack raw files into tar archives of about `megabytes` each, in a new folder: file, files, bytes.

    `tl.load(out)` gives the same posts, and `tar -xf` gives back the same files. No file is cut, changed
    or deleted.

    >>> import tweetlab as tl
    >>> packed = tl.combine(tl.JOURNALS, out := "out")
    >>> len(packed), len(tl.load(out)) == len(tl.load(tl.JOURNALS))
    (1, True)
    """
    megabytes = as_number("megabytes", megabytes, most=MAX_MEGABYTES)
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    files = sorted({file for one in sources for file in storage.list_files(storage.as_place(one))})
    if not files:
        raise TweetlabError("No files were given to combine.")
    if (largest := max(files, key=lambda file: file.size)).size > MAX_MEGABYTES * 1e6:
        raise TweetlabError(
            f"{largest.path} is over {MAX_MEGABYTES} MB, and needs no combining. Leave it out."
        )
    shared = os.path.dirname(os.path.commonprefix([file.path for file in files]))
    packs = {f"combined-{n:05}.tar": pack for n, pack in enumerate(_packs(files, megabytes * 1e6))}
    with OutputFolder(path := storage.as_place(out)).writing() as draft:
        sizes = list(HERE.map(partial(_write_archive, draft, shared), list(packs.items())))
    paths, counts = [f"{path}/{name}" for name in packs], list(map(len, packs.values()))
    return to_pandas(pl.DataFrame({"file": paths, "files": counts, "bytes": sizes}))


def _packs(files: Sequence[storage.File], target: float) -> Iterator[list[storage.File]]:
    pack: list[storage.File] = []
    filled = 0
    for file in files:
        size = tarfile.BLOCKSIZE + file.size + -file.size % tarfile.BLOCKSIZE
        # The files of an X archive are read together.
        bound = (
            pack and companions(file.path) and os.path.dirname(file.path) == os.path.dirname(pack[-1].path)
        )
        if pack and filled + size > target and not bound:
            yield pack
            pack, filled = [], 0
        pack.append(file)
        filled += size
    yield pack


def _write_archive(folder: str, shared: str, pack: tuple[str, Sequence[storage.File]]) -> int:
    name, files = pack
    stored = io.BytesIO()
    with tarfile.open(fileobj=stored, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive:
        for file in files:
            content = storage.read_bytes(file.path)
            member = tarfile.TarInfo(file.path.removeprefix(shared).replace(os.sep, "/").lstrip("/"))
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    storage.write_bytes(f"{folder}/{name}", stored.getvalue())
    return stored.tell()
