"""Emoji, each in its fully-qualified form without a skin tone."""

from __future__ import annotations

import re
from functools import cache
from itertools import product
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

# Skin tones and variation selectors change how an emoji looks, not which one it is.
_LOOKS = "[\U0001f3fb-\U0001f3ff\ufe0e\ufe0f]"
_TONE_NAME = re.compile(r"_(?:medium-)?(?:light|medium|dark)_skin_tone|_person_person")
_FLAG_LETTERS = [chr(point) for point in range(0x1F1E6, 0x1F200)]
_PICTURE = r"\p{Extended_Pictographic}\p{Regional_Indicator}"

EMOJI_RUN = (
    rf"(?:[#*0-9]{_LOOKS}*+\u20e3|[{_PICTURE}](?:[{_PICTURE}\u200d\U000e0020-\U000e007f]++|{_LOOKS})*+)"
)
"""A pattern for the `regex` library: a stretch of text that may hold emoji, and holds nothing else."""


@cache
def _forms() -> dict[str, str]:
    """Each emoji stripped of its looks, and the form it counts as. Longest first, for leftmost matching."""
    from emoji import EMOJI_DATA, STATUS

    looks = re.compile(_LOOKS)
    names = {
        e: about["en"] for e, about in EMOJI_DATA.items() if about["status"] == STATUS["fully_qualified"]
    }
    by_name = {name: e for e, name in names.items()}
    # Going by name finds the untoned form where it is spelled differently, as a two-tone handshake is.
    forms = {
        looks.sub("", e): by_name.get(_TONE_NAME.sub("", name), e) for e, name in reversed(names.items())
    }
    # A pair that is no flag still uses up its two letters, or the flags after it would be misread.
    forms = {a + b: "" for a, b in product(_FLAG_LETTERS, repeat=2)} | forms
    return dict(sorted(forms.items(), key=lambda item: -len(item[0])))


def split_emoji(run: str) -> list[str]:
    """The emoji in a match of `EMOJI_RUN`.

    >>> split_emoji("🇳🇴🇸🇪👍🏿")
    ['🇳🇴', '🇸🇪', '👍']
    """
    forms, bare = _forms(), re.sub(_LOOKS, "", run)
    longest = len(next(iter(forms)))
    found, start = [], 0
    while start < len(bare):
        candidate = bare[start : start + longest]
        while len(candidate) > 1 and candidate not in forms:
            candidate = candidate[:-1]
        if form := forms.get(candidate):
            found.append(form)
        start += len(candidate)
    return found


def emoji(text: pl.Expr) -> pl.Expr:
    """The emoji of each text, in order, as a list.

    >>> import polars as pl
    >>> pl.select(emoji(pl.lit("Deal 🫱🏻‍🫲🏿👍🏽 #1"))).item().to_list()
    ['🤝', '👍']
    """
    import polars as pl

    forms = _forms()
    found = (
        text.cast(pl.String)
        .fill_null("")
        .str.replace_all(_LOOKS, "")
        .str.extract_many(list(forms), leftmost=True)
    )
    return found.list.eval(pl.element().replace_strict(forms)).list.filter(pl.element() != "")
