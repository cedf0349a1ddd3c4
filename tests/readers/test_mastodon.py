import json

import pytest

from tests.readers.samples import ISO, counts, lines, pick, read, row, status
from tweetlab.readers.html_text import html_to_text

LINK = (
    '<a href="https://example.com/a-long-path"><span class="invisible">https://</span>'
    '<span class="ellipsis">example.com/a-lo</span><span class="invisible">ng-path</span></a>'
)
TAG = '<a href="https://one.example/tags/rain" class="mention hashtag">#<span>Rain</span></a>'
MENTION = '<span class="h-card"><a href="https://two.example/@bo" class="mention">@<span>bo</span></a></span>'


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one</p><p>two<br>three</p>", "one\n\ntwo\nthree"),
        ("<p>&amp;amp; &lt;b&gt; &#39;</p>", "&amp; <b> '"),
        ("a</3 and x<y", "a</3 and x<y"),
        ("<script>alert(1)</script><style>p{}</style>kept", "kept"),
        ("<p>" + "word " * 60 + "end</p>", "word " * 60 + "end"),
        ("<span>" * 20_000 + "deep", "deep"),
    ],
    ids=range(6),
)
def test_html_becomes_what_a_browser_shows(html, text):
    assert html_to_text(html) == text


def test_a_status():
    listed = {"tags": [{"name": "rain"}], "mentions": [{"acct": "bo@two.example"}], "favourites_count": 2}
    post = row(status(text=f"<p>{MENTION} {TAG} {LINK}</p>", media_attachments=[{"type": "gifv"}], **listed))
    assert post["text"] == "@bo #Rain https://example.com/a-long-path"
    assert pick(post, "hashtags mentions media") == (["#Rain"], ["@bo@two.example"], ["gif"])
    assert pick(post, "author likes urls") == ("ann@one.example", 2, ["https://example.com/a-long-path"])


def test_a_content_warning_is_part_of_the_text():
    assert row(status(spoiler_text="Weather"))["text"] == "Weather\n\nRain"


def test_a_boost_has_the_original_text_and_none_of_its_likes():
    post = row(status(0, "", reblog=status(1, "Snow", "bo", favourites_count=9)))
    assert pick(post, "kind text author likes") == ("repost", "Snow", "ann@one.example", None)
    assert pick(post, "original_id original_author") == (status(1, by="bo")["uri"], "bo@one.example")


def test_replies_and_quotes():
    reply = status(
        in_reply_to_id="5", in_reply_to_account_id="9", mentions=[{"id": "9", "acct": "bo@two.example"}]
    )
    assert pick(row(reply), "kind reply_to_author") == ("reply", "bo@two.example")
    quote = row(status(quote={"state": "accepted", "quoted_status": status(1, by="bo")}))
    assert pick(quote, "kind original_author") == ("quote", "bo@one.example")


def test_identity_is_the_uri_and_not_a_server_s_id(load):
    elsewhere = status(0, id="77", account=status()["account"] | {"acct": "ann@one.example"})
    posts = load(lines(status(0)), lines(elsewhere, status(1, id="0"))).posts()
    assert posts["author"].tolist() == ["ann@one.example"] * 2


def test_the_latest_edit_wins_even_if_shorter(load):
    versions = [status(0, "Raining"), status(0, "Sun", edited_at=ISO)]
    for order in (versions, versions[::-1]):
        assert load(lines(*order)).posts()["text"].tolist() == ["Sun"]


def test_searches_threads_and_stream_events_but_no_direct_messages():
    records = [
        {"accounts": [], "statuses": [status(0)]},
        {"ancestors": [status(1)], "descendants": [status(2)]},
        {"event": "update", "payload": json.dumps(status(3))},
        {"event": "delete", "payload": "3"},
        status(4, visibility="direct"),
    ]
    assert counts(read(lines(*records))) == (4, 2, 0)
