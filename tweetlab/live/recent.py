"""What is remembered of the latest posts: that they were counted, and their facts for the tag filter."""

from collections.abc import Callable, Sized
from typing import Generic, TypeVar

import numpy as np

Run = TypeVar("Run", bound=Sized)


class Runs(Generic[Run]):
    """At least the latest `limit` items, and at most a quarter more, in a few runs however they came."""

    def __init__(self, merge: Callable[[Run, Run], Run], limit: float) -> None:
        self.runs: list[Run] = []
        self._merge, self._limit = merge, limit

    def __len__(self) -> int:
        return sum(map(len, self.runs))

    def add(self, run: Run) -> None:
        while self.runs and len(self.runs[-1]) <= min(2 * len(run), self._limit / 4 - len(run)):
            run = self._merge(self.runs.pop(), run)
        self.runs.append(run)
        while len(self) - len(self.runs[0]) >= self._limit:
            del self.runs[0]


class Seen:
    """The 64-bit keys of the latest `limit` posts, at eight bytes each.

    >>> seen = Seen(100)
    >>> seen.admit(np.array([7, 3, 7])).tolist(), seen.admit(np.array([3, 4])).tolist()
    ([True, True, False], [False, True])
    """

    def __init__(self, limit: float) -> None:
        self._keys: Runs[np.ndarray] = Runs(_merge_sorted, limit)

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Which of these are met for the first time? From now on they are not."""
        fresh, places = np.unique(keys, return_index=True)
        for run in self._keys.runs:
            is_new = run.take(run.searchsorted(fresh), mode="clip") != fresh
            fresh, places = fresh[is_new], places[is_new]
        if len(fresh):
            self._keys.add(fresh)
        admitted = np.zeros(len(keys), bool)
        admitted[places] = True
        return admitted


def _merge_sorted(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.sort(np.concatenate([left, right]))
