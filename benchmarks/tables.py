"""Tables in and out, beside pandas and twarc: python -m benchmarks.tables [POSTS [MEGABYTES]].

Every figure is a whole process on an empty cache. twarc needs old libraries, so it gets an environment of
its own, or `TWEETLAB_TWARC2` names its command.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import polars as pl

from benchmarks import grow
from benchmarks.measure import DATA, SHARED, Run, print_table, run_process
from tweetlab.corpus.loading import parts_of

FOLDER = DATA / "tables"
LOAD = "import sys, tweetlab as tl; corpus = tl.load(sys.argv[1], progress=False); len(corpus)"
EXPORT = f"{LOAD}; corpus.export(sys.argv[2])"
PANDAS = {
    ".csv": "read_csv(sys.argv[1])",
    ".parquet": "read_parquet(sys.argv[1])",
    ".jsonl": "read_json(sys.argv[1], lines=True)",
    ".xlsx": "read_excel(sys.argv[1])",
}


def made(name: str, make: Callable[[Path], object]) -> Path:
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        make(draft := path.with_name(f"draft-{name}"))
        draft.rename(path)
    return path


def write_pages(path: Path, megabytes: int) -> None:
    """Real v2 pages, each time with fresh ids and one more word in every text."""
    names = ["twarccsv-brexit", "twarccsv-kpop", "twarccsv-noflat"]
    pages = [(SHARED / f"posts/v2_pages/{name}.jsonl").read_text("utf-8").strip() for name in names]
    with path.open("w", encoding="utf-8") as file:
        turn = 0
        while file.tell() < megabytes * 1e6:
            turn += 1
            shifted = re.sub(r'"(\d{19})"', lambda found, by=turn: f'"{int(found[1]) + by}"', pages[turn % 3])
            page = json.loads(shifted)
            for post in page["data"] + page["includes"].get("tweets", []):
                post["text"] += f" word{turn}"
            file.write(json.dumps(page) + "\n")


def grown_table(posts: int) -> pl.DataFrame:
    """The columns of a typical published data set. Tags and links have to be found in the text."""
    columns = ["id", "created_at", "author", "text", "lang", "likes", "reposts"]
    frame = pl.concat(parts_of(grow.corpus(posts)).frames(columns))
    frame = frame.with_columns(pl.col("created_at").dt.to_string("%F %T"))
    return frame.rename({"id": "tweet_id", "author": "username", "reposts": "retweets"})


def twarc2() -> str:
    if given := os.environ.get("TWEETLAB_TWARC2"):
        return given
    home = FOLDER / "twarc"
    if not (home / "bin/twarc2").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        wanted = ["twarc", "twarc-csv", "pandas<3", "setuptools<80"]
        subprocess.run([home / "bin/pip", "install", "--quiet", *wanted], check=True)
    return str(home / "bin/twarc2")


def python(code: str, *arguments: object, times: int = 2) -> Run:
    return min(run_process([sys.executable, "-c", code, *arguments]) for _ in range(times))


def row(job: str, path: Path, ours: Run, peer: str, theirs: Run) -> list[object]:
    size, ratio = round(path.stat().st_size / 1e6), theirs.seconds / ours.seconds
    return [job, size, ours.seconds, round(ours.peak_mb), peer, theirs.seconds, round(theirs.peak_mb), ratio]


def inputs(posts: int, wide: Path) -> dict[str, Path]:
    narrow = made(f"narrow-{posts}.csv", lambda path: grown_table(posts).write_csv(path))

    def table() -> pl.DataFrame:
        return pl.read_csv(narrow, schema_overrides={"tweet_id": pl.String})

    return {
        "CSV of twarc-csv": wide,
        "CSV, 7 columns": narrow,
        "Parquet": made(f"narrow-{posts}.parquet", lambda path: table().write_parquet(path)),
        "flat JSON Lines": made(f"narrow-{posts}.jsonl", lambda path: table().write_ndjson(path)),
        "xlsx, a tenth of the rows": made(
            f"narrow-{posts}.xlsx", lambda path: table()[::10].write_excel(path)
        ),
    }


def main(posts: int = 1_000_000, megabytes: int = 500) -> None:
    pages = made(f"pages-{megabytes}.jsonl", lambda path: write_pages(path, megabytes))
    wide, out = FOLDER / f"twarc-{megabytes}.csv", FOLDER / "out.csv"
    theirs = run_process(
        [twarc2(), "--bearer-token", "none", "--log", os.devnull, "csv", "--hide-progress", pages, wide]
    )
    rows = [row("v2 pages to CSV", pages, python(EXPORT, pages, out), "twarc2 csv", theirs)]
    ids = [set(pl.read_csv(path, columns=["id"])["id"]) for path in (out, wide)]
    if ids[0] != ids[1]:
        raise SystemExit("The two CSV files hold different posts.")
    for name, path in inputs(posts, wide).items():
        call = PANDAS[path.suffix]
        theirs = python(f"import sys, pandas; pandas.{call}", path)
        rows.append(row(f"load {name}", path, python(LOAD, path), f"pandas.{call.split('(')[0]}", theirs))
    print_table(
        ["Job", "Input MB", "tweetlab s", "peak MB", "Peer", "peer s", "peak MB", "Times as fast"], rows
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
