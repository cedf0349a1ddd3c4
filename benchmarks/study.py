"""Time the analyses as whole processes: python -m benchmarks.study [reposts] [similar] [analyses].

The peer must be on the path: uv tool install coordination-network-toolkit
"""

import contextlib
import csv
import gzip
import re
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks import grow
from benchmarks.measure import Run, print_table, run_process
from benchmarks.study_rates import ELECTION
from tweetlab.corpus.loading import parts_of

POSTS = 1_000_000
ANALYSES = [
    "tl.word_counts(c)",
    'tl.compare(c.filter(until="2015-06-16"), c.filter(since="2015-06-16"))',
    "tl.bursts(c)",
    "tl.collocations(c)",
    'tl.keyword_in_context(c, "tory")',
    *(f'tl.coordination(c, "{by}", "1h")' for by in ("text", "similar", "repost", "link")),
    *(f'tl.network(c, "{kind}")' for kind in ("repost", "mention", "hashtag")),
]
HEADER = ["Job", "Toolkit, s", "tweetlab, s", "Ratio", "Its pairs", "Found", "Its one-way", "Our pairs"]


def ours(source: Path, code: str, cache: str | None = None) -> Run:
    return run_process(
        [sys.executable, "-c", f"import tweetlab as tl; c = tl.load({str(source)!r}); {code}"], cache
    )


def side_by_side(name: str, files: Path, by: str, seconds: int, scratch: Path) -> list[object]:
    """From the files to the stored pairs, with two matches needed, as both tools have by default."""
    peer = shutil.which("compute_networks") or sys.exit(__doc__)
    database, result = scratch / f"{files.name}.db", scratch / "pairs.csv"
    network = {"repost": "co_retweet", "similar": "co_similar_tweet"}[by]
    paths = sorted(files.iterdir())
    form = "csv" if paths[0].suffix == ".csv" else "twitter_json"
    theirs = run_process([peer, database, "preprocess", "--format", form, *paths]).seconds
    settings = ["--time_window", seconds, "--similarity_threshold", 0.9]
    theirs += run_process([peer, database, "compute", network, *settings]).seconds
    job = f"tl.write_csv(tl.coordination(c, {by!r}, {seconds}, similarity=0.9), {str(result)!r})"
    own = ours(files, job).seconds
    with contextlib.closing(sqlite3.connect(database)) as connection:
        edges = set(connection.execute(f"select user_1, user_2 from {network}_network"))
    wanted = {(a, b) for a, b in edges if a < b and (b, a) in edges}
    with result.open(encoding="utf-8-sig", newline="") as file:
        found = {(row["author_a"], row["author_b"]) for row in csv.DictReader(file)}
    share = f"{len(wanted & found) / max(len(wanted), 1):.1%}"
    one_way = sum((b, a) not in edges for a, b in edges)
    return [name, theirs, own, f"{theirs / own:.1f}x", len(wanted), share, one_way, len(found)]


def with_times_in_ids(source: Path, out: Path) -> Path:
    """The toolkit reads a tweet's time from its numeric id, which in a grown corpus holds none."""

    def timed(found: re.Match[bytes]) -> bytes:
        number = (int(found[1]) - 6 * 10**17) // 4096
        return b'"id":%d' % (grow.SPAN * number // POSTS * 1000 << 22)

    out.mkdir()
    for path in source.iterdir():
        with path.open("rb") as lines, (out / path.name).open("wb") as file:
            while block := b"".join(lines.readlines(1 << 24)):
                file.write(re.sub(rb'"id":(6000\d{14})', timed, block))
    return out


def as_toolkit_csv(source: Path, out: Path) -> Path:
    # The toolkit goes by the order of the columns, and tweetlab by their names.
    names = ["id", "author_id", "author", "retweet_id", "reply_to_id", "text", "created_at", "urls"]
    posts = pl.concat(parts_of(source).frames([*names[:3], *names[4:], "original_id", "kind"])).with_columns(
        pl.col("created_at").dt.epoch("s"),
        pl.col("urls").list.join(" "),
        retweet_id=pl.when(kind="repost").then("original_id"),
    )
    out.mkdir()
    posts.select(names).write_csv(out / "posts.csv")
    return out


def reposts(scratch: Path) -> None:
    source = grow.corpus(POSTS)
    inputs = {"JSON": with_times_in_ids, "the toolkit's CSV": as_toolkit_csv}
    rows = [
        side_by_side(
            f"Co-reposts in 60 s, {name}", make(source, scratch / make.__name__), "repost", 60, scratch
        )
        for name, make in inputs.items()
    ]
    print_table(HEADER, rows)


def similar(scratch: Path) -> None:
    (files := scratch / "election").mkdir()
    (files / "tweets.json").write_bytes(gzip.decompress(ELECTION.read_bytes()))
    print_table(HEADER, [side_by_side("Similar text in 1 h", files, "similar", 3600, scratch)])


def analyses(scratch: Path) -> None:
    source, cache = grow.corpus(POSTS), str(scratch / "cache")
    first = ours(source, ANALYSES[0], cache)
    runs = [
        ("Import and first word count", first),
        *((f"`{job}`", ours(source, job, cache)) for job in ANALYSES),
    ]
    print_table(
        ["A million posts", "s", "Peak MB"], [[name, run.seconds, round(run.peak_mb)] for name, run in runs]
    )


def main(*names: str) -> None:
    for job in reposts, similar, analyses:
        if job.__name__ in names or not names:
            with tempfile.TemporaryDirectory() as scratch:
                job(Path(scratch))
            print(flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
