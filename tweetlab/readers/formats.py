"""The formats of file, in the order in which they are tried."""

from tweetlab.readers import json_lines
from tweetlab.readers.document import FileFormat

from importlib import import_module, util  # noqa

FILE_FORMATS: list[FileFormat] = [
    json_lines.FORMAT if name == "json_lines" else import_module(f"tweetlab.readers.{name}").FORMAT
    for name in ["x_archive", "livejournal", "json_lines", "tables"]
    if util.find_spec(f"tweetlab.readers.{name}")
]


def companions(path: str) -> tuple[str, ...]:
    """The names of files beside this one that affect how it reads."""
    return ("account.js", "note-tweet.js") if path.lower().endswith(".js") else ()
