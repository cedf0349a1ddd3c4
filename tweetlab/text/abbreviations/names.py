"""Long forms that are proper names. Their capitals mark them out, so their letters need to say less.

This is what finds an abbreviation taken from another language or an older name, as in
"het Europees Medicijnagentschap (EMA)" or "the United Nations Children's Fund (UNICEF)".
"""

import re
from collections.abc import Iterator

from tweetlab.text.abbreviations.short_forms import letters_of
from tweetlab.text.abbreviations.words import ARTICLES, CLAUSE_WORDS, FUNCTION_WORDS, fold

NAME_COST = 4.8
LONGEST_NAME = 16  # In words.
_WORD = re.compile(r"[^\s'’]+(?:['’]s\b)?")
_ACRONYM = re.compile(r"(?=[^\d ]{3,12}+$)(?:[^A-Z]*+[A-Z]){3}")
_CAPITAL_AFTER_WORD = re.compile(r"[\s'’](?:[A-ZÀ-Þ][a-zß-ÿ]|[A-Z]+\s[A-Z])")
_NAME_CHARACTERS = re.compile(r"[\w\s'’,&/\-]*").match


def name_ending(phrase: str, short: str) -> int | None:
    """Where the name starts that ends `phrase` and that `short` can stand for.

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
