"""Which of a part's posts use each value. It is worked out once and kept, and then serves any filter."""

import functools
import io
from importlib import metadata
from pathlib import Path

import numpy as np
import polars as pl

from tweetlab import storage
from tweetlab.analysis.stats_facts import COLUMNS, SHARES, facts_of
from tweetlab.corpus import cache
from tweetlab.corpus.part import Part


def count_part(part: Part) -> pl.DataFrame:
    """what, value, count over the part's posts. `what` is one of `LISTS`, or of `SHARES` with no value."""
    if storage.find(part.path(_ending())):
        index = pl.read_ipc(storage.read_bytes(part.local_path(_ending())))
    else:
        index = _index_of(part.scan().select(COLUMNS).collect())
        index.write_ipc(stored := io.BytesIO(), compression="lz4")
        storage.write_bytes(part.path(_ending()), stored.getvalue())
    lengths = index["row"].list.len().to_numpy().astype(np.int64)
    is_kept = part.mask()[index["row"].explode().to_numpy()]
    counts = np.add.reduceat(is_kept, lengths.cumsum() - lengths, dtype=np.int64)
    return index.select("what", "value", count=counts).filter(pl.col("count") > 0)


def _index_of(posts: pl.DataFrame) -> pl.DataFrame:
    facts = facts_of(posts)
    marked = {name: facts.posts.select(row=pl.arg_where(pl.col(name)), value=pl.lit("")) for name in SHARES}
    return pl.concat(
        uses.group_by("value").agg("row").with_columns(what=pl.lit(what))
        for what, uses in {**facts.uses, **marked}.items()
    )


@functools.cache
def _ending() -> str:
    """It changes with the rules. Those of emoji and links are already in the part's own name."""
    sources = [Path(__file__).with_stem(name).read_bytes() for name in ("top", "stats_facts", "stats_index")]
    return f"{cache.digest(sources, metadata.version('publicsuffixlist'))}.uses.arrow"
