"""Small invented files, each with a fault that real files have, and what they truly hold."""

from pathlib import Path

import pytest

import tweetlab as tl

FILES = Path(__file__).with_name("files")
pytestmark = pytest.mark.filterwarnings("error::tweetlab.TweetlabWarning")


def column(name):
    return lambda corpus: corpus.posts()[name].tolist()


def words(corpus):
    return sorted(tl.word_counts(corpus).query("tag == 'all'")["word"])


def terms(corpus):
    return dict(tl.word_counts(corpus).query("tag == 'all'")[["term", "count"]].values)


def authors(corpus):
    return tl.top_authors(corpus)[["author", "posts"]].values.tolist()


def top(what):
    return lambda corpus: tl.top(corpus, what).values.tolist()


def kept(**conditions):
    return lambda corpus: len(corpus.filter(**conditions))


def posts_and_likes(corpus):
    return len(corpus), corpus.posts()["likes"].sum()


def first_time(corpus):
    return str(corpus.posts()["created_at"][0])


LINES = ["rain & wind at the #harbour", "@user calm today", "fish & chips later", "still foggy"]
CASES = [
    ("indonesian_code.jsonl", kept(lang="id"), 2),
    ("indonesian_code.jsonl", kept(lang="he"), 1),
    ("promoted.ndjson", posts_and_likes, (2, 4)),
    ("promoted.ndjson", lambda corpus: "advert" in corpus.audit["note"][0], True),
    ("twarc_csv_escaped.csv", words, ["café", "closed", "coming", "storm", "🌊"]),
    ("double_encoded.csv", top("emoji"), [["🌊", 3]]),
    ("double_encoded.csv", kept(tags="harbour"), 1),
    ("twint_zone_530_rounded_ids.csv", first_time, "2021-02-01 08:00:00+00:00"),
    ("cashtags.jsonl", terms, {"$cat": 1, "$all": 1, "cat": 1, "bought": 1, "sleep": 1}),
    ("withheld.jsonl", words, ["fog", "harbour"]),
    ("academictwitteR_tidy.csv", column("kind"), ["repost", "quote", "post"]),
    ("academictwitteR_tidy.csv", kept(tags="harbour"), 1),
    ("academictwitteR_tidy.csv", column("original_author_id"), ["99", "99", None]),
    ("mastodon_table.csv", words, ["#harbour", "fog", "heavy", "https://example.org/long/path", "see"]),
    ("mastodon_table.csv", kept(tags="harbour"), 1),
    ("mastodon_table.csv", authors, [["acct_a@social.example", 1]]),
    ("academictwitteR", posts_and_likes, (3, 0)),
    ("academictwitteR", kept(tags="harbour"), 3),
    ("academictwitteR", authors, [["acct_a", 2], ["acct_b", 1]]),
    ("nodexl_edges.csv", len, 2),
    ("nodexl_edges.csv", first_time, "2022-05-28 19:45:00+00:00"),
    ("nodexl_workbook.xlsx", column("id"), ["1530636273570697223", "1530642565026697223"]),
    ("nodexl_workbook.xlsx", authors, [["acct_a", 1], ["acct_b", 1]]),
    ("talkwalker.xlsx", first_time, "2017-09-20 09:00:24+00:00"),
    ("talkwalker.xlsx", authors, [["acct_a", 2], ["acct_b", 1]]),
    ("ira538_by_author.csv", column("kind"), ["post", "repost", "repost"]),
    ("ira538_by_author.csv", kept(lang="en"), 3),
    ("tweepy_vars.csv", authors, [["acct_a", 3]]),
    ("tweepy_vars.csv", column("author_id"), ["1603"] * 3),
    ("twitteR_emoji.csv", top("emoji"), [["😩", 2]]),
    ("getoldtweets.csv", kept(tags="harbour"), 2),
    ("getoldtweets.csv", column("kind"), ["post", "post", "reply"]),
    ("bluesky_table.csv", lambda corpus: len(tl.top_authors(corpus)), 3),
    ("bluesky_table.csv", top("urls"), []),
    ("trump_archive_condensed.json", column("kind"), ["post", "reply", "post"]),
    ("reddit_comments.ndjson", authors, [["acct_a", 1]]),
    ("reddit_submissions.ndjson", len, 3),
    ("one_post_a_line.txt", column("text"), LINES),
    (
        "semeval_headerless.tsv",
        column("id"),
        ["627388293436297223", "627750681301897223", "628113069167497223"],
    ),
    ("mastodon_outbox.json", lambda corpus: sorted(column("kind")(corpus)), ["post", "post", "repost"]),
    ("info_ops.csv", lambda corpus: corpus.posts()["text"][1], "fog #harbour"),
    ("minet_bluesky.csv", authors, [["aaa.example.org", 2], ["bbb.example.org", 1]]),
    ("minet_bluesky.csv", column("kind"), ["post", "reply", "post"]),
]


@pytest.mark.parametrize(("name", "ask", "expected"), CASES, ids=[case[0] for case in CASES])
def test_the_right_value(name, ask, expected):
    found = ask(tl.load(FILES / name))
    if isinstance(expected, list) and None in expected:
        found = [value if isinstance(value, str) else None for value in found]
    assert found == expected


def test_the_names_of_dogs_are_no_authors():
    corpus = tl.load(FILES / "archive_csv_with_name_column.csv")
    with pytest.raises(tl.MissingData, match="author"):
        tl.top_authors(corpus)
    assert corpus.posts()["name"].tolist() == ["Biscuit", "Pickle", "Biscuit"]


def test_columns_take_effect():
    assert len(tl.load(FILES / "reddit_submissions.ndjson", columns={"text": "title"})) == 3
    assert tl.load(FILES / "one_post_a_line.txt", columns={"text": 0}).posts()["text"].tolist() == LINES
