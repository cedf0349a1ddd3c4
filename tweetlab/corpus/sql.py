"""SQL over a corpus where it lies in the cache: here with DuckDB, or elsewhere with Spark or Hive."""

import glob
import io
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.base.errors import TweetlabError
from tweetlab.base.executor import HERE
from tweetlab.cache.catalog import Catalog
from tweetlab.cache.folder import digest
from tweetlab.cache.parts import Part, Parts

if TYPE_CHECKING:
    import pandas as pd


def run_query(parts: Parts, query: str, parameters: Sequence[object] | None) -> "pd.DataFrame":
    import duckdb

    masks = list(HERE.map(attrgetter("post_bits"), parts.members))
    with tempfile.TemporaryDirectory() as spill:
        settings: dict = {"autoinstall_known_extensions": False, "temp_directory": spill}
        with duckdb.connect(config=settings) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            database.execute("SET VARIABLE paths = ?", [[glob.escape(part.local_path()) for part in parts]])
            database.execute("SET VARIABLE masks = ?::BLOB[]::BIT[]", [masks])
            database.execute(
                f"""CREATE VIEW posts AS SELECT {_column_list(parts.columns)}
                FROM read_parquet(getvariable('paths'), union_by_name = true, hive_partitioning = false)
                WHERE get_bit(getvariable('masks')[file_index::INT + 1], file_row_number::INT) = 1"""
            )
            try:
                return database.execute(query, parameters).df()
            except duckdb.Error as error:
                raise TweetlabError(str(error)) from None


@dataclass(frozen=True)
class ParquetView:
    """The corpus is the rows of the Parquet files `parts` whose `_part` and `_row` are listed in `kept`.

    >>> import duckdb, tweetlab as tl
    >>> rain = tl.load(tl.SAMPLE).filter(tags="rain")
    >>> len(duckdb.sql(rain.parquet().duckdb)) == len(rain)
    True
    """

    parts: list[str]
    kept: str  # a folder of Parquet files
    duckdb: str  # a query that gives the posts


def make_view(parts: Parts) -> ParquetView:
    name = digest([(p.stored.name, p.kept_bits, [c.meta.serialize() for c in p.conditions]) for p in parts])
    kept, paths = f"{parts.cache.root}/views/{name}", [part.path() for part in parts]
    Catalog(parts.cache).touch([name])
    list(parts.map(partial(_write_kept, kept)))
    files = ", ".join(map(_literal, paths))
    query = (
        f"SELECT {_column_list(parts.columns)}"
        f" FROM read_parquet([{files}], union_by_name = true, hive_partitioning = false) AS posts"
        f" SEMI JOIN read_parquet({_literal(kept + '/*.parquet')}) AS kept USING (_part, _row)"
    )
    return ParquetView(paths, kept, query)


def _column_list(columns: Sequence[str]) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in columns)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _write_kept(folder: str, part: Part) -> None:
    rows = pl.DataFrame({"_row": part.rows().astype(np.int32)})
    rows.with_columns(_part=pl.lit(part.stored.name)).write_parquet(buffer := io.BytesIO())
    part.cache.write(f"{folder}/{part.stored.name}.parquet", buffer.getvalue())
