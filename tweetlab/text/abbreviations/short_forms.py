"""What an abbreviation looks like, and what only resembles one."""

import re

from tweetlab.text.abbreviations.words import UNITS, fold

_SHAPE = re.compile(r"[^\W_][\w.&/+'’\-‐‑–,()]{0,23}(?: [\w.&/+\-]{1,10}){0,2}")
_SYMBOL = re.compile(r"[a-z]{0,2}+[A-Z][a-z]{0,4}+-?[A-Z\d][A-Za-z\d\-]*+").fullmatch  # The commonest shapes.
_LOOKALIKE = re.compile(
    r"""[\d.,/+\-– ]+(?:[a-z]{0,2}|\s.*)$             # A number, an ordinal or a quantity.
      | .*\s(?:1[89]|20)\d\d[a-z]?$                   # A citation.
      | .*\s\d+[.,]\d                                 # A measurement or a catalogue number.
      | (?:[Ff]ig(?:ure)?s?|Tab(?:le)?|[Ee]q|[Rr]efs?|[Ss]ee|e\.g|i\.e|etc|sic)\b | pp?\.\s?\d
      | (?:I{2,3}|i{2,3})$
      | [µμumnpkcd]?(?:g|l|L|m|mol|U)/                # A unit per something.
      | .*\s(?:and|or|to|en|und|og|et)\s""",
    re.VERBOSE,
)


def is_short_form(text: str) -> bool:
    """Whether `text` has the shape of an abbreviation, not of a number, unit or citation.

    >>> is_short_form("Wmo"), is_short_form("mg/kg"), is_short_form("CBS 2018")
    (True, False, False)
    """
    if len(text) > 24:
        return False
    if text.isalpha() and text.isupper():
        return len(text) <= 12 and text not in ("II", "III")
    if text in UNITS:
        return False
    if _SYMBOL(text):
        return True
    if " " in text:
        fits = len(text) <= 16 and (has_inner_capital(text) or min(map(len, text.split()), default=9) <= 2)
    else:
        longest_word = 6 if text.islower() else 9
        fits = len(text) > 1 and (len(text) <= longest_word or not text.isalpha() or has_inner_capital(text))
    return fits and _SHAPE.fullmatch(text) is not None and not _LOOKALIKE.match(text)


def has_inner_capital(text: str) -> bool:
    """Whether a capital follows the first character, as in no ordinary word."""
    return text[1:] != text[1:].lower()


def is_wordlike(text: str) -> bool:
    """Whether `text` is spelled as an ordinary word is, like "Wmo" or "ppm"."""
    return text.isalpha() and text[1:].islower()


def singular(short: str) -> str:
    """The short form without a plural ending.

    >>> singular("NGOs"), singular("AMvB’s"), singular("Wgs")
    ('NGO', 'AMvB', 'Wgs')
    """
    if short.endswith(("'s", "’s")):
        return short[:-2]
    if len(short) > 2 and short[-1] == "s" and (has_inner_capital(short) or short[-2].isdigit()):
        return short[:-1]
    return short


def letters_of(short: str) -> str:
    """The letters and digits that a long form has to spell."""
    if short[-1] == "s":
        short = singular(short)
    if short.isalnum() and short.isascii():
        return short.lower()
    letters = fold(short).replace(" ", "")
    # Spanish doubles the initials of a plural, as in "EE.UU.".
    return letters[::2] if "." in short and len(letters) > 3 and letters[::2] == letters[1::2] else letters
