"""A named set of topics: as a table, as marks in a text, and as Markdown, CSV or JSON."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tweetlab.abbreviations.hoards.topics import Topic
from tweetlab.abbreviations.miner.short_forms import fold, singular
from tweetlab.base.arguments import check_choice

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "short": "str",
    "long": "str",
    "documents": "int64",
    "mentions": "int64",
    "variants": "str",
    "confidence": "float64",
    "context": "str",
}
_WORD = re.compile(r"\w+")
_STOP = re.compile(r"[.!?;:]\s|\n\s*\n")
FORMATS = ("markdown", "csv", "json")
_HEADINGS = {"short": "Abbreviation", "long": "Meaning", "documents": "Documents", "variants": "Also spelled"}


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


@dataclass(frozen=True)
class Hoard:
    """A glossary. Its topics are in order of how many documents define them.

    >>> Hoard("labs", [Topic("IT", "ion trap")]).mark("Is it IT?")
    'Is it <abbr title="ion trap">IT</abbr>?'
    """

    name: str
    topics: Sequence[Topic]

    def table(self) -> "pd.DataFrame":
        """A row a topic: short, long, documents, mentions, variants, confidence, context."""
        import pandas as pd

        rows = [
            (t.short, t.long, len(t.sources), t.mentions, _variants(t), t.confidence, t.context)
            for t in self.topics
        ]
        return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)

    def find(self, text: str) -> list[Mark]:
        """Where the hoard's terms stand in `text`: start, end, topic, is_short.

        A short form with several meanings gets the one that `text` spells out, or else the commonest.
        """
        return self._marker.find(text)

    def mark(self, text: str) -> str:
        """`text` as HTML, with short forms in <abbr> and long forms in <mark>."""
        pieces, done = [], 0
        for start, end, topic, is_short in self.find(text):
            tag, title = ("abbr", topic.long) if is_short else ("mark", topic.short)
            pieces.append(html.escape(text[done:start]))
            pieces.append(f'<{tag} title="{html.escape(title)}">{html.escape(text[start:end])}</{tag}>')
            done = end
        return "".join(pieces) + html.escape(text[done:])

    @cached_property
    def _marker(self) -> Marker:
        return Marker(self.topics)


def _variants(topic: Topic) -> str:
    spellings = dict.fromkeys(spelling for pair in topic.variants for spelling in pair)
    return "; ".join(spelling for spelling in spellings if spelling not in (topic.short, topic.long))


def render_hoard(hoard: Hoard, format: str = "markdown") -> str:
    """A hoard as "markdown", in alphabetical order, or as "csv" or "json".

    >>> render_hoard(Hoard("labs", [Topic("IT", "ion trap", sources=("7",))])).splitlines()[-1]
    '| IT | ion trap | 1 |  |'
    """
    # These bring in Polars, which the other hoard commands do without.
    from tweetlab.base import markdown
    from tweetlab.sharing.spreadsheets import csv_bytes

    check_choice("format", format, FORMATS)
    if format == "json":
        return json.dumps(asdict(hoard), ensure_ascii=False, indent=2) + "\n"
    if format == "csv":
        return csv_bytes(hoard.table()).decode()
    return markdown.fill(
        "# {}\n\n{}\n", hoard.name, markdown.table(for_reading(hoard.table()), len(hoard.topics))
    )


def for_reading(glossary: "pd.DataFrame") -> "pd.DataFrame":
    """A glossary in alphabetical order, with headings for people."""
    ordered = glossary.sort_values("short", key=lambda short: short.str.lower(), kind="stable")
    return ordered[list(_HEADINGS)].rename(columns=_HEADINGS)
