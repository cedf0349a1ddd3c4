"""One post in several files, formats and versions."""

import itertools

import pytest

import tweetlab as tl
from tests.readers.samples import (
    FAMILIES,
    ID,
    LONG,
    archived,
    entities,
    gnip,
    graphql,
    lines,
    page,
    row,
    script,
    snscrape,
    v1,
    v2,
)

TWITTER = [make for make in FAMILIES.values() if row(make(0, "Rain"))["platform"] == "twitter"]
VERSIONS = [str(ID + number) for number in range(3)]
EDITS = {
    "v1": lambda n, text: v1(n, text, edit_history={"edit_tweet_ids": VERSIONS}),
    "v2": lambda n, text: v2(n, text, edit_history_tweet_ids=VERSIONS),
    "gnip": lambda n, text: gnip(n, text, edit_history={"edit_tweet_ids": VERSIONS}),
    "snscrape": lambda n, text: snscrape(n, text, editState={"editTweetIds": [*map(int, VERSIONS)]}),
    "graphql": lambda n, text: graphql(
        n, text, edit_control={"edit_control_initial": {"edit_tweet_ids": VERSIONS}}
    ),
    "archive": lambda n, text: archived(
        n, text, edit_info={"edit": {"editControlInitial": {"editTweetIds": VERSIONS}}}
    ),
}


def test_a_post_in_every_format_counts_once(load):
    corpus = load(*(lines(make(0, "Rain")) for make in TWITTER))
    assert (len(corpus), corpus.audit["duplicates"].sum()) == (1, len(TWITTER) - 1)


def test_the_fuller_record_wins_whatever_the_order(load):
    files = [
        script("tweets", [archived(0, "RT @bo: Rain aga…")]),
        lines(v1(0, retweeted_status=v1(1, "Rain again. Ra…", "bo", truncated=True))),
        lines(
            page(v2(referenced_tweets=[{"type": "retweeted", "id": str(ID + 1)}]), tweets=[v2(1, LONG, "bo")])
        ),
    ]
    for order in itertools.permutations(files):
        assert load(*order).posts()[["text", "author"]].values.tolist() == [[LONG, "ann"]]


@pytest.mark.parametrize("family", EDITS)
def test_an_edited_post_counts_once_in_the_latest_version_held(load, family):
    files = [lines(v1(0, "First and longest")), lines(EDITS[family](1, "Second"))]
    for order in (files, files[::-1]):
        corpus = load(*order)
        assert (corpus.posts()["text"].tolist(), corpus.audit["duplicates"].sum()) == (["Second"], 1)


def test_a_clipped_link_is_no_domain_and_a_clipped_word_no_word(load):
    texts = ["RT @bo: Rain https://example.com/a https://exam…", "RT @bo: Rain tomor…"]
    corpus = load(lines(*(v2(number, text) for number, text in enumerate(texts))))
    assert tl.top(corpus, "domains")["value"].tolist() == ["example.com"]
    assert not tl.word_counts(corpus)["term"].str.contains("tomor|exam…").any()


def test_retweets_do_not_multiply_likes(load):
    original = v1(0, favorite_count=5, retweet_count=3, entities=entities())
    retweets = [
        v1(number, retweeted_status=original, favorite_count=5, retweet_count=3) for number in (1, 2, 3)
    ]
    assert load(lines(original, *retweets)).posts()[["likes", "reposts"]].sum().tolist() == [5, 3]
