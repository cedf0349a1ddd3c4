"""Many texts at once: their distinct chunks between spaces, and a shortcut past the rules for plain ones."""

import numpy as np
import polars as pl

from tweetlab.base.arrays import Rows, distinct, slices, to_arrow
from tweetlab.text.rules import SPACED_LINK

# Work on a slice at a time stays in the processor's cache, and reuses its memory.
_SLICE_BYTES = 2 << 20

# Letters that need no normalising, and that Polars and Python lower-case alike.
_LETTER = "A-Za-zÀ-ÖØ-öø-įĲ-ſƠơƯưȘ-țẠ-ỹά-ώЀ-џא-תء-يپچژکگی가-힣"
_WORD = rf"[0-9{_LETTER}]+(?:_+[0-9{_LETTER}]+)*(?:'[{_LETTER}]+)?|[अ-नप-रलव-ह][ँ-ःअ-नप-रलव-हा-्]*"
_TOKEN = rf"{_WORD}|#[{_LETTER}][0-9_{_LETTER}]*|@[A-Za-z0-9_]+|https?://t\.co/[A-Za-z0-9]+"
_BEFORE, _AFTER = "\"'(“‘", "\"'.,!?)”’"
_PLAIN = f"^[{_BEFORE}]*(?:{_TOKEN})[{_AFTER}]*[:;]?$"


def plain_token(chunk: pl.Expr) -> pl.Expr:
    """The token of a chunk that is one ordinary token amid punctuation, as `rules.scan` spells it; else null.

    Nine distinct chunks in ten are such, and Polars reads them many times as fast as Python does.
    """
    bare = chunk.str.strip_chars_start(_BEFORE).str.strip_chars_end(_AFTER + ":;")
    return pl.when(chunk.str.contains(_PLAIN)).then(bare)


def plain_kind(token: pl.Expr) -> pl.Expr:
    """The kind of a `plain_token`."""
    return (
        pl.when(token.str.starts_with("#"))
        .then(pl.lit("hashtag"))
        .when(token.str.starts_with("@"))
        .then(pl.lit("mention"))
        .when(token.str.contains("/", literal=True))
        .then(pl.lit("url"))
        .otherwise(pl.lit("word"))
    )


def rejoined_column(texts: pl.Series) -> pl.Series:
    """`rules.rejoined` for a column."""
    return texts.str.replace_all(SPACED_LINK, "${1}${2}") if texts.str.contains(SPACED_LINK).any() else texts


def split_chunks(texts: pl.Series) -> tuple[pl.Series, Rows]:
    """The distinct chunks of some texts, and each text as a row of their numbers.

    Only spaces and new lines divide here. The rules divide a chunk at any other white space that it holds.
    """
    lengths, found, places = [], [], []
    for start, stop in slices(np.cumsum(texts.str.len_bytes().to_numpy()), _SLICE_BYTES):
        lists = rejoined_column(texts[start:stop]).str.replace_all("\n", " ", literal=True).str.split(" ")
        chunks, numbers = distinct(lists.explode())
        lengths.append(lists.list.len().to_numpy())
        found.append(pl.Series(to_arrow(chunks)))  # a copy, which lets go of the slice
        places.append(numbers)
    chunks, merged = distinct(pl.concat(found, rechunk=True))
    renumbering = np.split(merged, np.cumsum([*map(len, found)])[:-1])
    values = np.concatenate([new.take(old) for old, new in zip(places, renumbering, strict=True)])
    return chunks, Rows.of_lengths(np.concatenate(lengths), values)
