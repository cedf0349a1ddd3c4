"""The account of every record that a load read."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import polars as pl

from tweetlab.base.errors import TweetlabError
from tweetlab.base.markdown import Markdown, fill
from tweetlab.base.storage import legible
from tweetlab.cache.catalog import Receipt
from tweetlab.cache.duplicates import Losses
from tweetlab.readers.batch import NAMED_REJECTS, AuditNote, NoteKind, Reading, Tally
from tweetlab.readers.schema import parse_times

_COUNTS = ["records", "posts", "duplicates", "other", "rejected", "deleted"]
_FILES = {"file": pl.String, "format": pl.String, **dict.fromkeys(_COUNTS, pl.Int64)}


_READINGS = 3


def first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMED_REJECTS:,} more" if names[NAMED_REJECTS:] else ""
    return ", ".join(names[:NAMED_REJECTS]) + more


def _is_unread(tally: Tally) -> bool:
    """It gave no posts, and nothing says why not."""
    is_explained = any(note.kind in ("not posts", "posts skipped") for note in tally.notes)
    return not (tally.posts or tally.rejected or tally.formats or tally.gaps or tally.authors or is_explained)


@dataclass
class Audit:
    receipts: Mapping[str, Receipt]
    losses: Losses

    @cached_property
    def _tallies(self) -> dict[str, Tally]:
        """By paths that can be shown."""
        return {legible(path): receipt.tally for path, receipt in self.receipts.items()}

    @cached_property
    def files(self) -> pl.DataFrame:
        rows = []
        losses = self.losses.duplicates.tolist(), self.losses.deleted.tolist()
        for (path, tally), duplicates, deleted in zip(self._tallies.items(), *losses, strict=True):
            records, posts = tally.posts + tally.other + tally.rejected, tally.posts - duplicates - deleted
            formats = ", ".join(sorted(tally.formats)) or "not posts"
            counts = (records, posts, duplicates, tally.other + deleted, tally.rejected, deleted)
            rows.append((path, formats, *counts))
        return pl.DataFrame(rows, _FILES, orient="row").with_columns(
            note=pl.Series(self.describe_notes(), dtype=pl.String)
        )

    @cached_property
    def rejects(self) -> pl.DataFrame:
        rows = [
            (f"{path}/{reject.member}" if reject.member else path, reject.line or None, reject.reason)
            for path, tally in self._tallies.items()
            for reject in tally.rejects
        ]
        return pl.DataFrame(rows, {"file": pl.String, "line": pl.Int64, "reason": pl.String}, orient="row")

    @cached_property
    def gaps(self) -> pl.DataFrame:
        gaps = {(gap.since, gap.until, gap.reason) for r in self.receipts.values() for gap in r.tally.gaps}
        written = pl.DataFrame(
            list(gaps), dict.fromkeys(["since", "until", "reason"], pl.String), orient="row"
        )
        timed = written.with_columns(parse_times(written["since"]), parse_times(written["until"]))
        return timed.drop_nulls().sort(pl.all())

    @cached_property
    def authors(self) -> list[str]:
        """The accounts that files name apart from their posts, as an empty journal does."""
        return list(dict.fromkeys(name for r in self.receipts.values() for name in r.tally.authors))

    @cached_property
    def columns(self) -> list[str]:
        """Those in which some post has a value."""
        return list(dict.fromkeys(name for receipt in self.receipts.values() for name in receipt.columns))

    def notes(self, kind: NoteKind) -> list[tuple[str, AuditNote]]:
        """Each note of one kind, after its file."""
        return [
            (path, note) for path, one in self._tallies.items() for note in one.notes if note.kind == kind
        ]

    @property
    def files_with_posts(self) -> list[str]:
        return [path for path, receipt in self.receipts.items() if receipt.tally.posts]

    def describe_notes(self, with_reading: bool = True) -> list[str]:
        """Each file's notes as one text."""
        return [
            "; ".join(
                str(note) for note in one.tally.notes if with_reading or note.kind not in get_args(Reading)
            )
            for one in self.receipts.values()
        ]

    def check_choices(self, columns: Mapping[str, str | int | None]) -> None:
        """Raise unless all of a load's `columns=` took effect."""
        if refused := self.notes("column refused"):
            raise TweetlabError(f"{os.path.basename(refused[0][0])}: {refused[0][1]}.")
        chosen = {note.subject for _, note in self.notes("column chosen")}
        lost = {note.subject: note for _, note in self.notes("values lost") if note.subject != "id"}
        for role, name in columns.items():
            if name is not None and role not in chosen:
                raise TweetlabError(
                    f"No table of posts has the column {name!r}, which columns= gives for {role}."
                    + ("" if self.files_with_posts else f" {self.describe_emptiness()}")
                )
            if role in lost and role not in self.columns:
                raise TweetlabError(
                    f"columns= gives {name!r} for {role}, but none of its cells can be read as that,"
                    f" such as {lost[role].example!r:.50}."
                )

    @cached_property
    def readings(self) -> dict[tuple[str, ...], list[str]]:
        """For each way in which tables were read, as the notes that say so, the files."""
        files = defaultdict(list)
        for path, tally in self._tallies.items():
            if said := tuple(note.text for note in tally.notes if note.kind in get_args(Reading)):
                files[said].append(path)
        return files

    def describe_readings(self) -> Markdown:
        """Which column became which, what was guessed and what is missing, for the first few tables."""
        guessed = {path for path, note in self.notes("column guessed") if note.subject != "id"}
        readings = sorted(self.readings.items(), key=lambda reading: reading[1][0] not in guessed)
        shown = [
            fill("How {} was read: {}.", first_few(list(map(os.path.basename, files))), "; ".join(said))
            for said, files in readings[:_READINGS]
        ]
        more = ["The audit has the other tables."] * (len(self.readings) > _READINGS)
        return Markdown("\n\n".join(shown + more))

    def describe_faults(self) -> list[str]:
        """What a load warns of: rejected records, lost times, and files that gave nothing."""
        faults = [self.describe_rejects()] if self.files["rejected"].sum() else []
        lost = [(path, note) for path, note in self.notes("values lost") if note.subject == "created_at"]
        if lost:
            faults.append(" ".join(f"{os.path.basename(path)}: {note}." for path, note in lost[:3]))
        if unread := [os.path.basename(path) for path, one in self._tallies.items() if _is_unread(one)]:
            faults.append(
                f"No posts were found in {first_few(unread)}. Text with one post a line is read only"
                " when its own path is given, and an unknown table when columns= names its text."
            )
        return faults

    def describe_rejects(self) -> str:
        """A sentence that counts the rejected records and names the first few."""
        total = self.files["rejected"].sum()
        named = [
            f"{os.path.basename(file)}{f', line {line}' if line else ''}: {reason}"
            for file, line, reason in self.rejects.head(NAMED_REJECTS).iter_rows()
        ]
        return f"{total:,} record{'s were' if total > 1 else ' was'} rejected. {'; '.join(named)}."

    def describe_emptiness(self) -> str:
        """Why a load found no posts."""
        total = self.files.select(_COUNTS).sum().row(0, named=True)
        causes = [self.describe_rejects()] if total["rejected"] else []
        if total["deleted"]:
            causes.append(f"Posts named by a delete notice: {total['deleted']:,}.")
        if other := total["other"] - total["deleted"]:
            causes.append(f"Records that are not posts, such as users or counts: {other:,}.")
        if not total["rejected"]:
            causes += [f"{note}." for note in dict.fromkeys(self.describe_notes(with_reading=False)) if note][
                :3
            ]
        return " ".join(causes) or (
            "The files are empty, or in no format that tweetlab reads."
            " For text with one post a line, give the file's own path, or columns={'text': 0}."
        )
