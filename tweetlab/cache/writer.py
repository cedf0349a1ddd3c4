"""Store a batch's posts as Parquet parts, each with its key table."""

import io
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from tweetlab.cache.catalog import KEYS, Receipt, Share, StoredPart
from tweetlab.cache.duplicates import key_table
from tweetlab.cache.folder import Cache
from tweetlab.readers.batch import AuditNote, Batch, NoteKind, Tally
from tweetlab.readers.schema import CLOCK_SKEW
from tweetlab.text.entities import fold_tag

PART_ROWS = 150_000
PART_BYTES = 96 << 20


class PartWriter(Batch):
    """A batch that empties itself into parts. Small files share a part, and a large file fills several."""

    def __init__(self, cache: Cache, prefix: str, turn: int = 0, turns: int = 1) -> None:
        super().__init__()
        self.cache, self.prefix, self.turn, self.turns = cache, prefix, turn, turns
        self.receipts: dict[str, Receipt] = {}
        self.claimed = turn == 0
        self._stripe = self._stored = 0
        self._path = ""
        # For each file in the unstored part: how many posts and notices were held when it began.
        self._starts: dict[str, tuple[int, int]] = {}

    def begin(self, path: str) -> None:
        self._path, self.tally, self.member, self.received_at = path, Tally(), "", None
        self.receipts[path] = Receipt(self.tally)
        self._starts[path] = (len(self), len(self._notices))

    def checkpoint(self) -> None:
        if max(len(self), len(self._notices)) >= PART_ROWS or self.nbytes >= PART_BYTES:
            self.store()

    def claims(self, stripe: int) -> bool:
        if self.turns > 1 and stripe != self._stripe:
            self.store()  # so that each part is one unbroken stretch of the file
            self._stripe, self.claimed = stripe, stripe % self.turns == self.turn
        return self.claimed

    def store(self) -> None:
        if not len(self) and not self._notices:
            return
        posts, notices = self.posts(), self.notices()
        starts = np.array([*self._starts.values(), (len(posts), len(notices))])
        counts = np.diff(starts, axis=0)
        held = counts.sum(axis=1) > 0
        paths, starts, counts = (
            pl.Series(list(self._starts)).filter(pl.Series(held)),
            starts[:-1][held],
            counts[held],
        )
        part = StoredPart(f"{self.prefix}-{self._stored}", len(posts), len(paths), self._stripe)
        post_slots, notice_slots = (np.repeat(np.arange(len(paths)), times) for times in counts.T)
        keys = key_table(posts.with_columns(_slot=post_slots), notices.with_columns(_slot=notice_slots))
        self.cache.write(self.cache.path(part.name, KEYS), keys)
        posts = posts.with_columns(_file=paths.gather(post_slots))
        for path, note in _notes_on_times(posts):
            self.receipts[path].tally.add_note(note)
        posts = posts.drop("_record", "_impossible", strict=False)
        write_part(posts, self.cache, part.name)
        filled = _filled_columns(posts, single=len(paths) == 1)
        for slot, path in enumerate(paths):
            receipt = self.receipts[path]
            receipt.shares.append(Share(part, slot, int(starts[slot, 0]), int(counts[slot, 0])))
            receipt.columns = list(dict.fromkeys(receipt.columns + filled[path]))
        self.clear()
        self._starts, self._stored = {self._path: (0, 0)}, self._stored + 1


def _notes_on_times(posts: pl.DataFrame) -> Iterator[tuple[str, AuditNote]]:
    """For each file, how many times the schema would not believe. A clock that is a little off is no news."""
    claimed, time = pl.col("_impossible"), pl.col("created_at")
    refused = posts.select("_file", claimed, time).drop_nulls("_impossible")
    refused = refused.filter(time.is_null() | ((claimed - time).abs() > CLOCK_SKEW))
    by_file = refused.group_by("_file", time.is_null(), maintain_order=True)
    for path, is_lost, count, example in by_file.agg(
        pl.len(), claimed.first().dt.to_string("%F %T")
    ).iter_rows():
        outcome = "was left empty" if is_lost else "gave way to the time of receipt"
        kind: NoteKind = "values lost" if is_lost else "values replaced"
        yield (
            path,
            AuditNote(f"posts whose time cannot be true, and {outcome}", kind, "created_at", count, example),
        )


def _filled_columns(posts: pl.DataFrame, single: bool) -> dict[str, list[str]]:
    counts = pl.exclude("_file").count()
    by_file = posts.select(pl.first("_file"), counts) if single else posts.group_by("_file").agg(counts)
    names = by_file.columns[1:]
    filled = {
        path: [name for name, count in zip(names, row, strict=True) if count]
        for path, *row in by_file.iter_rows()
    }
    return defaultdict(list, filled)


def write_part(posts: pl.DataFrame, cache: Cache, name: str) -> None:
    """Store posts, with the hidden columns that filters and other SQL engines need."""
    tags = " " + pl.col("hashtags").list.eval(fold_tag(pl.element())).list.join(" ") + " "
    posts = posts.with_columns(_tags=tags, _part=pl.lit(name), _row=pl.row_index().cast(pl.Int32))
    posts.write_parquet(buffer := io.BytesIO(), compression="lz4", statistics=False)
    cache.write(cache.path(name), buffer.getbuffer())
