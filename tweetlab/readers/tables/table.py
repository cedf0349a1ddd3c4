"""One table's rows, from any kind of file, on their way into a batch."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from tweetlab.base.frames import as_text
from tweetlab.readers.batch import AuditNote, Batch
from tweetlab.readers.tables.columns import describe_lack, fold, recognise
from tweetlab.readers.tables.conversion import convert
from tweetlab.readers.tables.dates import AmbiguousDates, DateReader

FRAME_ROWS = 50_000
_UNREAD = {"created_at": "posts whose time could not be read", "id": "posts whose id has been rounded"}
_UNREAD |= {name: f"posts whose count of {name} could not be read" for name in ("likes", "reposts")}
_FRAME_BYTES = 64 << 20
_MAX_WAITING_BYTES = 512 << 20  # of rows that wait for a date that shows the order of day and month


class Table:
    """Give it frames with the header's columns, and then call `finish`."""

    def __init__(self, header: Sequence[str], medium: str, options: Mapping[str, Any], batch: Batch) -> None:
        self.header, self.medium, self.batch = header, medium, batch
        self.given = options.get("columns", {})
        self.columns = recognise(header, self.given)
        self.dates = DateReader(options.get("dayfirst"))
        self._gathered: list[pl.DataFrame] = []  # since each conversion has a fixed cost
        self._waiting: list[tuple[int, pl.DataFrame]] = []
        self._rows, self._is_empty = 0, True

    def add(self, frame: pl.DataFrame) -> None:
        if self._gathered and frame.schema != self._gathered[0].schema:
            self._take()
        self._gathered.append(frame)
        if sum(map(len, self._gathered)) >= FRAME_ROWS or _size(self._gathered) >= _FRAME_BYTES:
            self._take()

    def finish(self) -> None:
        self._take()
        self._release()
        if self._is_empty:
            self.batch.note("a table with no rows under its header")

    def _take(self) -> None:
        frames, self._gathered = self._gathered, []
        if not sum(map(len, frames)):
            return
        frame, orders = pl.concat(frames, rechunk=True), len(self.dates.orders)
        self._is_empty = False
        if not self._rows and not self._introduce(frame):
            self.batch.skip(len(frame))
            return
        start, self._rows = self._rows, self._rows + len(frame)
        with suppress(AmbiguousDates):
            if not self._waiting:
                self._put(start, frame, last=False)
                return
            convert(frame, self.given, self.dates, last=False)  # only for its evidence: posts stay in order
        self._waiting.append((start, frame))
        if len(self.dates.orders) > orders or _size(f for _, f in self._waiting) > _MAX_WAITING_BYTES:
            self._release()

    def _introduce(self, frame: pl.DataFrame) -> bool:
        """Say in the audit what the table is. In a list of accounts, "tweets" is a count."""
        name, family = self.columns.roles.get("text"), self.columns.family
        is_sure = family or "text" in self.given or "text" in fold(name or "")
        if not name or not (is_sure or as_text(frame[name]).str.contains(r"[^\d\s.,KM]").any()):
            self.batch.note(describe_lack(self.header))
            return False
        self.batch.name_format(f"{family} ({self.medium})" if family else self.medium)
        for role in filter(self.columns.chosen.__contains__, self.given):
            self.batch.note(AuditNote(f"{role} from {self.given[role]!r}", "column chosen", role))
        return True

    def _release(self) -> None:
        waiting, self._waiting = self._waiting, []
        for start, frame in waiting:
            try:
                self._put(start, frame, last=True)
            except AmbiguousDates as error:
                self.batch.reject(0, str(error), len(frame))

    def _put(self, start: int, frame: pl.DataFrame, last: bool) -> None:
        made, written = convert(frame, self.given, self.dates, last)
        is_post = self._account(start, frame, made)
        for role in sorted(_UNREAD.keys() & written.columns):
            if len(unread := written[role].filter(is_post & made[role].is_null()).drop_nulls()):
                self.batch.note(AuditNote(_UNREAD[role], "values lost", role, len(unread), unread[0]))
        self.batch.add_frame(made if is_post.all() else made.filter(is_post))
        self.batch.checkpoint()

    def _account(self, start: int, frame: pl.DataFrame, made: pl.DataFrame) -> pl.Series:
        """Which rows are posts. Empty rows are no records, and a repeated header is not a post."""
        text, roles = made["text"], self.columns.roles
        is_post = text.str.contains(r"\S").fill_null(False)
        if not is_post.all():
            has_content = pl.any_horizontal([as_text(c).str.contains(r"\S").fill_null(False) for c in frame])
            is_empty = ~pl.select(has_content).to_series()
            if self.columns.own:
                is_post = ~is_empty
            elif "id" in made and "created_at" in made:  # a picture without words
                is_post |= made["id"].is_not_null() & made["created_at"].is_not_null()
            if len(lacking := (~is_post & ~is_empty).arg_true()):
                self.batch.reject(0, f"data row {start + lacking[0] + 1:,} has no text", len(lacking))
        if len(set(roles.values())) > 1 and (text == roles["text"]).any():
            same = [
                as_text(frame[name]).str.strip_chars('\ufeff" ') == name
                for name in roles.values()
                if name in frame
            ]
            is_header = pl.select(pl.all_horizontal(same).fill_null(False)).to_series()
            self.batch.skip(int(is_header.sum()))
            is_post &= ~is_header
        return is_post


def _size(frames: Iterable[pl.DataFrame]) -> float:
    return sum(frame.estimated_size() for frame in frames)
