"""lz4-java's block stream, which BIDMat writes. It is not the standard LZ4 frame."""

import struct

import lz4.block
from xxhash import xxh32_intdigest

MAGIC = b"LZ4Block"
_HEADER = struct.Struct("<8sBIII")  # magic, method and size of block, stored length, plain length, checksum
_STORED, _COMPRESSED = 0x10, 0x20
_SIZE_CODE = 6  # a block holds at most 2 ** (10 + this) bytes
_SEED = 0x9747B28C


def compress(data: bytes) -> bytes:
    """The stream that holds some bytes.

    >>> decompress(compress(b"la" * 100_000)) == b"la" * 100_000
    True
    """
    size, blocks = 1 << 10 + _SIZE_CODE, []
    for start in range(0, len(data), size):
        plain = data[start : start + size]
        packed = lz4.block.compress(plain, store_size=False)
        method, body = (_COMPRESSED, packed) if len(packed) < len(plain) else (_STORED, plain)
        blocks += [_HEADER.pack(MAGIC, method | _SIZE_CODE, len(body), len(plain), _checksum(plain)), body]
    return b"".join([*blocks, _HEADER.pack(MAGIC, _STORED | _SIZE_CODE, 0, 0, 0)])


def decompress(stream: bytes) -> bytes:
    """The bytes that a stream holds. Damage is a ValueError."""
    blocks: list[bytes] = []
    position = 0
    while position + _HEADER.size <= len(stream):
        magic, token, stored, size, checksum = _HEADER.unpack_from(stream, position)
        if magic != MAGIC or size > 1 << 10 + (token & 0x0F):
            raise ValueError(f"no lz4-java block begins at byte {position:,}")
        if not size:
            return b"".join(blocks)
        position += _HEADER.size + stored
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
