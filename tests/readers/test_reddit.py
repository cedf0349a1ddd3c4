import json

import pytest

import tweetlab as tl
from tests.readers.samples import ISO, comment, counts, lines, listing, pick, read, row, rows, submission


def test_a_comment():
    post = row(comment(1, "&gt; fish &amp; chips &amp;#x200B; /u/bo_b", edited=1706745599.0))
    assert post["text"].split() == [">", "fish", "&", "chips", "/u/bo_b"]
    assert pick(post, "id platform kind reply_to_id") == ("t1_a1", "reddit", "reply", "t3_a0")
    assert pick(post, "author likes subreddit mentions") == ("ann", 3, "weather", ["@bo_b"])
    assert (post["edited_at"] - post["created_at"]).seconds == 1


@pytest.mark.parametrize("time", [1706745598, 1706745598.0, "1706745598", ISO])
@pytest.mark.parametrize("edited", [True, False])
def test_times(time, edited):
    post = row(comment(created_utc=time, edited=edited))
    assert (post["created_at"].isoformat(), post["edited_at"]) == (ISO, None)


def test_a_submission_has_its_title_its_text_and_its_links():
    post = row(submission(selftext="See https://b.example/x", url="https://a.example/?a=1&amp;b=2"))
    assert pick(post, "id kind text") == ("t3_a0", "post", "Rain\n\nSee https://b.example/x")
    assert post["urls"] == ["https://a.example/?a=1&b=2", "https://b.example/x"]


def test_reddit_s_own_addresses_are_not_links():
    found = rows(
        submission(url="https://www.reddit.com/r/a/comments/a0/"), submission(url="https://i.redd.it/a")
    )
    assert [pick(post, "urls media") for post in found] == [([], []), ([], ["photo"])]


def test_a_comment_and_a_submission_with_one_number_are_two_posts(load):
    assert sorted(load(lines(comment(), submission(), comment())).posts()["id"]) == ["t1_a0", "t3_a0"]


def test_what_was_deleted_is_no_text_and_no_account():
    batch = read(lines(comment(0, "[deleted]", "[deleted]"), submission(selftext="[removed]")))
    assert batch.posts().select("text", "author", "author_id").rows() == [
        ("", None, None),
        ("Rain", "ann", "ann"),
    ]
    assert batch.tally.notes[0].count == 2


def test_a_crosspost_quotes_its_original_even_when_torn():
    record = submission(crosspost_parent="t3_a9", crosspost_parent_list=[submission(9, by="bo")], url="/r/a/")
    assert pick(row(record), "kind original_id original_author urls") == ("quote", "t3_a9", "bo", [])
    assert counts(read(lines(record)[:-5] + b"\n" + lines(comment()))) == (1, 0, 1)


def test_a_thread_from_the_api():
    replies = listing(comment(2, replies=""))
    replies["data"]["children"].append({"kind": "more", "data": {"id": "a3", "children": ["a3"]}})
    batch = read(json.dumps([listing(submission()), listing(comment(1, replies=replies))]).encode())
    assert (batch.posts()["id"].to_list(), counts(batch)) == (["t3_a0", "t1_a1", "t1_a2"], (3, 1, 0))


def test_wrapped_records_and_private_messages():
    message = comment(3, dest="bo")
    records = (
        {"kind": "t1", "data": comment()},
        {"data": [comment(1)]},
        {"kind": "t4", "data": message},
        message,
    )
    assert counts(read(lines(*records))) == (2, 2, 0)


def test_columns_choose_the_text(tmp_path):
    (tmp_path / "a").write_bytes(lines(submission(selftext="More"), submission(1, "Snow")))
    assert tl.load(tmp_path, columns={"text": "title"}).posts()["text"].tolist() == ["Rain", "Snow"]
    with pytest.raises(tl.TweetlabError, match="headline"):
        tl.load(tmp_path, columns={"text": "headline"})
