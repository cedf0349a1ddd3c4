"""Work through very many pairs of things, a bounded number at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

BATCH = 1_000_000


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
