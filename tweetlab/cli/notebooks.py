"""tweetlab notebooks"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tweetlab.bundled import NOTEBOOKS


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, help="where to put them; a notebook that is there already is kept"
    )


def run(arguments: Namespace) -> None:
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for notebook in sorted(NOTEBOOKS.glob("*.ipynb")):
        copy = arguments.folder / notebook.name
        if copy.exists():
            print(f"{copy} (kept as it was)")
        else:
            copy.write_bytes(notebook.read_bytes())
            print(copy)
