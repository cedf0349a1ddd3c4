"""Many texts at once: their distinct chunks between spaces, and a shortcut past the rules for plain ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]

# Letters that need no normalising, and that Polars and Python lower-case alike.
_LETTER = "A-Za-zÀ-ÖØ-öø-įĲ-ſƠơƯưȘ-țẠ-ỹά-ώЀ-џא-תء-يپچژکگی가-힣"
_WORD = rf"[0-9{_LETTER}]+(?:'[{_LETTER}]+)?|[अ-नप-रलव-ह][ँ-ःअ-नप-रलव-हा-्]*"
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


@dataclass(frozen=True)
class Rows:
    """Lists of integers laid end to end: row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Integers
    values: Integers

    @classmethod
    def of_lengths(cls, lengths: Integers, values: Integers) -> "Rows":
        offsets = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, values)

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def take(self, rows: Integers) -> "Rows":
        """The rows with these numbers, in this order."""
        lengths = self.lengths.take(rows)
        offsets = Rows.of_lengths(lengths, rows).offsets
        places = np.repeat(self.offsets.take(rows) - offsets[:-1], lengths)
        places += np.arange(len(places), dtype=np.int32)
        return Rows(offsets, self.values.take(places))

    def expand(self, parts: "Rows") -> "Rows":
        """Each row with every value replaced by the row of `parts` that has that number."""
        taken = parts.take(self.values)
        return Rows(taken.offsets[self.offsets], taken.values)

    def to_lists(self, items: pl.Series) -> pl.Series:
        """The rows as lists of the `items` that their values number."""
        offsets = _arrow(pl.Series(self.offsets, dtype=pl.Int64))
        return pl.Series(pa.LargeListArray.from_arrays(offsets, _arrow(items.gather(self.values))))


def _arrow(series: pl.Series) -> Any:
    return series.to_arrow(compat_level=pl.CompatLevel.oldest())


def _encode(arrow: Any) -> tuple[pl.Series, Integers]:
    encoded = arrow.dictionary_encode()
    return pl.Series(encoded.dictionary), pl.Series(encoded.indices).to_numpy()


def distinct(values: pl.Series) -> tuple[pl.Series, Integers]:
    """The distinct values in order of first appearance, and each value's place among them. No nulls."""
    return _encode(_arrow(values))


def distinct_pairs(first: Integers, second: Integers) -> tuple[Integers, Integers, Integers]:
    """The two halves of the distinct pairs, and each pair's place among them."""
    keys, places = distinct(pl.Series(first.astype(np.int64) << 32 | second))
    pairs = keys.to_numpy()
    return pairs >> 32, pairs & 0xFFFFFFFF, places


def split_chunks(texts: pl.Series) -> tuple[pl.Series, Rows]:
    """The distinct chunks of some texts, and each text as a row of their numbers."""
    return _encode_lists(pc.ascii_split_whitespace(_arrow(texts)))


def distinct_items(lists: pl.Series) -> tuple[pl.Series, Rows]:
    """The distinct items of some lists, and each list as a row of their numbers."""
    return _encode_lists(_arrow(lists))


def _encode_lists(lists: Any) -> tuple[pl.Series, Rows]:
    items, places = _encode(lists.values)
    return items, Rows(pl.Series(lists.offsets).to_numpy(), places)
