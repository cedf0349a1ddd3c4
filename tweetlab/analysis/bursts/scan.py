"""Find the stretches in which terms rise above their usual share. Arrays are terms x periods.

A term's best stretch is the one with the highest likelihood ratio (Kulldorff's scan statistic, 1997). It is
set aside and the next is sought. What remains gives the term's usual share and how widely it varies, and
each stretch is then tested against a negative binomial with that mean and spread.
"""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MIN_POSTS = 8
MIN_RATIO = 2.0  # of the share
MIN_GROWTH = 1.5  # of the number of posts: a share also rises when other posts go missing
MIN_REST = 0.2  # of all posts, which must lie outside a term's bursts to show what is usual
_WORTH_TESTING = 10.0  # a log-likelihood ratio that no test would accept less than
_SCHEMA = {"number": pl.Int32, "first": pl.Int64, "last": pl.Int64, "peak": pl.Int64} | dict.fromkeys(
    ["posts", "expected", "strength", "p"], pl.Float64
)


def find_surges(
    totals: np.ndarray, clock: np.ndarray | None, block: tuple[np.ndarray, "csr_array"]
) -> pl.DataFrame:
    """number, first, last, peak (periods), posts, expected, strength, p for some terms' stretches."""
    numbers, counts = block[0], block[1].toarray()
    uneven = _uneven(counts, totals)
    numbers, counts = numbers[uneven], counts[uneven].astype(float)
    free, rows = np.ones(counts.shape, bool), np.arange(len(counts))
    # With a daily cycle more is allowed for than is seen, so a busy hour stands out without being high.
    least = 1.0 if clock is None else MIN_GROWTH
    # Setting aside many stretches would hide that a term always comes in clumps.
    for _ in range(min(max(len(totals) // 24, 2), 10)):
        expected, _ = _usual(counts[rows], free[rows], totals, clock)
        inside, score = _best_stretch(counts[rows], expected, free[rows], totals, least)
        rows, inside = rows[score >= _WORTH_TESTING], inside[score >= _WORTH_TESTING]
        free[rows] &= ~inside
    # Stretches that touch are one.
    rows, edges = np.nonzero(np.diff(free, axis=1, prepend=True, append=True))
    rows, periods = rows[::2], np.arange(len(totals))
    inside = (periods >= edges[::2, None]) & (periods < edges[1::2, None])
    return _test(numbers[rows], counts[rows], free[rows], inside, totals, clock)


def _uneven(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """A quick, lenient look through windows of doubling width, which most terms do not pass."""
    sums, passed = counts.sum(axis=1), np.zeros(len(counts), bool)
    shares = totals / totals.sum()
    while counts.shape[1] > 2:
        overlapping = counts[:, :-1] + counts[:, 1:], shares[:-1] + shares[1:]
        for posts, share in (counts, shares), overlapping:
            rows, windows = np.nonzero(posts >= np.maximum(sums[:, None] * share.min(), MIN_POSTS - 2))
            score = _log_ratio(posts[rows, windows], sums[rows], share[windows])
            passed[rows[score >= _WORTH_TESTING * 0.7]] = True
        odd = counts.shape[1] % 2
        counts = np.hstack([overlapping[0][:, ::2], counts[:, -1:][:, :odd]])
        shares = np.append(overlapping[1][::2], shares[-1:][:odd])
    return passed


def _log_ratio(inside: np.ndarray, total: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The log-likelihood ratio of `inside` of `total` posts falling where `share` should; 0 if fewer do."""
    from scipy.special import rel_entr

    score = rel_entr(inside, total * share) + rel_entr(total - inside, total * (1 - share))
    return np.where((inside > total * share) & (share < 1), score, 0)


def _usual(
    counts: np.ndarray, free: np.ndarray, totals: np.ndarray, clock: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The posts to allow for in each period, and the best guess at them, which in quiet hours is lower."""
    share = ((counts * free).sum(axis=1) + 0.5) / (free @ totals + 0.5)
    flat = share[:, None] * totals
    if clock is None:
        return flat, flat
    other_posts = _on_other_days(totals * free, clock)
    guess = _on_other_days(counts * free, clock) * totals / np.maximum(other_posts, 1)
    allowed, alone = guess, other_posts == 0
    if alone.any():
        # If this hour was set aside on every other day, it is the term's busy hour.
        busy = _on_other_days(counts, clock) * (totals / np.maximum(_on_other_days(totals, clock), 1))
        allowed, guess = np.where(alone, busy, guess), np.where(alone, counts, guess)
    return np.maximum(flat, allowed), guess


def _on_other_days(values: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """For each period, the sum over the others at the same time of day."""
    order = np.argsort(clock, kind="stable")
    sums = np.add.reduceat(
        values.take(order, axis=-1), np.flatnonzero(np.diff(clock[order], prepend=-1)), axis=-1
    )
    return sums.take(clock, axis=-1) - values


def _best_stretch(
    counts: np.ndarray, expected: np.ndarray, free: np.ndarray, totals: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each term, a mask of the best run of free periods with `least` times its due, and its score."""
    seen, due, posts = (_running(values * free) for values in (counts, expected, totals))
    rows, total, total_due = np.arange(len(counts)), seen[:, -1], due[:, -1]
    walls = _running(~free) * (50 * total[:, None] + 1)
    places = np.arange(seen.shape[1])
    best, first, end = np.zeros(len(rows)), np.zeros_like(rows), np.zeros_like(rows)
    # Given the rates inside and outside, the best run is a largest sum. Three guesses are refined twice.
    for guess in 2.0, 10.0, 100.0, None, None:
        high, low = np.full(len(rows), guess or 1.0), np.ones(len(rows))
        if guess is None:
            inside, inside_due = seen[rows, end] - seen[rows, first], due[rows, end] - due[rows, first]
            low = (total - inside + 0.5) / (total_due - inside_due + 0.5)
            high = np.maximum(inside / np.maximum(inside_due, 1e-9), 1.1 * low)
        gain = seen * np.log(high / low)[:, None] - due * (high - low)[:, None] - walls
        stop = (gain - np.minimum.accumulate(gain, axis=1)).argmax(axis=1)
        start = np.where(places <= stop[:, None], gain, np.inf).argmin(axis=1)
        share = (due[rows, stop] - due[rows, start]) / total_due
        inside, rest = (
            seen[rows, stop] - seen[rows, start],
            posts[:, -1] - posts[rows, stop] + posts[rows, start],
        )
        score = _log_ratio(inside, total, share)
        high_enough = inside * (1 - share) >= MIN_RATIO * (total - inside) * share
        high_enough &= inside >= least * share * total_due
        better = (score > best) & high_enough & (rest >= MIN_REST * totals.sum())
        best[better], first[better], end[better] = score[better], start[better], stop[better]
    return (places[:-1] >= first[:, None]) & (places[:-1] < end[:, None]), best


def _running(values: np.ndarray) -> np.ndarray:
    return np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1)


def _test(
    numbers: np.ndarray,
    counts: np.ndarray,
    free: np.ndarray,
    inside: np.ndarray,
    totals: np.ndarray,
    clock: np.ndarray | None,
) -> pl.DataFrame:
    from scipy.special import betainc

    usual, guess = _usual(counts, free, totals, clock)
    posts, expected, elsewhere = (
        (counts * inside).sum(1),
        (usual * inside).sum(1),
        (counts * free).sum(1) + 0.5,
    )
    extra = np.maximum(((counts - guess) ** 2 * free).sum(1) / elsewhere - 1, 0)
    # The wildest periods are set aside, and the rest may be few, so this errs on the high side.
    dispersion = 1 + extra * (1 + 6 / np.sqrt(free.sum(1)))
    # The variance over the mean. The usual share is itself uncertain, the more so the rarer the term.
    spread = dispersion * (1 + expected / elsewhere)
    tail = betainc(posts, expected / (spread - 1), 1 - 1 / spread)
    tries = len(totals) * np.log2(len(totals))  # about how many different stretches there are to choose from
    by_number = (_usual(counts, free, np.ones(len(totals)), clock)[0] * inside).sum(1)
    first = inside.argmax(axis=1)
    columns = [
        numbers,
        first,
        first + inside.sum(axis=1) - 1,
        np.where(inside, counts - usual, -np.inf).argmax(axis=1),
        posts,
        expected,
        2 * _log_ratio(posts, posts + elsewhere, expected / (expected + elsewhere)) / dispersion,
        np.minimum(tail * tries, 1),
    ]
    large = posts >= np.maximum(np.maximum(MIN_RATIO * expected, MIN_GROWTH * by_number), MIN_POSTS)
    return pl.DataFrame([column[large] for column in columns], _SCHEMA, orient="col")
