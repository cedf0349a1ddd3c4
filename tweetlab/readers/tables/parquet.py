"""Parquet files, and so DataFrames, which are loaded through one."""

from collections.abc import Iterator
from typing import IO

import polars as pl
import pyarrow as pa

from tweetlab.base.frames import flattened
from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.tables.columns import column_names
from tweetlab.readers.tables.table import FRAME_ROWS, Table


def _read(document: Document, batch: Batch) -> None:
    table = None
    try:
        for frame in _frames(document.seekable()):
            table = table or Table(frame.columns, "parquet", document.options, batch)
            table.add(frame)
    finally:
        if table:
            table.finish()


def _frames(file: IO[bytes]) -> Iterator[pl.DataFrame]:
    from pyarrow import parquet

    try:
        for rows in parquet.ParquetFile(file, page_checksum_verification=True).iter_batches(FRAME_ROWS):
            rows.validate(full=True)
            frame = pl.DataFrame(rows.rename_columns(column_names(rows.column_names)))
            yield flattened(frame).drop("__index_level_0__", strict=False)
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
        if getattr(error, "errno", None):
            raise  # the disk or the network failed, and another try may succeed
        raise ValueError(f"the Parquet file is cut short or damaged ({str(error).strip():.100})") from None


FORMAT = FileFormat(lambda document: document.head.startswith(b"PAR1"), _read)
