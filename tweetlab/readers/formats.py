"""The formats of file, in the order in which they are tried."""

from tweetlab.readers import json_lines
from tweetlab.readers.document import FileFormat

FILE_FORMATS: list[FileFormat] = [json_lines.FORMAT]


def companions(path: str) -> tuple[str, ...]:
    """The names of files beside this one that affect how it reads."""
    return ("account.js", "note-tweet.js") if path.lower().endswith(".js") else ()
