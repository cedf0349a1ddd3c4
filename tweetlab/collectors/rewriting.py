"""Replace a JSON file's records, atomically, in the same framing and compression."""

import codecs
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from tweetlab import s3, storage
from tweetlab.collectors import targets
from tweetlab.collectors.ledger import state_home
from tweetlab.collectors.stored import BLOCK_BYTES, objects
from tweetlab.readers import json_lines
from tweetlab.readers.containers import Unpacker
from tweetlab.readers.document import HEAD_BYTES


def record_blocks(path: str) -> Iterator[list[bytes]]:
    """A file's records with their line endings. It raises ValueError if they are not all that it holds."""
    with storage.open_file(path) as raw:
        unpacker = Unpacker(path, raw)
        for document in unpacker.documents():
            is_json = json_lines.FORMAT.matches(document) and json.detect_encoding(document.head).startswith(
                "utf-8"
            )
            if unpacker.in_archive or not is_json:
                raise ValueError("only JSON files in UTF-8 can be rewritten, and none inside an archive")
            if json_lines.is_json_lines(document.head):
                yield from iter(lambda: document.stream.readlines(BLOCK_BYTES), [])  # noqa: B023
            else:
                yield [record + b"\n" for record in objects(document.stream, strict=True)]
        if unpacker.faults:
            raise ValueError(unpacker.faults[0])


def replace_records(file: storage.File, blocks: Iterable[list[bytes]]) -> None:
    """Make these the file's records. A file that is left with none is removed."""
    is_remote, place = storage.is_remote(file.path), Path(file.path)
    draft = state_home() / "purging" if is_remote else place.with_name(".tweetlab-purging")
    try:
        packed, is_array = _form_of(file.path)
        with draft.open("wb") as raw:
            if not is_remote:
                shutil.copymode(place, draft)
            with targets.compressing(raw, packed) as output:
                has_records = targets.write_records(filter(None, blocks), output, is_array)
            targets.sync(raw)
        if storage.find(file.path) != file:
            raise FileNotFoundError(file.path)
        if not has_records:
            storage.delete(file.path)
        elif is_remote:
            s3.put_file(file.path, draft, overwrite=True)
        else:
            os.replace(draft, place)
            targets.sync_folder(place.parent)
    except FileNotFoundError:
        raise ValueError("it changed while it was being read; purge again") from None
    finally:
        draft.unlink(missing_ok=True)


def _form_of(path: str) -> tuple[str, bool]:
    """A file's compression, and whether its records are in an array."""
    with storage.open_file(path) as raw:
        packed = targets.compressed_ending(raw.read(HEAD_BYTES))
        raw.seek(0)
        head = next(Unpacker(path, raw).documents()).head
    return packed, head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
