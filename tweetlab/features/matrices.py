"""From each post's tokens to a sparse matrix of counts, and from counts to weights."""

from typing import TYPE_CHECKING

import numpy as np

from tweetlab.base.arguments import check_choice
from tweetlab.base.arrays import Rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SLICE_TOKENS = 1 << 16  # so that each sort fits in the processor's cache
_OF_EACH_COUNT = {"sqrt": np.sqrt, "log": np.log1p, "binary": np.sign}
TRANSFORMATIONS = ("none", *_OF_EACH_COUNT, "tfidf")


def count_matrix(tokens: Rows, columns: np.ndarray, width: int) -> "csr_array":
    """Posts x `width`, with sorted columns. Token `t` counts in `columns[t]`, or nowhere if that is -1.

    A token's row and column are packed into 32 bits, which NumPy sorts several times as fast as SciPy's
    `sum_duplicates` does the same job.

    >>> posts = Rows.of_lengths(np.array([3, 1]), np.array([0, 1, 0, 2]))
    >>> count_matrix(posts, np.array([1, 0, -1]), 2).toarray().tolist()
    [[1, 2], [0, 0]]
    """
    from scipy.sparse import csr_array

    bits = width.bit_length()
    unknown = np.uint32((1 << bits) - 1)
    places = np.where(columns < 0, unknown, columns).astype(np.uint32)
    offsets, lengths = tokens.offsets, tokens.lengths
    indptr = np.zeros(len(offsets), np.int32)
    indices, data = np.empty((2, int(offsets[-1] - offsets[0])), np.int32)
    start = 0
    while start < len(lengths):
        fitting = int(np.searchsorted(offsets, offsets[start] + _SLICE_TOKENS))
        stop = min(fitting, start + (1 << 32 - bits), len(lengths))
        rows = np.arange(stop - start, dtype=np.uint32) << np.uint32(bits)
        keys = np.repeat(rows, lengths[start:stop])
        keys |= places.take(tokens.values[offsets[start] : offsets[stop]])
        keys.sort()
        is_edge = np.ones(len(keys) + 1, bool)
        np.not_equal(keys[1:], keys[:-1], out=is_edge[1:-1])
        edges = np.flatnonzero(is_edge)
        keys, counts = keys.take(edges[:-1]), np.diff(edges)
        if not (known := keys & unknown != unknown).all():
            keys, counts = keys[known], counts[known]
        filled = slice(indptr[start], indptr[start] + len(keys))
        indices[filled], data[filled] = keys & unknown, counts
        indptr[start:stop] = filled.start + np.searchsorted(keys, rows)
        indptr[stop], start = filled.stop, stop
    return csr_array((data[: indptr[-1]], indices[: indptr[-1]], indptr), shape=(len(lengths), width))


def transformation_name(given: str | None) -> str:
    name = str(given).lower().replace("-", "").replace("_", "")
    check_choice("transformation", name if name in TRANSFORMATIONS else given, TRANSFORMATIONS)
    return name


def inverse_frequencies(documents: np.ndarray, posts: int) -> np.ndarray:
    """ln(posts / the posts that hold the term), and 0 for a term that none holds."""
    return np.log(posts / np.where(documents > 0, documents, posts))


def weigh(counts: "csr_array", transformation: str, idf: np.ndarray | None) -> "csr_array":
    """The transformed matrix, in float32; or the counts themselves, for "none"."""
    if transformation == "none":
        return counts
    weights = counts.astype(np.float32)
    if idf is None:
        weights.data = _OF_EACH_COUNT[transformation](weights.data)
    else:
        weights.data[:] = counts.data * idf[counts.indices]
        weights.eliminate_zeros()
    return weights
