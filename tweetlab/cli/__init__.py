"""The `tweetlab` command: arguments in, library calls out.

Each command is a module here with `configure(parser)` and `run(arguments)`. Only the chosen one is imported.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from tweetlab import __version__
from tweetlab.errors import TweetlabError

COMMANDS = {
    "report": "turn a folder of posts into a Markdown report",
    "notebooks": "copy the notebooks to a folder, to edit or to run with papermill",
    "export": "write a notebook that has been run as .py, .md and figures",
    "collect": "collect posts from Bluesky, X, Mastodon or Kafka",
    "purge": "remove deleted posts from collected files",
    "dashboard": "serve live statistics as a web page",
    "hoard": "mine abbreviations into glossaries",
    "cache": "show or clear the cache of imported posts",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="tweetlab", description="Collect and study social posts.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = import_module(f"tweetlab.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            return arguments.run(arguments) or 0
    except (TweetlabError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
