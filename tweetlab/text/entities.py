"""Hashtags, mentions and links as Polars expressions, found by the tokenizer's rules."""

from functools import partial

import numpy as np
import polars as pl

from tweetlab.text.rules import UNSPACED, normalize_tag, scan

__all__ = ["fold_tag", "hashtags", "mentions", "normalize_tag", "urls", "without_clipped_end"]

_CLIPPED_END = (
    rf"(?:https?:\S*|[\w-]+\.[a-z]+/\S*|[#＃]\w*|[@＠][\w.@-]*|[[\w'’]--[{UNSPACED}\ufe0f\u20e3]]*)"
    r"(?:…| ?\.\.\.)(?:\s+https?://\S+)?\s*$"
)


def hashtags(text: pl.Expr) -> pl.Expr:
    """Each text's hashtags as a list, spelled as written.

    >>> pl.select(hashtags(pl.lit("＃Rain, #1 a.com/#top #雨"))).item().to_list()
    ['#Rain', '#雨']
    """
    return _entities(text, "hashtag", "[#＃]")


def mentions(text: pl.Expr) -> pl.Expr:
    """Each text's mentions as a list, spelled as written.

    >>> pl.select(mentions(pl.lit("@Ann: ask @bo.bsky.social, not cy@example.com"))).item().to_list()
    ['@Ann', '@bo.bsky.social']
    """
    return _entities(text, "mention", "[@＠]")


def urls(text: pl.Expr) -> pl.Expr:
    """Each text's links as a list, spelled as written.

    >>> pl.select(urls(pl.lit("(see https://example.com/A)."))).item().to_list()
    ['https://example.com/A']
    """
    return _entities(text, "url", r"\.[\w-]")


def _entities(text: pl.Expr, kind: str, clue: str) -> pl.Expr:
    find = partial(_find, kind=kind, clue=clue)
    return text.cast(pl.String).map_batches(find, pl.List(pl.String), is_elementwise=True)


def _find(texts: pl.Series, kind: str, clue: str) -> pl.Series:
    """The tokens of one kind in each text. Only chunks that match `clue` can hold one."""
    from tweetlab.text.chunks import Rows, distinct, plain_kind, plain_token, split_chunks

    unique_texts, text_of_post = distinct(
        pl.select(pl.when(texts.str.contains(clue)).then(texts).otherwise(pl.lit(""))).to_series()
    )
    chunks, text_chunks = split_chunks(unique_texts)
    table = pl.DataFrame({"chunk": chunks}).with_row_index().filter(pl.col("chunk").str.contains(clue))
    table = table.with_columns(token=plain_token(pl.col("chunk")))
    token = pl.col("token")
    plain = table.drop_nulls().filter(plain_kind(token) == kind).select("index", "token")
    others = [
        (index, spelling)
        for index, chunk, _ in table.filter(token.is_null()).iter_rows()
        for found, spelling in scan(chunk)
        if found == kind
    ]
    tokens = pl.concat([plain, pl.DataFrame(others, plain.schema, orient="row")]).sort(
        "index", maintain_order=True
    )
    chunk_tokens = Rows.of_lengths(
        np.bincount(tokens["index"], minlength=len(chunks)), np.arange(tokens.height)
    )
    return text_chunks.expand(chunk_tokens).take(text_of_post).to_lists(tokens["token"])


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
