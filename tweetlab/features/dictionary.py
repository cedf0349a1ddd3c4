"""The master dictionary: exact counts of the commonest terms, in bounded memory.

Each part's counts are dealt into shards by a hash of the term, and stored. A shard then holds every count of
its terms, so it can be summed and trimmed alone without making any count wrong.
"""

import io
import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tweetlab import parallel, storage
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.part_terms import PartTerms
from tweetlab.features.options import MAX_WORDS, checked_tokenizer, whole_number
from tweetlab.features.vocabulary import Trimmed, Vocabulary, by_frequency
from tweetlab.progress import progress_bar
from tweetlab.text.tokenizer import Tokenizer

SHARD_POSTS = 500_000  # one shard for each so many posts
_HELD_ROWS = 2_000_000  # counts that wait to be summed
_POOL_POSTS = 2_000_000  # with fewer to tokenise, threads finish before processes repay their start
_NO_TERMS = pl.DataFrame(schema={"term": pl.String, "count": pl.Int64})


@dataclass(frozen=True)
class _Dealing:
    tokenizer: Tokenizer
    shards: int
    left_out: pl.Expr
    ending: str  # of the file beside each part that holds its shards


def master_dictionary(
    corpus: Corpus, max_words: int | None = MAX_WORDS, tokenizer: Tokenizer | None = None
) -> Vocabulary:
    """The corpus's commonest terms with their exact counts, commonest first. None sets no cap.

    >>> import tweetlab as tl
    >>> vocabulary = tl.master_dictionary(tl.load(tl.JOURNALS), max_words=100)
    >>> bool(vocabulary.counts[-1] >= vocabulary.trimmed.highest_count > 0)
    True
    """
    return build_dictionary(corpus, max_words, checked_tokenizer(corpus, tokenizer), pl.lit(False))


def build_dictionary(
    corpus: Corpus, max_words: int | None, tokenizer: Tokenizer, left_out: pl.Expr
) -> Vocabulary:
    """The same, without the terms for which an expression over `term` holds."""
    cap = None if max_words is None else whole_number("max_words", max_words)
    posts = sum(part.stored.rows for part in corpus.parts)
    dealing = _Dealing(tokenizer, math.ceil(posts / SHARD_POSTS), left_out, f"{uuid.uuid4().hex}.shards")
    paths = [part.path(dealing.ending) for part in corpus.parts]
    try:
        offsets = []
        with progress_bar("Tokenising", posts, " posts") as bar:
            terms = [PartTerms(part, tokenizer) for part in corpus.parts]
            fresh = sum(one.part.stored.rows for one in terms if not one.is_made())
            mode: parallel.Mode = "processes" if fresh > _POOL_POSTS else "threads"
            dealt = parallel.run(partial(_deal, dealing), terms, mode, corpus.scheduler)
            for part, edges in zip(corpus.parts, dealt, strict=True):
                offsets.append(edges)
                bar.update(part.stored.rows)
        shards = [
            [(path, edges[shard], edges[shard + 1]) for path, edges in zip(paths, offsets, strict=True)]
            for shard in range(dealing.shards)
        ]
        kept, trimmed = _NO_TERMS, Trimmed()
        for more, lost in parallel.run(partial(_sum_shard, cap), shards, scheduler=corpus.scheduler):
            kept = pl.concat([kept, more])
            trimmed += lost
            if cap and len(kept) > 2 * cap:
                kept, lost = _trim(kept, cap)
                trimmed += lost
    finally:
        for path in paths:
            storage.delete(path)
    kept, lost = _trim(kept, cap)
    return Vocabulary(by_frequency(kept), tokenizer, trimmed + lost)


def _deal(dealing: _Dealing, terms: PartTerms) -> list[int]:
    """Store a part's counts shard by shard, and give the offset at which each begins and the last ends."""
    vocabulary, tokens, mask = terms.vocabulary(), terms.tokens(), terms.part.mask()
    columns = tokens.values if mask.all() else tokens.values[np.repeat(mask, tokens.lengths)]
    counts = vocabulary.select("term", count=np.bincount(columns, minlength=len(vocabulary)))
    counts = counts.filter(pl.col("count") > 0, ~dealing.left_out)
    shards = counts.with_columns(shard=pl.col("term").hash() % dealing.shards).partition_by(
        "shard", as_dict=True, include_key=False
    )
    stored, offsets = io.BytesIO(), [0]
    for shard in range(dealing.shards):
        if (shard,) in shards:
            shards[shard,].write_ipc_stream(stored, compat_level=pl.CompatLevel.oldest())
        offsets.append(stored.tell())
    storage.write_bytes(terms.part.path(dealing.ending), stored.getvalue())
    return offsets


def _sum_shard(cap: int | None, spans: Sequence[tuple[str, int, int]]) -> tuple[pl.DataFrame, Trimmed]:
    held = _NO_TERMS
    limit = _HELD_ROWS
    for path, start, end in spans:
        if start < end:
            with storage.open_file(path) as file:
                file.seek(start)
                held = pl.concat([held, pl.read_ipc_stream(file.read(end - start))])
        if len(held) > limit:
            held = _summed(held)
            limit = max(limit, 2 * len(held))
    return _trim(_summed(held), cap)


def _summed(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.group_by("term").agg(pl.col("count").sum())


def _trim(counts: pl.DataFrame, cap: int | None) -> tuple[pl.DataFrame, Trimmed]:
    if cap is None or len(counts) <= cap:
        return counts, Trimmed()
    ordered = by_frequency(counts)
    return ordered.head(cap), Trimmed.of(ordered["count"].to_numpy()[cap:])
