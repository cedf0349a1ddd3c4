"""Some searches have an answer that grows with the square of the posts. Those are refused early."""

from tweetlab.errors import MissingData

MAX_COMPARISONS = 1_000_000_000
MAX_PAIRS = 3_000_000
_ADVICE = "Choose a shorter window or a higher min_count or similarity, or filter the posts."


class TooMany(MissingData):
    """A report skips the search, as it would one that the posts cannot support."""


def check_comparisons(count: int) -> None:
    if count > MAX_COMPARISONS:
        raise TooMany(f"This needs {count:,} comparisons, over the limit of {MAX_COMPARISONS:,}. {_ADVICE}")


def check_pairs(count: int, what: str) -> None:
    if count > MAX_PAIRS:
        raise TooMany(f"This finds more pairs of {what} than the limit of {MAX_PAIRS:,}. {_ADVICE}")
