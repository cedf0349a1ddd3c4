"""The ways in which words can spell a short form, from the strictest to the loosest."""

from tweetlab.text.abbreviations.alignment import align
from tweetlab.text.abbreviations.short_forms import is_wordlike, letters_of
from tweetlab.text.abbreviations.words import CLAUSE_WORDS, FUNCTION_WORDS, NUMBER_WORDS

Spelling = tuple[float, int]  # The cost, and how many of the last words are taken.

MISSING_DIGITS = 1.0
MISSING_LETTER = 2.6
REORDERED = 2.2
_NUMBER_NAMES = {name for names in NUMBER_WORDS.values() for name in names}
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")


def spell(short: str, words: list[str]) -> Spelling | None:
    """The most believable way for the last of some folded words to spell `short`.

    >>> spell("WHO", ["the", "world", "health", "organization"])
    (0.0, 3)
    """
    letters = letters_of(short)
    size = len(letters)
    words = words[-2 * size - 4 :]
    initials = "".join([word[0] for word in words])
    if (
        initials.endswith(letters)
        and words[-size] not in FUNCTION_WORDS
        and CLAUSE_WORDS.isdisjoint(words[-size:])
    ):
        return 0.0, size
    # Words before the earliest one that could start the long form need no search.
    earliest = initials.find(letters[0])
    if letters.isalpha():
        bare = letters
        limit = _cost_limit(short, size)
        found = align(letters, words[earliest:] if 0 <= earliest < len(words) - 2 else words[-2:], limit)
    else:
        bare = letters.translate(_WITHOUT_DIGITS)
        limit = _cost_limit(short, len(bare))
        found = _with_numbers(letters, bare, words, limit) if bare and bare[0] in initials else None
    if (found and found[0] <= REORDERED) or len(bare) < 3 or is_wordlike(short):
        return found
    if initials[-1:] in bare:
        found = _cheaper(found, _reordered(bare, words))
    if not found and bare[0] in initials[-size:] and size < 8:
        found = _with_a_letter_missing(bare, words, limit)
    return found


def _cost_limit(short: str, size: int) -> float:
    # Chance easily spells few letters, and a bracket easily holds an ordinary word.
    if size < 2:
        return 0.7 if len(short) == 1 else 1.05
    if is_wordlike(short):
        return 1.0 + 0.4 * min(size, 5)
    return min(1.0 + 0.9 * size, 4.45)


def _cheaper(one: Spelling | None, other: Spelling | None) -> Spelling | None:
    return min(one, other) if one and other else one or other


def _with_numbers(letters: str, bare: str, words: list[str], limit: float) -> Spelling | None:
    """Digits may stand in their place, be written out ("3D"), stand elsewhere or be absent."""
    if set("".join(words)).issuperset(letters) and (found := align(letters, words, limit)):
        return found
    near = words[-len(letters) - 2 :]
    for digit in sorted(NUMBER_WORDS.keys() & letters) if not _NUMBER_NAMES.isdisjoint(near) else ():
        for name in NUMBER_WORDS[digit]:
            if name in near and (found := align(letters.replace(digit, name[0]), words, limit)):
                return found
    found = align(bare, words, limit - MISSING_DIGITS)
    if not found:
        return None
    cost, taken = found
    for before, word in enumerate(reversed(words[-taken - 2 : -taken]), 1):
        if word.isdigit() and word == letters.removeprefix(bare):
            return cost + MISSING_DIGITS, taken + before
    # A long number that the words lack is part of a code, unless the letters leave no doubt ("COP21").
    if len(bare) < 2 or (len(letters) - len(bare) > 1 and (cost or len(bare) < 3)):
        return None
    return cost + MISSING_DIGITS, taken


def _reordered(letters: str, words: list[str]) -> Spelling | None:
    """The initials in another order, as in "coordinated universal time (UTC)"."""
    wanted = list(letters)
    for taken, word in enumerate(reversed(words), 1):
        if word in FUNCTION_WORDS or word.isdigit():
            continue
        if word[0] not in wanted or word in CLAUSE_WORDS:
            break
        wanted.remove(word[0])
        if not wanted:
            return REORDERED, taken
    return None


def _with_a_letter_missing(letters: str, words: list[str], limit: float) -> Spelling | None:
    """A close match but for one letter, as in "Abelson murine leukemia (A-MuLV)"."""
    limit = min(limit - MISSING_LETTER, 0.45 * (len(letters) - 2))
    near = "".join(words[-len(letters) :])
    absent = [gap for gap, letter in enumerate(letters) if letter not in near]
    if len(absent) > 1:
        return None
    gap = absent[0] if absent else len(letters) - 1
    found = align(letters[:gap] + letters[gap + 1 :], words, limit)
    return found and (found[0] + MISSING_LETTER, found[1])
