"""Adverts and the notices that stand in for withheld posts."""

import polars as pl
import pytest

from tests.readers.samples import FAMILIES, counts, graphql, lines, read, row, v1, zeeschuimer
from tweetlab.readers.twitter.withheld import WITHHELD_NOTICE

NOTICES = [
    "@bo's account is temporarily unavailable because it violates the Twitter Media Policy. Learn more.",
    "@bo’s account has been withheld in India, Germany in response to a legal demand. Learn more.",
    "@bo's account is withheld in: Greece, Hong Kong.",
    "This Tweet from @bo has been withheld in response to a report from the copyright holder. Learn more.",
    "This Post from @bo has been withheld in Germany based on local law(s). Learn more.",
    "RT @bo: This Tweet from @bo has been withheld in: Japan.",
]
REMARKS = [
    "@bo's account has been withheld in India. Shame!",
    "@bo's account has been withheld in India in response to a legal demand. Who is next?",
    f"It says: {NOTICES[3]}",
]


def skipped(batch):
    return [(note.subject, note.count) for note in batch.tally.notes if note.kind == "posts skipped"]


@pytest.mark.parametrize(
    "family", [n for n, make in FAMILIES.items() if row(make())["platform"] == "twitter"]
)
def test_a_notice_is_counted_and_a_remark_on_one_is_a_post(family):
    batch = read(lines(*(FAMILIES[family](n, text) for n, text in enumerate(NOTICES + REMARKS))))
    assert batch.posts().filter(~pl.col("truncated"))["text"].to_list() == REMARKS
    assert (counts(batch), skipped(batch)) == ((7, 2, 0), [("withheld", 2)])
    kept = batch.posts().filter("truncated")  # those that are withheld only in some countries
    assert (kept["text"].to_list(), kept["mentions"].to_list()) == ([""] * 4, [[]] * 4)


def test_polars_reads_the_pattern_alike():
    assert pl.Series(NOTICES + REMARKS).str.contains(WITHHELD_NOTICE).to_list() == [True] * 6 + [False] * 3


def test_a_post_that_is_withheld_elsewhere_is_kept():
    assert row(v1(withheld_in_countries=["DE"]))["text"] == "Rain"


def test_zeeschuimer_s_adverts():
    limited = {"__typename": "TweetWithVisibilityResults", "tweet": graphql(2, "Buy"), "promoted": True}
    results = graphql(0, "Buy", promoted=True), graphql(1, promoted=False), limited
    batch = read(lines(*map(zeeschuimer, results)))
    assert (batch.posts()["text"].to_list(), skipped(batch)) == (["Rain"], [("advert", 2)])


def test_a_timeline_s_adverts():
    mark = {"promotedMetadata": {"impressionId": "1"}}
    first, second, third = ({"tweet_results": {"result": graphql(n, f"Post {n}")}} for n in range(3))
    batch = read(lines({"data": {"entries": [first | mark, second, mark | third]}}))
    assert (batch.posts()["text"].to_list(), skipped(batch)) == (["Post 1"], [("advert", 2)])
