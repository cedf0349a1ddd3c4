"""Hashtags, mentions and links in many texts at once, found by the tokenizer's rules."""

import numpy as np
import polars as pl

from tweetlab.base.arrays import Rows, distinct_items
from tweetlab.text.chunks import plain_kind, plain_token, rejoined_column
from tweetlab.text.rules import UNSPACED, normalize_tag, scan

_CANDIDATE = r"[^\t-\r ]*(?:[#@＃＠]|\.[A-Za-z0-9_\-[^\x00-\x7f]])[^\t-\r ]*"  # no other chunk can hold one
_CLIPPED_END = (
    rf"(?:https?:\S*|[\w-]+\.[a-z]+/\S*|[#＃]\w*|[@＠][\w.@-]*|[[\w'’]--[{UNSPACED}\ufe0f\u20e3]]*)"
    r"(?:…| ?\.\.\.)(?:\s+https?://\S+)?\s*$"
)


def find_entities(texts: pl.Series) -> pl.DataFrame:
    """Each text's hashtags, mentions and urls, as lists, spelled as written.

    >>> find_entities(pl.Series(["＃Rain, #1 (see a.com/#top) @bo.bsky.social, not cy@example.com"])).row(0)
    (['#Rain'], ['@bo.bsky.social'], ['a.com/#top'])
    """

    texts = rejoined_column(texts.cast(pl.String).fill_null(""))
    chunks, text_chunks = distinct_items(texts.str.extract_all(_CANDIDATE))
    token = pl.col("token")
    table = pl.DataFrame({"chunk": chunks}).with_row_index().with_columns(token=plain_token(pl.col("chunk")))
    plain = table.drop_nulls().select("index", kind=plain_kind(token), token=token)
    others = [
        (index, *pair)
        for index, chunk, _ in table.filter(token.is_null()).iter_rows()
        for pair in scan(chunk)
    ]
    tokens = pl.concat([plain, pl.DataFrame(others, plain.schema, orient="row")]).sort(
        "index", maintain_order=True
    )

    def lists(kind: str) -> pl.Series:
        own = tokens.filter(kind=kind)
        chunk_tokens = Rows.of_lengths(np.bincount(own["index"], minlength=len(chunks)), np.arange(len(own)))
        return text_chunks.expand(chunk_tokens).to_lists(own["token"])

    return pl.DataFrame({f"{kind}s": lists(kind) for kind in ("hashtag", "mention", "url")})


def fold_tag(tag: pl.Expr) -> pl.Expr:
    """`normalize_tag` for a column of tags. For a list column, use it inside `list.eval`.

    >>> pl.select(fold_tag(pl.lit("Straße"))).item()
    '#strasse'
    """
    return tag.cast(pl.String).map_batches(_fold, pl.String, is_elementwise=True)


def _fold(tags: pl.Series) -> pl.Series:
    # Polars lower-cases but cannot case-fold, which differs outside ASCII.
    unusual = tags.filter(tags.str.contains("[^!-~]")).unique()
    folded = pl.Series([normalize_tag(tag) for tag in unusual], dtype=pl.String)
    usual = "#" + tags.str.strip_chars_start("#").str.to_lowercase()
    return tags.replace_strict(unusual, folded, default=usual) if len(unusual) else usual


def without_clipped_end(text: pl.Expr, truncated: pl.Expr) -> pl.Expr:
    """The text without the word, tag or link that was cut in two, or the permalink that X puts after it.

    >>> pl.select(without_clipped_end(pl.lit("Rain tomor… https://t.co/a"), pl.lit(True))).item()
    'Rain '
    """
    return pl.coalesce(pl.when(truncated).then(text).str.replace(_CLIPPED_END, ""), text)
