"""The terms and tags that surged: when, how strongly, and which surged together."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.analysis.bursts.bins import choose_bins, common_terms, count_by_bin
from tweetlab.analysis.bursts.events import describe
from tweetlab.analysis.bursts.scan import MIN_POSTS, find_surges
from tweetlab.analysis.numbered import numbered_parts
from tweetlab.analysis.significance import check_fraction, q_values
from tweetlab.analysis.timeline import describe_period
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import to_pandas
from tweetlab.corpus.lexicon import lexicon_of
from tweetlab.errors import MissingData
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

MIN_PERIODS = 6
_CELLS = 1_000_000  # terms x periods that one task holds


def bursts(
    corpus: Corpus,
    every: str | None = None,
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
    check_fraction("q", q)
    bins, lexicon = choose_bins(corpus, every, tz), lexicon_of(corpus, tokenizer)
    if len(bins.posts) < MIN_PERIODS:
        raise MissingData(
            f"Bursts need posts in at least {MIN_PERIODS} periods."
            f" Counted by the {describe_period(bins.period)}, these are in {len(bins.posts)}."
        )
    parts = numbered_parts(corpus, lexicon)
    numbers = common_terms(parts, lexicon, MIN_POSTS)
    counts = count_by_bin(parts, bins, numbers)
    step = max(_CELLS // len(bins.posts), 1)
    blocks = ((numbers[at : at + step], counts[at : at + step]) for at in range(0, len(numbers) + 1, step))
    found = pl.concat(
        parallel.run(partial(find_surges, bins.posts, bins.clock), blocks, scheduler=corpus.scheduler)
    )
    found = found.with_columns(q=q_values(found["p"].to_numpy(), len(numbers))).filter(pl.col("q") <= q)
    found = found.sort(pl.col("strength").round(6), "number", "first", descending=[True, False, False])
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
    result = to_pandas(describe(table, parts, lexicon))
    result.attrs = {"every": bins.period, "terms": len(numbers), "daily_cycle": bins.clock is not None}
    return result


def term_timeline(
    corpus: Corpus,
    terms: list[str],
    every: str | None = None,
    tz: str | None = "UTC",
    tokenizer: Tokenizer | None = None,
) -> "pd.DataFrame":
    """For each term, as `bursts` gives it, and each period with posts: term, time, posts, share.

    >>> import tweetlab as tl
    >>> tl.term_timeline(tl.load(tl.SAMPLE), ["#hail"], "6h").query("posts > 0")["time"].dt.hour.tolist()
    [6]
    """
    bins, lexicon = choose_bins(corpus, every, tz), lexicon_of(corpus, tokenizer)
    terms, known = [terms] if isinstance(terms, str) else list(terms), lexicon.vocabulary["term"]
    columns = known.is_in(terms).arg_true()
    number_of = dict(zip(known.gather(columns), lexicon.term_numbers[columns.to_numpy()], strict=True))
    numbers, places = np.unique([number_of.get(term, -1) for term in terms], return_inverse=True)
    posts = count_by_bin(numbered_parts(corpus, lexicon), bins, numbers).toarray()[places]
    table = pl.DataFrame({"term": terms}, {"term": pl.String}).join(
        bins.starts.to_frame("time"), how="cross", maintain_order="left_right"
    )
    return to_pandas(table.with_columns(posts=posts.ravel(), share=(posts / bins.posts).ravel()))
