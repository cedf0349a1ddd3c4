"""SQL over a corpus, run by DuckDB on the cached Parquet in place."""

import glob
import tempfile
from collections.abc import Sequence
from typing import TYPE_CHECKING

import duckdb
import numpy as np

from tweetlab import parallel
from tweetlab.corpus.part import Part
from tweetlab.corpus.view import column_list
from tweetlab.errors import TweetlabError

if TYPE_CHECKING:
    import pandas as pd


def run_query(
    parts: Sequence[Part], columns: Sequence[str], query: str, parameters: Sequence[object] | None
) -> "pd.DataFrame":
    masks = [np.packbits(mask).tobytes() for mask in parallel.run(Part.mask, parts)]
    with tempfile.TemporaryDirectory() as spill:
        settings: dict = {"autoinstall_known_extensions": False, "temp_directory": spill}
        with duckdb.connect(config=settings) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            database.execute("SET VARIABLE paths = ?", [[glob.escape(part.local_path()) for part in parts]])
            database.execute("SET VARIABLE masks = ?::BLOB[]::BIT[]", [masks])
            database.execute(
                f"""CREATE VIEW posts AS SELECT {column_list(columns)}
                FROM read_parquet(getvariable('paths'), union_by_name = true, hive_partitioning = false)
                WHERE get_bit(getvariable('masks')[file_index::INT + 1], file_row_number::INT) = 1"""
            )
            try:
                return database.execute(query, parameters).df()
            except duckdb.Error as error:
                raise TweetlabError(str(error)) from None
