import datetime as dt
import subprocess
import sys

import pandas as pd
import pytest

import tweetlab as tl
from tests.samples import corpus_of, tweet

HOUR = 3600


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return corpus_of(
        tmp_path_factory.mktemp("posts"),
        [
            tweet(1, "go #Warriors", author=1, second=0, handle="Ann"),
            tweet(2, "#WarriorsGround #2024x", author=2, second=5 * HOUR, lang="en-GB"),
            tweet(3, "#STRASSE #warriors", author=2, second=24 * HOUR, lang="de"),
            tweet(4, "RT", author=3, second=29 * HOUR, retweeted_status=tweet(1, "go #Warriors")),
        ],
    )


@pytest.mark.parametrize(
    ("conditions", "ids"),
    [
        ({}, "1234"),
        ({"tags": "warriors"}, "134"),
        ({"tags": "#WARRIORS"}, "134"),
        ({"tags": "warrior"}, ""),
        ({"tags": "straße"}, "3"),
        ({"tags": ["warriorsground", "strasse"]}, "23"),
        ({"tags": "warriorsground, strasse"}, "23"),
        ({"since": "2020-01-02"}, "34"),
        ({"until": "2020-01-02"}, "12"),
        ({"until": dt.date(2020, 1, 2)}, "12"),
        ({"until": 20200102}, "12"),
        ({"until": "2 January 2020"}, "12"),
        ({"since": 2020}, "1234"),
        ({"since": "2020-01-01", "until": "2020-01-02", "tz": "America/New_York"}, "23"),
        ({"since": "2020-01-01T05:00Z", "tz": "asia/tokyo"}, "234"),
        ({"lang": "EN"}, "124"),
        ({"lang": "en_GB"}, "2"),
        ({"authors": "@ann"}, "1"),
        ({"authors": [2, "user3"]}, "234"),
        ({"reposts": False}, "123"),
        ({"reposts": "false"}, "123"),
        ({"reposts": "only"}, "4"),
    ],
)
def test_filter_holds_for_every_view(corpus, conditions, ids):
    chosen = corpus.filter(**conditions)
    assert "".join(chosen.posts()["id"]) == ids
    assert "".join(chosen.sql("select id from posts order by id")["id"]) == ids
    assert (
        len(chosen) == tl.top_authors(chosen)["posts"].sum() == tl.timeline(chosen)["posts"].sum() == len(ids)
    )
    counts = tl.word_counts(chosen)
    assert counts[counts["term"] == "#warriors"]["count"].sum() == len(set(ids) - {"2"})


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ({"since": "01/02/2020"}, "2020-01-02 or 2020-02-01"),
        ({"since": "yesterday"}, "four-digit year"),
        ({"since": "2020-13-45"}, "is not a time"),
        ({"since": "2020-01-01 10:00 CST"}, "several zones"),
        ({"since": "2020-01-02", "until": "2020-01-02"}, "until is exclusive"),
        ({"tz": "Mars/Olympus"}, "not a time zone"),
        ({"reposts": "some"}, "True, False, only"),
        ({"tags": [False]}, "put quotes"),
    ],
)
def test_unclear_filters_name_the_cause(corpus, conditions, cause):
    with pytest.raises(tl.TweetlabError, match=cause):
        corpus.filter(**conditions)


def test_filters_stack_and_leave_the_original(corpus):
    assert list(corpus.filter(tags="warriors").filter(lang="de").posts()["id"]) == ["3"]
    assert len(corpus) == 4


def test_sql_takes_parameters_and_explains_errors(corpus):
    assert corpus.sql("select count(*) n from posts where lang = ?", ["de' or '1"])["n"][0] == 0
    with pytest.raises(tl.TweetlabError, match="nonsense"):
        corpus.sql("select nonsense from posts")


def test_the_machines_zone_and_locale_change_nothing(corpus, monkeypatch):
    script = f"""import tweetlab as tl
day = tl.load({corpus.audit["file"][0]!r}).filter(since="2020-01-01", until="2020-01-02")
hour = day.sql("select hour(max(created_at)) from posts").iloc[0, 0]
print(len(day), tl.timeline(day, "1d")["time"][0], hour)"""
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    monkeypatch.setenv("LC_ALL", "POSIX")
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "2 2020-01-01 00:00:00+00:00 5\n"


@pytest.fixture
def people():
    names = ["Jane Doe", "Jane", "Doe", "O'Brien", "Doe, Jane", "@ann"]
    return tl.load(pd.DataFrame({"text": "Wet #rain", "author": names, "lang": "en"}))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("authors", "found"),
    [
        (["Jane Doe"], ["Jane Doe"]),
        (["o'brien"], ["O'Brien"]),
        (["Doe, Jane"], ["Doe, Jane"]),
        ("Jane Doe, O'Brien", ["Jane Doe", "O'Brien"]),
        ("@Jane @ann", ["Jane", "ann"]),
        (pd.Series(["Doe"]), ["Doe"]),
    ],
)
def test_names_are_taken_whole(people, authors, found):
    assert people.filter(authors=authors).posts()["author"].tolist() == found


def test_names_that_match_no_account_are_reported(people):
    with pytest.warns(tl.TweetlabWarning, match=r"'Jane Roe', 'bo' \(2 of the 3 given"):
        assert len(people.filter(authors=["Jane Roe", "Jane", "bo"])) == 1


@pytest.mark.parametrize("name", ["authors", "tags", "lang"])
def test_an_empty_list_keeps_no_post(people, name, tmp_path):
    assert [len(people.filter(**{name: value})) for value in ([], (), None)] == [0, 0, 6]
    if name != "authors":
        with pytest.raises(tl.TweetlabError, match="would match no post"):
            tl.collect(tl.SAMPLE, tmp_path, **{name: []})
