import datetime as dt

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import tweetlab as tl
from benchmarks import study_rates
from tests.samples import START
from tests.study.corpora import chatter, load, post
from tweetlab.analysis.bursts import find_surges
from tweetlab.analysis.significance import q_values

HOUR, DAY = 3600, 86_400


def steady(since, until, count, word="", seed=0):
    seconds = np.random.default_rng(seed).uniform(since, until, count)
    return [post(i % 97, f"{text} {word}", seconds[i]) for i, text in enumerate(chatter(count, seed))]


def spans(table):
    hours = [(table[end] - START) / dt.timedelta(hours=1) for end in ("start", "end")]
    return sorted(zip(table["term"], *hours, strict=True))


def test_a_burst_has_its_bounds_counts_and_evidence():
    rows = steady(0, DAY, 3000) + steady(0, DAY, 100, "quake", 1)
    rows += [post(i, "quake quake hits town", 5 * HOUR + i * 60) for i in range(120)]
    table = tl.bursts(load(rows), "1h")
    assert spans(table) == [(term, 5, 7) for term in ("hit", "quak", "town")]
    during = [5 <= (row["created_at"] - START).seconds / HOUR < 7 for row in rows]
    counts = pd.crosstab(np.array(during), np.array(["quake" in row["text"] for row in rows])).to_numpy()
    quake = table.set_index("word").loc["quake"]
    assert quake["posts"] == counts[1, 1]
    assert quake["expected"] == pytest.approx(counts[0, 1] / counts[0].sum() * counts[1].sum(), rel=0.01)
    assert quake["example"] == "quake quake hits town" and quake["one_text"] > 0.8
    assert set(table["event"]) == {1}
    pd.testing.assert_frame_equal(table, tl.bursts(load(rows, 3), "1h"))
    assert tl.term_timeline(load(rows), ["town", "absent"], "1h").groupby("term")["posts"].sum().tolist() == [
        0,
        120,
    ]


def test_one_term_can_burst_twice():
    rows = (
        steady(0, DAY, 3000)
        + steady(HOUR, 2 * HOUR, 200, "goal", 1)
        + steady(9 * HOUR, 10 * HOUR, 40, "goal", 2)
    )
    assert spans(tl.bursts(load(rows), "1h")) == [("goal", 1, 2), ("goal", 9, 10)]


def test_more_posts_of_the_same_kind_are_no_burst():
    assert tl.bursts(load(steady(0, DAY, 2000) + steady(HOUR, 2 * HOUR, 2000, seed=1))).empty


def test_a_gap_is_no_event_even_if_only_one_stream_was_down():
    sport = steady(0, 10 * HOUR, 2500, "sport") + steady(14 * HOUR, DAY, 2500, "sport", 1)
    assert tl.bursts(load(sport)).empty
    assert tl.bursts(load(sport + steady(0, DAY, 700, "opera", 2))).empty


@pytest.mark.parametrize("days", [2, 3, 14])
def test_the_daily_cycle_is_no_burst_but_a_surge_on_top_of_it_is(days):
    rows = steady(0, days * DAY, days * 600)
    for day in range(days):
        rows += steady(day * DAY + 7 * HOUR, day * DAY + 9 * HOUR, 40, "breakfast", day + 1)
    assert tl.bursts(load(rows), "1h").empty
    rows += steady(DAY + 20 * HOUR, DAY + 21 * HOUR, 60, "breakfast", 99)
    assert spans(tl.bursts(load(rows), "1h")) == [("breakfast", 44, 45)]


def test_a_burst_may_last_for_days():
    rows = steady(0, 20 * DAY, 6000) + steady(4 * DAY, 8 * DAY, 900, "strike", 1)
    assert spans(tl.bursts(load(rows), "6h")) == [("strike", 96, 192)]


@pytest.mark.parametrize(("periods", "clock"), [(70, None), (240, np.arange(240) % 24)])
@pytest.mark.parametrize(("mean", "shape"), [(2, 1), (20, 2), (200, 4)])
def test_terms_that_always_vary_widely_seldom_burst(periods, clock, mean, shape):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(shape, mean / shape, (1000, periods)))
    found = find_surges(np.full(periods, 5000), clock, (np.arange(1000), csr_array(counts)))
    assert (q_values(found["p"].to_numpy(), 1000) <= 0.01).sum() <= 10


def test_a_stray_old_post_does_not_coarsen_the_periods():
    corpus = load([post(1, "old", -3000 * DAY), *steady(0, HOUR, 1500), *steady(600, 720, 60, "goal", 1)])
    table = tl.bursts(corpus, tz="Asia/Kolkata")
    assert table.attrs["every"] == "1m"
    assert f"{table['start'][0]:%H:%M} {table['end'][0]:%H:%M}" == "05:40 05:42"
    assert tl.plot_bursts(corpus, table).render()


def test_posts_that_cannot_show_bursts_say_why():
    with pytest.raises(tl.MissingData, match="created_at"):
        tl.bursts(tl.load(pd.DataFrame({"text": ["a post"]})))
    with pytest.raises(tl.MissingData, match="at least 6 periods"):
        tl.bursts(load([post(1, "a post")]))
    with pytest.raises(tl.TweetlabError, match="q=5"):
        tl.bursts(load([post(1, "a post")]), q=5)


def test_planted_bursts_are_found_in_real_tweets_and_shuffled_times_have_none(election):
    rng = np.random.default_rng(0)
    assert study_rates.planted_bursts(election, rng, 60) >= 0.9
    assert study_rates.false_bursts(election, rng)[0] <= 1
