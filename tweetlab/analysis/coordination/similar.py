"""Texts with nearly the same words, found exactly without comparing every two.

Two sets with a Jaccard similarity of t share one of their n - ceil(t n) + 1 rarest members, so only texts
that share such a word, and are near in time, are compared (Chaudhuri, Ganti and Kaushik's prefix filter).
"""

import numpy as np
import polars as pl

from tweetlab.analysis.coordination.limits import check_comparisons, check_pairs
from tweetlab.analysis.numbered import distinct_sorted, is_address
from tweetlab.analysis.spans import batches, spread
from tweetlab.text.chunks import Rows, distinct, distinct_pairs
from tweetlab.text.terms import count_terms
from tweetlab.text.tokenizer import Tokenizer

NO_RELATIVES = pl.DataFrame(schema={"thing": pl.UInt64, "other": pl.UInt64})
_SLACK = 1e-9  # so that 9 words of 10 are 0.9, whatever the rounding
_LOW = 2**32 - 1


def similar_wordings(
    texts: pl.Series, times: pl.Series, window: int, similarity: float
) -> tuple[pl.Series, pl.DataFrame]:
    """A hash of each text's set of words, null if it has none, and the pairs of hashes that are similar."""
    words, hashes = _word_sets(texts)
    things = pl.Series(np.diff(np.append(np.uint64(0), np.cumsum(hashes.take(words.values)))[words.offsets]))
    names, set_of_text = distinct(things)
    examples = np.zeros(len(names), np.int64)
    examples[set_of_text] = np.arange(len(texts))
    # Blocks are numbered so that only true neighbours differ by one.
    blocks, block_of_text = np.unique(times.to_numpy() // max(window, 1), return_inverse=True)
    numbers = np.cumsum(np.minimum(np.diff(blocks, prepend=blocks[:1]), 2))
    set_of_use, block_of_use, _ = distinct_pairs(set_of_text, numbers[block_of_text])
    first, second = _similar_sets(words.take(examples), set_of_use, block_of_use, similarity)
    pairs = {"thing": names.gather(np.append(first, second)), "other": names.gather(np.append(second, first))}
    return pl.select(pl.when(pl.Series(words.lengths > 0)).then(things)).to_series(), pl.DataFrame(pairs)


def _word_sets(texts: pl.Series) -> tuple[Rows, np.ndarray]:
    """Each text's distinct words as numbers, the rarest first, and each number's hash."""
    counts = count_terms(texts, texts.clear(len(texts)), Tokenizer(stem=False, stopwords=False))
    terms, term_of_column = distinct(counts.vocabulary["term"])
    tokens = term_of_column.take(counts.indices)
    by_rarity = np.argsort(np.bincount(tokens, minlength=len(terms)))
    posts = np.repeat(np.arange(len(texts)), np.diff(counts.indptr))
    is_word = ~is_address(terms).to_numpy().take(tokens)
    pairs = distinct_sorted((posts << 32 | np.argsort(by_rarity).take(tokens))[is_word])
    sets = Rows.of_lengths(np.bincount(pairs >> 32, minlength=len(texts)), (pairs & _LOW).astype(np.int32))
    return sets, terms.hash().to_numpy()[by_rarity]


def _similar_sets(
    sets: Rows, set_of_use: np.ndarray, block_of_use: np.ndarray, similarity: float
) -> tuple[np.ndarray, np.ndarray]:
    sizes = sets.lengths
    prefixes = np.minimum(sizes - np.ceil(sizes * similarity - _SLACK).astype(np.int32) + 1, sizes)
    starts = sets.offsets[set_of_use].astype(np.int64)
    uses, places = spread(starts, starts + prefixes[set_of_use])
    cells = sets.values[places].astype(np.int64) << 32 | block_of_use[uses]
    order = np.argsort(cells)
    cells, members = cells[order], set_of_use[uses[order]]
    starts, stops = np.arange(1, len(cells) + 1), np.searchsorted(cells, cells + 1, "right")
    check_comparisons(int((stops - starts).sum()))

    bits = np.append(np.uint64(1) << (sets.values % 64).astype(np.uint64), np.uint64(0))
    sketches, found = np.bitwise_or.reduceat(bits, sets.offsets[:-1]), np.zeros(0, np.int64)
    for batch in batches(stops - starts):
        own, others = spread(starts[batch], stops[batch])
        a, b = members[batch].take(own), members.take(others)
        # Each bit in which two sketches differ stands for a word that only one of the sets has.
        allowed = (sizes.take(a) + sizes.take(b)) * ((1 - similarity) / (1 + similarity)) + _SLACK
        likely = (np.bitwise_count(sketches.take(a) ^ sketches.take(b)) <= allowed) & (a != b)
        pairs = distinct_sorted(np.minimum(a, b)[likely] << 32 | np.maximum(a, b)[likely])
        similar = _jaccard(sets, pairs >> 32, pairs & _LOW) >= similarity - _SLACK
        found = distinct_sorted(np.append(found, pairs[similar]))
        check_pairs(len(found), "similar texts")
    return found >> 32, found & _LOW


def _jaccard(sets: Rows, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    together = sets.lengths[a] + sets.lengths[b]
    unions = []
    for batch in batches(together):
        both = [sets.take(side[batch]) for side in (a, b)]
        numbers = np.arange(len(a[batch])) << 32
        members = np.concatenate([np.repeat(numbers, rows.lengths) | rows.values for rows in both])
        unions.append(np.bincount(distinct_sorted(members) >> 32))
    return together / np.concatenate(unions) - 1
