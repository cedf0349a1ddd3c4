"""Checks on the arguments that the steps share."""

from numbers import Real

from tweetlab.corpus.corpus import Corpus
from tweetlab.errors import TweetlabError
from tweetlab.text.tokenizer import Tokenizer

BATCH_SIZE = 100_000
MAX_WORDS = 1_000_000


def whole_number(name: str, value: object, least: int = 1) -> int:
    """Take 100000, 1e5 or "100,000" alike."""
    try:
        number = float(value if isinstance(value, Real) else str(value).replace(",", ""))
    except ValueError:
        number = float("nan")
    if isinstance(value, bool) or not number.is_integer() or number < least:
        raise TweetlabError(f"{name}={value!r} is not a whole number of at least {least}.")
    return int(number)


def checked_tokenizer(corpus: Corpus, tokenizer: Tokenizer | None) -> Tokenizer:
    if not isinstance(corpus, Corpus):
        raise TweetlabError(f"This needs a corpus from tl.load(...), not {corpus!r:.60}.")
    if not isinstance(tokenizer, Tokenizer | None):
        raise TweetlabError(f"tokenizer must be a tl.Tokenizer(...), not {tokenizer!r:.60}.")
    return tokenizer or Tokenizer()
