"""The commands. Where a library function has the options, the command takes its signature and its help."""

import inspect
import logging
import os
import re
import signal
import sys
import time
import warnings
import webbrowser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Parameter

from tweetlab.base.arguments import as_names
from tweetlab.base.bundled import NOTEBOOKS, __version__
from tweetlab.base.errors import TweetlabError
from tweetlab.cli import hoard
from tweetlab.collectors import collect as collecting
from tweetlab.live.dashboard import Dashboard
from tweetlab.live.watching import watch
from tweetlab.report.writing import write_report

app = App(
    name="tweetlab",
    help="Collect and study social posts.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), negative_none=(), allow_repeating=True),
    result_action="return_value",
)
_LISTS = ("tags", "lang", "authors", "columns", "only", "figures", "partitions")
_SOURCE = re.compile(
    r"[/\\*?]|^(?:bluesky|x|twitter|mastodon)(?:$|:)|\.(?:csv|jsonl?|gz|zip)$", re.IGNORECASE
)
Words = list[str] | None


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            return app(_with_lists_joined(sys.argv[1:] if argv is None else argv), exit_on_error=False) or 0
    except CycloptsError:  # it has been shown
        return 2
    except BrokenPipeError:  # as from `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TweetlabError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _with_lists_joined(words: Sequence[str]) -> list[str]:
    """Read `--tags rain snow` as two tags. Until a source has been named, a word that can be one ends a list.

    >>> _with_lists_joined(["report", "--lang", "en", "de", "*.csv", "--tags", "rain", "x"])
    ['report', '--lang', 'en,de', '*.csv', '--tags', 'rain,x']
    """
    command = app[words[0]].default_command if words and words[0] in app else None
    options = inspect.signature(command).parameters.values() if command else []
    valued = {"--" + one.name.replace("_", "-") for one in options if one.annotation is not bool}
    joined, has_source = list(words[:1]), False
    for word in words[1:]:
        follows_list = joined[-2:-1] in ([f"--{name}"] for name in _LISTS)
        if word.startswith("-") or joined[-1] in valued:
            joined.append(word)
        elif follows_list and (has_source or not (_SOURCE.search(word) or os.path.exists(word))):
            joined[-1] += f",{word}"
        else:
            joined.append(word)
            has_source = True
    return joined


def _names(given: Words, spaces: bool = False) -> Words:
    """An option may be repeated, and each value may be a list."""
    return as_names(",".join(given or []), spaces) or None


def _options_of(function: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    """Add a command that gets `function`'s arguments, and any of its own, by name.

    Values stay as they were typed, since the library reads text as it does for papermill.
    """

    def add(command: Callable[..., Any]) -> None:
        own = [
            one for one in inspect.signature(command).parameters.values() if one.kind is not one.VAR_KEYWORD
        ]
        _, *others = inspect.signature(function).parameters.values()

        def run(*source: str, **options: Any) -> Any:
            lists = {name: _names(options[name]) for name in options.keys() & _LISTS}
            return command(*source, **options | lists)

        run.__signature__ = inspect.Signature([own[0], *map(_as_option, others), *own[1:]])  # type: ignore[attr-defined]
        summary, _, arguments = inspect.cleandoc(command.__doc__ or "").partition("Args:")
        shared = inspect.cleandoc(function.__doc__ or "").partition("Args:")[2].partition("Examples:")[0]
        run.__doc__ = f"{summary.strip()}\n\nArgs:{shared.rstrip()}{arguments}"
        app.command(run, name=command.__name__)

    return add


def _as_option(parameter: inspect.Parameter) -> inspect.Parameter:
    is_list = parameter.name in (*_LISTS, "endpoint")
    text = Annotated[
        str | None, Parameter(metavar="VALUE", allow_leading_hyphen=parameter.name in ("query", "pattern"))
    ]
    kind = bool if parameter.annotation is bool else Words if is_list else text
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=kind)


@_options_of(write_report)
def report(*source: str, **options: Any) -> None:
    """Turn posts into a Markdown report."""
    print(write_report(source, **options))


@_options_of(collecting.collect)
def collect(*source: str, **options: Any) -> None:
    """Collect posts from Bluesky, X, Mastodon or Kafka. The same command again resumes the collection."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S%z")
    # With a handler of its own, the program outlives a SIGTERM for long enough to say what was stored.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print(collecting.collect(source, **options))
    finally:
        signal.signal(signal.SIGTERM, earlier)


@_options_of(watch)
def dashboard(
    *source: str, port: int = 5006, host: str = "127.0.0.1", browser: bool = True, **options: Any
) -> None:
    """Serve live statistics as a web page. With no source, it replays the synthetic sample.

    Args:
        port: 0 takes any free one.
        host: The address to serve on. The default is this machine only.
        browser: Open the page.
    """
    with Dashboard(source or None, port=port, host=host, **options) as served:
        # This also replaces the Ctrl-C handler of Polars, which would break off the thread that counts.
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, signal.default_int_handler)
        print(f"The dashboard is at {served.url} until you press Ctrl-C.", flush=True)
        if sys.stdout.isatty() and browser:
            webbrowser.open(served.url)
        while True:
            served.live.wait(0)  # raises a source's error
            time.sleep(0.2)


@app.command
def export(
    *source: str,
    out: str | None = None,
    columns: Words = None,
    since: str | None = None,
    until: str | None = None,
    tz: str | None = None,
    tags: Words = None,
    lang: Words = None,
    authors: Words = None,
    reposts: str | None = None,
    pseudonymize: bool = False,
    key_file: str | None = None,
) -> None:
    """Write posts as one table, or a notebook that has been run as .py, .md and figures.

    Args:
        source: Files, folders, globs or s3:// URLs of posts; or one .ipynb file with outputs.
        out: For posts, a .csv, .xlsx, .parquet or .jsonl file. For a notebook, a folder (default: report).
        columns: Write only these columns.
        since: Keep posts from this time.
        until: Keep posts before this time.
        tz: The zone of those times. The default is UTC.
        tags: Keep posts with any of these hashtags.
        lang: Keep posts in these languages.
        authors: Keep posts by these ids or handles.
        reposts: Whether to keep reposts: yes, no or only.
        pseudonymize: Replace accounts and post ids with pseudonyms.
        key_file: Pseudonymize with this key. It is made if it is absent.
    """
    if len(source) == 1 and source[0].lower().endswith(".ipynb"):
        from tweetlab.report.export import export_file

        if any([columns, since, until, tz, tags, lang, authors, reposts, pseudonymize, key_file]):
            raise TweetlabError("A notebook is exported as it is, and takes only --out.")
        print(export_file(Path(source[0]), out or "report"))
        return
    if not out:
        raise TweetlabError("Name the table to write, as in --out posts.csv.")
    from tweetlab.corpus.loading import load

    corpus = load(source).filter(
        since, until, tz, _names(tags), _names(lang), _names(authors, True), reposts or True
    )
    (corpus.pseudonymized(key_file, _names(columns, True)) if pseudonymize or key_file else corpus).export(
        out, _names(columns, True)
    )
    print(f"Posts written to {out}: {len(corpus):,}.")


@app.command
def notebooks(folder: Path, /) -> None:
    """Copy the notebooks to a folder, to edit or to run with papermill. One that is there already is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in sorted(NOTEBOOKS.glob("*.ipynb")):
        copy = folder / notebook.name
        if copy.exists():
            print(f"{copy} (kept as it was)")
        else:
            copy.write_bytes(notebook.read_bytes())
            print(copy)


@app.command
def purge(source: str, /) -> int:
    """Remove deleted posts from collected files.

    Args:
        source: A file, folder, glob or s3:// URL, with its deletion notices.
    """
    from tweetlab.collectors.purge import purge

    print(purged := purge(source))
    return 1 if purged.left else 0


@app.command
def cache(action: Literal["show", "clear"] = "show", /, *source: str) -> None:
    """Show or clear the cache of imported posts.

    Args:
        source: Clear only what came from these files or folders.
    """
    from tweetlab.cache.eviction import cache_info, clear_cache
    from tweetlab.cache.folder import Cache

    if action == "clear":
        print(f"Freed {clear_cache(*source) / 1e6:,.1f} MB.")
        return
    table = cache_info()
    print(f"{Cache.open().root} holds {table['bytes'].sum() / 1e6:,.1f} MB.")
    for folder, files, size, used in table.itertuples(index=False):
        print(f"{size / 1e6:>10,.1f} MB {files:>8,} files  last used {used:%Y-%m-%d}  {folder}")


app.command(hoard.app)
