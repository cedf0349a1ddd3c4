"""Keep a store of hoards in step with its sources."""

import contextlib
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote

from tweetlab.abbreviations.hoards.documents import Mined, as_lines, digest_of, in_order, mine, whole_ids
from tweetlab.abbreviations.hoards.glossary import open_source
from tweetlab.abbreviations.hoards.hoard import Hoard
from tweetlab.abbreviations.hoards.sources import DocumentSource, Fields, Reader, matches, select
from tweetlab.abbreviations.hoards.store import Loaded, Store, one_hoard, whole_store
from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError, TweetlabWarning
from tweetlab.base.progress import progress_bar

Ids: TypeAlias = Iterable[str | int] | str | int
DEFAULT_PATH = "hoards.sqlite"
_TRANSACTION = 5000  # documents, so that no worker holds the lock for long


@dataclass
class Outcome:
    """How many documents were added, changed, emptied, unchanged or blank, and why others failed.

    >>> Outcome().counts["added"]
    0
    """

    counts: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)


class Hoards:
    """The hoards in one SQLite file, which any number of processes may share.

    >>> import tweetlab as tl
    >>> (folder := Path("notes")).mkdir()
    >>> _ = (folder / "a.txt").write_text("An ion trap (IT).")
    >>> hoards = tl.Hoards("hoards.sqlite")
    >>> hoards.new(folder), hoards.update(folder).counts["added"], hoards.new(folder)
    (['a.txt'], 1, [])
    >>> hoards.get("a.txt").topics[0].long
    'ion trap'
    """

    def __init__(self, path: Place = DEFAULT_PATH) -> None:
        self.path = Path(path).expanduser().resolve()

    @contextlib.contextmanager
    def open(self, create: bool = False) -> Iterator[Store]:
        if create:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        elif not self.path.exists():
            raise TweetlabError(f"There are no hoards at {self.path}. Make some with: tweetlab hoard update")
        store = Store(self.path)
        with contextlib.closing(store.db):
            yield store

    def source(
        self,
        source: Any,
        groups: Sequence[str] = (),
        text_field: str | None = None,
        scheduler: str | None = None,
    ) -> DocumentSource:
        """Open a source with these fields and all earlier ones, so that leaving one out loses nothing."""
        asked = {"group": [groups] if isinstance(groups, str) else groups, "text": [text_field or ""]}
        with self.open(create=True) as store:
            known = (
                dict.fromkeys(filter(None, [*store.fields(role), *names])) for role, names in asked.items()
            )
            opened = open_source(source, Fields(*map(tuple, known)), self.path.parent, scheduler)
            for role, names in asked.items():
                store.remember(role, filter(None, names))
        return opened

    def new(self, source: Any, index: str = "*", revisit: bool = False) -> list[str]:
        """The ids of unloaded documents with text; with `revisit`, also of those whose text changed."""
        source, pending = self.source(source), list[str]()
        for collection in select(source, index):
            with self.open() as store:
                loaded = store.digests(collection)
            listed = source.ids(collection)
            readers = source.readers([collection], [name for name in listed if revisit or name not in loaded])
            now = {name: loaded[name] for name in listed if name in loaded}
            for digests in source.run(_digests, readers):
                now.update(digests)
            pending += in_order(name for name, digest in now.items() if digest != loaded.get(name, ""))
            self._write_state(collection, (name for name, digest in now.items() if digest))
        return list(dict.fromkeys(pending))

    def update(
        self,
        source: Any,
        ids: Ids | None = None,
        index: str = "*",
        groups: Sequence[str] = (),
        on_change: Callable[[str, Mined], None] | None = None,
        progress: bool = True,
    ) -> Outcome:
        """Load and mine the documents with these ids, or all, from the indexes that match `index`.

        Each also feeds a hoard for every value that it has in the fields named by `groups`.
        """
        source, outcome = self.source(source, groups), Outcome()
        collections, wanted = select(source, index), None if ids is None else whole_ids(ids)
        missing, unused = set(wanted or ()), set([groups] if isinstance(groups, str) else groups) - {"index"}
        present: dict[str, list[str]] = {collection: [] for collection in collections}
        bar = progress_bar("Mining", wanted and len(wanted) or None, " documents", progress)
        with self.open() as store, bar:
            for batch in _mined(source, collections, wanted):
                with store.transaction():
                    states = ["failed" if mined.fault else store.file(mined) for mined in batch]
                outcome.counts.update(states)
                for state, mined in zip(states, batch, strict=True):
                    missing.discard(mined.id)
                    unused = unused and {
                        f for f in unused if not any(g.startswith(f"{f}:") for g in mined.groups)
                    }
                    if mined.fault:
                        outcome.failures.append(f"{mined.id} in {mined.collection}: {mined.fault}")
                    if mined.digest or mined.fault:
                        present[mined.collection].append(mined.id)
                    if on_change and state in ("added", "changed", "emptied"):
                        on_change(state, mined)
                bar.update(len(batch))
        outcome.failures += [f"{name}: no such document in the source" for name in in_order(missing)]
        if wanted is None:
            for collection, names in present.items():
                self._write_state(collection, names)
            for name in sorted(unused):
                warnings.warn(f"No document has the field {name} to group by.", TweetlabWarning, stacklevel=2)
        return outcome

    def loaded(self, ids: Ids, index: str = "*") -> list[Loaded]:
        """The loaded document for each id that has one. An id that several indexes use is refused."""
        documents = []
        with self.open() as store:
            for name in whole_ids(ids):
                found = [one for one in store.find(name) if matches(index, one.collection)]
                if len(found) > 1:
                    places = " and ".join(one.collection for one in found)
                    raise TweetlabError(f"{name} is a document in {places}. Choose one with --index.")
                documents += found
        return documents

    def delete(self, ids: Ids, index: str = "*", and_topics: bool = False) -> list[Loaded]:
        """Delete these documents' hoards and withdraw them from their groups. Returns those deleted.

        Their topics stay in the store. With `and_topics`, those that no surviving hoard holds go too.
        """
        documents = self.loaded(ids, index)
        with self.open() as store, store.transaction():
            # A key changes when another process replaces its document, so look again under the lock.
            keys = [now.key for one in documents for now in store.find(one.id) if now[1:] == one[1:]]
            store.remove(keys, and_topics)
        return documents

    def get(self, name: str | int | None = None) -> Hoard:
        """A hoard by its name, such as "author:ann", or by a document's id. With no name, every topic."""
        with self.open() as store, store.transaction(writing=False):
            return whole_store(store) if name is None else one_hoard(store, str(name))

    def names(self) -> list[str]:
        """The name of every hoard."""
        with self.open() as store:
            return [name for (name,) in store.rows("SELECT DISTINCT hoard FROM feeds ORDER BY hoard")]

    def _write_state(self, collection: str, ids: Iterable[str]) -> None:
        name = quote(collection, safe="").replace(".", "%2E")
        storage.write_bytes(f"{self.path}.index-state/{name}.ids", as_lines(in_order(ids)).encode())


def _mined(
    source: DocumentSource, collections: Sequence[str], ids: Sequence[str] | None
) -> Iterator[list[Mined]]:
    for mined in source.run(_mine_all, source.readers(collections, ids)):
        yield from (mined[start : start + _TRANSACTION] for start in range(0, len(mined), _TRANSACTION))


def _mine_all(reader: Reader) -> list[Mined]:
    return [mine(document) for document in reader()]


def _digests(reader: Reader) -> dict[str, str]:
    """An unreadable document counts as changed, so that `update` gets to report it."""
    return {document.id: document.fault or digest_of(document.text) for document in reader()}
