"""`tweetlab hoard new|update|show|delete|publish`. Results go to stdout, and all else to stderr."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from cyclopts import App, Parameter

from tweetlab.abbreviations.hoards.documents import Mined, as_lines, as_word, parse_ids
from tweetlab.abbreviations.hoards.hoard import render_hoard
from tweetlab.abbreviations.hoards.publishing import Publisher
from tweetlab.abbreviations.hoards.sources import DocumentSource, terms_of
from tweetlab.abbreviations.hoards.updating import DEFAULT_PATH, Hoards
from tweetlab.base.errors import TweetlabError
from tweetlab.base.settings import setting

app = App(name="hoard", help="Mine abbreviations into glossaries.")

Filter = Annotated[str, Parameter(help="The indexes to use, such as 'osi_*' or 'ori_*,-ori_zeist'.")]
Id = Annotated[str, Parameter(help="Document ids, as N or orid:N.")]
StorePath = Annotated[str | None, Parameter(help=f"The default is TWEETLAB_HOARD_STORE, or {DEFAULT_PATH}.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Places:
    """Where the documents and the hoards are.

    Args:
        source: Posts, a folder of text files or a search server's URL. The default is TWEETLAB_HOARD_SOURCE.
        text_field: Where an index keeps its text, if not in `text`.
        scheduler: A Dask cluster to read and mine on.
    """

    store: StorePath = None
    source: str | None = None
    text_field: str | None = None
    scheduler: str | None = None

    def open(self, groups: Sequence[str] = ()) -> tuple[Hoards, DocumentSource]:
        if not (source := self.source or setting("TWEETLAB_HOARD_SOURCE")):
            raise TweetlabError("Name the documents with --source, or with TWEETLAB_HOARD_SOURCE in .env.")
        hoards = _hoards(self.store)
        return hoards, hoards.source(source, groups, self.text_field, self.scheduler)


_USUAL = Places()


@app.command
def new(index: Filter = "*", *, revisit: bool = False, places: Places = _USUAL) -> None:
    """Print the ids of documents that are not yet loaded, a batch a line.

    Args:
        revisit: Also print documents whose text has changed.
    """
    hoards, source = places.open()
    _say(as_lines(hoards.new(source, index, revisit)))


@app.command
def update(
    *ids: Id, index: Filter = "", group: list[str] | None = None, quiet: bool = False, places: Places = _USUAL
) -> int:
    """Load documents and mine them into hoards. With --index and no ids, all of that index's.

    Args:
        group: Keep a hoard for each value of this field.
        quiet: Print only errors.
    """
    if not ids and not index:  # xargs runs this once even when nothing is new
        if not quiet:
            _note("No ids were given, so nothing was loaded. To load every document, add --index '*'.")
        return 0

    def report(state: str, mined: Mined) -> None:
        _say(f"{state}\t{mined.collection}\t{as_word(mined.id)}\t{len(mined.mentions)}\n")

    hoards, source = places.open(groups := terms_of(",".join(group or ())))
    wanted = parse_ids(ids) if ids else None
    outcome = hoards.update(
        source, wanted, index or "*", groups, None if quiet else report, progress=not quiet
    )
    if outcome.counts and not quiet:
        _note("Documents: " + ", ".join(f"{n:,} {state}" for state, n in sorted(outcome.counts.items())))
    return _status(outcome.failures)


@app.command
def show(
    name: str | None = None, *, format: str = "markdown", list: bool = False, store: StorePath = None
) -> None:
    """Print a hoard.

    Args:
        name: A hoard's name or a document's id. The default is every topic.
        format: markdown, csv or json.
        list: Print the hoards' names.
    """
    hoards = _hoards(store)
    _say(
        "".join(f"{one}\n" for one in hoards.names())
        if list
        else render_hoard(hoards.get(name), format.lower())
    )


@app.command
def delete(
    *ids: Id,
    index: Filter = "*",
    and_topics: bool = False,
    non_interactive: bool = False,
    store: StorePath = None,
) -> int:
    """Delete documents' hoards, and withdraw the documents from their groups.

    Args:
        and_topics: Also delete topics that no other hoard holds.
        non_interactive: Don't ask first.
    """
    if not (names := parse_ids(ids)):
        raise TweetlabError("Name the documents to delete.")
    hoards = _hoards(store)
    loaded = {document.id for document in hoards.loaded(names, index)}
    if loaded and not non_interactive:
        topics = ", and the topics that only they hold" * and_topics
        _note(
            f"Delete the hoards of {len(loaded):,} document{'s' * (len(loaded) > 1)}{topics}? [y/N] ", end=""
        )
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise TweetlabError("Nothing was deleted. In a script, add --non-interactive.")
    for document in hoards.delete(names, index, and_topics):
        _say(f"deleted\t{document.collection}\t{as_word(document.id)}\n")
    return _status([f"{name} is not loaded" for name in names if name not in loaded])


@app.command
def publish(*, index: Filter = "*", places: Places = _USUAL) -> int:
    """Upload the loaded documents to a Topics API, and mirror the hoards there."""
    status = 0
    with _hoards(places.store).open() as store:
        for event, subject in Publisher(store).publish(places.open()[1], index):
            if event == "failed":
                status = _status([subject])
            else:
                _say(f"{event}\t{subject}\n")
    return status


def _hoards(store: str | None) -> Hoards:
    return Hoards(store or setting("TWEETLAB_HOARD_STORE") or DEFAULT_PATH)


def _say(text: str) -> None:
    """One write in UTF-8, so that the lines of parallel workers don't mix."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _note(text: str, end: str = "\n") -> None:
    print(text + end, end="", file=sys.stderr, flush=True)


def _status(failures: list[str]) -> int:
    for failure in failures:
        _note(f"error: {failure}")
    return 1 if failures else 0
