"""What a reviewer needs to run a report again: its inputs, parameters and versions."""

import hashlib
import platform
import shlex
from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any

from tweetlab.base import storage
from tweetlab.base.bundled import __version__

VERSION = 1
HIDDEN_SOURCE = "SOURCE"  # in a pseudonymised report, since files are often named after an account
_LIBRARIES = "polars pandas numpy scipy duckdb matplotlib PyStemmer emoji regex icu4py papermill nbconvert"
_DEFAULTS = {"tz": "UTC", "reposts": True, "n": 20, "pseudonymize": False}


def record(options: Mapping[str, Any], inputs: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The content of manifest.json. The cluster is left out, since it does not change the results."""
    parameters = {name: value for name, value in options.items() if name != "scheduler"}
    libraries = {name: metadata.version(name) for name in _LIBRARIES.split()}
    return {
        "format": VERSION,
        "command": _command(parameters),
        "parameters": parameters,
        "versions": {"tweetlab": __version__, "python": platform.python_version(), **libraries},
        "inputs": [{"file": storage.legible(name), **facts} for name, facts in inputs.items()],
    }


def describe_inputs(paths: Sequence[str]) -> list[dict[str, Any]]:
    """Each file's size and SHA-256; for an object in S3, which is costly to read again, its ETag."""
    return [{"bytes": file.size, **_checksum(file)} if file else {} for file in map(storage.find, paths)]


def _command(parameters: Mapping[str, Any]) -> str:
    words = ["tweetlab", "report", *parameters["source"], "--out", "report"]
    for name, value in parameters.items():
        if name != "source" and value not in (None, [], _DEFAULTS.get(name)):
            written = ",".join(value) if isinstance(value, list) else value
            words.append(f"--{name}" if value is True else f"--{name}={written}")
    return shlex.join(words)


def _checksum(file: storage.File) -> dict[str, str]:
    if storage.is_remote(file.path):
        return {"etag": file.stamp.partition("-")[2]}
    with open(file.path, "rb") as content:
        return {"sha256": hashlib.file_digest(content, "sha256").hexdigest()}
