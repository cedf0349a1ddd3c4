"""Where readers put what they find, so that every record is accounted for."""

from collections.abc import Iterable

import msgspec
import polars as pl

from tweetlab.readers.rows import RowBuffer
from tweetlab.readers.schema import SCHEMA, Post, complete

NAMED_REJECTS = 5
NOTICES = pl.Schema({"platform": pl.String, "id": pl.String, "reason": pl.String, "_record": pl.Int64})


class Reject(msgspec.Struct):
    line: int  # from 1; 0 where the fault has no line
    reason: str
    member: str = ""  # the file inside an archive


class Gap(msgspec.Struct, frozen=True):
    """A time when a collector was down."""

    since: str
    until: str
    reason: str = ""


class Tally(msgspec.Struct):
    """What was read from one file, or from one share of it."""

    formats: list[str] = []
    posts: int = 0
    other: int = 0
    rejected: int = 0
    rejects: list[Reject] = []
    notes: list[str] = []
    gaps: list[Gap] = []
    authors: list[str] = []  # accounts that the file names, whether or not it has posts of theirs
    lines: int = 0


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

    def note(self, remark: str) -> None:
        """Add a remark to the file's row of the audit."""
        if remark not in self.tally.notes and len(self.tally.notes) < NAMED_REJECTS:
            self.tally.notes.append(remark)

    def checkpoint(self) -> None:
        """Readers call this between records, every few megabytes, so that an import can store a part."""

    def claims(self, stripe: int) -> bool:
        """Is this stripe of the file ours to read? Workers that share a stream take turns."""
        return True

    def posts(self) -> pl.DataFrame:
        """The posts so far. `_record` is the index, from 0, of the line that each came from."""
        self._freeze_rows()
        if not self._frames:
            return pl.DataFrame(schema={**SCHEMA, "_record": pl.Int64})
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
