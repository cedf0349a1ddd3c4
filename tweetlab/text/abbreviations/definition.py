"""One place where a text defines an abbreviation."""

from math import inf
from typing import NamedTuple

from tweetlab.text.abbreviations.long_forms import cost_as_long_form, long_form_ending
from tweetlab.text.abbreviations.short_forms import is_wordlike
from tweetlab.text.abbreviations.words import QUOTES

LONGEST = 200  # Characters in a long form.
CONTEXT = 40  # Characters shown on each side.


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
