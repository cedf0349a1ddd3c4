"""The commonest hashtags, mentions, emoji, links and domains."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from tweetlab.corpus.arguments import Names, as_count, as_tags
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import add_counts, to_pandas
from tweetlab.errors import check_choice
from tweetlab.text.emoji import emoji
from tweetlab.text.entities import fold_tag
from tweetlab.text.links import clean_links, domains

if TYPE_CHECKING:
    import pandas as pd

SOURCE_COLUMNS = {
    "hashtags": "hashtags",
    "mentions": "mentions",
    "emoji": "text",
    "domains": "urls",
    "urls": "urls",
    "languages": "lang",
    "kinds": "kind",
}
# Formats that list no entities leave a post's own picture among its links.
OWN_MEDIA = (
    r"(?i-u)^(?:https?://)?(?:pic\.(?:twitter|x)\.com/"
    r"|(?:\w+\.)?(?:twitter|x)\.com/\w+/status(?:es)?/\d+/(?:photo|video)/)"
)
_EMOJI_SIGN = r"[\p{Extended_Pictographic}\p{Regional_Indicator}\u20e3]"


def top(corpus: Corpus, what: str = "hashtags", n: int | None = 10) -> "pd.DataFrame":
    """The commonest hashtags, mentions, emoji, domains, urls, languages or kinds: value, count.

    Each use counts. Hashtags and mentions count together across case, under their commonest spelling.

    >>> import tweetlab as tl
    >>> tl.top(tl.load(tl.SAMPLE), "hashtags", n=2)["value"].tolist()
    ['#rain', '#snow']
    """
    check_choice("what", what, SOURCE_COLUMNS)
    limit = as_count(n)
    if what == "languages":
        corpus.require("lang")
    counts = corpus.reduce(partial(count_values, what=what), add_counts, [SOURCE_COLUMNS[what]])
    table = to_pandas(rank_values(counts, what, limit))
    table.attrs = {"what": what}
    return table


def choose_tags(corpus: Corpus, tags: Names = None, n: int = 3) -> list[str]:
    """The tags given, in one spelling, or else the `n` commonest.

    >>> import tweetlab as tl
    >>> corpus = tl.load(tl.SAMPLE)
    >>> tl.choose_tags(corpus, "Hail, 2024"), tl.choose_tags(corpus, n=2)
    (['#hail', '#2024'], ['#rain', '#snow'])
    """
    return as_tags(tags) or as_tags(top(corpus, "hashtags", n)["value"])


def find_values(posts: pl.DataFrame, what: str) -> pl.DataFrame:
    """row, value: each use of a hashtag, an emoji and so on, with the place of its post."""
    uses, value = posts.select(value=SOURCE_COLUMNS[what]).with_row_index("row"), pl.col("value")
    if what == "emoji":  # each test is several times quicker than the next, and passes few texts on
        uses = uses.filter(value.str.len_bytes() != value.str.len_chars())
        uses = uses.filter(value.str.contains(_EMOJI_SIGN)).with_columns(value=emoji(value))
    if uses["value"].dtype == pl.List:
        uses = uses.explode("value")
    uses = uses.drop_nulls().cast({"value": pl.String})
    if what in ("urls", "domains"):
        uses = uses.filter(~value.str.contains(OWN_MEDIA))
        uses = uses.with_columns((clean_links if what == "urls" else domains)(uses["value"])).drop_nulls()
    return uses


def count_values(posts: pl.DataFrame, what: str) -> pl.DataFrame:
    """value, count for some posts, with each spelling apart. Such tables add with `add_counts`."""
    return find_values(posts, what)["value"].value_counts().cast({"count": pl.Int64})


def same_value(what: str) -> pl.Expr:
    """What the spellings of one value have in common."""
    value = pl.col("value")
    return {"hashtags": fold_tag(value), "mentions": value.str.to_lowercase()}.get(what, value).alias("same")


def rank_values(counts: pl.DataFrame, what: str, limit: int | None) -> pl.DataFrame:
    """Merge the spellings of a tag or a mention, and put the largest first, ties in order of value."""
    order = partial(pl.LazyFrame.sort, by=["count", "value"], descending=[True, False])
    rows = counts.lazy()
    if what in ("hashtags", "mentions"):
        rows = order(rows).group_by(same_value(what)).agg(pl.first("value"), pl.sum("count")).drop("same")
    return order(rows).slice(0, limit).collect()
