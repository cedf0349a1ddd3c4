"""A batch's two files, and how rows are shared out among batches."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import lz4.frame
import numpy as np
import polars as pl

from tweetlab.base import storage
from tweetlab.base.errors import TweetlabError

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class FeatureBatch:
    """Some posts: `matrix` is posts x terms, and `labels`, `users` and `ids` have a value for each row.

    >>> import tweetlab as tl
    >>> batch = next(tl.featurize(tl.JOURNALS, "counts", batch_size=10).batches())
    >>> batch.matrix.shape[0], len(batch.labels)
    (10, 10)
    """

    matrix: "csr_array"
    posts: pl.DataFrame  # id, user, label

    def __len__(self) -> int:
        return len(self.posts)

    @property
    def labels(self) -> np.ndarray:
        return values_of(self.posts["label"])

    @property
    def users(self) -> np.ndarray:
        return self.posts["user"].to_numpy()

    @property
    def ids(self) -> np.ndarray:
        return self.posts["id"].to_numpy()

    def take(self, rows: np.ndarray | slice) -> "FeatureBatch":
        if isinstance(rows, slice) and rows.indices(len(self)) == (0, len(self), 1):
            return self
        return FeatureBatch(self.matrix[rows], self.posts[rows])


def values_of(labels: pl.Series) -> np.ndarray:
    return np.full(len(labels), None) if labels.dtype == pl.Null else labels.to_numpy()


def stack(batches: Sequence[FeatureBatch]) -> FeatureBatch:
    from scipy.sparse import vstack

    if len(batches) == 1:
        return batches[0]
    return FeatureBatch(
        vstack([b.matrix for b in batches], format="csr"), pl.concat(b.posts for b in batches)
    )


def write_table(path: str, table: pl.DataFrame) -> None:
    stored = io.BytesIO()
    table.write_parquet(stored, compression="lz4", statistics=False)
    storage.write_bytes(path, stored.getvalue())


def read_table(path: str, columns: list[str] | None = None) -> pl.DataFrame:
    try:
        return pl.read_parquet(_read(path), columns=columns)
    except pl.exceptions.PolarsError as error:
        raise TweetlabError(f"{path} is damaged ({error}).") from None


def _read(path: str) -> bytes:
    try:
        return storage.read_bytes(path)
    except FileNotFoundError:
        raise TweetlabError(f"{path} is missing. If the folder was made again, load it again.") from None


@dataclass(frozen=True)
class BatchFiles:
    """Where the batches of one side are: all the posts, or the training or the test ones."""

    folder: str
    side: str

    def write(self, number: int, batch: FeatureBatch) -> None:
        from scipy.sparse import save_npz

        stored = io.BytesIO()
        save_npz(stored, batch.matrix, compressed=False)
        packed = lz4.frame.compress(stored.getbuffer())
        storage.write_bytes(self._path(number, "npz.lz4"), packed)
        write_table(self._path(number, "parquet"), batch.posts)

    def read(self, number: int) -> FeatureBatch:
        from zipfile import BadZipFile

        from scipy.sparse import load_npz

        path = self._path(number, "npz.lz4")
        try:
            matrix = load_npz(io.BytesIO(lz4.frame.decompress(_read(path))))
        except (RuntimeError, BadZipFile) as error:
            raise TweetlabError(f"{path} is damaged ({error}).") from None
        return FeatureBatch(matrix, self.posts(number))

    def posts(self, number: int, columns: list[str] | None = None) -> pl.DataFrame:
        return read_table(self._path(number, "parquet"), columns)

    def write_all(self, first: int, size: int, rows: FeatureBatch) -> None:
        """Write rows as batches of `size`, numbered from `first`."""
        for number, start in enumerate(range(0, len(rows), size), first):
            self.write(number, rows.take(slice(start, start + size)))

    def _path(self, number: int, ending: str) -> str:
        return f"{self.folder}/{self.side}-{number:05}.{ending}"


def column_totals(matrix: "csr_array") -> np.ndarray:
    return matrix.sum(axis=0).astype(np.int64)


def batch_sizes(posts: int, size: int) -> list[int]:
    return [min(size, posts - start) for start in range(0, posts, size)]


def plan(sources: Sequence[int], lengths: Sequence[int], size: int) -> Iterator[tuple[int, dict[int, slice]]]:
    """Share rows out among tasks. Run `i` is the next `lengths[i]` rows of source `sources[i]`.

    Gives each task's first batch, and the rows that it takes from each source. Small batches go several
    to a task, up to the size of a source, so that no source is read more than a few times.

    >>> list(plan([0, 1], [150_000, 7], 100_000))[1]
    (1, {0: slice(100000, 150000, None), 1: slice(0, 7, None)})
    """
    step = size * max(1, int(np.bincount(sources, lengths).max()) // size)
    taken: dict[int, int] = {}
    rows: dict[int, slice] = {}
    done = 0
    for source, length in zip(sources, lengths, strict=True):
        while length:
            share, start = min(length, step - done % step), taken.get(source, 0)
            taken[source] = start + share
            rows[source] = slice(rows[source].start if source in rows else start, start + share)
            length, done = length - share, done + share
            if done % step == 0:
                yield (done - step) // size, rows
                rows = {}
    if rows:
        yield (done - done % step) // size, rows
