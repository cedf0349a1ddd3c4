"""Pairs of terms that follow each other more often than chance would have it."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.analysis.concordance import terms_of_word
from tweetlab.analysis.evidence import any_text, commonest, sample_posts
from tweetlab.analysis.numbered import is_address, numbered_parts, term_names
from tweetlab.analysis.significance import check_positive, g_squared, p_of_g_squared, q_values
from tweetlab.analysis.voices import count_voices, voices_of_each
from tweetlab.corpus.arguments import as_count
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import add_counts, to_pandas
from tweetlab.corpus.lexicon import lexicon_of
from tweetlab.errors import TweetlabError
from tweetlab.text.chunks import Rows, distinct
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

_PAIRS = {"number": pl.Int32, "next": pl.Int32, "authors": pl.Int64}


def collocations(
    corpus: Corpus,
    term: str | None = None,
    n: int | None = 50,
    tokenizer: Tokenizer | None = None,
    *,
    min_authors: int = 3,
) -> "pd.DataFrame":
    """The strongest two-word phrases: phrase, first, second, authors, expected, pmi, g2, q, example.

    Stop words between the two are passed over. Accounts are counted as in `compare`. Without a `term`, only
    words are paired; with one, its neighbours may be tags and emoji too.

    >>> import tweetlab as tl
    >>> tl.collocations(tl.load(tl.SAMPLE), "socks", n=1)["phrase"].tolist()
    ['wet socks']
    """
    check_positive("min_authors", min_authors)
    limit, lexicon = as_count(n), lexicon_of(corpus, tokenizer)
    names, parts = term_names(lexicon), numbered_parts(corpus, lexicon)
    pairable = ~is_address(names)
    if term is None:
        pairable &= names.str.contains(r"^\p{L}")
    elif not isinstance(term, str) or len(term.split()) != 1:
        raise TweetlabError(f"term={term!r} is not one word. For a phrase, use keyword_in_context.")
    else:
        own = names.is_in(terms_of_word(term.strip(), lexicon))
        pairable |= own
    counts = count_voices(parts, lexicon, partial(_count_pairs, pairable.to_numpy()), add_counts)
    table = _tested(counts, min_authors)
    if term is not None:
        table = table.filter(own.gather(table["number"]) | own.gather(table["next"]))
    table = table.sort("g2", "number", "next", descending=[True, False, False]).slice(0, limit)

    sample = sample_posts(parts, table.select("number", "next"))
    words = lexicon.vocabulary["word"]
    sample = sample.with_columns(
        phrase=words.gather(sample["column"]) + " " + words.gather(sample["next_column"])
    )
    found = sample.group_by("query", maintain_order=True).agg(
        pl.col("phrase").get(commonest("phrase")), example=any_text()
    )
    return to_pandas(
        table.select(
            found["phrase"],
            names.gather(table["number"]).alias("first"),
            names.gather(table["next"]).alias("second"),
            pl.exclude("number", "next"),
            found["example"],
        )
    )


def _count_pairs(pairable: np.ndarray, voices: np.ndarray, terms: Rows) -> pl.DataFrame:
    post, usable = np.repeat(np.arange(len(voices), dtype=np.int32), terms.lengths), pairable[terms.values]
    places = np.flatnonzero((post[:-1] == post[1:]) & usable[:-1] & usable[1:])
    pairs, numbers = distinct(
        pl.Series(terms.values[places].astype(np.int64) << 32 | terms.values[places + 1])
    )
    counts = {"authors": voices_of_each(voices[post[places]], numbers)}
    return pl.DataFrame({"number": pairs // 2**32, "next": pairs % 2**32, **counts}, _PAIRS)


def _tested(pairs: pl.DataFrame, min_authors: int) -> pl.DataFrame:
    """The pairs that are commoner than their halves predict. Each is tested against all other pairs."""
    first, second, authors = (column.to_numpy() for column in pairs)
    kept, total = authors >= min_authors, int(authors.sum())
    leading, trailing = (np.bincount(half, authors)[half[kept]] for half in (first, second))
    both, expected = authors[kept], leading * trailing / max(total, 1)
    g2 = g_squared(both, trailing - both, leading, total - leading)
    figures = {"expected": expected, "pmi": np.log2(both / expected), "g2": g2}
    # Every pair that was seen had its chance to be common, so all count as tests.
    table = pairs.filter(pl.Series(kept)).with_columns(**figures, q=q_values(p_of_g_squared(g2), len(pairs)))
    return table.filter(pl.col("authors") > pl.col("expected"))
