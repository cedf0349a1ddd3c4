"""The raw JSON records of stored files, as lines."""

import codecs
import io
import json
import warnings
from collections.abc import Iterable, Iterator
from typing import IO, cast

from tweetlab import storage
from tweetlab.collectors.records import one_line
from tweetlab.errors import TweetlabError, TweetlabWarning
from tweetlab.readers import json_lines
from tweetlab.readers.batch import Batch
from tweetlab.readers.containers import Unpacker
from tweetlab.readers.json_records import RecordReader
from tweetlab.readers.json_scan import Scanner
from tweetlab.readers.tables import flat_json, pandas_json

BLOCK_BYTES = 2 << 20


def files_in(folder: str) -> list[storage.File]:
    """The files of a folder that may have none yet, in order."""
    try:
        return sorted(storage.list_files(folder))
    except TweetlabError as error:
        if error.__cause__:  # such as missing credentials
            raise
        return []


def is_table(path: str) -> bool:
    """Is this JSON a table, as pandas or an export writes it? Read one by one, its rows may pass for X's."""
    with storage.open_file(path) as raw:
        document = next(Unpacker(path, raw).documents(), None)
        return document is not None and any(
            form.FORMAT.matches(document) for form in (pandas_json, flat_json)
        )


def read_blocks(path: str, block_bytes: int = BLOCK_BYTES) -> Iterator[list[bytes]]:
    """A file's records, some at a time, whatever its framing and compression. A file of no JSON has none."""
    with storage.open_file(path) as raw:
        unpacker = Unpacker(path, raw)
        for document in unpacker.documents():
            if not json_lines.FORMAT.matches(document):
                continue
            stream, encoding = document.stream, json.detect_encoding(document.head)
            if json_lines.is_json_lines(document.head):
                while lines := stream.readlines(block_bytes):
                    yield _tidy(lines)
            else:
                recoded = codecs.EncodedFile(stream, "utf-8", encoding, "replace")
                keeper = _Keeper(stream if encoding.startswith("utf-8") else cast(IO[bytes], recoded))
                unpacker.faults += [f"line {each.line}: {each.reason}" for each in keeper.batch.tally.rejects]
                found = keeper.lines
                step = max(1, block_bytes // 2000)
                yield from (found[start : start + step] for start in range(0, len(found), step))
    if unpacker.faults:
        warnings.warn(f"{path} was read only in part: {unpacker.faults[0]}.", TweetlabWarning, stacklevel=2)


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


def objects(stream: IO[bytes], strict: bool = False) -> list[bytes]:
    """The sound JSON objects of a stream, however they are laid out. If `strict`, damage is a ValueError."""
    keeper = _Keeper(stream)
    if strict and keeper.batch.tally.rejected:
        raise ValueError("it is not valid JSON, and rewriting it would lose the damaged part")
    return keeper.lines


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
