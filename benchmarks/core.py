"""From files to top words and authors, and a whole study, beside DuckDB and NLTK: core.py [ROUNDS]."""

import sys
from functools import partial
from pathlib import Path

from benchmarks import grow, ten_questions
from benchmarks.measure import Run, best_of, print_table, run_process

POSTS = 1_000_000
FIRST_LOOK = "import sys, tweetlab as tl; c = tl.load(sys.argv[1]); tl.word_counts(c); tl.top_authors(c)"


def in_turns(commands: list[list[object]], rounds: int) -> list[Run]:
    """Each command's best time and greatest memory. Taking turns evens out the machine's moods."""
    runs = [[run_process([sys.executable, *command]) for command in commands] for _ in range(rounds)]
    return [Run(min(own).seconds, max(run.peak_mb for run in own)) for own in zip(*runs, strict=True)]


def row(job: str, folder: Path, ours: Run, peer: str, theirs: Run) -> list[object]:
    posts = f"{'2015' if 'nltk' in folder.name else '2017-2020'}, {'gzip' if folder.suffix else 'plain'}"
    ratio = f"{theirs.seconds / ours.seconds:.2f}x"
    return [job, posts, ours.seconds, f"{ours.peak_mb:,.0f}", peer, theirs.seconds, ratio]


def whole_processes(folder: Path, rounds: int) -> list[list[object]]:
    for file in folder.iterdir():  # so that neither side waits for the disk
        file.read_bytes()
    peer = {name: ["-m", "benchmarks.peers", name, folder] for name in ("duckdb", "classic")}
    ours, theirs = in_turns([["-c", FIRST_LOOK, folder], peer["duckdb"]], rounds)
    rows = [row("Top words and authors", folder, ours, "`duckdb`", theirs)]
    if folder == grow.corpus(POSTS):
        rows.append(row("Top words and authors", folder, ours, "`classic`", *in_turns([peer["classic"]], 1)))
    studies = [["-m", "benchmarks.ten_questions", name, folder] for name in ("tweetlab", "duckdb")]
    ours, theirs = in_turns(studies, rounds)
    return [*rows, row("Import and ten questions", folder, ours, "DuckDB", theirs)]


def further_counts(folder: Path) -> list[list[object]]:
    """DuckDB's table is in memory, and it is spared the stemming."""
    ours, theirs = (
        ten_questions.tweetlab_study(str(folder)),
        ten_questions.duckdb_study(str(folder), stem=False),
    )
    ours(*ten_questions.QUESTIONS[0])
    rows = []
    for question in ten_questions.QUESTIONS[1:6]:
        own, other = (best_of(5, partial(ask, *question)) for ask in (ours, theirs))
        rows.append([f"`{question[2]}`", own, other, f"{other / own:.1f}x"])
    return rows


def main(rounds: int = 1) -> None:
    folders = [grow.corpus(POSTS, gzipped, modern) for modern in (False, True) for gzipped in (True, False)]
    rows = [found for folder in folders for found in whole_processes(folder, rounds)]
    print_table(
        ["Job", "Tweets", "tweetlab, s", "Peak, MB", "Peer", "Peer, s", "Ratio"],
        sorted(rows, key=lambda r: r[0], reverse=True),
    )
    print()
    print_table(
        ["A further word count, where", "tweetlab, s", "DuckDB, s", "Ratio"], further_counts(folders[1])
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
