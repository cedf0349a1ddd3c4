"""BIDMat's matrix files (https://github.com/BIDData/BIDMat), which are little-endian and column-major."""

import gzip
import re
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import lz4.block
import numpy as np
from xxhash import xxh32_intdigest

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.compression import COMPRESSIONS
from tweetlab.base.errors import TweetlabError

_HEADER = struct.Struct("<4i")  # type, rows, columns, nonzeros
_TYPES = {"imat": 110, "fmat": 130, "dmat": 140, "smat": 231, "sbmat": 301}
_DENSE = {110: "<i4", 130: "<f4", 140: "<f8"}
_SPARSE = {231: "<f4", 331: "<f4", 201: "u1", 301: "u1"}  # the types under 300 store row numbers
_NAME = re.compile(rf"\.({'|'.join(_TYPES)})(\.lz4|\.gz)?$")
_LZ4_JAVA = b"LZ4Block"
_BLOCK = struct.Struct("<8sBIII")  # magic, method and size of block, stored length, plain length, checksum
_STORED, _COMPRESSED = 0x10, 0x20
_SIZE_CODE = 6  # a block holds at most 2 ** (10 + this) bytes
_SEED = 0x9747B28C


def read_bidmat(path: Place) -> Any:
    """A dense file as a NumPy array, an smat as a SciPy `csc_array`, and an sbmat as a list of strings.

    >>> import tweetlab as tl
    >>> tl.write_bidmat(path := "labels.imat.lz4", [[1, 2, 3], [4, 5, 6]])
    >>> tl.read_bidmat(path).tolist()
    [[1, 2, 3], [4, 5, 6]]
    """
    try:
        data = storage.read_bytes(storage.as_place(path))
        if data.startswith(_LZ4_JAVA):
            data = lz4_java_decompress(data)
        elif data.startswith(COMPRESSIONS["gzip"].starts):
            data = gzip.decompress(data)
        return _decode(data)
    except FileNotFoundError:
        raise TweetlabError(f"{path} was not found.") from None
    except (ValueError, EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
        raise TweetlabError(f"{path} is not a sound BIDMat file: {error}.") from None


def write_bidmat(path: Place, value: Any) -> None:
    """Write the type that the name gives: .imat, .fmat, .dmat, .smat or .sbmat; then .lz4, .gz or neither.

    >>> import tweetlab as tl
    >>> tl.write_bidmat(path := "words.sbmat", ["rain", "café"])
    >>> tl.read_bidmat(path)
    ['rain', 'café']
    """
    if not (name := _NAME.search(target := storage.as_place(path))):
        raise TweetlabError(f"{path} must end in one of .{', .'.join(_TYPES)}, and may add .lz4 or .gz.")
    kind = _TYPES[name[1]]
    try:
        data = {"smat": _sparse, "sbmat": _strings}.get(name[1], _dense)(kind, value)
    except (ValueError, TypeError, AttributeError, struct.error) as error:
        raise TweetlabError(f"{path} cannot hold this value: {error}.") from None
    if name[2]:
        data = lz4_java_compress(data) if name[2] == ".lz4" else gzip.compress(data, 3, mtime=0)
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


def lz4_java_compress(data: bytes) -> bytes:
    """Some bytes as lz4-java's block stream, which BIDMat writes. It is not the standard LZ4 frame.

    >>> lz4_java_decompress(lz4_java_compress(b"la" * 100_000)) == b"la" * 100_000
    True
    """
    size, blocks = 1 << 10 + _SIZE_CODE, []
    for start in range(0, len(data), size):
        plain = data[start : start + size]
        packed = lz4.block.compress(plain, store_size=False)
        method, body = (_COMPRESSED, packed) if len(packed) < len(plain) else (_STORED, plain)
        blocks += [_BLOCK.pack(_LZ4_JAVA, method | _SIZE_CODE, len(body), len(plain), _checksum(plain)), body]
    return b"".join([*blocks, _BLOCK.pack(_LZ4_JAVA, _STORED | _SIZE_CODE, 0, 0, 0)])


def lz4_java_decompress(stream: bytes) -> bytes:
    """The bytes that a stream holds. Damage is a ValueError."""
    blocks: list[bytes] = []
    position = 0
    while position + _BLOCK.size <= len(stream):
        magic, token, stored, size, checksum = _BLOCK.unpack_from(stream, position)
        if magic != _LZ4_JAVA or size > 1 << 10 + (token & 0x0F):
            raise ValueError(f"no lz4-java block begins at byte {position:,}")
        if not size:
            return b"".join(blocks)
        position += _BLOCK.size + stored
        block = stream[position - stored : position]
        try:
            blocks.append(lz4.block.decompress(block, size) if token & 0xF0 == _COMPRESSED else block)
        except lz4.block.LZ4BlockError:
            raise ValueError(f"block {len(blocks) + 1} does not decompress") from None
        if _checksum(blocks[-1]) != checksum:
            raise ValueError(f"block {len(blocks)} fails its checksum")
    raise ValueError("it is cut short")


def _checksum(plain: bytes) -> int:
    return xxh32_intdigest(plain, _SEED) & 0x0FFFFFFF
