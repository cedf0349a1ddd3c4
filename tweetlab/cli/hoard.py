"""`tweetlab hoard new|update|show|delete|publish`. Results go to stdout, and all else to stderr."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from tweetlab.errors import TweetlabError
from tweetlab.hoards.documents import Mined
from tweetlab.hoards.ids import as_lines, as_word, parse_ids
from tweetlab.hoards.incremental import DEFAULT_PATH, Hoards
from tweetlab.hoards.sources.source import Source, terms_of
from tweetlab.report.glossary import FORMATS, render_hoard
from tweetlab.settings import setting

_FILTER = "the indexes to use, such as 'osi_*' or 'ori_*,-ori_zeist'"
_IDS = "document ids, as N or orid:N"


def configure(parser: ArgumentParser) -> None:
    store = ArgumentParser(add_help=False)
    store.add_argument("--store", metavar="FILE", help=f"default: TWEETLAB_HOARD_STORE, or {DEFAULT_PATH}")
    source = ArgumentParser(add_help=False, parents=[store])
    source.add_argument(
        "--source",
        help="posts, a folder of text files or a search server's URL; default: TWEETLAB_HOARD_SOURCE",
    )
    source.add_argument(
        "--text-field", metavar="FIELD", help="where an index keeps its text, if not in `text`"
    )
    source.add_argument("--scheduler", metavar="ADDRESS", help="a Dask cluster to read and mine on")
    source.set_defaults(group=[])
    verbs = parser.add_subparsers(required=True, metavar="VERB")

    def verb(action: Callable[[Hoards, Namespace], int], options: ArgumentParser) -> ArgumentParser:
        added = verbs.add_parser(
            action.__name__, parents=[options], help=action.__doc__, description=action.__doc__
        )
        added.set_defaults(action=action)
        return added

    command = verb(new, source)
    command.add_argument("index", metavar="FILTER", nargs="?", default="*", help=_FILTER)
    command.add_argument("--revisit", action="store_true", help="also print documents whose text has changed")
    command = verb(update, source)
    command.add_argument("ids", metavar="IDS", nargs="*", help=_IDS)
    command.add_argument("--index", metavar="FILTER", help=f"{_FILTER}; without ids, all their documents")
    command.add_argument(
        "--group", metavar="FIELD", action="append", help="keep a hoard for each of its values"
    )
    command.add_argument("--quiet", action="store_true", help="print only errors")
    command = verb(show, store)
    command.add_argument("name", nargs="?", help="a hoard's name or a document's id; default: every topic")
    command.add_argument("--format", type=str.lower, choices=FORMATS, default="markdown")
    command.add_argument("--list", action="store_true", help="print the hoards' names")
    command = verb(delete, store)
    command.add_argument("ids", metavar="IDS", nargs="+", help=_IDS)
    command.add_argument("--index", metavar="FILTER", default="*", help=_FILTER)
    command.add_argument(
        "--and-topics", action="store_true", help="also delete topics that no other hoard holds"
    )
    command.add_argument("--non-interactive", action="store_true", help="don't ask first")
    verb(publish, source).add_argument(
        "--index", metavar="FILTER", default="*", help="whose documents to upload"
    )


def run(arguments: Namespace) -> int:
    hoards = Hoards(arguments.store or setting("TWEETLAB_HOARD_STORE") or DEFAULT_PATH)
    try:
        return arguments.action(hoards, arguments)
    except BrokenPipeError:  # as from `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def new(hoards: Hoards, arguments: Namespace) -> int:
    """Print the ids of documents that are not yet loaded, a batch a line."""
    _say(as_lines(hoards.new(_source(hoards, arguments), arguments.index, arguments.revisit)))
    return 0


def update(hoards: Hoards, arguments: Namespace) -> int:
    """Load documents and mine them into hoards."""
    if not arguments.ids and not arguments.index:  # xargs runs this once even when nothing is new
        if not arguments.quiet:
            _note("No ids were given, so nothing was loaded. To load every document, add --index '*'.")
        return 0

    def report(state: str, mined: Mined) -> None:
        _say(f"{state}\t{mined.collection}\t{as_word(mined.id)}\t{len(mined.mentions)}\n")

    outcome = hoards.update(
        _source(hoards, arguments),
        parse_ids(arguments.ids) if arguments.ids else None,
        arguments.index or "*",
        _groups(arguments),
        on_change=None if arguments.quiet else report,
        progress=not arguments.quiet,
    )
    if outcome.counts and not arguments.quiet:
        _note("Documents: " + ", ".join(f"{n:,} {state}" for state, n in sorted(outcome.counts.items())))
    return _status(outcome.failures)


def show(hoards: Hoards, arguments: Namespace) -> int:
    """Print a hoard as Markdown, CSV or JSON."""
    if arguments.list:
        _say("".join(f"{name}\n" for name in hoards.names()))
    else:
        _say(render_hoard(hoards.get(arguments.name), arguments.format))
    return 0


def delete(hoards: Hoards, arguments: Namespace) -> int:
    """Delete documents' hoards, and withdraw the documents from their groups."""
    ids = parse_ids(arguments.ids)
    loaded = {document.id for document in hoards.loaded(ids, arguments.index)}
    if loaded and not arguments.non_interactive:
        topics = ", and the topics that only they hold" * arguments.and_topics
        _note(
            f"Delete the hoards of {len(loaded):,} document{'s' * (len(loaded) > 1)}{topics}? [y/N] ", end=""
        )
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise TweetlabError("Nothing was deleted. In a script, add --non-interactive.")
    for document in hoards.delete(ids, arguments.index, arguments.and_topics):
        _say(f"deleted\t{document.collection}\t{as_word(document.id)}\n")
    return _status([f"{name} is not loaded" for name in ids if name not in loaded])


def publish(hoards: Hoards, arguments: Namespace) -> int:
    """Upload the loaded documents to a Topics API, and mirror the hoards there."""
    from tweetlab.hoards.publishing import Publisher

    status = 0
    with hoards.open() as store:
        for event, subject in Publisher(store).publish(_source(hoards, arguments), arguments.index):
            if event == "failed":
                status = _status([subject])
            else:
                _say(f"{event}\t{subject}\n")
    return status


def _source(hoards: Hoards, arguments: Namespace) -> Source:
    if not (source := arguments.source or setting("TWEETLAB_HOARD_SOURCE")):
        raise TweetlabError("Name the documents with --source, or with TWEETLAB_HOARD_SOURCE in .env.")
    return hoards.source(source, _groups(arguments), arguments.text_field, arguments.scheduler)


def _groups(arguments: Namespace) -> list[str]:
    return terms_of(",".join(arguments.group))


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
