"""The terms and tags that surged: when, how strongly, and which surged together. Arrays are terms x periods.

A term's best stretch is the one with the highest likelihood ratio (Kulldorff's scan statistic, 1997). It is
set aside and the next is sought. What remains gives the term's usual share and how widely it varies, and
each stretch is then tested against a negative binomial with that mean and spread.
"""

import datetime as dt
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.analysis.examples import commonest, sample_posts
from tweetlab.analysis.significance import q_values
from tweetlab.base.arguments import Duration, Length, as_count, as_number, as_period, as_zone
from tweetlab.base.arrays import distinct_sorted
from tweetlab.base.errors import MissingData, TweetlabError
from tweetlab.base.frames import to_pandas
from tweetlab.cache.parts import Parts
from tweetlab.cache.periods import count_by_period, moments, suitable_period, time_span, without_strays
from tweetlab.cache.tokens import ALL, PartTokens, Tokens
from tweetlab.corpus.loading import Posts, as_corpus, parts_of
from tweetlab.readers.schema import TIME
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

MIN_PERIODS = 6
_CELLS = 1_000_000  # terms x periods that one task holds
MAX_PERIODS = 50_000
_DAY = 86_400
WORDS = 4
SHARED = 0.3  # of a burst's posts, which must be in an event for the burst to be part of it
MIN_POSTS = 8
MIN_RATIO = 2.0  # of the share
MIN_GROWTH = 1.5  # of the number of posts: a share also rises when other posts go missing
MIN_REST = 0.2  # of all posts, which must lie outside a term's bursts to show what is usual
_WORTH_TESTING = 10.0  # a log-likelihood ratio that no test would accept less than
_SCHEMA = {"number": pl.Int32, "first": pl.Int64, "last": pl.Int64, "peak": pl.Int64} | dict.fromkeys(
    ["posts", "expected", "strength", "p"], pl.Float64
)


def bursts(
    corpus: Posts,
    every: Length | None = None,
    tz: str | None = "UTC",
    tokenizer: Tokenizer | None = None,
    *,
    q: float = 0.01,
) -> "pd.DataFrame":
    """The stretches in which a term's share of the posts at least doubled, the strongest first.

    Columns: term, word, start, end (exclusive), peak, posts, expected, ratio, strength, q, event, one_text,
    one_account, example, example_author. Bursts in much the same posts share an `event`. `one_text` and
    `one_account` are the shares of the posts that the commonest text and the busiest account make up.
    `every` is the period that is counted by, chosen from the span if None; `q` is the false discovery rate.

    >>> import tweetlab as tl
    >>> flood = tl.bursts(tl.load(tl.SAMPLE)).iloc[0]
    >>> flood["term"], f"{flood['start']:%d %b %H:%M} to {flood['end']:%H:%M}"
    ('#flood', '16 Jan 14:00 to 17:00')
    """
    q = as_number("q", q, most=1)
    corpus = as_corpus(corpus)
    span = time_span(parts_of(corpus))
    if span and span != time_span(parts_of(corpus), strays=True):  # or else a burst would span the silence
        corpus = corpus.where(pl.col("created_at").is_between(*span))
    bins, tokens = choose_bins(parts_of(corpus), every, tz), corpus.tokens(tokenizer)
    if len(bins.posts) < MIN_PERIODS:
        raise MissingData(
            f"Bursts need posts in at least {MIN_PERIODS} periods."
            f" Counted by the {bins.period}, these are in {len(bins.posts)}."
        )
    columns, uses = tokens.lexicon.by_term(tokens.uses()[ALL])
    numbers = tokens.lexicon.term_numbers[columns[uses >= MIN_POSTS]]
    counts = count_by_bin(tokens, bins, numbers)
    step = max(_CELLS // len(bins.posts), 1)
    blocks = ((numbers[at : at + step], counts[at : at + step]) for at in range(0, len(numbers) + 1, step))
    found = pl.concat(tokens.executor.map(partial(find_surges, bins.posts, bins.clock), blocks))
    found = found.with_columns(q=q_values(found["p"].to_numpy(), len(numbers))).filter(pl.col("q") <= q)
    terms = tokens.lexicon.spell(tokens.lexicon.first_columns(found["number"].to_numpy()))["term"]
    found = found.with_columns(terms).sort(
        pl.col("strength").round(6), "term", "first", descending=[True, False, False]
    )
    table = found.select(
        "number",
        bins.starts.gather(found["first"]).alias("start"),
        bins.ends.gather(found["last"]).alias("end"),
        bins.starts.gather(found["peak"]).alias("peak"),
        pl.col("posts").cast(pl.Int64),
        "expected",
        (pl.col("posts") / pl.col("expected")).alias("ratio"),
        "strength",
        "q",
    )
    result = to_pandas(describe(table, tokens))
    result.attrs = {"every": bins.period.code, "terms": len(numbers), "daily_cycle": bins.clock is not None}
    return result


def term_timeline(
    corpus: Posts,
    terms: list[str],
    every: Length | None = None,
    tz: str | None = "UTC",
    tokenizer: Tokenizer | None = None,
) -> "pd.DataFrame":
    """For each term, as `bursts` gives it, and each period with posts: term, time, posts, share.

    >>> import tweetlab as tl
    >>> tl.term_timeline(tl.load(tl.SAMPLE), ["#hail"], "6h").query("posts > 0")["time"].dt.hour.tolist()
    [6]
    """
    corpus = as_corpus(corpus)
    bins, tokens = choose_bins(parts_of(corpus), every, tz), corpus.tokens(tokenizer)
    terms = [terms] if isinstance(terms, str) else list(terms)
    numbers, places = np.unique(tokens.lexicon.numbers_of(terms), return_inverse=True)
    posts = count_by_bin(tokens, bins, numbers).toarray()[places]
    table = pl.DataFrame({"term": terms}, {"term": pl.String}).join(
        bins.starts.to_frame("time"), how="cross", maintain_order="left_right"
    )
    return to_pandas(table.with_columns(posts=posts.ravel(), share=(posts / bins.posts).ravel()))


@dataclass(frozen=True, eq=False)
class Bins:
    """The periods that hold posts. The others say nothing about shares, so a gap is simply absent."""

    period: Duration
    starts: pl.Series
    posts: np.ndarray

    @property
    def ends(self) -> pl.Series:
        return self.starts.dt.offset_by(self.period.code)

    @property
    def clock(self) -> np.ndarray | None:
        """Each period's place in its day, if there are days enough to show a daily cycle."""
        seconds, times = int(self.period.seconds), self.starts.dt.epoch("s").to_numpy()
        if seconds >= _DAY or np.ptp(times[without_strays(times, times + seconds, self.posts)]) < 1.5 * _DAY:
            return None
        places = self.starts.dt.time().cast(pl.Int64).to_numpy() // (seconds * 10**9)
        return np.unique(places, return_inverse=True)[1]


def choose_bins(parts: Parts, every: Length | None, tz: str | None) -> Bins:
    parts.require("created_at")
    zone = as_zone(tz).key
    period = _suitable(parts) if every is None else as_period(every)
    counts = count_by_period(parts, period, zone)
    if len(counts) > MAX_PERIODS:
        raise TweetlabError(
            f"every={period.code!r} gives {len(counts):,} periods, over the limit of {MAX_PERIODS:,}."
            " Choose a longer period, or filter by time."
        )
    return Bins(period, counts["time"], counts["posts"].to_numpy())


def count_by_bin(tokens: Tokens, bins: Bins, numbers: np.ndarray) -> "csr_array":
    """Terms x periods: the posts that use each of the terms, whose numbers are in order."""
    return tokens.executor.reduce(partial(_count_part, bins, numbers), operator.add, tokens.parts)


def _suitable(parts: Parts) -> Duration:
    """A period that holds about a hundred posts, or fewer if that leaves too few periods."""
    counts = moments(parts)
    if counts.is_empty():
        return suitable_period(None)
    running = counts["posts"].cum_sum()  # thin ends say little of how dense the rest is
    first, last = (
        counts["time"][running.search_sorted(math.ceil(running[-1] * end))] for end in (0.01, 0.99)
    )
    return suitable_period(
        (first, last + dt.timedelta(seconds=10)), most=min(max(running[-1] // 100, 100), 1000)
    )


def _count_part(bins: Bins, numbers: np.ndarray, part: PartTokens) -> "csr_array":
    from scipy.sparse import csr_array

    posts = part.part.read(pl.col("created_at").dt.epoch("us"), numbered=True).drop_nulls()
    periods = (
        np.searchsorted(bins.starts.dt.epoch("us").to_numpy(), posts["created_at"].to_numpy(), "right") - 1
    )
    wanted = np.isin(part.numbers, numbers.astype(np.int64), kind="table")
    places = np.full(len(wanted), -1)
    places[wanted] = np.searchsorted(numbers, part.numbers[wanted])
    # With the posts in time order, sorting the (term, post) pairs also sorts the (term, period) cells.
    order = np.argsort(periods, kind="stable")
    tokens = part.tokens(posts["row"].to_numpy())
    pairs = (places << 32).take(tokens.values) | np.repeat(np.argsort(order, kind="stable"), tokens.lengths)
    pairs = distinct_sorted(pairs[pairs >= 0])
    cells = (pairs >> 32).astype(np.int32), periods[order].astype(np.int32).take(pairs & 0xFFFFFFFF)
    return csr_array((np.ones(len(pairs), np.int32), cells), shape=(len(numbers), len(bins.posts)))


def describe(table: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """The bursts with their terms, and what a sample of each one's posts shows."""
    queries = table.select("number", since=pl.col("start").cast(TIME), until=pl.col("end").cast(TIME))
    sample = sample_posts(tokens, queries)
    found = sample.group_by("query", maintain_order=True).agg(
        pl.col("column").get(commonest("column")),
        example=pl.col("text").get(commonest("text")),
        example_author=pl.col("writer").get(commonest("text")),
        one_text=pl.col("text").unique_counts().max() / pl.len(),
        one_account=pl.col("author_id").drop_nulls().unique_counts().max() / pl.len(),
    )
    events = pl.Series("event", _events(sample, found["example"].to_list()), pl.Int64)
    return pl.DataFrame(
        [
            *tokens.lexicon.spell(found["column"]),
            *table.drop("number"),
            events,
            *found.select("one_text", "one_account", "example", "example_author"),
        ]
    )


def _events(sample: pl.DataFrame, examples: Sequence[str]) -> np.ndarray:
    """From the strongest burst down: each joins the event that has its example, or enough of its posts."""
    links = (
        sample.select("query", "queries", size=pl.len().over("query"))
        .with_row_index("post")
        .explode("queries")
    )
    starts = np.searchsorted(links["query"].to_numpy(), np.arange(len(examples) + 1))
    posts, others, sizes = (links[name].to_numpy().astype(np.int64) for name in ("post", "queries", "size"))
    events, by_example = np.zeros(len(examples), np.int64), dict[str, int]()
    for burst, example in enumerate(examples):
        own = slice(starts[burst], starts[burst + 1])
        held = np.bincount(distinct_sorted(events[others[own]] << 32 | posts[own]) >> 32)
        held[0] = 0  # bursts that have no event yet
        if example in by_example:
            events[burst] = by_example[example]
        elif held.max() >= SHARED * sizes[own.start]:
            events[burst] = held.argmax()
        else:
            events[burst] = by_example[example] = len(by_example) + 1
    return events


def burst_events(bursts: "pd.DataFrame", n: int | None = 8) -> "pd.DataFrame":
    """The `n` events of `bursts` with most posts beyond the usual, in time order.

    `words` are its few largest terms apart from links and numbers, and the rest is the row of the first.

    >>> import tweetlab as tl
    >>> tl.burst_events(tl.bursts(tl.load(tl.SAMPLE)), n=1)["words"][0][:1]
    ['#flood']
    """
    import pandas as pd

    if not {"event", "word", "posts", "expected"} <= set(getattr(bursts, "columns", [])):
        raise TweetlabError("This takes the table that tl.bursts returns.")
    largest = bursts.loc[(bursts["expected"] - bursts["posts"]).sort_values(kind="stable").index]
    wordy = largest[~largest["word"].str.contains(r"^(?:\d+|[a-z]|rt)$|\w/")].drop_duplicates(
        ["event", "word"]
    )
    wordy = wordy.groupby("event").head(WORDS).sort_values("strength", ascending=False, kind="stable")
    words = wordy.groupby("event")["word"].agg(list)
    events = pd.concat([wordy, largest]).drop_duplicates("event")
    events = events[events["event"].isin(largest["event"].unique()[: as_count(n)])]
    named = [words.get(event, [word]) for event, word in zip(events["event"], events["word"], strict=True)]
    return events.assign(words=named).sort_values(["start", "peak", "event"]).reset_index(drop=True)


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
