import datetime as dt
from collections import defaultdict
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tweetlab as tl
from benchmarks import study_rates
from tests.study.corpora import chatter, load, post, repost
from tweetlab.analysis import coordination, matching
from tweetlab.base import arrays


def words(row):
    return {word for word in row["text"].lower().split() if not word.startswith(("@", "http"))}


def links(row):
    return {word.split("?")[0] for word in row["text"].split() if word.startswith("http")}


def brute_force(rows, by, window, min_count, similarity):
    same = {
        "text": lambda a, b: a["text"].lower().split() == b["text"].lower().split() != [],
        "similar": lambda a, b: len(words(a) & words(b)) / max(len(words(a) | words(b)), 1) >= similarity,
        "repost": lambda a, b: a["original_id"] == b["original_id"],
        "link": lambda a, b: links(a) & links(b),
    }[by]
    rows, matched = [row for row in rows if ("original_id" in row) == (by == "repost")], defaultdict(set)
    for (place, a), (_, b) in permutations(enumerate(rows), 2):
        if abs((a["created_at"] - b["created_at"]).total_seconds()) <= window and same(a, b):
            matched[a["author_id"], b["author_id"]].add(place)
    counts = {(a, b): min(len(posts), len(matched[b, a])) for (a, b), posts in matched.items() if a < b}
    return {pair: count for pair, count in counts.items() if count >= min_count}


def random_rows(seed, count):
    rng, rows = np.random.default_rng(seed), [post(0, "alone"), repost(0, "alone")]
    extras = [
        "",
        "",
        "",
        "@ann",
        " W1",
        "https://a.example/1",
        "https://a.example/1?utm_source=x https://a.example/2",
    ]
    for text in chatter(count, seed, words=int(rng.integers(1, 9)), length=int(rng.integers(0, 7))):
        author, second = rng.integers(7), rng.integers(200)
        is_repost = rng.random() < 0.4
        rows.append(
            repost(author, rng.integers(3), second)
            if is_repost
            else post(author, f"{text} {rng.choice(extras)}", second)
        )
    return rows


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    count=st.sampled_from([0, 10, 60, 120]),
    window=st.sampled_from([0, 5, 30, 1000]),
    min_count=st.integers(1, 4),
    similarity=st.sampled_from([0.3, 0.5, 0.75, 0.8, 1]),
    crowd=st.sampled_from([0, 3, 30]),
    pieces=st.sampled_from([1, 3]),
)
def test_pairs_equal_a_brute_force_search(seed, count, window, min_count, similarity, crowd, pieces):
    rows = random_rows(seed, count)
    corpus = load(rows, pieces)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "CROWD", crowd)
        if pieces > 1:
            patch.setattr(arrays, "BATCH", 300)
            patch.setattr(coordination, "_MARKS", 10)
            patch.setattr(coordination, "RANGE_POSTS", 40)
        for by in coordination.WAYS:
            table = tl.coordination(corpus, by, window, min_count=min_count, similarity=similarity)
            found = {(row.author_a, row.author_b): row.count for row in table.itertuples()}
            assert found == brute_force(rows, by, window, min_count, similarity) and len(found) == len(table)
            for row in table.itertuples():
                a, b = rows[int(row.post_a)], rows[int(row.post_b)]
                assert brute_force([a, b], by, row.seconds, 1, similarity) == {
                    (row.author_a, row.author_b): 1
                }
                assert row.evidence in a["text"] and row.seconds <= window


def test_expected_is_the_mean_over_shuffled_authors():
    rows = [post(i % 20, f"text {i // 2}", i) for i in range(200)]
    table = tl.coordination(load(rows), window=1)
    rng, authors = np.random.default_rng(0), np.arange(200) % 20
    matches = [(np.sort(rng.permutation(authors).reshape(-1, 2)) == [0, 1]).all(1).sum() for _ in range(5000)]
    assert table["expected"].tolist() == pytest.approx([np.mean(matches)] * 10, rel=0.06)


def test_a_viral_post_and_a_repetitive_account_cost_no_more_than_their_posts(monkeypatch):
    monkeypatch.setattr(matching, "MAX_COMPARISONS", 500_000)
    number = pl.int_range(220_000)
    fan, viral, spam = number % 100_000, number < 100_000, number >= 200_000
    # Every fan also reposts something else with one other fan, so none can be ruled out beforehand.
    table = pl.select(
        id=number.cast(pl.String),
        author_id=pl.when(spam).then(-1).otherwise(fan).cast(pl.String),
        original_id=pl.when(viral).then(-1).when(spam).then(-2).otherwise(fan // 2).cast(pl.String),
        created_at=pl.from_epoch(1_600_000_000 + number % 50),
        kind=pl.lit("repost"),
        text=pl.lit("look"),
    )
    found = tl.coordination(tl.load(table), "repost")
    assert len(found) == 50_000 and set(found["count"]) == {2}


def test_an_answer_past_the_limit_is_refused(monkeypatch):
    corpus = load([repost(author, original) for author in range(50) for original in range(3)])
    assert len(tl.coordination(corpus, "repost")) == 50 * 49 // 2
    for limit in "MAX_PAIRS", "MAX_COMPARISONS":
        monkeypatch.setattr(matching, limit, 1000)
        with pytest.raises(tl.TweetlabError, match="limit of 1,000. Choose a shorter window"):
            tl.coordination(corpus, "repost")


def test_groups_are_the_linked_pairs_that_chance_does_not_explain():
    rows = [post(f"n{i}", f"noise {i}", i) for i in range(500)]
    for turn in range(4):
        rows += [post(a, f"{team} {turn}", 1000 * turn) for team in ("ab", "bc", "xy") for a in team]
    found = tl.coordination(load(rows))
    assert tl.coordination_groups(found)[["authors", "pairs", "count"]].values.tolist() == [
        [list("abc"), 2, 4],
        [list("xy"), 1, 4],
    ]
    assert tl.coordination_groups(found.assign(q=0.5)).empty
    assert tl.to_networkx(found).edges["x", "y"] == {"weight": 4, "kind": "co-text"}


@pytest.mark.parametrize(
    "window", ["60s", "1 min", "1m", 60, 60.0, "60", dt.timedelta(minutes=1), pd.Timedelta("60s")]
)
def test_the_window_includes_its_end_however_it_is_written(window):
    corpus = load([post("a", "hi", 0), post("b", "hi", 60), post("c", "hi", 121)])
    assert tl.coordination(corpus, window=window, min_count=1)[["author_a", "author_b"]].values.tolist() == [
        ["a", "b"]
    ]


@pytest.mark.parametrize(
    "wrong", [{"by": "bots"}, {"window": "soon"}, {"window": -1}, {"min_count": 0}, {"similarity": 90}]
)
def test_bad_arguments_are_named(wrong):
    with pytest.raises(tl.TweetlabError, match=f"{next(iter(wrong))}="):
        tl.coordination(load([post(1, "hi")]), **wrong)


@pytest.mark.parametrize("by", coordination.WAYS)
def test_no_posts_give_no_pairs(by):
    assert tl.coordination(load([post(1, "hi")]).filter(tags="absent"), by).empty


def test_planted_campaigns_are_found_in_real_tweets_and_shuffled_authors_have_none(election):
    rng = np.random.default_rng(0)
    assert all(study_rates.planted_campaigns(election, rng, by, 4) >= 0.9 for by in coordination.WAYS)
    assert study_rates.false_campaigns(election, rng)[0] == 0
