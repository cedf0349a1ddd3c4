"""Lists of integers laid end to end, and the numbering of distinct values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

BATCH = 1_000_000  # pairs of things that are worked through at a time
Integers = NDArray[np.integer[Any]]
_SLICE_VALUES = 1 << 16  # work on a slice at a time stays in the processor's cache


def batches(costs: np.ndarray) -> Iterator[slice]:
    """Runs of items that each cost about `BATCH`. There is always at least one."""
    before = np.cumsum(costs, dtype=np.int64) - costs
    cuts = np.flatnonzero(np.diff(before // BATCH)) + 1
    return (slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(costs)]))


def spread(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number in each range, after the place of its range.

    >>> [array.tolist() for array in spread(np.array([5, 0, 2]), np.array([7, 0, 3]))]
    [[0, 0, 2], [5, 6, 2]]
    """
    sizes = stops - starts
    places = np.repeat(np.arange(len(sizes)), sizes)
    return places, np.arange(len(places)) + (stops - np.cumsum(sizes)).take(places)


@dataclass(frozen=True)
class Rows:
    """Lists of integers laid end to end: row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Integers
    values: Integers

    @classmethod
    def of_lengths(cls, lengths: Integers, values: Integers) -> "Rows":
        offsets = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, values)

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def take(self, rows: Integers) -> "Rows":
        """The rows with these numbers, in this order."""
        lengths = self.lengths.take(rows)
        offsets = Rows.of_lengths(lengths, rows).offsets
        places = np.repeat(self.offsets.take(rows) - offsets[:-1], lengths)
        places += np.arange(len(places), dtype=np.int32)
        return Rows(offsets, self.values.take(places))

    def expand(self, parts: "Rows") -> "Rows":
        """Each row with every value replaced by the row of `parts` that has that number."""
        lengths, values = [], []
        for start, stop in slices(self.offsets[1:], _SLICE_VALUES):
            offsets = self.offsets[start : stop + 1]
            taken = parts.take(self.values[offsets[0] : offsets[-1]])
            lengths.append(np.diff(taken.offsets[offsets - offsets[0]]))
            values.append(taken.values)
        return Rows.of_lengths(np.concatenate(lengths), np.concatenate(values))

    def to_lists(self, items: pl.Series) -> pl.Series:
        """The rows as lists of the `items` that their values number."""
        offsets = to_arrow(pl.Series(self.offsets, dtype=pl.Int64))
        return pl.Series(pa.LargeListArray.from_arrays(offsets, to_arrow(items.gather(self.values))))


def to_arrow(series: pl.Series) -> Any:
    return series.to_arrow(compat_level=pl.CompatLevel.oldest())


def _encode(values: pl.Series) -> tuple[pl.Series, Integers]:
    encoded = to_arrow(values).dictionary_encode()
    return pl.Series(encoded.dictionary), pl.Series(encoded.indices).to_numpy()


def distinct(values: pl.Series) -> tuple[pl.Series, Integers]:
    """The distinct values in order of first appearance, and each value's place among them. No nulls."""
    if values.dtype == pl.String:  # Arrow numbers hashes three times as fast as strings
        hashes, places = _encode(values.hash())
        examples = np.empty(len(hashes), np.uint32)
        examples[places] = np.arange(len(places), dtype=np.uint32)
        found = values.gather(examples)
        if (found.gather(places.view(np.uint32)) == values).all():  # no two share a hash
            return found, places
    return _encode(values)


def distinct_pairs(first: Integers, second: Integers) -> tuple[Integers, Integers, Integers]:
    """The two halves of the distinct pairs, and each pair's place among them."""
    keys, places = distinct(pl.Series(first.astype(np.int64) << 32 | second))
    pairs = keys.to_numpy()
    return pairs >> 32, pairs & 0xFFFFFFFF, places


def distinct_items(lists: pl.Series) -> tuple[pl.Series, Rows]:
    """The distinct items of some lists, and each list as a row of their numbers."""
    arrow = to_arrow(lists)
    items, places = distinct(pl.Series(arrow.values))
    return items, Rows(pl.Series(arrow.offsets).to_numpy(), places)


def slices(ends: Integers, size: int) -> list[tuple[int, int]]:
    """Cut rows that end at these offsets into at least one range, each of about `size`."""
    cuts = np.unique(np.searchsorted(ends, np.arange(size, int(ends[-1]) if len(ends) else 0, size)) + 1)
    edges = [0, *cuts[cuts < len(ends)].tolist(), len(ends)]
    return list(pairwise(edges))


def distinct_sorted(numbers: np.ndarray) -> np.ndarray:
    """`np.unique`, but by sorting, which is several times as fast on many distinct integers."""
    numbers = np.sort(numbers)
    return numbers[np.append(True, numbers[1:] != numbers[:-1])] if len(numbers) else numbers
