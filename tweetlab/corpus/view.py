"""Let DuckDB, Spark or Hive query a corpus where it lies in the cache."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tweetlab import parallel, storage
from tweetlab.corpus import cache
from tweetlab.corpus.catalog import Catalog
from tweetlab.corpus.part import Part


@dataclass(frozen=True)
class ParquetView:
    """The corpus is the rows of the Parquet files `parts` whose `_part` and `_row` are listed in `kept`."""

    parts: list[str]
    kept: str  # a folder of Parquet files
    duckdb: str  # a query that gives the posts


def make_view(parts: Sequence[Part], columns: Sequence[str], scheduler: parallel.Scheduler) -> ParquetView:
    root = parts[0].root
    name = cache.digest(
        [(p.stored.name, p.kept_bits, [c.meta.serialize() for c in p.conditions]) for p in parts]
    )
    kept, paths = f"{root}/views/{name}", [part.path() for part in parts]
    Catalog(root).touch([name])
    list(parallel.run(partial(_write_kept, kept), parts, scheduler=scheduler))
    files = ", ".join(map(_literal, paths))
    query = (
        f"SELECT {column_list(columns)}"
        f" FROM read_parquet([{files}], union_by_name = true, hive_partitioning = false) AS posts"
        f" SEMI JOIN read_parquet({_literal(kept + '/*.parquet')}) AS kept USING (_part, _row)"
    )
    return ParquetView(paths, kept, query)


def column_list(columns: Sequence[str]) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in columns)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _write_kept(folder: str, part: Part) -> None:
    rows = pl.DataFrame({"_row": np.flatnonzero(part.mask()).astype(np.int32)})
    rows.with_columns(_part=pl.lit(part.stored.name)).write_parquet(buffer := io.BytesIO())
    storage.write_bytes(f"{folder}/{part.stored.name}.parquet", buffer.getvalue())
