"""The formats of file, in the order in which they are tried."""

from tweetlab.readers import json_lines, livejournal, tables, unread, x_archive
from tweetlab.readers.document import FileFormat
from tweetlab.readers.tables import flat_json, pandas_json

FILE_FORMATS: list[FileFormat] = [
    x_archive.FORMAT,
    livejournal.FORMAT,
    pandas_json.FORMAT,
    flat_json.FORMAT,
    json_lines.FORMAT,
    unread.FORMAT,
    tables.FORMAT,
]


def companions(path: str) -> tuple[str, ...]:
    """The names of files beside this one that affect how it reads."""
    return ("account.js", "note-tweet.js") if path.lower().endswith(".js") else ()
