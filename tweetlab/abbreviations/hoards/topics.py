"""Merge the spellings of one meaning into a topic. The result never depends on the order of arrival."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from anyascii import anyascii

from tweetlab.abbreviations.hoards.documents import Mention, in_order
from tweetlab.abbreviations.miner.short_forms import FUNCTION_WORDS, fold, letters_of

Pair: TypeAlias = tuple[str, str]
Sighting: TypeAlias = tuple[str, str, Mention]  # a document's index and id, and what it says

_MEANINGFUL = {"against", "tegen", "gegen", "mod", "contre", "sans", "under", "over", "uber", "between"}
_FILLERS = {word for word in FUNCTION_WORDS - _MEANINGFUL if len(word) > 1}
_ELISION = re.compile(r"['’]s\b|\b[dl]['’]", re.IGNORECASE)
_YEARS = re.compile(r"\s(?:19|20)\d\d(?:\s?[-–/]\s?\d{2,4})?$")
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"(?<=[iy])z(?=[aei])", "s"),  # organization
        (r"(?<=\w\w)our", "or"),  # behaviour
        (r"[ao]e(?=\w\w)", "e"),  # haemoglobin, oestrogen
        (r"(?<=[bt])re(?=s?\b)", "er"),  # centre
        (r"ph", "f"),  # sulphate
        (r"(?<=\w)([a-hj-uwyz])\1", r"\1"),  # programme, but not the numerals II and XX
    ]
]
_ENDING = re.compile(r"(?<=[^\W\d]{3})(?:ies|y|e?s|en|e)\b")


@dataclass(frozen=True)
class Topic:
    """An abbreviation in one meaning. `variants` are its other spellings, and `sources` are document ids.

    >>> Topic("IT", "ion trap").long
    'ion trap'
    """

    short: str
    long: str
    variants: tuple[Pair, ...] = ()
    sources: tuple[str, ...] = ()
    mentions: int = 0
    confidence: float = 0.0
    context: str = ""


def merge(documents: Mapping[Pair, int]) -> dict[Pair, tuple[Pair, ...]]:
    """Map each pair to all the spellings of its topic, led by the one that most documents use.

    >>> merge({("NGOs", "non-governmental organisations"): 1, ("NGO", "nongovernmental organization"): 2})[
    ...     "NGOs", "non-governmental organisations"][0]
    ('NGO', 'nongovernmental organization')
    """
    from scipy.cluster.hierarchy import DisjointSet

    topics = DisjointSet(documents)
    first_with: dict[tuple[str, str], Pair] = {}
    for pair in documents:
        letters = letters_of(pair[0])
        for key in _keys(letters, pair[1]):
            topics.merge(pair, first_with.setdefault((letters, key), pair))
    ranked = (
        tuple(sorted(pairs, key=lambda pair: (-documents[pair], len(pair[0]), pair[1].isupper(), pair)))
        for pairs in topics.subsets()
    )
    return {pair: spellings for spellings in ranked for pair in spellings}


def _keys(letters: str, long: str) -> set[str]:
    """Long forms that share a key are one. Spaces go before endings do, and after, to suit compounds."""
    words = fold(anyascii(_ELISION.sub(" ", _YEARS.sub("", long)))).split() or [long]
    kept = [word for word in words if word not in _FILLERS]
    for some in words, kept:
        if len(letters) > 2 and "".join(word[0] for word in some[:-1]) == letters and len(some[-1]) > 3:
            some.pop()  # the short form leaves it out, as in "Plan-Do-Check-Act cycle (PDCA)"
    content = " ".join(kept) or long
    keys = set()
    for key in "".join(words), content.replace(" ", ""), content:
        for pattern, plain in _SPELLINGS:
            key = pattern.sub(plain, key)
        keys.add(_ENDING.sub("", key).replace(" ", ""))
    return keys


def topics_of(sightings: Iterable[Sighting], spellings: Mapping[Pair, tuple[Pair, ...]]) -> list[Topic]:
    """The topics of some documents, those with the most sources first. `spellings` comes from `merge`."""
    by_topic: dict[Pair, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        by_topic[spellings[sighting[2][:2]][0]].append(sighting)
    topics = [_topic(spellings[name], seen) for name, seen in by_topic.items()]
    return sorted(
        topics, key=lambda topic: (-len(topic.sources), topic.short.lower(), topic.short, topic.long)
    )


def _topic(spellings: tuple[Pair, ...], seen: list[Sighting]) -> Topic:
    mentions = [mention for *_, mention in seen]
    surest = min(mentions, key=lambda mention: (-mention.confidence, mention.context))
    sources = in_order(name for _, name in {sighting[:2] for sighting in seen})
    times = sum(mention.times for mention in mentions)
    return Topic(*spellings[0], spellings[1:], tuple(sources), times, surest.confidence, surest.context)
