"""A time that cannot be true is not kept. A possible old one is, but sets no period, halves or axis."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import dates

import tweetlab as tl
from tests.samples import write_lines
from tweetlab.cache.periods import without_strays
from tweetlab.report import sentences, vocabulary

START = dt.datetime(2024, 11, 5, 12, tzinfo=dt.UTC)


def event(number, text, claimed, **more):
    record = {"text": text, "createdAt": claimed, "langs": ["en"]}
    commit = {
        "operation": "create",
        "collection": "app.bsky.feed.post",
        "rkey": str(number),
        "record": record,
    }
    return {
        "did": f"did:plc:invented{number % 400}",
        "time_us": 1_731_000_000 * 10**6,
        "commit": commit,
        **more,
    }


def two_hours(folder, *strays):
    """The subject changes for a quarter of an hour in the second."""
    posts = [
        event(
            n,
            "goal" if 1500 <= n < 1750 else f"chat w{n % 9}",
            (START + dt.timedelta(seconds=3.6 * n)).isoformat(),
        )
        for n in range(2000)
    ]
    return tl.load(
        write_lines(folder / "a.jsonl", posts + [event(-n, "chat", t) for n, t in enumerate(strays, 1)])
    )


def test_a_backdated_post_is_kept_and_changes_nothing_else(tmp_path):
    plain, corpus = two_hours(tmp_path / "plain"), two_hours(tmp_path / "stray", "2009-03-01T10:00:00Z")
    table = tl.timeline(corpus, every=None)
    assert (table["time"][0].year, table["posts"].sum(), table.attrs["period"]) == (2009, 2001, "minute")
    assert table[1:].reset_index(drop=True).equals(tl.timeline(plain, every=None))
    assert vocabulary.between_halves(corpus).names == vocabulary.between_halves(plain).names
    bursts = tl.bursts(corpus)
    assert bursts[["term", "start", "end"]].equals(tl.bursts(plain)[["term", "start", "end"]])
    assert bursts["term"].tolist() == ["goal"] and not bursts.attrs["daily_cycle"]
    for plot in (
        tl.plot_timeline(table),
        tl.plot_timeline(tl.timeline(corpus)),
        tl.plot_bursts(corpus, bursts),
    ):
        assert dates.num2date(plot.axes[0].get_xlim()[0]) == START
    assert "Not shown: 1 post" in tl.plot_timeline(table).axes[0].get_title("right")
    assert "from 2024-11-05 12:00 to 13:59 (UTC), apart from 1 dated" in sentences.about_corpus(corpus)
    assert "2024-11-05T12:01:00Z" in (corpus.share(tmp_path / "out") / "aggregates/timeline.csv").read_text()
    with tl.watch(corpus) as live:
        assert live.wait() and live.to_dict()["series"]["since"].startswith("2024-11-05")


@pytest.mark.parametrize("claimed", ["0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z"])
def test_an_impossible_time_is_left_empty_and_counted(tmp_path, claimed):
    with pytest.warns(
        tl.TweetlabWarning, match="cannot be true, and was left empty: 1, such as '.*01-01 00:00"
    ):
        corpus = two_hours(tmp_path, claimed)
    assert (len(corpus), corpus.posts()["created_at"].isna().sum(), tl.summarize(corpus).undated) == (
        2001,
        1,
        1,
    )
    assert tl.timeline(corpus, "1h")["posts"].tolist() == [1000, 1000]


@pytest.mark.filterwarnings("error")
def test_an_impossible_time_gives_way_to_the_receipt(tmp_path):
    stamp = {"__tweetlab": {"version": 1, "received_at": "2024-11-05T12:00:00Z"}}
    claims = ["0001-01-01T00:00:00Z", "2024-11-05T13:00:00Z", "2024-11-05T12:00:01Z", "2009-01-01T00:00:00Z"]
    corpus = tl.load(
        write_lines(tmp_path / "a", [event(n, "a", time, **stamp) for n, time in enumerate(claims)])
    )
    assert corpus.posts()["created_at"].tolist() == [START] * 3 + [dt.datetime(2009, 1, 1, tzinfo=dt.UTC)]
    assert "gave way to the time of receipt: 2," in corpus.audit["note"][0]


@given(st.integers(50, 400), st.integers(0, 3), st.integers(0, 3), st.integers(0, 99))
def test_strays_are_cut_off_and_a_long_tail_is_not(count, before, after, seed):
    random = np.random.default_rng(seed)
    busy = np.sort(np.concatenate([random.uniform(0, 100, count), 100 * 1.5 ** np.arange(1, 4)]))
    times = np.concatenate([np.sort(random.uniform(-1e8, -1e4, before)), busy, 1e4 + 9 * np.arange(after)])
    kept = without_strays(times, times, np.ones(len(times), int))
    assert times[kept].tolist() == busy.tolist()


@pytest.mark.parametrize(("stray", "text"), [("2009", "rain umbrella"), ("2025-06", "snow sledge")])
def test_no_burst_reaches_out_to_a_stray_on_its_subject(stray, text):
    times = pd.date_range(START, periods=2000, freq="3600ms")
    texts = ["rain umbrella"] * 1000 + ["snow sledge"] * 1000
    table = pd.DataFrame({"created_at": [*times, pd.Timestamp(stray, tz="UTC")], "text": [*texts, text]})
    found = tl.bursts(tl.load(table))
    assert (
        len(found) and found["start"].min() >= START and found["end"].max() <= START + dt.timedelta(hours=2)
    )


def test_dates_without_times_are_counted_by_the_day_and_two_days_on_is_no_stray():
    table = pd.DataFrame({"created_at": ["2024-03-01"] * 500 + ["2024-03-03"] * 10, "text": "a b"})
    assert tl.timeline(tl.load(table.head(500)), None).attrs["period"] == "day"
    assert "long before" not in sentences.about_corpus(tl.load(table))


@pytest.mark.filterwarnings("error")
def test_local_times_of_a_fresh_file_and_times_on_the_day_of_receipt_are_kept():
    ahead = dt.datetime.now(dt.UTC).replace(microsecond=0) + dt.timedelta(hours=13)
    table = pd.DataFrame({"created_at": [ahead, START], "received_at": [None, "2024-11-05"], "text": "a"})
    assert tl.load(table).posts()["created_at"].tolist() == [ahead, START]
