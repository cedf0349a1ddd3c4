import gzip
import html
import json

import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.text.strategies import texts
from tweetlab.text.entities import find_entities, fold_tag, without_clipped_end
from tweetlab.text.rules import normalize_tag, scan
from tweetlab.text.tokenizer import Tokenizer

# A Mastodon address, which twitter-text takes for no mention.
DIFFERENT = {"@username email me @test@example.com": ["username", "test@example.com"]}


def column(name):
    def find(texts):
        return find_entities(texts)[name]

    return lambda text: text.map_batches(find, pl.List(pl.String))


hashtags, mentions, urls = map(column, ["hashtags", "mentions", "urls"])


def apply(expression, values):
    return pl.DataFrame({"x": values}, {"x": pl.String}).select(expression(pl.col("x"))).to_series().to_list()


@pytest.mark.parametrize(
    ("section", "find"),
    [
        ("mentions", mentions),
        ("mentions_with_indices", mentions),
        ("hashtags", hashtags),
        ("hashtags_from_astral", hashtags),
        ("hashtags_with_indices", hashtags),
    ],
)
def test_twitter_text_cases(shared, section, find):
    cases = yaml.safe_load((shared / "reference/extract.yml").read_bytes())["tests"][section]
    for case, found in zip(cases, apply(find, [case["text"] for case in cases]), strict=True):
        names = [e if isinstance(e, str) else e.get("hashtag") or e["screen_name"] for e in case["expected"]]
        assert [name[1:] for name in found] == DIFFERENT.get(case["text"], names), case["description"]


def test_twitter_text_cashtags(shared):
    cases = yaml.safe_load((shared / "reference/extract.yml").read_bytes())["tests"]["cashtags"]
    found = [[token[1:] for kind, token in scan(case["text"]) if kind == "cashtag"] for case in cases]
    assert found == [case["expected"] for case in cases]


def test_glued_links_are_parted_and_clipped_ones_left_out():
    text = "#fogpic.twitter.com/a @bohttp:// example.es/b www.example.org/articles/202..."
    assert find_entities(pl.Series([text])).row(0) == (
        ["#fog"],
        ["@bo"],
        ["pic.twitter.com/a", "http://example.es/b"],
    )


def test_a_spaced_link_is_joined_before_glued_ones_are_parted():
    text = "http:// pic.twitter.com/a"
    assert [link for _, link in scan(text)] == apply(urls, [text])[0] == ["http://pic.twitter.com/a"]


def test_hashtags_equal_twitters_own(shared):
    with gzip.open(shared / "posts/nltk/positive_tweets.json.gz") as lines:
        tweets = [json.loads(line) for line in lines]
    expected = [["#" + tag["text"] for tag in tweet["entities"]["hashtags"]] for tweet in tweets]
    assert apply(hashtags, [html.unescape(tweet["text"]) for tweet in tweets]) == expected


@given(st.lists(st.none() | texts, max_size=40))
def test_entities_follow_the_tokenizers_rules(posts):
    for kind, find in {"hashtag": hashtags, "mention": mentions, "url": urls}.items():
        assert apply(find, posts) == [[s for k, s in scan(post or "") if k == kind] for post in posts]


@given(st.lists(texts, max_size=40))
def test_the_three_ways_to_fold_a_tag_agree(tags):
    assert apply(fold_tag, [*tags, None]) == [*map(normalize_tag, tags), None]
    for text, found in zip(tags, apply(hashtags, tags), strict=True):
        tokens = [token for token in Tokenizer()(text, "tr") if token[0] == "#" and token != "#️⃣"]
        assert tokens == [normalize_tag(tag) for tag in found]


@pytest.mark.parametrize(
    ("spellings", "tag"),
    [
        (["Rain", "#RAIN", "＃rain", " #rain ", "ＲＡＩＮ"], "#rain"),
        (["CAFE\u0301", "café"], "#café"),
        (["Straße", "STRASSE"], "#strasse"),
        (["İstanbul", "ISTANBUL", "I\u0307stanbul"], "#istanbul"),
        (["ΟΔΟΣ", "οδος"], "#οδοσ"),
    ],
)
def test_spellings_of_one_tag(spellings, tag):
    assert {*map(normalize_tag, [*spellings, tag])} == {tag}


def test_tags_fold_inside_lists_in_a_streaming_query():
    posts = pl.LazyFrame({"text": ["#Été #B", None]})
    query = posts.select(hashtags(pl.col("text")).list.eval(fold_tag(pl.element())))
    assert query.collect(engine="streaming")["text"].to_list() == [["#été", "#b"], []]


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("go somewo…", "go "),
        ("go somewo… https://t.co/abcdeFGHIJ", "go "),
        ("go somewo...", "go "),
        ("go somewo ...", "go "),
        ("go home …", "go home "),
        ("go home,…", "go home,"),
        ("go #Elec…", "go "),
        ("go @ann.bs…", "go "),
        ("go http://t.co/ab…", "go "),
        ("go example.com/a-b...", "go "),
        ("go htt…", "go "),
        ("well… go don’…", "well… go "),
        ("go ❤️…", "go ❤️"),
        ("東京に行く…", "東京に行く"),
        ("go home", "go home"),
        (None, None),
    ],
)
def test_only_a_truncated_post_loses_its_clipped_end(text, whole):
    posts = pl.DataFrame(
        {"text": [text] * 3, "cut": [True, False, None]}, {"text": pl.String, "cut": pl.Boolean}
    )
    assert posts.select(without_clipped_end(pl.col("text"), pl.col("cut")))["text"].to_list() == [
        whole,
        text,
        text,
    ]
