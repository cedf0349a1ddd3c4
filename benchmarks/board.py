"""Every feature through the library, the command and papermill, small and large, beside its peer."""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks import grow
from benchmarks.measure import ROOT, print_table, run_process

SIZES = (10_000, 250_000)
BIN = Path(sys.executable).parent
_HALVES = "c.filter(until='2015-06-16'), c.filter(since='2015-06-16')"


class Feature(NamedTuple):
    library: str  # with the corpus as `c`, and a folder as `out`
    peer: str = ""
    in_report: bool = True


FEATURES = {
    "words": Feature("tl.word_counts(c)", "DuckDB, PyStemmer"),
    "authors": Feature("tl.top_authors(c)", "DuckDB"),
    "statistics": Feature("tl.summarize(c).to_dict()", "DuckDB"),
    "compare": Feature(f"tl.compare({_HALVES}); tl.bursts(c)", "DuckDB, counts only"),
    "coordination": Feature("tl.coordination(c); tl.network(c, 'repost')", "DuckDB"),
    "abbreviations": Feature("tl.glossary(c)", "`abbreviations`"),
    "features": Feature("tl.featurize(c, out + '/f', label=None)", "scikit-learn", False),
    "export": Feature("c.export(out + '/posts.csv')", "DuckDB", False),
    "share": Feature("c.share(out)", in_report=False),
    "pseudonyms": Feature("c.pseudonymized(out + '/key')", in_report=False),
    "collect": Feature("tl.collect(source, to=out + '/c', tags='coronavirus')", in_report=False),
}


def rows_for(posts: int, scratch: Path) -> list[list[object]]:
    source, cache = grow.corpus(posts, gzipped=True, modern=True), str(scratch / "cache")

    def seconds(*command: object) -> float:
        """OUT stands for a new folder."""
        with tempfile.TemporaryDirectory(dir=scratch) as out:
            return run_process([str(word).replace("OUT", out) for word in command], cache).seconds

    def library(code: str) -> float:
        start = f"import tweetlab as tl; source, out = {str(source)!r}, 'OUT'; c = tl.load(source)"
        return seconds(sys.executable, "-c", f"{start}; {code}")

    def notebook(name: str, *more: str) -> float:
        return seconds(
            BIN / "papermill", ROOT / f"notebooks/{name}.ipynb", "OUT/a.ipynb", "-p", "source", source, *more
        )

    report, parquet = [BIN / "tweetlab", "report", source, "--out", "OUT"], scratch / "posts.parquet"
    ours, theirs = library("pass"), seconds(sys.executable, "-c", _IMPORT, source)
    rows: list[list[object]] = [
        ["import", ours, "", "", "DuckDB, 6 columns", theirs, f"{theirs / ours:.1f}x"]
    ]
    library(f"c.export({str(parquet)!r})")
    commands = {"collect": [BIN / "tweetlab", "collect", source, "--to", "OUT/c", "--tags", "coronavirus"]}
    notebooks = {
        "features": ["-p", "label", "lang"],
        "collect": ["-y", "{tags: coronavirus, to: OUT/c, limit: null}"],
    }
    for name, feature in FEATURES.items():
        ours = library(feature.library)
        command = [*report, "--only", name] if feature.in_report else commands.get(name)
        row = [name, ours, seconds(*command) if command else ""]
        row.append(notebook(name, *notebooks.get(name, [])) if feature.in_report or name in notebooks else "")
        theirs = feature.peer and seconds(
            sys.executable, "-m", "benchmarks.board_peers", name, parquet, "OUT"
        )
        rows.append([*row, feature.peer, theirs, theirs and f"{theirs / ours:.1f}x"])
        print(posts, rows[-1], file=sys.stderr)
    rows.append(["whole report", "", seconds(*report), "", "", "", ""])
    return [[f"{posts:,}", *row] for row in rows]


_IMPORT = "import sys; from benchmarks.ten_questions import duckdb_study; duckdb_study(sys.argv[1])"


def main(*sizes: int) -> None:
    rows = []
    for posts in sizes or SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            rows += rows_for(posts, Path(scratch))
    print_table(
        ["Posts", "Feature", "Library, s", "Command, s", "papermill, s", "Peer", "Peer, s", "Ratio"], rows
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
