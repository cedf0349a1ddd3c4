"""Document ids as they are typed, printed and sorted. A printed id is one word to any shell tool."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

BATCH = 200
_UNSAFE = re.compile(r"""^-|[\s\x00-\x1f\x7f%,'"\\]""")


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


def batches(ids: Sequence[str], size: int = BATCH) -> Iterator[Sequence[str]]:
    return (ids[start : start + size] for start in range(0, len(ids), size))


def as_lines(ids: Sequence[str]) -> str:
    """A batch of ids on each line."""
    return "".join(" ".join(map(as_word, batch)) + "\n" for batch in batches(ids))
