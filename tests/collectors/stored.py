"""What a collection holds, read without the product's readers."""

import bz2
import gzip
import json
import lzma
import sys
from importlib import import_module
from pathlib import Path

from tests.collectors.fake_x import message
from tweetlab.base import storage

_ZSTD = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
_UNPACK = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress, ".zst": _ZSTD.decompress}


def files(target):
    """Each file's records, by its path inside the target. A file that is not well-formed fails the test."""
    if storage.is_remote(str(target)):
        paths = [file.path for file in storage.list_files(target)]
    else:
        paths = [
            str(path) for path in Path(target).rglob("*") if path.is_file() and ".tweetlab" not in path.parts
        ]
    found = {}
    for path in sorted(paths):
        content = _UNPACK.get(Path(path).suffix, bytes)(storage.read_bytes(path))
        records = list(map(json.loads, content.splitlines())) if ".jsonl" in path else json.loads(content)
        found[path.removeprefix(f"{target}/")] = records
    return found


def records(target):
    return [record for content in files(target).values() for record in content]


def numbers(target):
    """The number of each stored post, in order, with any repeats."""
    return sorted(number for record in records(target) if (number := number_of(record)) is not None)


def number_of(record):
    post = (
        record.get("data")
        or record.get("commit")
        or record.get("payload")
        or record.get("posts", [record])[0]
    )
    name = post.get("rkey") or post.get("uri") or post.get("id_str") or post.get("id")
    return name and int(name.rpartition("/")[2])


def notes(target, kind):
    """The entries of the gap log ("gap"), or the deletions ("deleted")."""
    return [record["__tweetlab"][kind] for record in records(target) if kind in record.get("__tweetlab", {})]


def write_posts(path, texts, first=0):
    """A file of invented X posts, numbered in order."""
    path.write_bytes(b"".join(message(number, text) for number, text in enumerate(texts, first)))
    return path
