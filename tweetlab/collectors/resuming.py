"""Where a run takes up a collection: the sources' cursors, and what the target already holds."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from tweetlab import storage
from tweetlab.collectors.ledger import Ledger
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.rolling import RollingFiles
from tweetlab.collectors.router import VERSION, deleted_names
from tweetlab.collectors.source import Cursor, Source
from tweetlab.collectors.stored import files_in, read_blocks
from tweetlab.errors import TweetlabError
from tweetlab.readers.json_lines import read_lines

_LIVE = "live "
_ADOPTED_KEY = "_deleted"  # for the deletions of posts whose own key is no longer known


class Cursors:
    """Files each source's cursor under what was asked of it, so that a new question is answered in full."""

    def __init__(self, ledger: Ledger, sources: Sequence[Source], selection: Selection) -> None:
        self._ledger, self._selection = ledger, selection
        pattern = selection.pattern and (selection.pattern.pattern, selection.pattern.flags)
        asked = repr(
            (selection.tags, selection.query, pattern, selection.lang, selection.since, selection.until)
        )
        self.count_name = f"stored {asked}"
        self._names: dict[Source, list[str]] = {}
        copies: Counter[str] = Counter()
        for source in sources:
            copies[source.name] += 1
            name = f"{source.name} {copies[source.name]}"
            # A stream goes on where it stopped, whatever the tags are now, unless it is given a new start.
            live = [f"{_LIVE}{name} {since}" for since in (selection.since, None)]
            self._names[source] = live if source.live else [f"{name} {asked}"]

    def load(self, source: Source, now: float) -> Cursor:
        cursor = self._ledger.get(self._names[source][0])
        if cursor or not source.live or self._selection.since is not None:
            return cursor or {}
        if heard := self._ledger.get("heard"):
            return {"heard": heard}
        if (self._selection.until or now) < now:
            raise TweetlabError("A stream brings new posts, and `until` has passed. Use the mode 'search'.")
        return {}

    def save(self, source: Source, cursor: Cursor) -> None:
        for name in self._names[source]:
            self._ledger.set(name, cursor)


def reconcile(sink: RollingFiles, unpublished_seconds: float) -> None:
    """Make the ledger agree with a target that was emptied, or that has come without its ledger."""
    ledger = sink.ledger
    is_known = ledger.get("reconciled")
    try:
        files = files_in(sink.target)
    except OSError as error:
        if is_known and not isinstance(error, PermissionError | FileNotFoundError):
            return  # S3 is down, and the spool will do for now
        raise
    if not files and not sink.has_unpublished:
        ledger.forget_posts(keeping=_LIVE)
    elif not is_known and (heard := _adopt(ledger, files)):
        ledger.set("heard", heard - (unpublished_seconds if storage.is_remote(sink.target) else 0))
    ledger.set("reconciled", True)
    ledger.commit()


def _adopt(ledger: Ledger, files: list[storage.File]) -> float:
    """Note the posts of these files as stored, and give the time at which the last one was received."""
    heard = 0.0
    for file in files:
        for lines in read_blocks(file.path) if ".json" in file.path.rpartition("/")[2] else ():
            batch = read_lines(lines)
            posts = batch.posts()
            names = [
                *posts.select(VERSION).to_series(),
                *(f"{name}\tdeleted" for name in deleted_names(batch)),
            ]
            ledger.add(dict.fromkeys(names, _ADOPTED_KEY))
            heard = max(heard, (posts.select(pl.max("received_at").dt.epoch("us")).item() or 0) / 1e6)
    return heard
