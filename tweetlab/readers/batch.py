"""Where readers put what they find, so that every record is accounted for."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import msgspec
import polars as pl
import pyarrow as pa
from msgspec.structs import astuple

from tweetlab.readers.schema import SCHEMA, TIME, WORDS, Post, complete, parse_times

Reading = Literal["column chosen", "column read", "column guessed", "columns missing"]  # of a table
NoteKind = (
    Reading
    | Literal["remark", "column refused", "values lost", "values replaced", "posts skipped", "not posts"]
)
NAMED_REJECTS = 5
NOTICES = pl.Schema({"platform": pl.String, "id": pl.String, "reason": pl.String, "_record": pl.Int64})
_CHUNK_ROWS = 150  # few enough that the objects are still in the processor's cache when converted
_COLLECTION_THRESHOLD = 50_000
_ARROW = {WORDS: pa.list_(pa.string()), pl.Int64: pa.int64(), pl.Boolean: pa.bool_()}
_ROW = pa.struct(
    {name: _ARROW.get(kind, pa.string()) for name, kind in SCHEMA.items()}
    | {"extra": pa.null(), "_record": pa.int64()}
)


class Reject(msgspec.Struct):
    line: int  # from 1; 0 where the fault has no line
    reason: str
    member: str = ""  # the file inside an archive


class Gap(msgspec.Struct, frozen=True):
    """A time when a collector was down."""

    since: str
    until: str
    reason: str = ""


class AuditNote(msgspec.Struct):
    """A remark in a file's row of the audit. Code goes by its `kind` and `subject`, never by its words."""

    text: str
    kind: NoteKind = "remark"
    subject: str = ""  # the schema's column that it is about, or the reason for skipping
    count: int = 0  # of the records that it is about
    example: str | None = None

    def __str__(self) -> str:
        count = f": {self.count:,}" if self.count else ""
        return self.text + count + ("" if self.example is None else f", such as {self.example!r:.50}")


class Tally(msgspec.Struct):
    """What was read from one file, or from one share of it."""

    formats: list[str] = []
    posts: int = 0
    other: int = 0
    rejected: int = 0
    rejects: list[Reject] = []
    notes: list[AuditNote] = []
    gaps: list[Gap] = []
    authors: list[str] = []  # accounts that the file names, whether or not it has posts of theirs
    lines: int = 0
    needs_naming: bool = False  # it was read only because the user gave its own path
    is_export: bool = False  # a table that tweetlab made

    def add_note(self, note: AuditNote) -> None:
        """Notes with the same words are one, and their counts add. Only a few plain remarks are kept."""
        if same := next((known for known in self.notes if known.text == note.text), None):
            same.count += note.count
        elif note.kind != "remark" or sum(known.kind == "remark" for known in self.notes) < NAMED_REJECTS:
            self.notes.append(note)


class Batch:
    """Collects posts, notices and the tally. A reader calls one of the first five methods for each record."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.member = ""
        self.claimed = True  # the last answer of `claims`
        self.line = 0  # of the record being read; the framing sets it, and `received_at`
        self.received_at: str | None = None
        self._rows = RowBuffer()
        self._frames: list[pl.DataFrame] = []
        self._notices: list[tuple[str | None, str, str, int]] = []
        self._frame_rows = self._frame_bytes = 0

    def __len__(self) -> int:
        return self._frame_rows + self._rows.count

    @property
    def nbytes(self) -> int:
        return self._frame_bytes + self._rows.nbytes

    def add(self, post: Post) -> None:
        post.received_at, post.record = self.received_at, self.line - 1
        self._rows.append(post)
        self.tally.posts += 1

    def add_frame(self, frame: pl.DataFrame) -> None:
        """Add posts as columns: any of the schema's, in its types, and any others that are worth keeping."""
        self._freeze_rows()
        self._hold(frame)
        self.tally.posts += len(frame)

    def skip(self, count: int = 1) -> None:
        """Count sound records that are not posts."""
        self.tally.other += count

    def delete(self, platform: str, post_id: str) -> None:
        """Count a delete notice, and leave out the post that it names, whichever file holds it."""
        self._notices.append((platform, post_id, "deleted", self.line - 1))
        self.skip()

    def reject(self, line: int, reason: str, count: int = 1) -> None:
        """Count records that could not be read."""
        self.tally.rejected += count
        if len(self.tally.rejects) < NAMED_REJECTS:
            self.tally.rejects.append(Reject(line, reason, self.member))

    def supersede(self, post: Post, history: Iterable[str]) -> None:
        """Leave out the earlier versions of an edited post. `history` has the versions' ids, oldest first."""
        versions = list(history)
        for earlier in versions[: versions.index(post.id)] if post.id in versions else ():
            self._notices.append((post.platform, earlier, "superseded", self.line - 1))

    def add_author(self, author_id: str) -> None:
        """Name an account that may have no posts."""
        self.tally.authors.append(author_id)

    def name_format(self, name: str) -> None:
        if name not in self.tally.formats:
            self.tally.formats.append(name)

    def note(self, remark: str | AuditNote) -> None:
        """Add a remark to the file's row of the audit."""
        self.tally.add_note(AuditNote(remark) if isinstance(remark, str) else remark)

    def checkpoint(self) -> None:
        """Readers call this between records, every few megabytes, so that an import can store a part."""

    def claims(self, stripe: int) -> bool:
        """Is this stripe of the file ours to read? Workers that share a stream take turns."""
        return True

    def posts(self) -> pl.DataFrame:
        """The posts so far. `_record` is the index, from 0, of the line that each came from."""
        self._freeze_rows()
        if not self._frames:
            return pl.DataFrame(schema={**SCHEMA, "_record": pl.Int64, "_impossible": TIME})
        return pl.concat(self._frames, how="diagonal_relaxed")

    def notices(self) -> pl.DataFrame:
        return pl.DataFrame(self._notices, NOTICES, orient="row")

    def clear(self) -> None:
        """Forget the posts and notices, and keep the tally."""
        self._rows, self._frames, self._notices = RowBuffer(), [], []
        self._frame_rows = self._frame_bytes = 0

    def _hold(self, frame: pl.DataFrame) -> None:
        self._frames.append(complete(frame))
        self._frame_rows += len(frame)
        self._frame_bytes += int(frame.estimated_size())

    def _freeze_rows(self) -> None:
        if self._rows.count:
            self._hold(self._rows.frame())
            self._rows = RowBuffer()


@contextmanager
def rare_collections() -> Iterator[None]:
    """Reading makes millions of short-lived lists, and Python would look for cycles after every 700."""
    usual = gc.get_threshold()
    gc.set_threshold(_COLLECTION_THRESHOLD, *usual[1:])
    try:
        yield
    finally:
        if usual[0] != _COLLECTION_THRESHOLD:  # or else another thread set it, and will put it back
            gc.set_threshold(*usual)


class RowBuffer:
    def __init__(self) -> None:
        self.count = self.nbytes = 0
        self._posts: list[Post] = []
        self._chunks: list[pa.Array] = []
        self._extras: dict[int, dict[str, Any]] = {}

    def append(self, post: Post) -> None:
        if post.extra is not None:
            self._extras[self.count], post.extra = post.extra, None
        self._posts.append(post)
        self.count += 1
        if not self.count % _CHUNK_ROWS:
            self._convert()

    def frame(self) -> pl.DataFrame:
        self._convert()
        columns = pa.concat_arrays(self._chunks).flatten()
        frame = pl.DataFrame(
            [pl.Series(field.name, column) for field, column in zip(_ROW, columns, strict=True)]
        )
        frame = frame.drop("extra")
        times = [parse_times(frame[name]) for name, kind in SCHEMA.items() if kind == TIME]
        names = dict.fromkeys(name for extra in self._extras.values() for name in extra)
        extras = [self._extras.get(row, {}) for row in range(self.count)] if names else []
        others = [pl.Series(name, [extra.get(name) for extra in extras], strict=False) for name in names]
        return frame.with_columns(*times, *others)

    def _convert(self) -> None:
        rows, self._posts = list(map(astuple, self._posts)), []
        try:
            chunk = pa.array(rows, _ROW)
        except (TypeError, ValueError, OverflowError):
            chunk = pa.array([tuple(map(_fitted, row, _ROW)) for row in rows], _ROW)
        self._chunks.append(chunk)
        self.nbytes += chunk.nbytes


def _fitted(value: Any, field: pa.Field) -> Any:
    """A time may be written as a number, and a count may be absurd."""
    if type(value) is not int:
        return value
    if field.type == pa.string():
        return str(value)
    return value if abs(value) < 2**63 else None
