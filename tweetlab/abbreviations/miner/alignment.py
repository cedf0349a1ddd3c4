"""Find the cheapest way to spell a short form from the last words of a phrase."""

from tweetlab.abbreviations.miner.short_forms import (
    CLAUSE_WORDS,
    FUNCTION_WORDS,
    NUMBER_WORDS,
    is_wordlike,
    letters_of,
)

# A letter that begins a word is free. Everything else has a price.
NEXT_LETTER = 0.3  # The o of "Co" in "Colorado".
INNER_LETTER = 0.6  # The b of "Awb" in "bestuursrecht".
UNUSED_INITIAL = 1.3  # A word gives inner letters only.
UNUSED_FIRST_INITIAL = 2.2
SKIPPED_WORD = 1.1
SKIPPED_LAST_WORD = 0.4  # On top of the word's own price.
SKIPPED_SMALL_WORD = 0.15
SKIPPED_THE = 0.9
SKIPPED_NUMBER = 0.5
SKIPPED_CLAUSE_WORD = 3.0
FUNCTION_WORD_FIRST = 2.0
LONE_LETTER_FIRST = 0.3  # The t of "T cell" is a function word only in Dutch.
CLOSE_ENOUGH = 0.3  # No longer phrase is worth looking for.

_SKIPS = dict.fromkeys(FUNCTION_WORDS, SKIPPED_SMALL_WORD) | dict.fromkeys(CLAUSE_WORDS, SKIPPED_CLAUSE_WORD)
_SKIPS["the"] = SKIPPED_THE
Spelling = tuple[float, int]  # The cost, and how many of the last words are taken.

MISSING_DIGITS = 1.0
MISSING_LETTER = 2.6
REORDERED = 2.2
_NUMBER_NAMES = {name for names in NUMBER_WORDS.values() for name in names}


def align(letters: str, words: list[str], limit: float) -> tuple[float, int] | None:
    """The lowest cost under `limit` of spelling `letters`, and how many of the last words that takes.

    >>> align("awb", ["de", "algemene", "wet", "bestuursrecht"], 3)
    (0.0, 3)
    """
    # Only the last two words may give the first letter from inside.
    first, earliest, latest = letters[0], 0, len(words) - 2
    while earliest < latest and words[earliest][0] != first:
        earliest += 1
    words = words[earliest:]
    if not holds_in_order("".join(words), letters):
        return None
    best = None
    size = len(letters)
    costs = {size: 0.0}  # By the number of letters still to place, going from right to left.
    for taken in range(1, len(words) + 1):
        word = words[-taken]
        initial = word[0]
        is_small = word in _SKIPS
        skip = (
            _SKIPS[word] if is_small else SKIPPED_WORD if len(word) > 2 and initial > "9" else SKIPPED_NUMBER
        )
        following: dict[int, float] = {}
        for left, cost in costs.items():
            total = cost + skip + SKIPPED_LAST_WORD if left == size else cost + skip
            if total < limit and (left not in following or total < following[left]):
                following[left] = total
            position, rest = 999, left
            while rest:
                rest -= 1
                letter = letters[rest]
                if letter not in word:
                    break
                if letter == initial:
                    total = cost
                    if is_small and not rest and (left == 1 or not letters.startswith(word) or not word[1:]):
                        total += FUNCTION_WORD_FIRST if word[1:] or word == "a" else LONE_LETTER_FIRST
                    if rest + 1 < left and word.startswith(letters[rest:left]):
                        total -= (left - rest - 1) * (INNER_LETTER - NEXT_LETTER)
                    if total < limit and (rest not in following or total < following[rest]):
                        following[rest] = total
                if (is_small and word not in letters) or (position := word.rfind(letter, 1, position)) < 0:
                    break
                cost += INNER_LETTER
                total = cost + (UNUSED_INITIAL if rest else UNUSED_FIRST_INITIAL)
                if total < limit and (rest not in following or total < following[rest]):
                    following[rest] = total
        if 0 in following:
            limit = following.pop(0)
            best = limit, taken
            if limit <= CLOSE_ENOUGH or not following or min(following.values()) >= limit:
                break
        if not following:
            break
        costs = following
    return best


def holds_in_order(text: str, letters: str) -> bool:
    """Whether all the letters can be picked from `text`, left to right."""
    position = 0
    for letter in letters:
        position = text.find(letter, position) + 1
        if not position:
            return False
    return True


def spell(short: str, words: list[str]) -> Spelling | None:
    """The most believable way for the last of some folded words to spell `short`.

    >>> spell("WHO", ["the", "world", "health", "organization"])
    (0.0, 3)
    """
    letters = letters_of(short)
    size = len(letters)
    words = words[-2 * size - 4 :]
    last = words[-size:]
    if not last:
        return None
    if (
        last[0][0] == letters[0]
        and "".join([word[0] for word in last]) == letters
        and last[0] not in FUNCTION_WORDS
        and CLAUSE_WORDS.isdisjoint(last)
    ):
        return 0.0, size
    if letters.isalpha():
        bare = letters
        limit = _cost_limit(short, size)
        found = align(letters, words, limit)
    else:
        bare = _without_digits(letters)
        limit = _cost_limit(short, len(bare))
        if not bare or f" {bare[0]}" not in " " + " ".join(words):
            return None
        found = _with_numbers(letters, bare, words, limit)
    if (found and found[0] <= REORDERED) or len(bare) < 3 or is_wordlike(short):
        return found
    if words[-1][0] in bare:
        found = _cheaper(found, _reordered(bare, words))
    if not found and size < 8 and f" {bare[0]}" in " " + " ".join(last):
        found = _with_a_letter_missing(bare, words, limit)
    return found


def spells_loosely(short: str, words: list[str]) -> bool:
    """Whether words that begin as `short` does hold its letters in order, and half of them as initials.

    That is enough where brackets show where the long form starts and ends.
    """
    letters = _without_digits(letters_of(short))
    if len(letters) < 3 or not 1 < len(words) <= 2 * len(letters) + 4 or words[0][0] != letters[0]:
        return False
    initials = {word[0] for word in words if word not in FUNCTION_WORDS}
    return (
        len(initials.intersection(letters)) >= max(2, len(set(letters)) / 2)
        and holds_in_order("".join(words), letters)
        and CLAUSE_WORDS.isdisjoint(words)
    )


def _cost_limit(short: str, size: int) -> float:
    # Chance easily spells few letters, and a bracket easily holds an ordinary word.
    if size < 2:
        return 0.7 if len(short) == 1 else 1.05
    if " " in short and short.islower():
        return 2.6
    if is_wordlike(short):
        if size > 6:  # Only the openings of several words will do, as in "Benelux".
            return NEXT_LETTER * (size - 2) + 0.2
        return 1.0 + 0.4 * min(size, 5)
    return 1.0 + 0.9 * size if size < 4 else 4.45


def _without_digits(letters: str) -> str:
    return letters.encode().translate(None, b"0123456789").decode()  # Twice as fast as on the string.


def _cheaper(one: Spelling | None, other: Spelling | None) -> Spelling | None:
    return min(one, other) if one and other else one or other


def _with_numbers(letters: str, bare: str, words: list[str], limit: float) -> Spelling | None:
    """Digits may stand in their place, be written out ("3D"), stand elsewhere or be absent."""
    if found := align(letters, words, limit):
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
