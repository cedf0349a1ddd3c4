"""Language codes and names, and each language's stemmer and stop words."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import Stemmer

if TYPE_CHECKING:
    import polars as pl

_STOPWORDS = Path(__file__).with_name("stopwords")
# The languages that have a Snowball stemmer or a stop list, by the name of those.
_NAMES = dict(
    pair.split(":")
    for pair in """
    ar:arabic az:azerbaijani bn:bengali ca:catalan cs:czech da:danish de:german el:greek en:english
    eo:esperanto es:spanish et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi
    hu:hungarian hy:armenian id:indonesian it:italian kk:kazakh lt:lithuanian nb:norwegian ne:nepali nl:dutch
    nn:norwegian no:norwegian pl:polish pt:portuguese ro:romanian ru:russian sl:slovene sr:serbian st:sesotho
    sv:swedish ta:tamil tg:tajik tr:turkish yi:yiddish
    """.split()  # noqa: SIM905
)
# ISO 639's codes for "no one language", and X's for posts of only tags, links, mentions and the like.
_NO_LANGUAGE = ("und", "zxx", "mul", "mis", "art", "qam", "qct", "qht", "qme", "qst")
# Names in use besides those of Unicode's CLDR.
_CODES = {name: code for code, name in _NAMES.items()} | {
    "dhivehi": "dv",
    "farsi": "fa",
    "gaelic": "gd",
    "haitian": "ht",
    "oriya": "or",
    "panjabi": "pa",
    "pushto": "ps",
    "sinhalese": "si",
    "sorani": "ckb",
    "uighur": "ug",
    **dict.fromkeys(["language undefined", "undefined", "undetermined", "unknown"], "und"),
}
_TAG = re.compile(r"[a-z]{2,3}(?:[-_][a-z0-9]{1,8})*")
DOTLESS_I = ("turkish", "azerbaijani")
"""The languages in which the lower case of I is ı."""


@lru_cache(maxsize=1024)
def normalized(value: str) -> str:
    """Today's shortest code, in lower case, for a code or an English name. Anything else is only lowered.

    >>> [normalized(value) for value in ("in", "ENG", "pt_BR", "Farsi (Persian)", "qme", "Elvish")]
    ['id', 'en', 'pt-br', 'fa', 'qme', 'elvish']
    """
    written = value.strip().lower()
    tag = written if _TAG.fullmatch(written) else _code_of_name(written)
    if not tag:
        return written
    code, *subtags = re.split("[-_]", tag)
    if code not in _NAMES and code not in _NO_LANGUAGE:
        from babel.core import get_global

        code, *implied = get_global("language_aliases").get(code, code).lower().split("_")
        subtags = subtags or implied
    return "-".join(["tl" if code == "fil" else code, *subtags])  # the platforms all write Filipino as tl


def normalized_column(values: pl.Series) -> pl.Series:
    """`normalized` for a column, once for each distinct value."""
    changes = {old: new for old in values.unique().drop_nulls() if (new := normalized(old)) != old}
    return values.replace(changes) if changes else values


def _code_of_name(name: str) -> str | None:
    outside, _, inside = (part.strip(" )") for part in name.partition("("))
    for spelling in name, f"{inside} {outside}", outside:  # as in "Chinese (Simplified)" and "English (UK)"
        if code := spelling.strip() and (_CODES.get(spelling) or _cldr_codes().get(spelling)):
            return code
    return None


@cache
def _cldr_codes() -> dict[str, str]:
    from babel import Locale

    return {name.lower(): code.lower() for code, name in Locale("en").languages.items()}


def _primary(language: str) -> str:
    return normalized(language).partition("-")[0]


def is_known(language: str) -> bool:
    """Whether this is the code or the name of a language."""
    code = _primary(language)
    return code in _NAMES or code in _NO_LANGUAGE or code in _cldr_codes().values()


@lru_cache(maxsize=1024)
def language_name(language: str | None) -> str:
    """The name of a language's stemmer and stop list, or its code if it has neither. English for no language.

    >>> [language_name(code) for code in ("pt-BR", "in", "und", None, "Japanese")]
    ['portuguese', 'indonesian', 'english', 'english', 'ja']
    """
    code = _primary(language) if isinstance(language, str) else ""
    return _NAMES.get(code, code if _TAG.fullmatch(code) and code not in _NO_LANGUAGE else "english")


def stem_words(words: list[str], name: str) -> list[str]:
    """Snowball stems, or the words themselves in a language that has no stemmer."""
    if name not in _stemmed_languages():
        return words
    # A stemmer holds state, so threads cannot share one; a new one costs a microsecond.
    stems = Stemmer.Stemmer(name, 0).stemWords(words)
    return stems if all(stems) else [stem or word for stem, word in zip(stems, words, strict=True)]


@cache
def _stemmed_languages() -> frozenset[str]:
    return frozenset(Stemmer.algorithms())


@cache
def stop_list(name: str) -> frozenset[str]:
    """NLTK's stop words for a language, by name; none if it has no list.

    >>> "und" in stop_list("german")
    True
    """
    path = _STOPWORDS / f"{name}.txt"
    listed = unicodedata.normalize("NFC", path.read_text("utf-8-sig").lower()) if path.exists() else ""
    if name == "romanian":  # written with cedillas and with commas below
        listed += "\n" + listed.translate(str.maketrans("şţșț", "șțşţ"))
    return frozenset(line.strip() for line in listed.splitlines()) - {""}
