"""Long posts. X keeps their first 280 characters in the tweet, and their whole text in a "note"."""

import html
import re

from tweetlab.readers.twitter_v1 import Body, Entities, Mention, Original

_LEADING_MENTIONS = re.compile(r"(?:@\w+ )*+")


def attach_note(tweet: Original, text: str, entities: Entities) -> None:
    """Make a note the tweet's text. A note is not escaped, and omits the names that a reply begins with."""
    names, typed = _leading_names(tweet.full_text or ""), _leading_names(text)
    omitted = names[: max(0, len(names) - len(typed))]
    if entities.user_mentions is not None:
        entities.user_mentions[:0] = [Mention(name[1:]) for name in omitted]
    tweet.extended_tweet = Body(
        full_text=" ".join([*omitted, html.escape(text, quote=False)]),
        entities=entities,
        extended_entities=tweet.extended_entities or tweet.entities,
    )


def _leading_names(text: str) -> list[str]:
    return _LEADING_MENTIONS.findall(text[:2000])[0].split()
