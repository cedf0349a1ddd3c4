import json

import pytest

from tests.readers.samples import ID, ISO, LONG, counts, entities, lines, pick, read, row, user, v1

SHORT = "https://t.co/abc"
PERMALINK = f"https://twitter.com/bo/status/{ID + 1}"


def test_a_plain_tweet():
    post = row(v1(text="#Rain @bo", entities=entities(["Rain"], ["bo"]), favorite_count=3, retweet_count=0))
    assert pick(post, "id platform author_id author kind") == (str(ID), "twitter", "317", "ann", "post")
    assert pick(post, "hashtags mentions likes reposts") == (["#Rain"], ["@bo"], 3, 0)
    assert post["created_at"].isoformat() == ISO


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"id": ID - 1}, str(ID)),
        ({"id": float(ID)}, str(ID)),
        ({"id_str": None}, str(ID)),
        ({"id_str": ID}, str(ID)),
        ({"id_str": None, "id": {"$numberLong": str(ID)}}, str(ID)),
        ({"id_str": None, "id": float(ID)}, None),
        ({"id_str": None, "id": 317.0}, "317"),
    ],
)
def test_an_id_is_exact_or_absent(fields, expected):
    assert row(v1(**fields))["id"] == expected


def test_rounded_ids_drop_no_duplicates(load):
    assert len(load(lines(*(v1(n, id_str=None, id=float(ID)) for n in range(3))))) == 3


@pytest.mark.parametrize(
    "fields",
    [
        {"truncated": True, "extended_tweet": {"full_text": LONG, "entities": entities(["end"])}},
        {"text": None, "full_text": LONG, "entities": entities(["end"])},
    ],
)
def test_text_is_whole_with_the_entities_of_the_whole(fields):
    assert pick(row(v1(**{"text": "Rain a…"} | fields)), "text hashtags truncated") == (LONG, ["#end"], False)


def test_a_retweet_has_the_whole_original_and_none_of_its_likes():
    whole = {"full_text": LONG, "entities": entities(["end"])}
    original = v1(1, "Rain a…", "bo", truncated=True, extended_tweet=whole)
    post = row(
        v1(0, "RT @bo: Ra…", retweeted_status=original, retweet_count=9, entities=entities([], ["bo"]))
    )
    assert pick(post, "kind text hashtags mentions") == ("repost", LONG, ["#end"], [])
    assert pick(post, "original_id original_author likes reposts") == (str(ID + 1), "bo", None, None)


@pytest.mark.parametrize("flagged", [True, False])
def test_the_link_to_the_rest_of_a_clipped_tweet_is_no_link(flagged):
    links = entities(links={SHORT: f"https://twitter.com/i/web/status/{ID}"})
    post = row(v1(text=f"Rain tomor… {SHORT}", truncated=flagged, entities=links))
    assert pick(post, "text urls truncated") == ("Rain tomor…", [], True)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("fish &amp; chips &lt;3 &gt;", "fish & chips <3 >"),
        ("&amp;amp; &amp;lt;", "&amp; &lt;"),
        ("?a=1&copy=2 & AT&T", "?a=1&copy=2 & AT&T"),
    ],
)
def test_entities_are_unescaped_once(written, meant):
    assert row(v1(text=written))["text"] == meant
    assert row(v1(retweeted_status=v1(1, written)))["text"] == meant


def test_links_are_expanded_and_never_unescaped():
    full = "https://example.com/?a=1&amp;b"
    post = row(v1(text=f"See {SHORT}.", entities=entities(links={SHORT: full})))
    assert pick(post, "text urls") == (f"See {full}.", [full])


def test_a_link_used_twice_is_expanded_twice():
    links = {"urls": [{"url": SHORT, "expanded_url": "https://example.com"}] * 2}
    assert (
        row(v1(text=f"{SHORT} {SHORT}", entities=links))["text"] == "https://example.com https://example.com"
    )


def test_a_link_that_was_never_shortened_stays():
    post = row(v1(text="http://example.com", entities=entities(links={"http://example.com": None})))
    assert pick(post, "text urls") == ("http://example.com", ["http://example.com"])


def test_the_permalink_of_a_quote_is_not_an_outside_link():
    links = entities(links={SHORT: PERMALINK})
    quote = v1(
        text=f"So {SHORT}", entities=links, quoted_status=v1(1, by="bo"), quoted_status_id_str=str(ID + 1)
    )
    assert pick(row(quote), "kind original_id original_author urls") == ("quote", str(ID + 1), "bo", [])
    assert pick(row(v1(2, retweeted_status=quote)), "kind original_id urls") == ("repost", str(ID), [])
    assert row(v1(text=SHORT, entities=links))["urls"] == [PERMALINK]


def test_photos_are_media_and_not_links():
    photo = {"url": SHORT, "expanded_url": f"{PERMALINK}/photo/1", "type": "photo"}
    several = {"media": [photo, photo | {"type": "animated_gif"}]}
    post = row(v1(text=SHORT, entities=entities() | {"media": [photo]}, extended_entities=several))
    assert pick(post, "text urls media") == (f"{PERMALINK}/photo/1", [], ["photo", "gif"])


def test_a_reply():
    parent = {
        "in_reply_to_status_id_str": "5",
        "in_reply_to_user_id_str": "6",
        "in_reply_to_screen_name": "bo",
    }
    post = row(v1(**parent))
    assert pick(post, "kind reply_to_id reply_to_author_id reply_to_author") == ("reply", "5", "6", "bo")


def test_a_delete_notice_removes_its_post_from_any_file(load):
    notice = lines({"delete": {"status": {"id": float(ID), "id_str": str(ID)}}})
    for files in [(notice, lines(v1(0), v1(1))), (lines(v1(0), v1(1)), notice)]:
        corpus = load(*files)
        assert corpus.posts()["id"].tolist() == [str(ID + 1)]
        assert corpus.audit[["records", "posts", "other", "deleted"]].sum().tolist() == [3, 1, 2, 1]


@pytest.mark.parametrize(
    "other",
    [
        {"limit": {"track": 5}},
        {"delete": {"favorite": {"tweet_id": ID}}},
        {"id_str": "1", "text": "Private", "sender_id": 2, "recipient_id": 3},
        user("bo") | {"status": v1(5)},
        {"statuses": [], "search_metadata": {}},
        {"results": [{"timePeriod": "202401010000", "count": 3}], "requestParameters": {}},
    ],
)
def test_other_records_are_not_posts(other):
    assert counts(read(lines(other, v1(0), other, {"statuses": [v1(1)]}, other))) == (2, 3, 0)


@pytest.mark.parametrize("key", ["statuses", "results"])
def test_search_replies(key):
    batch = read(json.dumps({key: [v1(0), v1(1, text=None), v1(2)]}, indent=2).encode())
    assert counts(batch) == (2, 0, 1)
