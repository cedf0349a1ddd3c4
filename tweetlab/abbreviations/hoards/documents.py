"""A document as a source hands it over, and what mining keeps of it."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from tweetlab.abbreviations.miner.definitions import definitions

# A hyphen that ends a line joins its neighbours, except in "attractie- en speeltoestellen".
_BROKEN_WORD = re.compile(r"(?<=\w-)[ \t\r]*\n\s*+(?!(?:en|of|and|or|und|oder|og|eller)\s)|\xad\s*")
BATCH = 200
_UNSAFE = re.compile(r"""^-|[\s\x00-\x1f\x7f%,'"\\]""")


class TextDocument(NamedTuple):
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


def mine(document: TextDocument) -> Mined:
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


def plain_id(name: str) -> str:
    """
    >>> plain_id("orid:51225"), plain_id("notes.txt")
    ('51225', 'notes.txt')
    """
    return name[5:] if name[:5].lower() == "orid:" and name[5:].isdecimal() else name


def whole_ids(ids: Iterable[str | int] | str | int) -> list[str]:
    """The distinct ids among those that a program gives, each as it is in its source.

    >>> whole_ids(["orid:7", 7, "my notes.txt"])
    ['7', 'my notes.txt']
    """
    given = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else ids
    return list(dict.fromkeys(plain_id(str(name)) for name in given))


def parse_ids(words: Iterable[str]) -> list[str]:
    """The distinct ids in a command's arguments. One may hold a whole line, as GNU Parallel passes it.

    >>> parse_ids(["orid:7 8", "7,my%20notes.txt"])
    ['7', '8', 'my notes.txt']
    """
    return whole_ids(map(unquote, " ".join(words).replace(",", " ").split()))


def as_word(name: str) -> str:
    """
    >>> as_word("-my notes.txt")
    '%2Dmy%20notes.txt'
    """
    return _UNSAFE.sub(lambda found: quote(found[0]).replace("-", "%2D"), name)


def in_order(ids: Iterable[str]) -> list[str]:
    """Numbers by value, then other ids by spelling."""
    return sorted(ids, key=lambda name: (len(name) if name.isdecimal() else 1 << 30, name))


def id_batches(ids: Sequence[str], size: int = BATCH) -> Iterator[Sequence[str]]:
    return (ids[start : start + size] for start in range(0, len(ids), size))


def as_lines(ids: Sequence[str]) -> str:
    """A batch of ids on each line."""
    return "".join(" ".join(map(as_word, batch)) + "\n" for batch in id_batches(ids))
