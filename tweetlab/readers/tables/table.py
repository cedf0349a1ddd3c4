"""One table's rows, from any kind of file, on their way into a batch."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from tweetlab.base.frames import as_text
from tweetlab.readers.batch import AuditNote, Batch
from tweetlab.readers.tables import cells, own_exports
from tweetlab.readers.tables.columns import Columns, Given, describe_lack, fold, recognise
from tweetlab.readers.tables.conversion import convert
from tweetlab.readers.tables.dates import AmbiguousDates, DateReader
from tweetlab.readers.tables.evidence import bears_out
from tweetlab.readers.tables.reading import describe_losses, describe_reading
from tweetlab.readers.twitter.withheld import POST_WITHHELD

FRAME_ROWS = 50_000
_JUDGED_ROWS = 5_000
_HIDDEN = {
    "direct": "direct messages, which are never posts",
    "edge": "further edges of a post that has no id",
    "withheld": POST_WITHHELD,
}
_FRAME_BYTES = 64 << 20
_MAX_WAITING_BYTES = 512 << 20  # of rows that wait for a date that shows the order of day and month


class Table:
    """Give it frames with the header's columns, and then call `finish`."""

    def __init__(
        self,
        header: Sequence[str],
        medium: str,
        options: Mapping[str, Any],
        batch: Batch,
        guesses: Given | None = None,
    ) -> None:
        self.header, self.medium, self.batch, self.guesses = header, medium, batch, guesses
        self.given = options.get("columns", {})
        layout = recognise(header, self.given).layout
        self.dates = DateReader(options.get("dayfirst", layout and layout.dayfirst))
        self._verdicts: dict[tuple[str, str], bool] = {}
        self._shown: dict[str, str] = {}  # the roles that the notes in `_reading` tell of
        self._reading: list[AuditNote] = []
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
        if mark := recognise(frame.columns, self.given).mark:
            frame = own_exports.unescaped(frame, mark)
        if not self._rows and not self._introduce(frame):
            self.batch.skip(len(frame))
            return
        start, self._rows = self._rows, self._rows + len(frame)
        with suppress(AmbiguousDates):
            if not self._waiting:
                self._put(start, frame, last=False)
                return
            convert(frame, self._columns(frame), self.dates, last=False)  # only for its evidence
        self._waiting.append((start, frame))
        if len(self.dates.orders) > orders or _size(f for _, f in self._waiting) > _MAX_WAITING_BYTES:
            self._release()

    def _columns(self, frame: pl.DataFrame) -> Columns:
        """A weak name is judged once, by the first rows in which its column has values."""

        def believes(role: str, name: str, text: str | None) -> bool:
            if (role, name) not in self._verdicts:
                rows = pl.DataFrame({"cell": as_text(frame[name]), "text": as_text(frame[text or name])})
                rows = rows.with_columns(cells.filled(pl.col("cell"))).drop_nulls("cell")
                rows = rows.filter(pl.col("cell") != name).gather_every(len(rows) // _JUDGED_ROWS + 1)
                if rows.is_empty():
                    return False
                self._verdicts[role, name] = bears_out(role, fold(name), *rows)
            return self._verdicts[role, name]

        return recognise(frame.columns, self.given, believes, self.guesses)

    def _introduce(self, frame: pl.DataFrame) -> bool:
        """Say in the audit what the table is. In a list of accounts, "tweet" may be a count."""
        columns = self._columns(frame)
        name, layout = columns.roles.get("text"), columns.layout
        is_sure = layout or "text" in self.given or "text" in fold(name or "")
        if not name or not (is_sure or bears_out("text", name, as_text(frame[name]), as_text(frame[name]))):
            self.batch.note(describe_lack(self.header))
            return False
        self.batch.name_format(f"{layout.name} ({self.medium})" if layout else self.medium)
        self.batch.tally.is_export |= columns.own
        return True

    def _release(self) -> None:
        waiting, self._waiting = self._waiting, []
        for start, frame in waiting:
            try:
                self._put(start, frame, last=True)
            except AmbiguousDates as error:
                self.batch.reject(0, str(error), len(frame))

    def _put(self, start: int, frame: pl.DataFrame, last: bool) -> None:
        columns = self._columns(frame)
        made, written, damage = convert(frame, columns, self.dates, last)
        is_post = self._account(start, frame, made, columns)
        if "_hidden" in written:
            for reason, count in (
                written["_hidden"].filter(is_post).drop_nulls().value_counts().sort("_hidden").rows()
            ):
                self.batch.skip(count)
                self.batch.note(AuditNote(_HIDDEN[reason], "posts skipped", reason, count))
            is_post &= written["_hidden"].is_null()
        if not is_post.all():
            made, written = made.filter(is_post), written.filter(is_post)
        if not columns.roles.items() <= self._shown.items():  # a column may have its first values late
            self._shown = self._shown | dict(columns.roles)
            self.batch.tally.notes = [note for note in self.batch.tally.notes if note not in self._reading]
            self._reading = list(describe_reading(replace(columns, roles=self._shown), self.given, made))
            for note in self._reading:
                self.batch.note(note)
        for note in describe_losses(columns, written, made):
            self.batch.note(note)
        for kind, count in damage.items():
            self.batch.note(AuditNote(f"mended {kind}", "values replaced", "text", count))
        self.batch.add_frame(made)
        self.batch.checkpoint()

    def _account(self, start: int, frame: pl.DataFrame, made: pl.DataFrame, columns: Columns) -> pl.Series:
        """Which rows are posts. Empty rows are no records, and a repeated header is not a post."""
        text, roles = made["text"], columns.roles
        is_post = text.str.contains(r"\S").fill_null(False)
        if not columns.own:  # its text may have been withheld
            is_post |= made["truncated"].fill_null(False)
        if not is_post.all():
            has_content = pl.any_horizontal([as_text(c).str.contains(r"\S").fill_null(False) for c in frame])
            is_empty = ~pl.select(has_content).to_series()
            if columns.own:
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
