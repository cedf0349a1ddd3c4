"""Where documents come from: a corpus of posts, a folder of text files, or a search server."""

import os
from pathlib import Path
from typing import Any

from tweetlab.hoards.sources.source import Fields, Source
from tweetlab.hoards.sources.text_files import TextFiles, holds_text_files


def open_source(
    source: Any, fields: Fields | None = None, home: Path | None = None, scheduler: str | None = None
) -> Source:
    """A source from a server's URL, a folder of text files, a corpus or whatever `tl.load` takes.

    A folder's index is named by its path from `home`, so the two can move together. Its files are read on
    this machine, whatever the `scheduler`.
    """
    fields = fields or Fields()
    if isinstance(source, Source):
        return source
    if isinstance(source, str) and source.strip().lower().startswith(("http://", "https://")):
        from tweetlab.hoards.sources.search_server import SearchServer

        return SearchServer(source, fields, scheduler)
    if isinstance(source, str | os.PathLike) and str(source).strip():
        path = Path(source).expanduser().resolve()
        if holds_text_files(path):
            return TextFiles(path, fields, home or Path.cwd())
    from tweetlab.hoards.sources.posts import Posts

    return Posts(source, fields, scheduler)
