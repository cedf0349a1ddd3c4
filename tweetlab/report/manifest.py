"""What a reviewer needs to run a report again: its inputs, parameters and versions."""

import hashlib
import platform
import shlex
from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any

from tweetlab import __version__, storage

VERSION = 1
_LIBRARIES = "polars pandas numpy scipy duckdb matplotlib PyStemmer emoji regex icu4py papermill nbconvert"
_DEFAULTS = {"tz": "UTC", "reposts": True, "n": 20}


def describe_inputs(paths: Sequence[str]) -> list[dict[str, Any]]:
    """Each file's size and SHA-256; for an object in S3, which is costly to read again, its ETag."""
    return [
        {"file": file.path, "bytes": file.size, **_checksum(file)}
        for file in map(storage.find, paths)
        if file
    ]


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES.split()}
    return {"tweetlab": __version__, "python": platform.python_version(), **libraries}


def command(parameters: Mapping[str, Any]) -> str:
    """The command line that makes the same report."""
    words = ["tweetlab", "report", *parameters["source"], "--out", "report"]
    for name, value in parameters.items():
        if name != "source" and value not in (None, [], _DEFAULTS.get(name)):
            words.append(f"--{name}={','.join(value) if isinstance(value, list) else value}")
    return shlex.join(words)


def _checksum(file: storage.File) -> dict[str, str]:
    if storage.is_remote(file.path):
        return {"etag": file.stamp.partition("-")[2]}
    with open(file.path, "rb") as content:
        return {"sha256": hashlib.file_digest(content, "sha256").hexdigest()}
