"""`tweetlab collect`."""

import argparse
import logging
import signal
from typing import Any

_OPTIONS: dict[str, dict[str, dict[str, Any]]] = {
    "what to collect": {
        "tags": {"help": "hashtags, such as rain,snow", "action": "extend", "nargs": "+"},
        "query": {"help": "keywords, such as 'flood OR \"heavy rain\"'"},
        "pattern": {"help": "a regular expression; case is ignored"},
        "lang": {"help": "language codes, such as en,de"},
        "since": {"help": "the first moment, in UTC unless it names an offset"},
        "until": {"help": "the moment to end at"},
        "limit": {"help": "stop once the collection has this many posts"},
    },
    "how to get it": {
        "mode": {"help": "stream (the default) or search; for X also archive or sample"},
        "endpoint": {"help": "another host; repeat it for several connections", "action": "append"},
        "every": {"help": "repeat a search this often, such as 15min"},
        "budget": {"help": "the most posts that this run buys from X (default: 2,000)"},
        "speed": {"help": "replay files at this multiple of their own pace", "type": float},
    },
    "how to store it": {
        "path": {"help": "file names inside the target (default: {key}/{time})"},
        "framing": {"help": "lines (the default) or array"},
        "compression": {"help": "none (the default), gzip, zstd, bzip2 or xz"},
        "roll_records": {"help": "close a file at this many records"},
        "roll_bytes": {"help": "close a file at this size (default: 100MB)"},
        "roll_age": {"help": "close files this often (default: 1h)"},
    },
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="bluesky, x, mastodon, kafka://HOST:PORT/TOPIC, or files to replay")
    parser.add_argument("--to", required=True, help="a folder, s3://BUCKET/FOLDER or kafka://HOST:PORT/TOPIC")
    for title, options in _OPTIONS.items():
        group = parser.add_argument_group(title)
        for name, settings in options.items():
            group.add_argument(f"--{name.replace('_', '-')}", **settings)


def run(arguments: argparse.Namespace) -> None:
    from tweetlab.collectors.collect import collect

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S%z")
    # With a handler of its own, the program outlives a SIGTERM for long enough to say what was stored.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options = {name: getattr(arguments, name) for group in _OPTIONS.values() for name in group}
        print(collect(arguments.source, arguments.to, **options))
    finally:
        signal.signal(signal.SIGTERM, earlier)
