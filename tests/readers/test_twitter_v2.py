import json

import pytest

import tweetlab as tl
from tests.readers.samples import ID, LONG, counts, lines, page, pick, read, row, v2

NEW_NAMES = {
    "note_tweet": "note_post",
    "referenced_tweets": "referenced_posts",
    "edit_history_tweet_ids": "edit_history_post_ids",
    "tweets": "posts",
    "retweet_count": "repost_count",
}
SHORT = "https://t.co/abc"


@pytest.fixture(params=["tweet", "post"])
def say(request):
    """Put a record in one of the API's two vocabularies."""

    def say(record):
        text = json.dumps(record)
        for old, new in NEW_NAMES.items() if request.param == "post" else ():
            text = text.replace(f'"{old}"', f'"{new}"')
        return json.loads(text)

    return say


def refers(kind, number):
    return [{"type": kind, "id": str(ID + number)}]


def link(target):
    return {"urls": [{"url": SHORT, "expanded_url": target}]}


def test_a_page_names_its_authors_and_counts(say):
    post = row(say(page(v2(text="a &amp;amp; b", public_metrics={"like_count": 4, "retweet_count": 0}))))
    assert pick(post, "id author text likes reposts") == (str(ID), "ann", "a &amp; b", 4, 0)


def test_a_long_post_is_whole(say):
    note = {"text": LONG, "entities": {"hashtags": [{"tag": "end"}]}}
    assert pick(row(say(page(v2(text="Ra…", note_tweet=note)))), "text hashtags") == (LONG, ["#end"])


def test_a_long_post_without_its_note_is_marked():
    post = row(page(v2(text=f"Ra… {SHORT}", entities=link(f"https://twitter.com/i/web/status/{ID}"))))
    assert pick(post, "text truncated urls") == ("Ra…", True, [])


def test_a_retweet_has_the_whole_original_which_is_no_post_itself(say):
    original = v2(1, "Rain a…", "bo", note_tweet={"text": LONG})
    retweet = v2(
        0, "RT @bo: Ra…", referenced_tweets=refers("retweeted", 1), public_metrics={"retweet_count": 9}
    )
    post = row(say(page(retweet, tweets=[original])))
    assert pick(post, "kind text original_id original_author") == ("repost", LONG, str(ID + 1), "bo")
    assert pick(post, "reposts truncated") == (None, False)


@pytest.mark.parametrize("fields", [{"referenced_tweets": refers("retweeted", 1)}, {}])
def test_a_retweet_without_its_original_loses_the_prefix_and_the_clipped_tag(say, fields):
    listed = {"hashtags": [{"tag": "rain"}, {"tag": "sn"}], "mentions": [{"username": "bo"}]}
    post = row(say(page(v2(text="RT @bo: #rain #sn…", entities=listed, **fields))))
    assert pick(post, "kind text original_author truncated") == ("repost", "#rain #sn…", "bo", True)
    assert pick(post, "hashtags mentions") == (["#rain"], [])


def test_replies_and_quotes(say):
    originals = [v2(1, by="bo")]
    reply = row(say(page(v2(referenced_tweets=refers("replied_to", 1)), tweets=originals)))
    assert pick(reply, "kind reply_to_id reply_to_author") == ("reply", str(ID + 1), "bo")
    quote = v2(
        0, SHORT, referenced_tweets=refers("quoted", 1), entities=link(f"https://x.com/bo/status/{ID + 1}")
    )
    assert pick(row(say(page(quote, tweets=originals))), "kind original_author urls") == ("quote", "bo", [])


def test_links_are_expanded_and_photos_are_media():
    assert pick(row(v2(text=SHORT, entities=link("https://example.com"))), "text urls") == (
        "https://example.com",
        ["https://example.com"],
    )
    photo = link(f"https://twitter.com/ann/status/{ID}/photo/1")
    post = row(v2(text=SHORT, entities=photo, attachments={"media_keys": ["3_1", "7_2"]}))
    assert pick(post, "urls media") == ([], ["photo", "video"])


def test_stream_messages_and_the_default_fields():
    message = {"data": v2(0), "matching_rules": [{"id": "1"}]}
    batch = read(lines({"id": str(ID + 1), "text": "#a"}, message, {"errors": [{"title": "disconnect"}]}))
    assert counts(batch) == (2, 1, 0)
    assert batch.posts()["hashtags"].to_list() == [["#a"], []]


def test_direct_messages_are_never_posts():
    message = {"id": str(ID + 9), "text": "Private", "event_type": "MessageCreate"}
    assert counts(read(lines(page(v2(0)), page(message), v2(1), message))) == (2, 2, 0)


def test_a_compliance_event_deletes(load):
    event = {"data": {"delete": {"tweet": {"id": str(ID), "author_id": "1"}}}}
    assert load(lines(event, page(v2(0), v2(1)))).posts()["id"].tolist() == [str(ID + 1)]


def test_an_edit_replaces_the_earlier_version(load, say):
    edit = v2(1, "Snow", edit_history_tweet_ids=[str(ID), str(ID + 1)])
    assert load(lines(say(page(edit, v2(0))))).posts()["text"].tolist() == ["Snow"]


def test_a_field_that_changed_type_in_every_post_of_a_page_costs_that_field():
    changed = {
        "lang": {"code": "en"},
        "public_metrics": {"like_count": "1.2K", "retweet_count": 2},
        "entities": 1,
    }
    batch = read(lines(page(*(v2(number, **changed) for number in range(500)))))
    assert counts(batch) == (500, 0, 0)
    assert batch.posts().select("lang", "likes", "reposts").unique().rows() == [(None, None, 2)]
    assert any('"like_count"' in note.text for note in batch.tally.notes)


def test_pages_and_flattened_posts_give_the_same_table(shared):
    pages, flat = (
        tl.load(shared / "posts" / name, progress=False).posts().to_json(date_format="iso")
        for name in ("v2_pages/twarccsv-noflat.jsonl", "v2_flat/twarccsv-flat.jsonl")
    )
    assert json.loads(pages) == json.loads(flat)


def test_real_pages_read_alike_in_both_vocabularies(shared, say):
    real = json.loads((shared / "posts/v2_pages/twarccsv-brexit.jsonl").read_bytes())
    assert read(lines(say(real))).posts().equals(read(lines(real)).posts())
