"""Find a hoard's terms in a text, in time that does not grow with the hoard."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tweetlab.hoards.topics import Topic
from tweetlab.text.abbreviations.short_forms import singular
from tweetlab.text.abbreviations.words import fold

_WORD = re.compile(r"\w+")
_STOP = re.compile(r"[.!?;:]\s|\n\s*\n")


class Mark(NamedTuple):
    start: int
    end: int
    topic: Topic
    is_short: bool


class Marker:
    """Short forms match as whole words in their own case; long forms match in any case."""

    def __init__(self, topics: Iterable[Topic]) -> None:
        self.shorts: dict[str, dict[str, list[Topic]]] = defaultdict(dict)  # by their first word
        self.longs: dict[tuple[str, ...], Topic] = {}
        for topic in topics:
            for short, long in [(topic.short, topic.long), *topic.variants]:
                for spelling in short, singular(short):
                    first = _WORD.search(spelling)
                    self.shorts[first[0] if first else ""].setdefault(spelling, []).append(topic)
                self.longs.setdefault(tuple(_WORD.findall(fold(long))), topic)
        self.openings = {words[:size] for words in self.longs for size in range(1, len(words) + 1)}

    def find(self, text: str) -> list[Mark]:
        longs = list(self._long_forms(text))
        spelled_out = {id(mark.topic) for mark in longs}
        marks: list[Mark] = []
        for mark in sorted([*longs, *self._short_forms(text, spelled_out)], key=lambda m: (m.start, -m.end)):
            if not marks or mark.start >= marks[-1].end:
                marks.append(mark)
        return marks

    def _long_forms(self, text: str) -> Iterator[Mark]:
        words = list(_WORD.finditer(fold(text)))
        for place, first in enumerate(words):
            run: tuple[str, ...] = ()
            while place < len(words) and (run := (*run, words[place][0])) in self.openings:
                start, end = first.start(), words[place].end()
                topic = self.longs.get(run)
                if topic and (not _STOP.search(text, start, end) or _STOP.search(topic.long)):
                    yield Mark(start, end, topic, False)
                place += 1

    def _short_forms(self, text: str, spelled_out: set[int]) -> Iterator[Mark]:
        for word in _WORD.finditer(text):
            stem = singular(word[0])
            for first in {word[0], stem} & self.shorts.keys():
                for short, meanings in self.shorts[first].items():
                    end = word.end() if short == stem else word.start() + len(short)
                    if text.startswith(short, word.start()) and not _WORD.match(text, end, end + 1):
                        meant = next((topic for topic in meanings if id(topic) in spelled_out), meanings[0])
                        yield Mark(word.start(), end, meant, True)
