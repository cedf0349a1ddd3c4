"""BIDMat's matrix files (https://github.com/BIDData/BIDMat), which are little-endian and column-major."""

import gzip
import re
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from tweetlab import storage
from tweetlab.errors import TweetlabError
from tweetlab.features import lz4_java
from tweetlab.features.folder import place_of
from tweetlab.storage import Place

_HEADER = struct.Struct("<4i")  # type, rows, columns, nonzeros
_TYPES = {"imat": 110, "fmat": 130, "dmat": 140, "smat": 231, "sbmat": 301}
_DENSE = {110: "<i4", 130: "<f4", 140: "<f8"}
_SPARSE = {231: "<f4", 331: "<f4", 201: "u1", 301: "u1"}  # the types under 300 store row numbers
_NAME = re.compile(rf"\.({'|'.join(_TYPES)})(\.lz4|\.gz)?$")


def read_bidmat(path: Place) -> Any:
    """A dense file as a NumPy array, an smat as a SciPy `csc_array`, and an sbmat as a list of strings.

    >>> import tempfile, tweetlab as tl
    >>> tl.write_bidmat(path := f"{tempfile.mkdtemp()}/labels.imat.lz4", [[1, 2, 3], [4, 5, 6]])
    >>> tl.read_bidmat(path).tolist()
    [[1, 2, 3], [4, 5, 6]]
    """
    try:
        data = storage.read_bytes(place_of(path))
        if data.startswith(lz4_java.MAGIC):
            data = lz4_java.decompress(data)
        elif data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        return _decode(data)
    except FileNotFoundError:
        raise TweetlabError(f"{path} was not found.") from None
    except (ValueError, EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
        raise TweetlabError(f"{path} is not a sound BIDMat file: {error}.") from None


def write_bidmat(path: Place, value: Any) -> None:
    """Write the type that the name gives: .imat, .fmat, .dmat, .smat or .sbmat; then .lz4, .gz or neither.

    >>> import tempfile, tweetlab as tl
    >>> tl.write_bidmat(path := f"{tempfile.mkdtemp()}/words.sbmat", ["rain", "café"])
    >>> tl.read_bidmat(path)
    ['rain', 'café']
    """
    if not (name := _NAME.search(target := place_of(path))):
        raise TweetlabError(f"{path} must end in one of .{', .'.join(_TYPES)}, and may add .lz4 or .gz.")
    kind = _TYPES[name[1]]
    try:
        data = {"smat": _sparse, "sbmat": _strings}.get(name[1], _dense)(kind, value)
    except (ValueError, TypeError, AttributeError, struct.error) as error:
        raise TweetlabError(f"{path} cannot hold this value: {error}.") from None
    if name[2]:
        data = lz4_java.compress(data) if name[2] == ".lz4" else gzip.compress(data, 3, mtime=0)
    storage.write_bytes(target, data)


def _decode(data: bytes) -> Any:
    from scipy.sparse import csc_array

    kind, rows, columns, nonzeros = _HEADER.unpack_from(data)
    position = _HEADER.size

    def take(dtype: str, count: int) -> np.ndarray:
        nonlocal position
        start, position = position, position + count * np.dtype(dtype).itemsize
        if min(rows, columns, count) < 0 or position > len(data):
            raise ValueError("it is shorter than its header says")
        return np.frombuffer(data, dtype, count, start).copy()

    if kind in _DENSE:
        return take(_DENSE[kind], rows * columns).reshape((rows, columns), order="F")
    if kind not in _SPARSE:
        raise ValueError(f"its type {kind} is not one of {sorted(_DENSE | _SPARSE)}")
    offsets = take("<i4", columns + 1)
    if offsets[0] or offsets[-1] != nonzeros or (np.diff(offsets) < 0).any():
        raise ValueError("its columns do not add up")
    indices = take("<i4", nonzeros) if kind < 300 else None
    values = take(_SPARSE[kind], nonzeros)
    if values.dtype == np.uint8:
        text, edges = values.tobytes(), offsets.tolist()
        return [text[a:b].decode(errors="replace") for a, b in zip(edges, edges[1:], strict=False)]
    if indices is None:  # each column fills its first rows
        indices = np.arange(nonzeros) - np.repeat(offsets[:-1], np.diff(offsets))
    matrix = csc_array((values, indices, offsets), shape=(rows, columns))
    matrix.check_format(full_check=True)
    return matrix


def _dense(kind: int, value: Any) -> bytes:
    given = np.asarray(value)
    given = given[:, None] if given.ndim == 1 else given
    stored = given.astype(_DENSE[kind])
    if given.ndim != 2 or (stored.dtype.kind == "i" and (stored != given).any()):
        raise ValueError("it takes a vector or a matrix, and an imat takes whole numbers of 32 bits")
    return _HEADER.pack(kind, *stored.shape, 0) + stored.tobytes("F")


def _sparse(kind: int, value: Any) -> bytes:
    from scipy.sparse import csc_array

    matrix = csc_array(value)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    arrays = matrix.indptr.astype("<i4"), matrix.indices.astype("<i4"), matrix.data.astype("<f4")
    return b"".join([_HEADER.pack(kind, *matrix.shape, matrix.nnz), *map(np.ndarray.tobytes, arrays)])


def _strings(kind: int, value: Sequence[str]) -> bytes:
    words = [word.encode() for word in value]
    lengths = [0, *map(len, words)]
    header = _HEADER.pack(kind, max(lengths), len(words), sum(lengths))
    return b"".join([header, np.cumsum(lengths).astype("<i4").tobytes(), *words])
