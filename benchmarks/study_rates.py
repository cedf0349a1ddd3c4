"""How often planted differences, bursts and campaigns are found in real tweets, and how often nothing is.

python -m benchmarks.study_rates [TRIALS]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import tweetlab as tl
from benchmarks.measure import SHARED, print_table

ELECTION = SHARED / "posts/nltk/tweets.20150430-223406.json.gz"
COLUMNS = [
    "id",
    "platform",
    "created_at",
    "author_id",
    "text",
    "lang",
    "kind",
    "original_id",
    "original_author_id",
]
WAYS = ["text", "similar", "repost", "link"]
PLANTED = 10  # terms or campaigns in a trial


def election(path: Path = ELECTION) -> pd.DataFrame:
    return tl.load(path).posts(COLUMNS)


def invented(number: int) -> str:
    return f"zq{chr(97 + number)}x"


def planted_differences(posts: pd.DataFrame, rng: np.random.Generator, uses: int) -> float:
    """The share found of words put in `uses` posts of one random half, and a fifth as many of the other."""
    posts = posts.assign(lang=rng.choice(["en", "en-gb"], len(posts)))
    for number in range(PLANTED):
        for lang, size in ("en-gb", uses), ("en", uses // 5):
            own = posts.index[(posts["lang"] == lang) & (posts["kind"] != "repost")]
            posts.loc[rng.choice(own, size, replace=False), "text"] += f" {invented(number)}"
    table = _compare_halves(posts).query("side == 'a' and q <= 0.05")
    return table["term"].isin(map(invented, range(PLANTED))).sum() / PLANTED


def false_differences(posts: pd.DataFrame, rng: np.random.Generator) -> tuple[int, int]:
    """Terms found, and terms tested, when the accounts are dealt into two halves at random."""
    numbers = posts["author_id"].factorize()[0]
    table = _compare_halves(posts.assign(lang=rng.choice(["en", "en-gb"], len(posts))[numbers]))
    return int((table["q"] <= 0.05).sum()), len(table)


def _compare_halves(posts: pd.DataFrame) -> pd.DataFrame:
    corpus = tl.load(posts)
    return tl.compare(corpus.filter(lang="en-gb"), corpus)


def planted_bursts(posts: pd.DataFrame, rng: np.random.Generator, uses: int) -> float:
    """The share found, to within 2 minutes, of words in 100 posts anywhere and `uses` more in 5 minutes."""
    posts, times, starts = posts.copy(), posts["created_at"], {}
    for word in map(invented, range(PLANTED)):
        start = starts[word] = times.min() + pd.Timedelta(seconds=int(rng.integers(64 * 60)))
        during = posts.index[times.between(start, start + pd.Timedelta("5min"))]
        for rows, size in (posts.index, 100), (during, uses):
            posts.loc[rng.choice(rows, size, replace=False), "text"] += f" {word}"
    found = tl.bursts(tl.load(posts)).query("term in @starts")
    late = found["start"] - pd.to_datetime([starts[term] for term in found["term"]], utc=True)
    overrun = late + (found["end"] - found["start"]) - pd.Timedelta("5min")
    return found["term"][np.maximum(late.abs(), overrun.abs()) <= pd.Timedelta("2min")].nunique() / PLANTED


def false_bursts(posts: pd.DataFrame, rng: np.random.Generator) -> tuple[int, int]:
    """Bursts found, and terms tested, when the times are shuffled."""
    table = tl.bursts(tl.load(_shuffled(posts, "created_at", rng)))
    return len(table), table.attrs["terms"]


def planted_campaigns(posts: pd.DataFrame, rng: np.random.Generator, by: str, times: int) -> float:
    """The share found whole of groups of five real accounts that act together `times`, within 45 seconds."""
    originals = posts[posts["kind"] != "repost"]
    texts = originals["text"][originals["text"].str.count(" ") >= 12].to_numpy()
    reposts = posts[posts["kind"] == "repost"].drop_duplicates("original_id")
    groups, rows = rng.choice(posts["author_id"].unique().tolist(), (PLANTED, 5), replace=False), []
    for group in groups:
        for _ in range(times):
            start = posts["created_at"].min() + pd.Timedelta(seconds=int(rng.integers(69 * 60)))
            text, repost, page = (
                rng.choice(texts),
                reposts.iloc[rng.integers(len(reposts))],
                rng.integers(10**9),
            )
            for place, author in enumerate(group):
                shared = {
                    "text": {"text": text},
                    "similar": {
                        "text": f"@fake_{place} {text} https://{place}.example/{page} #{invented(place)}"
                    },
                    "repost": repost.to_dict(),
                    "link": {"text": f"https://shop.example/{page}?utm_source={place} {rng.choice(texts)}"},
                }[by]
                moment = start + pd.Timedelta(seconds=int(rng.integers(45)))
                own = {"id": f"{len(rows)}", "platform": "twitter", "author_id": author, "created_at": moment}
                rows.append({"kind": "post", **shared, **own})
    pairs = tl.coordination(tl.load(pd.concat([posts, pd.DataFrame(rows)], ignore_index=True)), by)
    found = [set(members) for members in tl.coordination_groups(pairs)["authors"]]
    return sum(any(members >= set(group) for members in found) for group in groups) / PLANTED


def false_campaigns(
    posts: pd.DataFrame, rng: np.random.Generator, column: str = "author_id"
) -> tuple[int, int]:
    """Pairs beyond chance, and pairs listed, in all four ways, when a column is shuffled."""
    corpus = tl.load(_shuffled(posts, column, rng))
    q = np.concatenate([tl.coordination(corpus, by)["q"] for by in WAYS])
    return int((q <= 0.05).sum()), len(q)


def _shuffled(posts: pd.DataFrame, column: str, rng: np.random.Generator) -> pd.DataFrame:
    return posts.assign(**{column: posts[column].sample(frac=1, random_state=rng).array})


def main(trials: int = 5) -> None:
    posts, rng = election(), np.random.default_rng(1)
    plants = [
        *((f"A word in {n} posts against {n // 5}", planted_differences, [n]) for n in (30, 50, 100)),
        *((f"A burst of {n} posts in 5 minutes, over a usual 7", planted_bursts, [n]) for n in (20, 30, 60)),
        *(
            (f'Five accounts, by="{by}", {n} times', planted_campaigns, [by, n])
            for by in WAYS
            for n in (2, 4)
        ),
    ]
    rows = [
        [name, f"{np.mean([plant(posts, rng, *settings) for _ in range(trials)]):.0%}"]
        for name, plant, settings in plants
    ]
    print_table([f"Planted, {PLANTED * trials} of each", "Found"], rows)
    shuffles = {
        "Differences, accounts dealt at random": false_differences,
        "Bursts, times shuffled": false_bursts,
        "Pairs with q ≤ 0.05, authors shuffled": false_campaigns,
        "Pairs with q ≤ 0.05, times shuffled": partial(false_campaigns, column="created_at"),
    }
    rows = [[name, *np.sum([run(posts, rng) for _ in range(trials)], 0)] for name, run in shuffles.items()]
    print()
    print_table([f"Shuffled, {trials} times each", "Found", "Of terms or pairs"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
