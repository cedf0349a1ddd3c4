"""tweetlab export"""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("notebook", type=Path, help="an .ipynb file with outputs, as papermill writes")
    parser.add_argument("--out", default="report", metavar="DIR", help="where to write (default: report)")


def run(arguments: Namespace) -> None:
    from tweetlab.report.export import export_file

    print(export_file(arguments.notebook, arguments.out))
