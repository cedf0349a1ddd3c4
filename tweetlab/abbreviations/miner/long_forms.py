"""Decide which words beside a short form are its long form, and so make a definition of the two."""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from tweetlab.abbreviations.miner.alignment import spell, spells_loosely
from tweetlab.abbreviations.miner.short_forms import (
    ARTICLES,
    CLAUSE_WORDS,
    FUNCTION_WORDS,
    QUOTES,
    fold,
    has_inner_capital,
    is_wordlike,
    letters_of,
)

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
NAME_COST = 4.8
LONGEST_NAME = 16  # In words.
_WORD = re.compile(r"[^\s'’]+(?:['’]s\b)?")
_ACRONYM = re.compile(r"(?=[^\d ]{3,12}+$)(?:[^A-Z]*+[A-Z]){3}")
_CAPITAL_AFTER_WORD = re.compile(r"[\s'’](?:[A-ZÀ-Þ][a-zß-ÿ]|[A-Z]+\s[A-Z])")
_NAME_CHARACTERS = re.compile(r"[\w\s'’,&/\-]*").match
LONGEST = 200  # Characters in a long form.
CONTEXT = 40  # Characters shown on each side.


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


def name_ending(phrase: str, short: str) -> int | None:
    """Where the proper name starts that ends `phrase` and that `short` can stand for.

    Its capitals mark it out, so its letters need to say less. This finds an abbreviation taken from another
    language or an older name, as in "the United Nations Children's Fund (UNICEF)".

    >>> name_ending("the United Nations Children's Fund", "UNICEF")
    4
    """
    if phrase.islower() or not _ACRONYM.match(short) or not _CAPITAL_AFTER_WORD.search(phrase):
        return None
    letters = letters_of(short)
    best, best_score = None, 0.0
    for start, words in _names(phrase):
        score = _likeness(letters, words)
        if score > best_score:
            best, best_score = start, score
    return best


def _names(phrase: str) -> Iterator[tuple[int, list[str]]]:
    """Each ending of `phrase` that starts with a capital after an article, with its content words."""
    run = _NAME_CHARACTERS(phrase[::-1])
    assert run
    words: list[str] = []
    plain = 0
    start, following = None, ""
    for token in reversed(list(_WORD.finditer(phrase, len(phrase) - run.end()))[-LONGEST_NAME:]):
        word = token[0]
        folded = fold(word).strip()
        # English gives every word of a name a capital.
        if folded in ARTICLES and start is not None and len(words) > 1 and not (plain and folded == "the"):
            yield start, words[::-1]
        start = None
        if folded in CLAUSE_WORDS or word.isdigit() or (word[-1] == "," and following in ARTICLES):
            return
        following = folded
        if folded in FUNCTION_WORDS:
            continue
        if word[0].isupper():
            start = token.start()
        elif (plain := plain + 1) > 7:
            return
        words += reversed([part for part in folded.split() if len(part) > 1])


def _likeness(letters: str, words: list[str]) -> float:
    """Above zero if the words' initials, and less so their other letters, account for the short form."""
    initials = [word[0] for word in words]
    rest = "".join(words)
    score = 0.0
    for letter in letters:
        if letter in initials:
            initials.remove(letter)
            score += 1
        elif letter in rest:
            score += 0.25
    return score - 0.3 * len(initials) - 0.3 * len(letters)


class Definition(NamedTuple):
    """A short form and its long form as the text spells them, with the offsets at which they start."""

    short: str
    long: str
    short_start: int
    long_start: int
    cost: float

    @property
    def confidence(self) -> float:
        """From 1, when the initials spell the short form, down to 0.5. A ranking, not a probability."""
        return round(1 - self.cost / 10, 2)

    def context(self, text: str) -> str:
        """The definition with a few words on each side, on one line."""
        start = min(self.short_start, self.long_start)
        end = max(self.short_start + len(self.short), self.long_start + len(self.long))
        return " ".join(text[max(0, start - CONTEXT) : end + CONTEXT].split())


def defined_before(
    text: str, end: int, short: str, short_start: int, limit: float = inf
) -> Definition | None:
    """The definition of `short`, if its long form ends at `end`."""
    reach = 20 + 25 * len(short) if len(short) < 8 else LONGEST
    offset = end - reach if end > reach else 0
    phrase = text[offset:end].rstrip(QUOTES)
    if not phrase or phrase[-1] in ",;:/(":
        return None
    match = long_form_ending(phrase, short)
    if not match or match[1] > limit:
        return None
    start, cost = match
    return Definition(short, phrase[start:], short_start, offset + start, cost)


def defined_after(
    short: str, short_start: int, long: str, long_start: int, limit: float = inf
) -> Definition | None:
    """The definition of `short`, if all of `long` is its long form."""
    cost = cost_as_long_form(long, short)
    if cost is None or cost > limit or (is_wordlike(short) and (cost > 1.3 or len(long.split()) < 2)):
        return None
    return Definition(short, long, short_start, long_start, cost)
