"""What hoards need from any source of documents."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tweetlab import parallel
from tweetlab.cluster import LOCAL
from tweetlab.errors import TweetlabError
from tweetlab.hoards.documents import Document
from tweetlab.hoards.ids import plain_id

Result = TypeVar("Result")
Reader: TypeAlias = Callable[[], Iterable[Document]]  # it pickles, and reads its own input


class Fields(NamedTuple):
    """The fields that name a document's groups, and those beyond the usual that may hold its text."""

    groups: tuple[str, ...] = ()
    text: tuple[str, ...] = ()


class Source(ABC):
    """Documents in named collections, which users know as indexes."""

    mode: parallel.Mode = "processes"
    scheduler: parallel.Scheduler = LOCAL

    def run(self, task: Callable[[Reader], Result], readers: Sequence[Reader]) -> Iterator[Result]:
        """A task's result for each reader, from every core or from the source's cluster."""
        return parallel.run(task, readers, self.mode, self.scheduler)

    @abstractmethod
    def collections(self, pattern: str) -> list[str]:
        """The names of the indexes that a filter selects."""

    @abstractmethod
    def ids(self, collection: str) -> list[str]:
        """Every id in an index, whether or not its document has text."""

    @abstractmethod
    def readers(self, collections: Sequence[str], ids: Sequence[str] | None = None) -> Sequence[Reader]:
        """Tasks that together read these documents, or all. An id that is not there gives nothing."""


def select(source: Source, pattern: str) -> list[str]:
    """The indexes that a filter selects, of which there must be one."""
    if found := source.collections(pattern):
        return found
    known = source.collections("*")
    raise TweetlabError(f"No index matches {pattern}. The source has: {', '.join(known[:20]) or 'none'}.")


def matches(pattern: str, *names: str) -> bool:
    """Whether a filter selects an index that goes by these names.

    >>> matches("ori_*,-ori_zeist", "ori_leiden"), matches("ori_*,-ori_zeist", "ori_zeist")
    (True, False)
    """
    chosen = False
    for term in terms_of(pattern):
        glob = term.removeprefix("-").lower()
        if any(name.lower() == glob or fnmatchcase(name.lower(), glob) for name in names):
            chosen = not term.startswith("-")
    return chosen


def terms_of(pattern: str) -> list[str]:
    return [term.strip() for term in pattern.split(",") if term.strip()]


def groups_of(field: str, value: Any) -> Iterator[str]:
    """The hoards that a field's value names: one for a scalar or a linked object, several for a list."""
    if isinstance(value, list):
        for item in value:
            yield from groups_of(field, item)
    elif isinstance(value, dict):
        yield from groups_of(field, value.get("@id", value.get("id", value.get("name"))))
    elif value is not None and str(value).strip():
        yield f"{field}:{plain_id(str(value).strip())}"
