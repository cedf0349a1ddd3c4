"""Write a corpus as one table, a part at a time. docs/tables.md describes the formats."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError, TweetlabWarning
from tweetlab.cache.parts import Parts
from tweetlab.readers import exported
from tweetlab.readers.schema import TIME
from tweetlab.sharing import spreadsheets


def export(parts: Parts, path: Place, columns: str | Sequence[str] | None = None) -> None:
    """Write every column, or those named, in the format that the file's ending names."""
    ending = Path(path).suffix.lower()
    if ending not in _WRITERS:
        raise TweetlabError(f"The name {str(path)!r} must end in one of: {', '.join(_WRITERS)}.")
    if storage.real(storage.as_place(path)) in parts.audit.receipts:
        raise TweetlabError(
            f"{path} is one of the files that this corpus was loaded from. Choose another name."
        )
    names = parts.chosen_columns(columns)
    with storage.replacing(path) as file:
        _WRITERS[ending](_marked(parts, names, ending), file)


def _marked(parts: Parts, names: Sequence[str], ending: str) -> Iterator[pl.DataFrame]:
    """The posts in frames of one schema, with the column by which tweetlab knows its exports."""
    shapes = [part.stored_rows(pl.all().head(0)) for part in parts]
    schema = pl.concat(shapes, how="diagonal_relaxed").select(pl.selectors.by_name(names)).schema
    is_spreadsheet = ending in (".csv", ".xlsx")
    # The mark names the types that the format cannot hold.
    lost = {
        name: kind
        for name, kind in schema.items()
        if is_spreadsheet or (kind == TIME and ending != ".parquet")
    }
    mark = pl.lit(f"v{exported.VERSION}{exported.ESCAPED * is_spreadsheet}").alias(exported.mark_name(lost))
    for frame in parts.frames(names):
        yield pl.DataFrame([column.cast(schema[column.name]) for column in frame]).with_columns(mark)


def _write_xlsx(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    if (sheets := spreadsheets.stream_xlsx(frames, file)) > 1:
        message = f"A sheet holds {spreadsheets.SHEET_ROWS:,} posts, so these take {sheets} sheets."
        warnings.warn(message, TweetlabWarning, stacklevel=4)


def _write_parquet(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    from pyarrow import parquet

    first = next(frames)
    with parquet.ParquetWriter(
        file, first.to_arrow().schema, compression="zstd", write_page_checksum=True
    ) as writer:
        for frame in chain([first], frames):
            writer.write_table(frame.to_arrow())


def _write_json_lines(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    for frame in frames:
        frame.write_ndjson(file)


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame], IO[bytes]], None]] = {
    ".csv": spreadsheets.stream_csv,
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
}
