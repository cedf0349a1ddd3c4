import datetime as dt
import random
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tweetlab as tl
from tests.live.streams import at, counts, frame_of, numbered, received, stats_of, tags_of
from tests.samples import START, corpus_of, tweet
from tweetlab.live import windows
from tweetlab.live.tracker import Clock, Limits, Seen, Tracker

DAY = 86_400
# Each window's length and the length of its slots, in seconds.
SPANS = {"second": (1, 1), "minute": (60, 1), "hour": (3600, 60), "day": (DAY, 900)}
SPANS |= {"week": (7 * DAY, 3600), "month": (30 * DAY, 6 * 3600), "year": (365 * DAY, DAY)}
pauses = st.sampled_from([0, 1, 59, 60, 3599, 5000, DAY - 1, 8 * DAY, 200 * DAY])


def tracking(*batches, tags=(), **limits):
    tracker = Tracker(Clock(), Limits(**limits), tags)
    for batch in batches:
        tracker.add(frame_of(batch))
    return tracker


@settings(max_examples=15)
@given(st.lists(st.tuples(pauses, pauses, st.sampled_from(["#a", "#b #a 👍", "c"])), min_size=1, max_size=9))
def test_each_window_holds_its_posts_however_late_they_come(tmp_path_factory, arrivals):
    now, records = 0, []
    for number, (pause, lateness, text) in enumerate(arrivals):
        now += pause
        records.append((now - lateness, received(tweet(number, text, second=now - lateness), now)))
    view = tracking(*([record] for _, record in records), rows=8).view()
    corpus = corpus_of(tmp_path_factory.mktemp("posts"), [record for _, record in records])
    assert view.now == at(now)
    assert view.stats() == tl.summarize(corpus)
    for window, (length, step) in SPANS.items():
        inside = [record["id_str"] for second, record in records if second // step * step > now - length]
        assert view.stats(window) == tl.summarize(corpus.where(pl.col("id").is_in(inside))), window
        assert sum(view.windows.series(window, int(view.now.timestamp()) * 1000)[2]) == len(inside)


@pytest.mark.parametrize("years", [3, 100, -100])
def test_an_absurd_time_does_not_move_the_clock(years):
    absurd = tweet(99, second=years * 365 * DAY)
    for odd in absurd, received(absurd, 20):
        figures = tracking([tweet(n) for n in range(20)], [odd], [tweet(21)]).view().figures("minute")
        assert figures["now"] == at(21).isoformat()
        assert figures["posts"] == 21 + (odd is not absurd)


def test_the_clock_follows_a_real_leap_and_sparse_posts():
    leap = tracking([tweet(n) for n in range(100)], [tweet(n, second=90 * DAY + n) for n in range(100, 140)])
    assert leap.view().now == at(90 * DAY + 139)
    assert tracking([tweet(n, second=n * n * DAY) for n in range(9)]).view().now == at(64 * DAY)


def test_a_fresh_stream_keeps_time_so_that_a_silence_shows():
    second = int((dt.datetime.now(dt.UTC) - START).total_seconds()) - 120
    figures = tracking([tweet(1, second=second - 1), tweet(2, second=second)]).view().figures()
    assert (figures["windows"]["minute"], figures["windows"]["hour"]) == (0, 2)
    assert figures["current_rate"]["per_minute"] == 0


def test_trimmed_lists_stay_small_and_within_their_bound(monkeypatch):
    monkeypatch.setattr(windows, "KEPT_IN_ALL", 20)
    monkeypatch.setattr(windows, "KEPT_IN_A_SLOT", 20)
    chance = random.Random(1)

    def text(number):
        rare = f"#{chance.choice('tT')}{int(chance.paretovariate(0.3))}"
        return f"#always {rare} {'#late' if number > 3000 and number % 4 == 0 else ''}"

    records = numbered((number * 40, text(number)) for number in range(4000))
    view = tracking(*(records[start : start + 100] for start in range(0, 4000, 100)), rows=100).view()
    true = tags_of(records)
    assert len(view.windows.ever.table) < 300 < len(true)
    for window in "all", "year":
        stats = view.stats(window)
        found, bound = counts(stats, "hashtags"), stats.to_dict()["bounds"]["hashtags"]
        assert 0 < bound <= true.total() / 21
        assert all(0 <= count - found.get(tag, 0) <= bound for tag, count in true.items())
        assert (stats.posts, found["#always"], "#late" in found) == (4000, 4000, True)
        assert f"up to {bound} too low" in stats._repr_markdown_()


def test_years_of_posts_fit_in_a_thousand_slots():
    records = [received(tweet(n, "#a", second=n * 20_000), n * 20_000) for n in range(5000)]
    view = tracking(*(records[start : start + 250] for start in range(0, 5000, 250)), rows=100).view()
    assert len(view.windows.headlines) < 1000
    assert view.windows.by_slot.table["slot"].n_unique() < 1000
    assert sum(view.figures()["series"]["posts"]) == counts(view.stats(), "hashtags")["#a"] == 5000


@given(st.lists(st.lists(st.integers(0, 60), max_size=5), max_size=60))
def test_a_repeat_is_known_among_the_latest_keys(batches):
    seen, admitted = Seen(20), []
    for batch in batches:
        recent, ever = set(admitted[-20:]), set(admitted)
        new = np.array(batch, int)[seen.admit(np.array(batch, int))].tolist()
        assert set(batch) - ever <= set(new) <= set(batch) - recent
        assert set(Counter(new).values()) <= {1}
        admitted += new
        assert len(seen._keys) <= 25


def test_a_tag_is_counted_back_and_from_then_on():
    records = numbered((n, ["#Rain 👍 #x", "#snow 🌧", "#rain #RAIN"][n % 3]) for n in range(60))
    tracker = tracking(records[:7], records[7:20], records[20:30])
    assert tracker.view("#rain").stats().posts == 20
    tracker.add(frame_of(records[25:]))
    assert tracker.view("#rain").stats() == stats_of([r for r in records if "snow" not in r["text"]])
    assert (tracker.view("#absent").figures()["posts"], tracker.repeats) == (0, 5)


def test_a_tag_chosen_too_late_says_what_it_missed():
    batches = [[tweet(n + start, "#a #b") for n in range(10)] for start in range(0, 100, 10)]
    tracker = tracking(*batches, tags=["#a"], facts=30)
    for number in range(10):
        tracker.view(f"#other{number}")
    assert [(v.stats().posts, v.missed) for v in map(tracker.view, ["#a", "#b"])] == [(100, 0), (30, 70)]
