"""The miner's public functions."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING

from tweetlab.errors import TweetlabError
from tweetlab.text.abbreviations.brackets import in_brackets
from tweetlab.text.abbreviations.definition import Definition
from tweetlab.text.abbreviations.phrases import in_phrases

if TYPE_CHECKING:
    import pandas as pd

_POSITION, _PAIR = attrgetter("short_start"), attrgetter("short", "long")


def definitions(text: str) -> list[Definition]:
    """Every definition in `text`, repeats included, in reading order.

    >>> definitions("An ion trap (IT).")
    [Definition(short='IT', long='ion trap', short_start=13, long_start=3, cost=0.0)]
    """
    if not isinstance(text, str):
        raise TweetlabError(f"Expected one text, not a {type(text).__name__}. For a corpus, use tl.glossary.")
    bracketed, others = in_brackets(text), list(in_phrases(text))
    if not others and len(bracketed) < 2:
        return bracketed
    by_position = {found.short_start: found for found in others + bracketed}
    return sorted(by_position.values(), key=_POSITION)


def find_abbreviations(text: str) -> list[tuple[str, str]]:
    """The distinct (short form, long form) pairs that `text` defines, spelled as in the text.

    >>> find_abbreviations("De Wet maatschappelijke ondersteuning (Wmo) geldt per (deel)gebied.")
    [('Wmo', 'Wet maatschappelijke ondersteuning')]
    """
    return list(dict.fromkeys(map(_PAIR, definitions(text))))


def abbreviation_table(text: str) -> pd.DataFrame:
    """A row for each definition in `text`, with its offsets, confidence and context.

    >>> abbreviation_table("An ion trap (IT).").iloc[0].tolist()[:2]
    ['IT', 'ion trap']
    """
    import pandas as pd

    rows = [(*found[:4], found.confidence, found.context(text)) for found in definitions(text)]
    return pd.DataFrame(rows, columns=["short", "long", "short_start", "long_start", "confidence", "context"])
