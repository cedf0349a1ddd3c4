"""A post, cut short for a label or a sentence."""

import re


def excerpt(text: str, width: int) -> str:
    """The text without its links, unless it is nothing else, ending at a whole word.

    >>> excerpt("Rain https://a.example/1 again today", 12)
    'Rain again…'
    """
    words = " ".join(re.sub(r"https?://\S+", "", text).split()) or text
    return words if len(words) <= width else words[:width].rsplit(" ", 1)[0] + "…"
