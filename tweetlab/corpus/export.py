"""Write a corpus as one table, a part at a time. docs/tables.md describes the formats."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import IO

import polars as pl

from tweetlab import storage
from tweetlab.corpus import spreadsheets
from tweetlab.corpus.corpus import Corpus
from tweetlab.errors import TweetlabError, TweetlabWarning, check_choice
from tweetlab.readers import exported
from tweetlab.readers.schema import TIME


def export(corpus: Corpus, path: str | os.PathLike[str], columns: Sequence[str] | None = None) -> None:
    """Write every column, or those named, in the format that the file's ending names."""
    ending = Path(path).suffix.lower()
    if ending not in _WRITERS:
        raise TweetlabError(f"The name {str(path)!r} must end in one of: {', '.join(_WRITERS)}.")
    if storage.is_remote(str(path)):
        raise TweetlabError("An export is written to a local file. Copy it to S3 afterwards.")
    if os.path.realpath(storage.absolute(path)) in corpus.account.receipts:
        raise TweetlabError(
            f"{path} is one of the files that this corpus was loaded from. Choose another name."
        )
    names = list(dict.fromkeys([columns] if isinstance(columns, str) else columns or corpus.columns))
    for name in names:
        check_choice("columns", name, corpus.columns)
    with storage.replacing(path) as file:
        _WRITERS[ending](_marked(corpus, names, ending), file)


def _marked(corpus: Corpus, names: Sequence[str], ending: str) -> Iterator[pl.DataFrame]:
    """The posts in frames of one schema, with the column by which tweetlab knows its exports."""
    shapes = [pl.DataFrame(schema=part.scan().collect_schema()) for part in corpus.parts]
    schema = pl.concat(shapes, how="diagonal_relaxed").select(pl.selectors.by_name(names)).schema
    is_spreadsheet = ending in (".csv", ".xlsx")
    # The mark names the types that the format cannot hold.
    lost = {
        name: kind
        for name, kind in schema.items()
        if is_spreadsheet or (kind == TIME and ending != ".parquet")
    }
    mark = pl.lit(f"v{exported.VERSION}{exported.ESCAPED * is_spreadsheet}").alias(exported.mark_name(lost))
    for frame in _in_file_order(corpus, names):
        yield pl.DataFrame([column.cast(schema[column.name]) for column in frame]).with_columns(mark)


def _in_file_order(corpus: Corpus, names: Sequence[str]) -> Iterator[pl.DataFrame]:
    """The order of `posts()`. Which files share a part depends on what was loaded before."""

    @lru_cache(maxsize=3)
    def read(place: int) -> pl.DataFrame:
        return corpus.parts[place].read([*names, "_file"])

    held = enumerate(corpus.frames(["_file"]))
    stretches = sorted((file, place) for place, frame in held for file in frame["_file"].unique())
    for place, run in groupby(stretches, key=lambda stretch: stretch[1]):
        posts = read(place).filter(pl.col("_file").is_in([file for file, _ in run]))
        yield (posts if posts["_file"].is_sorted() else posts.sort("_file", maintain_order=True)).drop(
            "_file"
        )
    if not stretches:
        yield read(0).drop("_file")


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
