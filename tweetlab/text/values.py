"""The hashtags, mentions, emoji, links and the like that posts use, as they are counted."""

import polars as pl

from tweetlab.text.emoji import emoji
from tweetlab.text.entities import fold_tag
from tweetlab.text.links import clean_links, domains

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


def same_value(what: str) -> pl.Expr:
    """What the spellings of one value have in common."""
    value = pl.col("value")
    return {"hashtags": fold_tag(value), "mentions": value.str.to_lowercase()}.get(what, value).alias("same")
