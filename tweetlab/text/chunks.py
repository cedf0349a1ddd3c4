"""Many texts at once: their distinct chunks between spaces, and a shortcut past the rules for plain ones."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
# Work on a slice at a time stays in the processor's cache, and reuses its memory.
_SLICE_BYTES = 2 << 20
_SLICE_VALUES = 1 << 16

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

    @cached_property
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
        lengths, values = [], []
        for start, stop in _slices(self.offsets[1:], _SLICE_VALUES):
            offsets = self.offsets[start : stop + 1]
            taken = parts.take(self.values[offsets[0] : offsets[-1]])
            lengths.append(np.diff(taken.offsets[offsets - offsets[0]]))
            values.append(taken.values)
        return Rows.of_lengths(np.concatenate(lengths), np.concatenate(values))

    def to_lists(self, items: pl.Series) -> pl.Series:
        """The rows as lists of the `items` that their values number."""
        offsets = _arrow(pl.Series(self.offsets, dtype=pl.Int64))
        return pl.Series(pa.LargeListArray.from_arrays(offsets, _arrow(items.gather(self.values))))


def _arrow(series: pl.Series) -> Any:
    return series.to_arrow(compat_level=pl.CompatLevel.oldest())


def _encode(values: pl.Series) -> tuple[pl.Series, Integers]:
    encoded = _arrow(values).dictionary_encode()
    return pl.Series(encoded.dictionary), pl.Series(encoded.indices).to_numpy()


def distinct(values: pl.Series) -> tuple[pl.Series, Integers]:
    """The distinct values in order of first appearance, and each value's place among them. No nulls."""
    if values.dtype == pl.String:  # Arrow numbers hashes three times as fast as strings
        hashes, places = _encode(values.hash())
        examples = np.empty(len(hashes), np.uint32)
        examples[places] = np.arange(len(places), dtype=np.uint32)
        found = values.gather(examples)
        if (found.gather(places.view(np.uint32)) == values).all():  # no two share a hash
            return found, places
    return _encode(values)


def distinct_pairs(first: Integers, second: Integers) -> tuple[Integers, Integers, Integers]:
    """The two halves of the distinct pairs, and each pair's place among them."""
    keys, places = distinct(pl.Series(first.astype(np.int64) << 32 | second))
    pairs = keys.to_numpy()
    return pairs >> 32, pairs & 0xFFFFFFFF, places


def split_chunks(texts: pl.Series) -> tuple[pl.Series, Rows]:
    """The distinct chunks of some texts, and each text as a row of their numbers.

    Only spaces and new lines divide here. The rules divide a chunk at any other white space that it holds.
    """
    lengths, found, places = [], [], []
    for start, stop in _slices(np.cumsum(texts.str.len_bytes().to_numpy()), _SLICE_BYTES):
        lists = texts[start:stop].str.replace_all("\n", " ", literal=True).str.split(" ")
        chunks, numbers = distinct(lists.explode())
        lengths.append(lists.list.len().to_numpy())
        found.append(pl.Series(_arrow(chunks)))  # a copy, which lets go of the slice
        places.append(numbers)
    chunks, merged = distinct(pl.concat(found, rechunk=True))
    renumbering = np.split(merged, np.cumsum([*map(len, found)])[:-1])
    values = np.concatenate([new.take(old) for old, new in zip(places, renumbering, strict=True)])
    return chunks, Rows.of_lengths(np.concatenate(lengths), values)


def distinct_items(lists: pl.Series) -> tuple[pl.Series, Rows]:
    """The distinct items of some lists, and each list as a row of their numbers."""
    arrow = _arrow(lists)
    items, places = distinct(pl.Series(arrow.values))
    return items, Rows(pl.Series(arrow.offsets).to_numpy(), places)


def _slices(ends: Integers, size: int) -> list[tuple[int, int]]:
    """Cut rows that end at these offsets into at least one range, each of about `size`."""
    cuts = np.unique(np.searchsorted(ends, np.arange(size, int(ends[-1]) if len(ends) else 0, size)) + 1)
    edges = [0, *cuts[cuts < len(ends)].tolist(), len(ends)]
    return list(pairwise(edges))
