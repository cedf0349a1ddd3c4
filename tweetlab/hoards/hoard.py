"""A named set of topics."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from tweetlab.hoards.marking import Mark, Marker
from tweetlab.hoards.topics import Topic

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
