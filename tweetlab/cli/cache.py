"""tweetlab cache"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.add_argument("source", nargs="*", help="clear only what came from these files or folders")


def run(arguments: Namespace) -> None:
    from tweetlab.corpus import cache, upkeep

    if arguments.action == "clear":
        print(f"Freed {upkeep.clear_cache(*arguments.source) / 1e6:,.1f} MB.")
        return
    table = upkeep.cache_info()
    print(f"{cache.root()} holds {table['bytes'].sum() / 1e6:,.1f} MB.")
    for source, files, size, used in table.itertuples(index=False):
        print(f"{size / 1e6:>10,.1f} MB {files:>8,} files  last used {used:%Y-%m-%d}  {source}")
