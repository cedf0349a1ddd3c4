"""`tweetlab purge`."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a file, folder, glob or s3:// URL, with its deletion notices")


def run(arguments: argparse.Namespace) -> int:
    from tweetlab.collectors.purge import purge

    purged = purge(arguments.source)
    print(purged)
    return 1 if purged.left else 0
