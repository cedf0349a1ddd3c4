"""LiveJournal's 132 moods, which form a tree under 15 top-level ones. NOTICES.md credits the list."""

from pathlib import Path

_ROWS = [line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()[1:]]
_PARENTS = {int(number): int(parent) for number, _, parent in _ROWS}

MOOD_NAMES = {int(number): name for number, name, _ in _ROWS}
MOOD_IDS = {name: number for number, name in MOOD_NAMES.items()}


def top_mood(name: str) -> str:
    """The top-level mood that a mood comes under.

    >>> top_mood("sleepy"), top_mood("happy")
    ('sad', 'happy')
    """
    number = MOOD_IDS[name]
    while _PARENTS[number]:
        number = _PARENTS[number]
    return MOOD_NAMES[number]
