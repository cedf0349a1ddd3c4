"""A set of distinct posts, read lazily from the cache."""

import datetime as dt
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from tweetlab import parallel
from tweetlab.corpus import filters
from tweetlab.corpus.arguments import Moment, Names, as_moment, as_names, as_switch, as_tags, as_zone
from tweetlab.corpus.audit import Audit
from tweetlab.corpus.frames import to_pandas
from tweetlab.corpus.part import Part
from tweetlab.corpus.pseudonym_key import key_path, read_key
from tweetlab.corpus.view import ParquetView, make_view
from tweetlab.errors import MissingData, TweetlabError, check_choice
from tweetlab.readers.schema import SCHEMA
from tweetlab.storage import Place

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """What `tl.load` returns. It never changes: `filter` gives another.

    >>> import tweetlab as tl
    >>> rain = tl.load(tl.SAMPLE).filter(tags="rain", reposts=False)
    >>> rain.posts()["kind"].eq("repost").any()
    np.False_
    """

    parts: Sequence[Part]
    account: Audit
    scheduler: parallel.Scheduler = None
    since: dt.datetime | None = None  # the bounds that filters have set, in UTC
    until: dt.datetime | None = None
    memo: dict[Any, Any] = field(default_factory=dict)  # work that holds under any filter, so is shared

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        files = len(self.account.receipts)
        return f"<Corpus of {len(self):,} posts from {files:,} file{'s' * (files != 1)}>"

    @property
    def audit(self) -> "pd.DataFrame":
        """A row a file, before any filter: records = posts + duplicates + other + rejected.

        `deleted` says how many of `other` are posts named by a delete notice.
        """
        return to_pandas(self.account.files)

    @property
    def rejects(self) -> "pd.DataFrame":
        """The first few rejected records of each file: file, line, reason."""
        return to_pandas(self.account.rejects)

    @property
    def gaps(self) -> "pd.DataFrame":
        """When a collector was down: since, until, reason."""
        return to_pandas(self.account.gaps)

    @property
    def columns(self) -> list[str]:
        """The schema's columns, then any others that the files brought."""
        return list(dict.fromkeys([*SCHEMA, *self._filled]))

    def posts(self, columns: Sequence[str] | None = None) -> "pd.DataFrame":
        """The posts as one table in memory, in the order of their files."""
        wanted = [columns] if isinstance(columns, str) else list(columns or self.columns)
        for name in wanted:
            check_choice("columns", name, self.columns)
        frame = pl.concat(self.frames([*wanted, "_file"]), how="vertical_relaxed")
        return to_pandas(frame.sort("_file", maintain_order=True).drop("_file"))

    def filter(
        self,
        since: Moment = None,
        until: Moment = None,
        tz: str | None = "UTC",
        tags: Names = None,
        lang: Names = None,
        authors: Names = None,
        reposts: bool | str = True,
    ) -> "Corpus":
        """The posts that meet every condition given.

        `until` is exclusive, and times that name no zone are in `tz`. A post needs any one of the `tags`,
        whole and in any case. `authors` are ids or handles. `reposts` is True, False or "only".
        """
        reposts = as_switch("reposts", reposts, "only")
        zone = as_zone(tz)
        start, end = as_moment(since, zone), as_moment(until, zone)
        if start and end and start >= end:
            raise TweetlabError(f"since={since} is not before until={until}. Note that until is exclusive.")
        conditions = []
        for bound, compare in (start, operator.ge), (end, operator.lt):
            if bound:
                self.require("created_at")
                conditions.append(compare(pl.col("created_at"), bound))
        if names := as_tags(tags):
            conditions.append(filters.has_any_tag(names))
        if names := as_names(lang):
            self.require("lang")
            conditions.append(filters.in_any_language(names))
        if names := as_names(authors):
            self.require("author_id")
            conditions.append(filters.by_any_author(names))
        if reposts is not True:
            conditions.append((pl.col("kind") == "repost") == bool(reposts))
        return replace(
            self.where(*conditions),
            since=max(filter(None, [self.since, start]), default=None),
            until=min(filter(None, [self.until, end]), default=None),
        )

    def where(self, *conditions: pl.Expr) -> "Corpus":
        """The posts for which Polars expressions over the schema hold, as `pl.col("likes") > 10`."""
        return replace(self, parts=[replace(p, conditions=p.conditions + conditions) for p in self.parts])

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> "pd.DataFrame":
        """Run DuckDB SQL over the table `posts`. Each `?` takes a value from `parameters`."""
        from tweetlab.corpus.sql import run_query

        return run_query(self.parts, self.columns, query, parameters)

    def parquet(self) -> ParquetView:
        """Where other SQL engines find these posts in the cache. docs/posts.md has the queries."""
        return make_view(self.parts, self.columns, self.scheduler)

    def export(self, path: Place, columns: Sequence[str] | None = None) -> None:
        """Write the posts as .csv, .xlsx, .parquet or .jsonl, which load back as the same posts."""
        import_module("tweetlab.corpus.export").export(self, path, columns)

    def pseudonymized(self, key_file: Place | None = None) -> "Corpus":
        """The same posts with keyed pseudonyms for accounts and post ids, in text and links too.

        The key is made on first use, in the user's settings folder unless `key_file` names another place.
        """
        return import_module("tweetlab.corpus.pseudonyms").pseudonymized(self, read_key(key_path(key_file)))

    def share(
        self, folder: Place, *, table: bool = False, least: int = 5, key_file: Place | None = None
    ) -> Path:
        """Write what may be passed on: post ids, and counts of what at least `least` accounts used.

        With `table`, the pseudonymised posts take the place of the ids.
        """
        return import_module("tweetlab.sharing.package").share(self, folder, table, least, key_file)

    def has(self, column: str) -> bool:
        """Does any loaded post have a value in this column?"""
        return column in self._filled

    def require(self, *columns: str) -> None:
        """Refuse, by name, a column that an analysis needs and no post has."""
        for name in columns:
            if not self.has(name):
                what = "author or author_id" if name == "author_id" else name
                raise MissingData(
                    f"This needs the column {what}, which these posts lack."
                    f" If a table has it under another name, load it with columns={{'{name}': 'its name'}}."
                )

    def frames(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """The posts as Polars frames, a part at a time."""
        return (part.read(columns) for part in self.parts)

    def head(self, columns: Sequence[str], n: int) -> pl.DataFrame:
        """Up to `n` posts, from the first part that has any."""
        for part in self.parts:
            first = partial(_apply, partial(pl.DataFrame.head, n=n), columns)
            (found,) = parallel.run(first, [part], scheduler=self.scheduler)
            if len(found):
                break
        return found

    def reduce(
        self,
        function: Callable[[pl.DataFrame], Result],
        combine: Callable[[Result, Result], Result],
        columns: Sequence[str],
        mode: parallel.Mode = "threads",
    ) -> Result:
        """Apply `function` to each part's posts, which may be none, and combine the results."""
        return parallel.reduce(partial(_apply, function, columns), combine, self.parts, mode, self.scheduler)

    @cached_property
    def _length(self) -> int:
        return parallel.reduce(Part.count, operator.add, self.parts, scheduler=self.scheduler)

    @cached_property
    def _filled(self) -> dict[str, None]:
        return dict.fromkeys(name for receipt in self.account.receipts.values() for name in receipt.columns)


def _apply(function: Callable[[pl.DataFrame], Result], columns: Sequence[str], part: Part) -> Result:
    return function(part.read(columns))
