"""Find exactly which accounts keep sharing things together, and which texts are alike, without trying all.

Each post looks up who else shared its thing within the window. A pair needs `min_count` matched posts, so an
account's `min_count - 1` most crowded posts need not look: any partner turns up through another post, and
only then are the crowded ones checked for that partner. So a viral post costs no more than its reposts.

Two sets with a Jaccard similarity of t share one of their n - ceil(t n) + 1 rarest members, so only texts
that share such a word, and are near in time, are compared (Chaudhuri, Ganti and Kaushik's prefix filter).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tweetlab.base.arrays import Rows, batches, distinct, distinct_pairs, distinct_sorted, spread
from tweetlab.base.errors import MissingData
from tweetlab.base.executor import HERE
from tweetlab.cache.tokens import is_address
from tweetlab.text.terms import count_terms
from tweetlab.text.tokenizer import Tokenizer

CROWD = 30  # matches that are quicker to list than to check one by one
MAX_COMPARISONS = 1_000_000_000
MAX_PAIRS = 3_000_000
_ADVICE = "Choose a shorter window or a higher min_count or similarity, or filter the posts."
NO_RELATIVES = pl.DataFrame(schema={"thing": pl.UInt64, "other": pl.UInt64})
_SLACK = 1e-9  # so that 9 words of 10 are 0.9, whatever the rounding
_LOW = 2**32 - 1


@dataclass(frozen=True, eq=False)
class _Index:
    """Shares in order of a group and then of time, to look up a group's shares within a window."""

    groups: np.ndarray
    cells: np.ndarray
    shares: pl.DataFrame  # share, author

    @classmethod
    def of(cls, shares: pl.DataFrame, group: pl.Expr) -> "_Index":
        shares = shares.select("share", "author", group=group).sort("group", "share")
        groups, numbers = np.unique(shares["group"].to_numpy(), return_inverse=True)
        return cls(
            np.append(groups, 2**63 - 1), numbers << 32 | shares["share"].to_numpy(), shares.drop("group")
        )

    def find(self, probes: pl.DataFrame, group: pl.Expr) -> tuple[np.ndarray, np.ndarray]:
        wanted = probes.select(group).to_series().to_numpy()
        numbers = np.searchsorted(self.groups, wanted)
        start, stop = (np.searchsorted(self.cells, numbers << 32 | probes[end].to_numpy()) for end in _ENDS)
        return start, np.where(self.groups[numbers] == wanted, stop, start)


_ENDS = "earliest", "beyond"  # the shares within a probe's window, which are numbered in time order
_THING = pl.col("thing")


def _thing_by(account: str) -> pl.Expr:
    return _THING * 2**32 + pl.col(account)


def find_pairs(
    shares: pl.DataFrame, similar: pl.DataFrame, window: int, min_count: int
) -> tuple[pl.DataFrame, int]:
    """The pairs, as count and the rows a and b of two shares that match; and all matches, both ways."""
    probes, targets = _numbered(shares, similar, window)
    start, stop = _Index.of(targets, _THING).find(probes, _THING)
    own_start, own_stop = _Index.of(targets, _thing_by("author")).find(probes, _thing_by("author"))
    others = (stop - start) - (own_stop - own_start)
    probes = probes.filter(pl.Series(others > 0)).filter(
        pl.col("post").n_unique().over("author") >= min_count
    )
    targets = targets.join(probes, on="author", how="semi")

    by_thing, by_author = _Index.of(targets, _THING), _Index.of(targets, _thing_by("author"))
    start, stop = by_thing.find(probes, _THING)
    probes = _mark_crowded(probes.with_columns(start=start, stop=stop), min_count).sort(
        "author", "share", "thing"
    )
    accounts = probes.group_by("author", maintain_order=True).agg(pl.len(), cost=_cost())
    check_comparisons(int(accounts["cost"].sum()))
    ends = np.append(0, accounts["len"].cum_sum().to_numpy())
    work = (
        probes[int(ends[run.start]) : int(ends[run.stop])] for run in batches(accounts["cost"].to_numpy())
    )
    found, count = [], 0
    for partners in HERE.map(partial(_partners, by_thing, by_author, min_count), work):
        found.append(partners)
        check_pairs((count := count + len(partners)) // 2, "accounts")
    one_way = pl.concat(found)
    back = one_way.select(author="partner", partner="author", back="count")
    pairs = one_way.filter(pl.col("author") < pl.col("partner")).join(back, on=["author", "partner"])
    return pairs.select("a", "b", count=pl.min_horizontal("count", "back")), int(others.sum())


def _numbered(shares: pl.DataFrame, similar: pl.DataFrame, window: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Probes, one for each share and each thing that it matches; and the shares that they must find."""
    times, things = shares["time"].to_numpy(), shares["thing"].unique().sort()
    numbered = shares.select(
        share=pl.int_range(pl.len()),
        post=pl.struct("part", "row").rle_id(),
        author=pl.col("author").rank("dense").cast(pl.Int64),
        thing=_THING.rank("dense").cast(pl.Int64) - 1,
        earliest=pl.Series(np.searchsorted(times, times - window)),
        beyond=pl.Series(np.searchsorted(times, times + window, "right")),
    )
    # A window that holds any of an account's repeats within one block of time holds the first or the last.
    repeat = pl.struct("thing", "author", block=pl.Series(times // max(window, 1)))
    targets = numbered.filter(repeat.is_first_distinct() | repeat.is_last_distinct())
    similar = similar.filter(pl.all_horizontal(pl.all().is_in(things.implode())))
    similar = pl.DataFrame({end.name: things.search_sorted(end).cast(pl.Int64) for end in similar})
    relatives = numbered.join(similar.group_by("thing").len(), on="thing")["len"].cast(pl.Int64).sum()
    check_pairs(int(relatives) // 2, "similar posts")
    related = numbered.join(similar, on="thing").with_columns(thing="other").drop("other")
    return pl.concat([numbered, related]).sort("thing", "share"), targets


def _mark_crowded(probes: pl.DataFrame, min_count: int) -> pl.DataFrame:
    posts = probes.group_by("author", "post").agg(size=(pl.col("stop") - pl.col("start")).sum())
    posts = posts.filter(pl.col("size") > CROWD).sort("size", "post", descending=True)
    crowded = posts.filter(pl.int_range(pl.len()).over("author") < min_count - 1)["post"]
    return probes.with_columns(crowded=pl.col("post").is_in(crowded.implode()))


def _cost() -> pl.Expr:
    return ((pl.col("stop") - pl.col("start")) * ~pl.col("crowded")).sum()


def _partners(by_thing: _Index, by_author: _Index, min_count: int, probes: pl.DataFrame) -> pl.DataFrame:
    """author, partner, count, a, b: the accounts that matched at least `min_count` of an author's posts."""
    looking, crowded = probes.filter(~pl.col("crowded")), probes.filter("crowded")
    own, found = spread(looking["start"].to_numpy(), looking["stop"].to_numpy())
    matches = looking.select("author", "post", a="share")[own].hstack(
        by_thing.shares.select(partner="author", b="share")[found]
    )
    pair = ["author", "partner"]
    matches = matches.filter(pl.col("author") != pl.col("partner")).with_columns(
        pair=pl.col("author") * 2**32 + pl.col("partner")
    )
    pairs = matches.group_by("pair").agg(pl.first(*pair, "a", "b"), count=pl.col("post").n_unique())

    spare = crowded.group_by("author").agg(spare=pl.col("post").n_unique(), checks=pl.len())
    open_pairs = pairs.join(spare, on="author").filter(pl.col("count") + pl.col("spare") >= min_count)
    more = []
    for batch in batches(open_pairs["checks"].to_numpy()):
        checks = open_pairs[batch].select("pair", *pair).join(crowded, on="author")
        start, stop = by_author.find(checks, _thing_by("partner"))
        more.append(
            checks.filter(pl.Series(stop > start)).group_by("pair").agg(more=pl.col("post").n_unique())
        )
    pairs = pairs.join(pl.concat(more), on="pair", how="left")
    pairs = pairs.select(
        pl.col(*pair, "a", "b").cast(pl.UInt32), pl.col("count") + pl.col("more").fill_null(0)
    )
    return pairs.filter(pl.col("count") >= min_count)


class TooMany(MissingData):
    """A report skips the search, as it would one that the posts cannot support."""


def check_comparisons(count: int) -> None:
    if count > MAX_COMPARISONS:
        raise TooMany(f"This needs {count:,} comparisons, over the limit of {MAX_COMPARISONS:,}. {_ADVICE}")


def check_pairs(count: int, what: str) -> None:
    if count > MAX_PAIRS:
        raise TooMany(f"This finds more pairs of {what} than the limit of {MAX_PAIRS:,}. {_ADVICE}")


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
    is_word = terms.to_frame("term").select(~is_address()).to_series().to_numpy().take(tokens)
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
