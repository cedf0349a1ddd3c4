"""One table's rows, from any kind of file, on their way into a batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from tweetlab.readers import exported
from tweetlab.readers.batch import Batch
from tweetlab.readers.dataframes import as_text, distinct_names
from tweetlab.readers.schema import SCHEMA
from tweetlab.readers.tables import cells, own, posts
from tweetlab.readers.tables.dates import AmbiguousDates, DateReader
from tweetlab.readers.tables.names import fold, recognise
from tweetlab.readers.tables.options import chosen

FRAME_ROWS = 50_000
UNREAD_TIMES = "times could not be read, and their posts have none"
_MAX_WAITING_BYTES = 512 << 20  # of rows that wait for a date that shows the order of day and month


class Table:
    """Give it frames with the header's columns, and then call `finish`."""

    def __init__(self, header: Sequence[str], medium: str, options: Mapping[str, Any], batch: Batch) -> None:
        self.batch, self.given = batch, options.get("columns", {})
        self.header, self.columns = header, recognise(header, self.given)
        self.dates = DateReader(options.get("dayfirst"))
        self._waiting: list[tuple[int, pl.DataFrame]] = []
        self._rows = self._unread = 0
        self._first_unread = ""
        self.has_text = "text" in self.columns.roles
        if self.has_text:
            batch.name_format(f"{self.columns.family} ({medium})" if self.columns.family else medium)
            named = set(map(fold, self.columns.roles.values()))
            if used := [chosen(*pair) for pair in self.given.items() if fold(str(pair[1])) in named]:
                batch.note(", ".join(used))

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        block, orders = (self._rows, frame), len(self.dates.orders)
        self._rows += len(frame)
        try:
            if self._waiting:  # this block is only searched for evidence, so that posts stay in order
                self._convert(frame, last=False)
            else:
                return self._put(*block, last=False)
        except AmbiguousDates:
            pass
        self._waiting.append(block)
        held = sum(waiting.estimated_size() for _, waiting in self._waiting)
        if len(self.dates.orders) > orders or held > _MAX_WAITING_BYTES:
            self._release()
        return None

    def finish(self) -> None:
        self._release()
        if self._unread:
            self.batch.note(f"{self._unread:,} {UNREAD_TIMES}; the first is {self._first_unread!r:.50}")

    def _release(self) -> None:
        waiting, self._waiting = self._waiting, []
        for start, frame in waiting:
            try:
                self._put(start, frame, last=True)
            except AmbiguousDates as error:
                self.batch.reject(0, str(error), len(frame))

    def _put(self, start: int, frame: pl.DataFrame, last: bool) -> None:
        made, written = self._convert(frame, last)
        is_post = self._account(start, frame, made)
        if "created_at" in made:
            unread = written["created_at"].filter(is_post & made["created_at"].is_null()).drop_nulls()
            self._first_unread = self._first_unread or str(unread.first() or "")
            self._unread += len(unread)
        self.batch.add_frame(made if is_post.all() else made.filter(is_post))
        self.batch.checkpoint()

    def _convert(self, frame: pl.DataFrame, last: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The posts, and the cells that they were made from, by role."""
        columns = self.columns
        if columns.mark:
            frame = own.unescaped(frame, columns.mark)
            columns = recognise(frame.columns, self.given)
        written = pl.DataFrame(
            {
                role: frame[name]
                if columns.own and frame[name].dtype == SCHEMA[role]
                else as_text(frame[name])
                for role, name in columns.roles.items()
            }
        )
        if columns.own:
            made = own.to_posts(written, self.dates, last)
        else:
            written = _joined_times(written.with_columns(cells.filled(pl.exclude(posts.TEXTS)).name.keep()))
            made = posts.to_posts(written, columns, self.dates, last).select(
                pl.selectors.by_name(SCHEMA, require_all=False)
            )
        spent = {
            name for role, name in columns.roles.items() if columns.own or _is_spent(role, made, written)
        }
        others = [column for column in frame if column.name not in spent and column.name != columns.mark]
        others = [self._extra(column, columns.mark, last) for column in others if column.count()]
        names = distinct_names([*SCHEMA, *(_extra_name(column.name) for column in others)])[len(SCHEMA) :]
        return made.hstack([column.alias(name) for name, column in zip(names, others, strict=True)]), written

    def _extra(self, column: pl.Series, mark: str | None, last: bool) -> pl.Series:
        if mark and (kind := exported.marked_types(mark).get(column.name)):
            return own.restored(column, kind, self.dates, last)
        if self.columns.own and column.dtype in exported.TYPES.values():
            return column
        if column.dtype == pl.String:
            return column if mark or fold(column.name).endswith("id") else cells.typed(column)
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return column.cast(pl.Float64) if column.dtype.is_float() else column
        return as_text(column)  # so that columns of one name from several files can be put together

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


def _joined_times(written: pl.DataFrame) -> pl.DataFrame:
    """A date, a time of day and a zone may each have a column."""
    if "date" not in written or "clock" not in written:
        return written
    date, clock = pl.col("date").str.replace(r"[T ]00:00:00$", ""), pl.col("clock")
    zone = pl.col("zone").str.extract(r"^([+-]\d\d:?\d\d|[A-Z]{3,4})$") if "zone" in written else None
    apart = clock.str.contains(r"^\d\d?:\d\d") & ~date.str.contains(":")
    if zone is None:
        apart &= pl.col("created_at") == pl.col("date")
    joined = pl.concat_str(
        date, clock, pl.lit(None) if zone is None else zone, separator=" ", ignore_nulls=True
    )
    return written.with_columns(created_at=pl.when(apart).then(joined).otherwise("created_at"))


def _is_spent(role: str, made: pl.DataFrame, written: pl.DataFrame) -> bool:
    """Did a column's content go into the schema? If not, it is kept beside the schema's columns."""
    if role in ("kind", "platform", "media") or role not in SCHEMA:  # these names may be a user's own labels
        return role.startswith(("repost_", "quote_", "long_"))
    return role not in ("id", "created_at") or bool(made[role].count()) or not written[role].count()


def _extra_name(name: str) -> str:
    """Names that begin with "_" are the cache's own, and Polars takes those with * or ^ for patterns."""
    name = name.lstrip("_^*") or "column"
    return f"{name}_in_file" if name.lower() in SCHEMA else name
