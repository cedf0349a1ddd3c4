"""`tweetlab dashboard`."""

import argparse
import signal
import sys
import time
import webbrowser
from typing import Any

_OPTIONS: dict[str, dict[str, Any]] = {
    "port": {"help": "default: 5006; 0 takes any free one", "type": int, "default": 5006},
    "host": {"help": "the address to serve on (default: 127.0.0.1, this machine only)"},
    "tags": {"help": "count only posts with these hashtags", "action": "extend", "nargs": "+"},
    "query": {"help": "count only posts with these keywords"},
    "lang": {"help": "count only posts in these languages"},
    "at": {"help": "show the figures as they stood at this moment, in UTC unless it names an offset"},
    "speed": {"help": "replay files at this multiple of their own pace", "type": float},
    "mode": {"help": "stream (the default), or another mode of `tweetlab collect`"},
    "endpoint": {"help": "another host of the service; repeat it for several", "action": "append"},
    "budget": {"help": "the most posts to buy from X (default: 2,000)"},
}


def configure(parser: argparse.ArgumentParser) -> None:
    sources = "bluesky, x, mastodon, kafka://HOST:PORT/TOPIC or files (default: a replay of the sample)"
    parser.add_argument("source", nargs="*", help=sources)
    for name, settings in _OPTIONS.items():
        parser.add_argument(f"--{name}", **settings)
    parser.add_argument("--no-browser", action="store_true", help="do not open the page")


def run(arguments: argparse.Namespace) -> None:
    from tweetlab.dashboard.server import Dashboard

    # This also replaces the Ctrl-C handler of Polars, which would break off the thread that counts.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.default_int_handler)
    options = {name: value for name in _OPTIONS if (value := getattr(arguments, name)) is not None}
    with Dashboard(arguments.source or None, **options) as dashboard:
        print(f"The dashboard is at {dashboard.url} until you press Ctrl-C.", flush=True)
        if sys.stdout.isatty() and not arguments.no_browser:
            webbrowser.open(dashboard.url)
        while True:
            dashboard.live.wait(0)  # raises a source's error
            time.sleep(0.2)
