"""Decide which words beside a short form are its long form."""

import re

from tweetlab.text.abbreviations.names import NAME_COST, name_ending
from tweetlab.text.abbreviations.short_forms import has_inner_capital, is_wordlike
from tweetlab.text.abbreviations.spelling import spell, spells_loosely
from tweetlab.text.abbreviations.words import CLAUSE_WORDS, FUNCTION_WORDS, fold

Match = tuple[int, float]  # Where the long form starts in a phrase, and the cost of believing it.

DOUBTFUL = 3.0  # From this cost, a proper name is the better guess.
UNUSED_OPENING_WORD = 1.0
LOOSE = 4.0

# What no long form crosses: the end of a sentence, clause, paragraph or list item, a link or a mention.
_BREAK = re.compile(
    r"""[.](?:(?<=[^\W\d]{4}.)|(?<=[)\d].))\s+(?=[^a-z]) | [!?;:]\s | [=•|<>…%\x00-\x08\f]
      | \n\s*\n | \n\s*[-*]\s | \.\.+ | \s[-–—]\s(?=[a-z]) | https?://\S+ | @\w+""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"[a-zA-Z0-9 \-]*+").fullmatch
_WORD_EDGE = re.compile(r"[\s(),/]|-(?=[^\W\d]{3})")
_IN_LINK = re.compile(r"(?:://|www\.)\S*$")
_ASIDE = re.compile(r"(?<!\S)\([^()]*\)")
# Read backwards: the rest of a long form's first word, as in "2,4-di", "non-" or a word split over lines.
_REST_OF_WORD = re.compile(r"(?:\w|[-‐‑(\[](?=[\w'′)])|\(?[)\]]|\((?=-)|\n\r?-(?=\w)|[,'′](?=['′]?\d))*@?")


def long_form_ending(phrase: str, short: str) -> Match | None:
    """Find the long form of `short` that ends where `phrase` ends.

    >>> long_form_ending("about the World Health Organization", "WHO")
    (10, 0.0)
    """
    match = _spelled_ending(phrase, short)
    if match is None or (match[1] > DOUBTFUL and not phrase[match[0]].isupper()):
        start = name_ending(phrase, short)
        if start is not None and not _last_break(phrase, start):
            match = start, NAME_COST
    return match if match and _explains(phrase[match[0] :], short) else None


def cost_as_long_form(phrase: str, short: str) -> float | None:
    """The cost of believing that all of `phrase` is the long form of `short`, if that can be believed.

    >>> cost_as_long_form("World Health Organization", "WHO")
    0.0
    """
    opening_words = fold(phrase[:40]).split()[:2]
    if fold(short[0]) not in [word[0] for word in opening_words] or not _explains(phrase, short):
        return None
    start, cost = _spelled_ending(phrase, short) or (len(phrase), LOOSE)
    # A clipped word explains only itself: "PORT [Portland Police 12]" is no definition.
    if cost > DOUBTFUL and short.isalpha() and opening_words[0].startswith(short.lower()):
        return None
    if not start:
        return cost
    if len(short) < 3 or is_wordlike(short) or _last_break(phrase, 0):
        return None
    unused = fold(phrase[:start]).split()
    if cost <= 1 and len(unused) <= 1 and CLAUSE_WORDS.isdisjoint(unused):
        return cost + UNUSED_OPENING_WORD
    return LOOSE if spells_loosely(short, fold(phrase).split()) else None


def _spelled_ending(phrase: str, short: str) -> Match | None:
    folded = fold(phrase)
    words = folded.split()
    found = spell(short, words)
    if not found:
        return None
    cost, taken = found
    if cost > DOUBTFUL and words[-taken] in FUNCTION_WORDS:
        return None
    start = folded.find(words[-taken], len(folded.rsplit(None, taken)[0]) if taken < len(words) else 0)
    if start and phrase[start - 1] != " ":
        rest = _REST_OF_WORD.match(phrase[start - 1 :: -1])
        start -= rest.end() if rest else 0
        if phrase[start - 1 : start] in ("/", ".") and _IN_LINK.search(phrase, 0, start):
            return None
    if _PLAIN(phrase, start):
        return start, cost
    if cut := _last_break(phrase, start):
        match = _spelled_ending(phrase[cut:], short)
        return match and (match[0] + cut, match[1])
    if phrase.count(")", start) > phrase.count("(", start):  # It starts inside an earlier bracket.
        blanked = _ASIDE.sub(lambda aside: " " * len(aside[0]), phrase)
        return _spelled_ending(blanked, short) if blanked != phrase else None
    return start, cost


def _last_break(phrase: str, start: int) -> int:
    """The end of the last thing after `start` that a long form cannot hold, or 0."""
    cut = max((found.end() for found in _BREAK.finditer(phrase, start)), default=0)
    for opening, closing in ("()", "[]"):
        if phrase.count(opening, start) > phrase.count(closing, start):
            cut = max(cut, phrase.rfind(opening) + 1)
    return cut


def _explains(long: str, short: str) -> bool:
    """Whether `long` says more than `short`, and is not just another symbol."""
    if len(long) <= len(short) + 1 or ("#" in long and fold(long).replace(" ", "") == short.lower()):
        return False
    if long.rpartition(" ")[2] in FUNCTION_WORDS and len(long.split()) > len(short):
        return False
    if short in long and len(short) > 1 and f" {short} " in f" {_WORD_EDGE.sub(' ', long)} ":
        return False
    return " " in long or len(long) > 2 * len(short) or not has_inner_capital(long)
