"""Raw JSON records as lines, for collectors to pass on and to store."""

import io
import json
import warnings
from collections.abc import Iterable, Iterator
from typing import IO, Any

from tweetlab.base import storage
from tweetlab.base.compression import compression_of
from tweetlab.base.errors import TweetlabWarning
from tweetlab.readers.batch import Batch
from tweetlab.readers.containers import Unpacker
from tweetlab.readers.document import HEAD_BYTES
from tweetlab.readers.json import files
from tweetlab.readers.json.files import Scanner
from tweetlab.readers.json.records import RecordReader

BLOCK_BYTES = 2 << 20


def read_blocks(path: str, block_bytes: int = BLOCK_BYTES, exact: bool = False) -> Iterator[list[bytes]]:
    """A file's records, some at a time, whatever its framing and compression. A file of no JSON has none.

    For a rewrite, `exact` keeps each line as it is, and raises ValueError unless they are all of the file.
    """
    with storage.open_file(path) as raw:
        unpacker = Unpacker(path, raw)
        for document in unpacker.documents():
            is_json = files.FORMAT.matches(document)
            if exact and (unpacker.in_archive or not is_json or not document.encoding.startswith("utf-8")):
                raise ValueError("only JSON files in UTF-8 can be rewritten, and none inside an archive")
            if is_json and files.is_json_lines(document.head):
                while lines := document.stream.readlines(block_bytes):
                    yield lines if exact else _tidy(lines)
            elif is_json:
                keeper, step = _Keeper(document.as_utf8()), max(1, block_bytes // 2000)
                if exact and keeper.batch.tally.rejected:
                    raise ValueError("it is not valid JSON, and rewriting it would lose the damaged part")
                unpacker.faults += [f"line {each.line}: {each.reason}" for each in keeper.batch.tally.rejects]
                found = [line + b"\n" for line in keeper.lines] if exact else keeper.lines
                yield from (found[start : start + step] for start in range(0, len(found), step))
    if unpacker.faults:
        if exact:
            raise ValueError(unpacker.faults[0])
        warnings.warn(f"{path} was read only in part: {unpacker.faults[0]}.", TweetlabWarning, stacklevel=2)


def form_of(path: str) -> tuple[str, bool]:
    """The ending of a file's compression, and whether its records are in an array."""
    with storage.open_file(path) as raw:
        packed = compression_of(raw.read(HEAD_BYTES))
        raw.seek(0)
        opening = next(Unpacker(path, raw).documents()).opening()
    return packed.ending if packed else "", opening.lstrip().startswith("[")


def read_from(path: str, offset: int) -> Iterator[tuple[list[bytes], int]]:
    """The records of a plain file that may be growing, each block with the offset after it."""
    with storage.open_file(path) as raw:
        raw.seek(offset)
        while lines := raw.readlines(BLOCK_BYTES):
            unfinished = not lines[-1].endswith(b"\n") and not _is_json(lines[-1])
            whole = lines[:-1] if unfinished else lines
            offset += sum(map(len, whole))
            yield _tidy(whole), offset
            if unfinished:
                return


def objects(stream: IO[bytes]) -> list[bytes]:
    """The sound JSON objects of a stream, however they are laid out."""
    return _Keeper(stream).lines


def _tidy(lines: Iterable[bytes]) -> list[bytes]:
    """Lines without their endings, and without a byte order mark or a comma. Damage is passed on."""
    records = []
    for line in map(bytes.strip, lines):
        if line.startswith(b"{") and line.endswith(b"}"):
            records.append(line)
        elif line.startswith(b'"{') and _is_json(line):  # a record that was saved as a string
            records.append(one_line(json.loads(line).encode(errors="backslashreplace")))
        elif line:
            records += objects(io.BytesIO(line)) or [line]
    return records


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


class _Keeper(RecordReader):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(Batch())
        self.lines: list[bytes] = []
        Scanner(self, 1, stream.read).scan(b"")

    def read(self, raw: bytes | memoryview, line: int) -> None:
        self.lines.append(one_line(bytes(raw)))


def to_line(record: Any) -> bytes:
    """One line of JSON. Half a surrogate pair, which UTF-8 cannot hold, stays an escape."""
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def one_line(raw: bytes) -> bytes:
    """The same JSON without line breaks, which in JSON are only ever spacing."""
    return raw.strip().replace(b"\n", b"").replace(b"\r", b"")


def write_records(blocks: Iterable[list[bytes]], output: IO[bytes], as_array: bool) -> bool:
    """Write lines, which have their endings, as they are or as one JSON array. Say if there were any."""
    separator = b"["
    for lines in blocks:
        output.write(
            separator + b"\n" + b",\n".join(map(bytes.rstrip, lines)) if as_array else b"".join(lines)
        )
        separator = b","
    if as_array:
        output.write(b"\n]\n" if separator == b"," else b"[]\n")
    return separator == b","
