"""tweetlab report"""

import sys
from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="+", help="a file, folder, glob or s3:// URL")
    parser.add_argument("--out", default="report", metavar="DIR", help="where to write (default: report)")
    parser.add_argument(
        "--tags", action="append", help="hashtags to report on, as a,b (default: the commonest)"
    )
    parser.add_argument("--since", help="keep posts from this time, such as 2015-06-14 or '2015-06-14 09:30'")
    parser.add_argument("--until", help="keep posts before this time")
    parser.add_argument("--tz", default="UTC", help="the zone of those times and of the plots (default: UTC)")
    parser.add_argument("--lang", action="append", help="keep posts in these languages, as en,de")
    parser.add_argument("--reposts", default="yes", help="keep reposts: yes, no or only (default: yes)")
    parser.add_argument("--n", type=int, default=20, help="rows in each top list (default: 20)")
    parser.add_argument("--pseudonymize", action="store_true", help="name no account anywhere in the report")
    parser.add_argument("--key-file", metavar="FILE", help="pseudonymize with this key; it is made if absent")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    parser.add_argument("--only", action="append", help="run only these notebooks, as words,authors")
    parser.add_argument("--figures", action="append", help="besides PNG, keep figures as svg,pdf")


def run(arguments: Namespace) -> None:
    # With JupyterLab installed, jsonschema spends two seconds on a grammar that notebooks never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from tweetlab.report.build import write_report

    print(write_report(**{name: value for name, value in vars(arguments).items() if name != "run"}))
