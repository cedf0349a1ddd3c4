"""One Parquet file of posts, and which of its rows belong to a corpus. It pickles small."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from tweetlab.corpus import cache
from tweetlab.corpus.catalog import StoredPart
from tweetlab.errors import TweetlabError


@dataclass(frozen=True, eq=False)
class Part:
    root: str
    stored: StoredPart
    kept_bits: bytes = field(default=b"", repr=False)  # a bit a row, clear for duplicates and the like
    conditions: tuple[pl.Expr, ...] = ()

    def path(self, ending: str = "parquet") -> str:
        return cache.part_path(self.root, self.stored.name, ending)

    def scan(self) -> pl.LazyFrame:
        """Every stored row, whether or not it is in the corpus."""
        return pl.scan_parquet(self.local_path(), glob=False, hive_partitioning=False)

    def local_path(self, ending: str = "parquet") -> str:
        try:
            return cache.local_copy(self.root, self.path(ending))
        except FileNotFoundError:
            raise TweetlabError("This corpus has been cleared from the cache. Load it again.") from None

    def mask(self) -> np.ndarray:
        """True for each stored row that is in the corpus."""
        mask = np.unpackbits(np.frombuffer(self.kept_bits, np.uint8), count=self.stored.rows).view(bool)
        if self.conditions:
            passes = pl.all_horizontal(self.conditions).fill_null(False)
            mask &= self.scan().select(passes).collect().to_series().to_numpy()
        return mask

    def count(self) -> int:
        return int(self.mask().sum())

    def without(self, bits: np.ndarray) -> "Part":
        """Leave out the rows whose bit is set, as `np.packbits` sets them."""
        return replace(self, kept_bits=(np.frombuffer(self.kept_bits, np.uint8) & ~bits).tobytes())

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        """The corpus's rows. A column that only other parts have is null."""
        scan = self.scan()
        present = scan.collect_schema()
        absent = [pl.lit(None).alias(name) for name in columns if name not in present]
        frame = scan.with_columns(absent).select(pl.selectors.by_name(columns)).collect()
        mask = self.mask()
        return frame if mask.all() else frame.filter(pl.Series(mask))
