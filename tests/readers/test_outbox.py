"""Mastodon's account archives."""

import gzip
import json

import pytest

from tests.readers.samples import (
    activity,
    counts,
    lines,
    outbox,
    pick,
    read,
    row,
    rows,
    status,
    tarred,
    zipped,
)
from tests.readers.test_mastodon import LINK, MENTION, TAG

ANN, BO = "https://one.example/users/ann", "https://two.example/users/bo"


def boost(**fields):
    return activity(5) | {"type": "Announce", "object": f"{BO}/statuses/9"} | fields


def test_a_post_is_the_one_that_the_api_gives():
    text = f"<p>{MENTION} {TAG} {LINK}</p>"
    tags = [{"type": "Hashtag", "name": "#rain"}, {"type": "Mention", "name": "@bo@two.example", "href": BO}]
    archived = activity(0, text, tag=tags, summary="Wet", contentMap={"en": text}, likes={"totalItems": 2})
    archived["object"]["attachment"] = [{"mediaType": "image/png"}]
    served = status(0, text, spoiler_text="Wet", language="en", favourites_count=2, tags=[{"name": "rain"}])
    served |= {"mentions": [{"acct": "bo@two.example"}], "media_attachments": [{"type": "image"}]}
    assert row(outbox(archived)) == row(served)


def test_replies_boosts_and_quotes():
    mention, theirs = {"type": "Mention", "name": "@bo@two.example", "href": BO}, f"{BO}/statuses/9"
    link = '<a href="https://two.example/@bo/9">https://two.example/@bo/9</a>'
    replies = activity(0, inReplyTo=theirs, tag=[mention]), activity(1, inReplyTo=f"{ANN}/statuses/0")
    reply, thread, quote, repost = rows(outbox(*replies, activity(2, link, quote=theirs), boost()))
    assert pick(reply, "kind reply_to_id reply_to_author_id") == ("reply", theirs, "https://two.example/@bo")
    assert pick(thread, "reply_to_id reply_to_author") == (reply["id"], "ann@one.example")
    assert pick(quote, "kind original_id urls") == ("quote", theirs, [])
    assert pick(repost, "kind original_id original_author") == ("repost", theirs, "bo@two.example")
    assert pick(repost, "author text truncated") == ("ann@one.example", "", True)


def test_an_actor_that_is_a_number_is_named_by_its_posts():
    numbered = {"actor": "https://one.example/ap/users/17"}
    found = rows(outbox(boost(**numbered), activity() | numbered))
    assert [post["author"] for post in found] == ["ann@one.example"] * 2


@pytest.mark.parametrize("pack", [zipped, lambda members: gzip.compress(tarred(members))])
def test_a_packed_archive_gives_all_but_its_direct_messages(pack):
    unlisted, private = activity(1, to=[], cc=["as:Public"]), activity(2, to=[f"{ANN}/followers"])
    items = activity(), unlisted, private, activity(3, "Secret", to=[BO]), activity(4, "Secret", to=[])
    members = {
        "media_attachments/a.png": b"\x89PNG\r\n\x1a\n\0\0",
        "outbox.json": lines(outbox(*items)),
        "likes.json": lines(outbox(f"{BO}/statuses/9")),
        "actor.json": lines({"id": ANN, "type": "Person", "name": "Ann", "summary": "<p>Hello</p>"}),
    }
    batch = read(pack(members))
    assert (batch.posts()["text"].to_list(), counts(batch)) == (["Rain"] * 3, (3, 4, 0))
    assert (batch.tally.notes[0].subject, batch.tally.notes[0].count) == ("direct message", 2)


@pytest.mark.parametrize("indent", [None, 2])
def test_an_outbox_cut_short_keeps_what_is_whole(indent):
    tally = read(json.dumps(outbox(*map(activity, range(3))), indent=indent).encode()[:-60]).tally
    assert (tally.posts, tally.rejected > 0) == (2, True)
