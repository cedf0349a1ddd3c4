"""Find the cheapest way to spell a short form from the last words of a phrase."""

from tweetlab.text.abbreviations.words import CLAUSE_WORDS, FUNCTION_WORDS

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
