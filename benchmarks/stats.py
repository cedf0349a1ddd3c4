"""`summarize` beside DuckDB, and the speed, delay and memory of live statistics."""

import datetime as dt
import glob
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

import duckdb
import emoji
import numpy as np
import polars as pl
import psutil
import requests

import tweetlab as tl
from benchmarks import grow
from benchmarks.measure import best_of, print_table
from benchmarks.stats_queries import QUERIES
from tweetlab.analysis.top import count_values
from tweetlab.corpus.loading import parts_of
from tweetlab.live.tracker import Clock, Limits, Tracker
from tweetlab.readers.schema import complete

POSTS = 1_000_000


def beside_peers(name: str, folder: Path) -> list[list[object]]:
    imported = tl.load(folder, progress=False)
    with tempfile.TemporaryDirectory() as scratch:  # without repeats, so that DuckDB need not look for them
        imported.export(path := Path(scratch, "posts.parquet"))
        corpus = tl.load(path, progress=False)
    database = duckdb.connect()
    database.read_parquet([part.local_path() for part in parts_of(corpus)]).create_view("posts")

    def afresh() -> None:
        for part in parts_of(corpus):
            for index in glob.glob(part.path("*.uses.arrow")):
                os.remove(index)
        tl.summarize(corpus).to_dict()

    ours = {
        "first call": best_of(3, afresh),
        "later calls": best_of(5, lambda: tl.summarize(corpus).to_dict()),
    }
    theirs = best_of(5, lambda: [database.execute(query).fetchall() for query in QUERIES])
    sample = next(parts_of(corpus).frames(["text"])).head(100_000)
    texts = sample["text"].to_list()
    counting = best_of(3, lambda: count_values(sample, "emoji"))
    listing = best_of(1, lambda: [emoji.emoji_list(text) for text in texts])
    return [
        *(
            [f"`summarize`, {len(corpus):,} {name}, {call}", t, "DuckDB", theirs, f"{theirs / t:.1f}x"]
            for call, t in ours.items()
        ),
        [
            f"Emoji, {len(texts):,} {name}",
            counting,
            "`emoji.emoji_list`",
            listing,
            f"{listing / counting:.0f}x",
        ],
    ]


def posts_a_second(folder: Path) -> float:
    start = time.perf_counter()
    with tl.watch(folder, mode="search") as live:
        live.wait()
    return live.stats().posts / (time.perf_counter() - start)


def delays(rounds: int = 50, posts: int = 20) -> list[float]:
    """Seconds from posts being written to a followed file until /stats counts them."""
    taken = []
    with tempfile.TemporaryDirectory() as folder, tl.Dashboard(folder) as dashboard:
        for done in range(0, rounds * posts, posts):
            stamp = dt.datetime.now(dt.UTC).isoformat()
            records = [
                {"data": {"id": str(done + n), "text": "#a 🌧", "created_at": stamp}} for n in range(posts)
            ]
            with open(Path(folder, "posts.jsonl"), "a") as file:
                file.writelines(json.dumps(record) + "\n" for record in records)
            start = time.perf_counter()
            while requests.get(f"{dashboard.url}stats").json()["posts"] < done + posts:
                time.sleep(0.02)
            taken.append(time.perf_counter() - start)
    return taken


def memory_by_year(years: int = 2, posts_a_day: int = 5000) -> list[float]:
    """Megabytes gained by the end of each year of a stream whose tags and mentions have no end."""
    tracker, random, process = Tracker(Clock(), Limits()), np.random.default_rng(1), psutil.Process()
    before, gained = process.memory_info().rss, []
    for year in range(years):
        for day in range(365 * year, 365 * (year + 1), 5):
            numbers = pl.int_range(day * posts_a_day, (day + 5) * posts_a_day, eager=True)
            names = pl.Series(random.zipf(1.1, len(numbers))).cast(pl.String)
            seconds = 1_600_000_000 + numbers * 86_400 // posts_a_day
            posts = pl.select(
                id=numbers.cast(pl.String),
                platform=pl.lit("bluesky"),
                created_at=pl.from_epoch(seconds).dt.replace_time_zone("UTC"),
                hashtags=pl.concat_list(pl.lit("#a_longer_tag_" + names)),
                mentions=pl.concat_list(pl.lit("@a_longer_name_" + names)),
            )
            tracker.add(complete(posts))
        gained.append((process.memory_info().rss - before) / 1e6)
    return gained


def main() -> None:
    memory = memory_by_year()  # first, while the process holds no freed memory that it could reuse
    folders = {"tweets of 2015": grow.corpus(POSTS), "multilingual tweets": grow.corpus(100_000, modern=True)}
    rows = [row for name, folder in folders.items() for row in beside_peers(name, folder)]
    print_table(["Job", "tweetlab, s", "Other", "Other, s", "Ratio"], rows)
    taken = delays()
    live = [
        [f"Posts a second from raw lines, {name}", f"{posts_a_second(f):,.0f}"] for name, f in folders.items()
    ]
    live += [
        [
            "Seconds from file to `/stats`, median and worst",
            f"{statistics.median(taken):.2f}, {max(taken):.2f}",
        ],
        ["MB after one and two years of 5,000 posts a day", ", ".join(f"{mb:.0f}" for mb in memory)],
    ]
    print()
    print_table(["Live", "Result"], live)


if __name__ == "__main__":
    main()
