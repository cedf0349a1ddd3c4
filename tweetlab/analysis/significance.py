"""The tests that the comparisons share."""

import numpy as np


def g_squared(
    a: np.ndarray, b: np.ndarray, total_a: np.ndarray | int, total_b: np.ndarray | int
) -> np.ndarray:
    """Dunning's log-likelihood ratio for each table [[a, total_a - a], [b, total_b - b]].

    >>> g_squared(np.array([10]), np.array([0]), 100, 100).round(2)
    array([14.39])
    """
    from scipy.special import rel_entr

    share = (a + b) / (total_a + total_b)
    cells = [
        rel_entr(count, total * share) + rel_entr(total - count, total * (1 - share))
        for count, total in ((a, total_a), (b, total_b))
    ]
    return np.maximum(2 * (cells[0] + cells[1]), 0)


def p_of_g_squared(g2: np.ndarray) -> np.ndarray:
    """The tail of chi-squared with one degree of freedom."""
    from scipy.special import erfc

    return erfc(np.sqrt(g2 / 2))


def q_values(p: np.ndarray, tests: int | None = None) -> np.ndarray:
    """Benjamini and Hochberg's false discovery rates. Any `tests` beyond those given count as p = 1.

    >>> q_values(np.array([0.01, 0.5, 0.02])).tolist()
    [0.03, 0.5, 0.03]
    """
    order, q = np.argsort(p), np.empty(len(p))
    scaled = p[order] * max(tests or 0, len(p)) / np.arange(1, len(p) + 1)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(q, 1)
