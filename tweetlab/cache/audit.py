"""The account of every record that a load read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tweetlab.cache.catalog import Receipt
from tweetlab.cache.duplicates import Losses
from tweetlab.readers.batch import NAMED_REJECTS, AuditNote, NoteKind
from tweetlab.readers.schema import parse_times

_COUNTS = ["records", "posts", "duplicates", "other", "rejected", "deleted"]
_FILES = {"file": pl.String, "format": pl.String, **dict.fromkeys(_COUNTS, pl.Int64), "note": pl.String}


@dataclass
class Audit:
    receipts: Mapping[str, Receipt]
    losses: Losses

    @cached_property
    def files(self) -> pl.DataFrame:
        rows = []
        losses = self.losses.duplicates.tolist(), self.losses.deleted.tolist()
        for (path, receipt), duplicates, deleted in zip(self.receipts.items(), *losses, strict=True):
            tally = receipt.tally
            records, posts = tally.posts + tally.other + tally.rejected, tally.posts - duplicates - deleted
            formats = ", ".join(sorted(tally.formats)) or "not posts"
            counts = (records, posts, duplicates, tally.other + deleted, tally.rejected, deleted)
            rows.append((path, formats, *counts, "; ".join(map(str, tally.notes))))
        return pl.DataFrame(rows, _FILES, orient="row")

    @cached_property
    def rejects(self) -> pl.DataFrame:
        rows = [
            (f"{path}/{reject.member}" if reject.member else path, reject.line or None, reject.reason)
            for path, receipt in self.receipts.items()
            for reject in receipt.tally.rejects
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
        receipts = self.receipts.items()
        return [
            (path, note) for path, receipt in receipts for note in receipt.tally.notes if note.kind == kind
        ]

    @property
    def files_with_posts(self) -> list[str]:
        return [path for path, receipt in self.receipts.items() if receipt.tally.posts]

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
            causes += [f"{note}." for note in self.files["note"].unique(maintain_order=True).head(3) if note]
        return " ".join(causes) or "The files are empty, or in no format that tweetlab reads."
