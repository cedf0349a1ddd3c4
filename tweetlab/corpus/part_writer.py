"""Store a batch's posts as Parquet parts, with the hidden columns that duplicates and filters need."""

import io
from collections import defaultdict

import numpy as np
import polars as pl

from tweetlab import storage
from tweetlab.corpus.catalog import Receipt, StoredPart
from tweetlab.readers.batch import Batch, Tally
from tweetlab.readers.schema import SCHEMA
from tweetlab.text.entities import fold_tag

PART_ROWS = 150_000
PART_BYTES = 128 << 20


def part_path(root: str, name: str, ending: str = "parquet") -> str:
    return f"{root.rstrip('/')}/parts/{name}.{ending}"


class PartWriter(Batch):
    """A batch that empties itself into parts. Small files share a part, and a large file fills several."""

    def __init__(self, root: str, prefix: str, turn: int = 0, turns: int = 1) -> None:
        super().__init__()
        self.root, self.prefix, self.turn, self.turns = root, prefix, turn, turns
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
        paths, counts = pl.Series("_file", list(self._starts)), np.diff(starts, axis=0)
        held = paths.filter(pl.Series(counts.any(axis=1)))
        part = StoredPart(
            f"{self.prefix}-{self._stored}", len(posts), len(held), len(notices) > 0, self._stripe
        )
        posts = posts.drop("_record", strict=False).with_columns(_repeat(paths, counts[:, 0]))
        _write(posts.with_columns(_hidden_columns()), part_path(self.root, part.name))
        if part.has_notices:
            notices = notices.with_columns(_repeat(paths, counts[:, 1]), *_identity(pl.col("platform")))
            _write(notices.drop("_record"), part_path(self.root, part.name, "notices.parquet"))
        filled = _filled_columns(posts, single=len(held) == 1)
        for path in held:
            receipt = self.receipts[path]
            receipt.parts.append(part)
            receipt.columns = list(dict.fromkeys(receipt.columns + filled[path]))
        self.clear()
        self._starts, self._stored = {self._path: (0, 0)}, self._stored + 1


def _repeat(values: pl.Series, times: np.ndarray) -> pl.Series:
    return values.gather(np.repeat(np.arange(len(values)), times))


def _filled_columns(posts: pl.DataFrame, single: bool) -> dict[str, list[str]]:
    counts = pl.exclude("_file").count()
    by_file = posts.select(pl.first("_file"), counts) if single else posts.group_by("_file").agg(counts)
    names = by_file.columns[1:]
    filled = {
        path: [name for name, count in zip(names, row, strict=True) if count]
        for path, *row in by_file.iter_rows()
    }
    return defaultdict(list, filled)


def _identity(scope: pl.Expr) -> list[pl.Expr]:
    """128 bits that name a post, and are null for one without an id."""
    name = pl.concat_str(scope, "id", separator=" ")
    known = pl.when(pl.col("id").is_not_null())
    return [known.then(name.hash(1)).alias("_key"), known.then(name.hash(2)).alias("_key2")]


def _hidden_columns() -> list[pl.Expr]:
    # The id of a post from no known platform may be a row number, so its text must agree too.
    scope = pl.coalesce("platform", "text")
    facts = [name for name in SCHEMA if name != "received_at"]
    # Of two records of one post, the later edit wins, then whole text, then more fields, then longer text.
    rank = (
        pl.col("edited_at").dt.epoch("s").fill_null(0).clip(0, 2**33 - 1) * 2**30
        + (~pl.col("truncated")).cast(pl.Int64) * 2**29
        + pl.sum_horizontal(pl.col(facts).is_not_null()).cast(pl.Int64) * 2**24
        + pl.col("text").str.len_bytes().clip(0, 2**24 - 1).cast(pl.Int64)
    )
    # Then the more liked, which was seen later, then a hash: the order of the files never decides.
    content = pl.struct("text", "author_id", "author", "created_at", "lang", "kind", "reposts").hash()
    tie = pl.col("likes").fill_null(0).clip(0, 2**31 - 1) * 2**32 + (content % 2**32).cast(pl.Int64)
    tags = " " + pl.col("hashtags").list.eval(fold_tag(pl.element())).list.join(" ") + " "
    return [*_identity(scope), rank.alias("_rank"), tie.alias("_tie"), tags.alias("_tags")]


def _write(frame: pl.DataFrame, path: str) -> None:
    buffer = io.BytesIO()
    frame.write_parquet(buffer, compression="lz4", statistics=False)
    storage.write_bytes(path, buffer.getvalue())
