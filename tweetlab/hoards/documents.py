"""A document as a source hands it over, and what mining keeps of it."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from tweetlab.text.abbreviations import definitions

# A hyphen that ends a line joins its neighbours, except in "attractie- en speeltoestellen".
_BROKEN_WORD = re.compile(r"(?<=\w-)[ \t\r]*\n\s*+(?!(?:en|of|and|or|und|oder|og|eller)\s)|\xad\s*")


class Document(NamedTuple):
    collection: str  # its index
    id: str
    pages: Sequence[str] = ()
    title: str = ""
    groups: Sequence[str] = ()  # each as "field:value"
    fault: str = ""  # why it could not be read

    @property
    def text(self) -> str:
        """The pages as one text, which is empty if they are all blank."""
        return "\n".join(self.pages).strip()


class Mention(NamedTuple):
    """One spelling of a definition in one document."""

    short: str
    long: str
    times: int
    confidence: float
    context: str


class Mined(NamedTuple):
    collection: str
    id: str
    digest: str  # of the text; empty if there is none
    groups: Sequence[str]
    mentions: Sequence[Mention]
    fault: str


def own_hoard(collection: str, name: str) -> str:
    return f"document:{collection}/{name}"


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24] if text else ""


def mine(document: Document) -> Mined:
    text = document.text
    groups = sorted({storable(group) for group in document.groups})
    return Mined(document.collection, document.id, digest_of(text), groups, mentions_in(text), document.fault)


def mentions_in(text: str) -> list[Mention]:
    """A text's definitions, sorted, each with the place where it is surest."""
    mentions: dict[tuple[str, str], Mention] = {}
    for found in sorted(definitions(text), key=lambda definition: definition.cost):
        pair = _tidy(found.short), _tidy(found.long)
        known = mentions.get(pair) or Mention(*pair, 0, found.confidence, storable(found.context(text)))
        mentions[pair] = known._replace(times=known.times + 1)
    return sorted(mentions.values())


def storable(text: str) -> str:
    """The text without halves of surrogate pairs, which JSON allows and UTF-8 does not."""
    return text.encode(errors="replace").decode()


def _tidy(term: str) -> str:
    """A term without the traces of typesetting: line breaks, ligatures and special hyphens."""
    plain = unicodedata.normalize("NFKC", storable(term)).replace("‐", "-")
    return " ".join(_BROKEN_WORD.sub("", plain).split())
