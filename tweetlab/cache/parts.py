"""The imported posts of a corpus. Work is a function of one part, and results add."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tweetlab.base.arguments import check_choice
from tweetlab.base.errors import MissingData, TweetlabError
from tweetlab.base.executor import Executor
from tweetlab.base.frames import compact
from tweetlab.cache.audit import Audit
from tweetlab.cache.catalog import Catalog, StoredPart
from tweetlab.cache.folder import Cache, Derived
from tweetlab.readers.schema import SCHEMA, key_hash

Result = TypeVar("Result")
_UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


@dataclass(frozen=True, eq=False)
class Part:
    """One Parquet file, and which of its stored rows are posts of the corpus. It pickles small."""

    cache: Cache
    stored: StoredPart
    kept_bits: bytes = field(default=b"", repr=False)  # a bit a row, clear for duplicates and the like
    conditions: tuple[pl.Expr, ...] = ()

    def path(self, ending: str = "parquet") -> str:
        return self.cache.path(self.stored.name, ending)

    def local_path(self, ending: str = "parquet") -> str:
        try:
            return self.cache.local_copy(self.path(ending))
        except FileNotFoundError:
            raise TweetlabError("This corpus has been cleared from the cache. Load it again.") from None

    def stored_rows(self, *columns: str | pl.Expr) -> pl.DataFrame:
        """Columns or expressions for every stored row. A column that only other parts have is null."""
        path = self.local_path()
        try:
            scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            present = scan.collect_schema()
            absent = [
                pl.lit(None).alias(one) for one in columns if isinstance(one, str) and one not in present
            ]
            wanted = [pl.selectors.by_name(one) if isinstance(one, str) else one for one in columns]
            return scan.with_columns(absent).select(wanted).collect()
        except _UNREADABLE:
            self._check_sound(path)
            raise

    def read(self, *columns: str | pl.Expr, numbered: bool = False) -> pl.DataFrame:
        """The same for its posts. If `numbered`, `row` comes first, and says where each is stored."""
        frame, mask = self.stored_rows(*columns), self._mask
        frame = frame.with_row_index("row") if numbered else frame
        return frame if mask.all() else frame.filter(pl.Series(mask))

    def rows(self) -> np.ndarray:
        """Where its posts are stored, in ascending order."""
        return np.flatnonzero(self._mask)

    def count(self) -> int:
        return int(self._mask.sum())

    def keys(self) -> pl.Series:
        """A number for each stored row that names its post. One without an id is named by its place."""
        names = self.stored_rows("platform", "id")
        text = self.stored_rows("text").to_series() if names["platform"].has_nulls() else pl.lit("")
        place = pl.int_range(pl.len(), dtype=pl.UInt64) ^ pl.lit(self.stored.name).hash()
        return names.with_columns(text=text).select(key=key_hash().fill_null(place.hash())).to_series()

    def only(self, rows: np.ndarray) -> "Part":
        """With just these stored rows as its posts."""
        mask = np.zeros(self.stored.rows, bool)
        mask[rows] = True
        return replace(self, kept_bits=np.packbits(mask).tobytes(), conditions=())

    def without(self, bits: np.ndarray) -> "Part":
        """Leave out the rows whose bit is set, as `np.packbits` sets them."""
        return replace(self, kept_bits=(np.frombuffer(self.kept_bits, np.uint8) & ~bits).tobytes())

    def derived(self, ending: str, make: Callable[[], tuple[np.ndarray, pl.DataFrame]]) -> Derived:
        """Something worked out once from every stored row, which then serves under any filter."""
        return self.cache.derived(self.stored.name, ending, make)

    @property
    def _mask(self) -> np.ndarray:
        return np.unpackbits(np.frombuffer(self.post_bits, np.uint8), count=self.stored.rows).view(bool)

    @cached_property
    def post_bits(self) -> bytes:
        """A bit for each stored row, set if it is kept and meets the conditions."""
        if not self.conditions:
            return self.kept_bits
        passes = self.stored_rows(pl.all_horizontal(self.conditions).fill_null(False)).to_series().to_numpy()
        bits = np.packbits(np.broadcast_to(passes, self.stored.rows))
        return (np.frombuffer(self.kept_bits, np.uint8) & bits).tobytes()

    def _check_sound(self, path: str) -> None:
        """Was the fault the file's, and not the question's?"""
        try:
            pl.read_parquet(path, glob=False, hive_partitioning=False)
        except _UNREADABLE:
            self.cache.drop_copy(self.path())
            Catalog(self.cache).forget({self.stored.name})
            raise TweetlabError("The cache's copy of this corpus is damaged. Load it again.") from None


@dataclass(frozen=True, eq=False)
class Parts:
    """What lies behind a `Corpus`: its parts, the account of their files, and where work on them runs."""

    members: Sequence[Part]
    audit: Audit
    executor: Executor
    memo: dict[Any, Any] = field(default_factory=dict)  # work that holds under any filter, so is shared

    def __iter__(self) -> Iterator[Part]:
        return iter(self.members)

    @property
    def cache(self) -> Cache:
        return self.members[0].cache

    @cached_property
    def posts(self) -> int:
        return self.executor.reduce(Part.count, operator.add, self.members)

    @property
    def stored_rows(self) -> int:
        return sum(part.stored.rows for part in self)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*SCHEMA, *self.audit.columns]))

    @property
    def is_filtered(self) -> bool:
        return any(part.conditions for part in self)

    def has(self, column: str) -> bool:
        """Does any loaded post have a value in this column?"""
        return column in self.audit.columns

    def require(self, *columns: str) -> None:
        """Refuse, by name, a column that an analysis needs and no post has."""
        for name in columns:
            if not self.has(name):
                what = "author or author_id" if name == "author_id" else name
                raise MissingData(
                    f"This needs the column {what}, which these posts lack."
                    f" If a table has it under another name, load it with columns={{'{name}': 'its name'}}."
                )

    def chosen_columns(self, columns: str | Sequence[str] | None) -> list[str]:
        """A user's `columns=`, where None is all."""
        names = self.columns if columns is None else [columns] if isinstance(columns, str) else list(columns)
        if not names:
            raise TweetlabError("columns=[] names no column. Give None for all.")
        for name in names:
            check_choice("columns", name, self.columns)
        return list(dict.fromkeys(names))

    def where(self, *conditions: pl.Expr) -> "Parts":
        return replace(
            self, members=[replace(part, conditions=part.conditions + conditions) for part in self]
        )

    def unfiltered(self) -> "Parts":
        return replace(self, members=[replace(part, conditions=()) for part in self])

    def map(self, function: Callable[[Part], Result], seconds: float = 0) -> Iterator[Result]:
        return self.executor.map(function, self.members, seconds)

    def reduce(
        self,
        function: Callable[[pl.DataFrame], Result],
        combine: Callable[[Result, Result], Result],
        columns: Sequence[str],
    ) -> Result:
        """Apply `function` to each part's posts, which may be none, and combine the results."""
        return self.executor.reduce(partial(_apply, function, columns), combine, self.members)

    def in_order(self, read: Callable[[int], pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """At least one frame of posts, in the order of their files. They are read on this machine.

        `read` gives a row for each post of the part at a place. Which files share a part depends on what was
        loaded before, so a part may come in several stretches.
        """

        @lru_cache(maxsize=3)
        def with_files(place: int) -> pl.DataFrame:
            return read(place).hstack(self.members[place].read("_file"))

        for place, files in self._stretches:
            yield _of_files(files, with_files(place))

    def frames(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Some columns of the posts, in order."""
        return self.in_order(lambda place: self.members[place].read(*columns))

    def first(self, n: int, columns: Sequence[str]) -> pl.DataFrame:
        """Up to `n` posts, in order. No more is read than they need."""
        found: list[pl.DataFrame] = []
        for place, files in self._stretches:
            work = partial(_first, files, columns, n - sum(map(len, found)))
            found += self.executor.map(work, [self.members[place]])
            if sum(map(len, found)) == n:
                break
        return pl.concat(found, how="vertical_relaxed")

    @cached_property
    def _stretches(self) -> list[tuple[int, list[str]]]:
        """In order, the place of a part and the files that come next from it. There is at least one."""
        held = enumerate(self.map(partial(_apply, _files, ["_file"])))
        pairs = sorted((file, place) for place, files in held for file in files) or [("", 0)]
        return [
            (place, [file for file, _ in run]) for place, run in groupby(pairs, key=operator.itemgetter(1))
        ]


def _apply(function: Callable[[pl.DataFrame], Result], columns: Sequence[str], part: Part) -> Result:
    return function(part.read(*columns))


def _files(posts: pl.DataFrame) -> list[str]:
    return posts["_file"].unique().to_list()


def _of_files(files: list[str], posts: pl.DataFrame) -> pl.DataFrame:
    posts = posts.filter(pl.col("_file").is_in(files))
    return (posts if posts["_file"].is_sorted() else posts.sort("_file", maintain_order=True)).drop("_file")


def _first(files: list[str], columns: Sequence[str], n: int, part: Part) -> pl.DataFrame:
    return compact(_of_files(files, part.read(*columns, "_file")).head(n))
