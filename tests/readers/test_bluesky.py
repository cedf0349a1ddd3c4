import pytest

from tests.readers.samples import ISO, at_uri, counts, jetstream, lines, pick, post_view, read, row, rows

FULL = "https://example.com/a-long-path"


def version_2(event):
    payload = {"$type": "network.bsky.jetstream.subscribeEvents#commit", "seq": 1, "did": event["did"]}
    return {"$type": "message", "payload": payload | {"time": "2024-02-01T00:00:00Z"} | event["commit"]}


@pytest.fixture(params=[dict, version_2])
def frame(request):
    return request.param


def facet(text, label, **feature):
    start = text.encode().index(label.encode())
    return {"index": {"byteStart": start, "byteEnd": start + len(label.encode())}, "features": [feature]}


def test_a_post_from_the_stream(frame):
    post = row(frame(jetstream(text="a &amp; b", langs=["pt-BR"])))
    assert pick(post, "id platform author_id text lang") == (
        at_uri(),
        "bluesky",
        "did:plc:ann",
        "a &amp; b",
        "pt",
    )
    assert post["created_at"].isoformat() == ISO


def test_facets_count_bytes(frame):
    text = "🌧️ 雨 @bo.example #雨 example.com/a-lo... and words"
    facets = [
        facet(text, "@bo.example", did="did:plc:bo"),
        facet(text, "#雨", tag="雨"),
        facet(text, "example.com/a-lo...", uri=FULL),
        facet(text, "words", uri="https://example.org"),
    ]
    post = row(frame(jetstream(text=text, facets=facets, tags=["Extra"])))
    assert post["text"] == f"🌧️ 雨 @bo.example #雨 {FULL} and words"
    assert pick(post, "mentions hashtags") == (["@bo.example"], ["#雨", "#Extra"])
    assert post["urls"] == [FULL, "https://example.org"]


@pytest.mark.parametrize("facets", [None, [facet("#rain here", "here", uri=FULL)]])
def test_a_tag_that_the_app_did_not_mark_still_counts(facets):
    assert row(jetstream(text="#rain here", facets=facets))["hashtags"] == ["#rain"]


@pytest.mark.parametrize("claim", ["2099-01-01T00:00:00Z", "soon", None])
def test_a_false_or_missing_time_gives_way_to_the_time_of_arrival(frame, claim):
    assert row(frame(jetstream(createdAt=claim)))["created_at"].isoformat() == "2024-02-01T00:00:00+00:00"


def test_an_event_without_its_time_of_arrival_is_still_a_post():
    assert row(jetstream() | {"time_us": None})["created_at"].isoformat() == ISO


def test_reposts_likes_and_account_events_are_other(frame):
    events = [frame(jetstream(collection=kind)) for kind in ("repost", "like", "post")]
    assert counts(read(lines(*events, {"did": "did:plc:ann", "time_us": 1, "kind": "identity"}))) == (1, 3, 0)


def test_deletes_and_updates_are_honoured_in_any_order(load, frame):
    events = [
        jetstream(0),
        jetstream(0, operation="delete"),
        jetstream(1, "Raining"),
        jetstream(1, "Sun", "update"),
    ]
    for order in (events, events[::-1]):
        assert load(lines(*map(frame, order)), lines(post_view(0))).posts()["text"].tolist() == ["Sun"]


def test_replies_quotes_and_media():
    reply = row(jetstream(reply={"parent": {"uri": at_uri(1, "bo")}}))
    assert pick(reply, "kind reply_to_id reply_to_author_id") == ("reply", at_uri(1, "bo"), "did:plc:bo")
    quote = row(
        jetstream(embed={"record": {"record": {"uri": at_uri(1, "bo")}}, "media": {"images": [{}, {}]}})
    )
    assert pick(quote, "kind original_id media") == ("quote", at_uri(1, "bo"), ["photo", "photo"])
    assert row(jetstream(embed={"record": {"uri": at_uri(collection="generator")}}))["kind"] == "post"
    assert row(jetstream(embed={"external": {"uri": FULL}}))["urls"] == [FULL]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda view: view,
        lambda view: [view],
        lambda view: {"posts": [view]},
        lambda view: {"feed": [{"post": view}]},
    ],
)
def test_views_alone_or_in_lists_searches_and_feeds(wrap):
    assert pick(row(wrap(post_view(likeCount=4))), "id author likes") == (at_uri(), "ann.example", 4)


def test_a_feed_repost_is_one_row_by_the_reposter():
    reason = {"by": {"did": "did:plc:bo", "handle": "bo.example"}, "indexedAt": "2024-03-01T00:00:00.000Z"}
    pinned = {"post": post_view(1), "reason": {"$type": "app.bsky.feed.defs#reasonPin"}}
    repost, pin = rows({"feed": [{"post": post_view(likeCount=4), "reason": reason}, pinned]})
    assert pick(repost, "kind author original_author likes") == ("repost", "bo.example", "ann.example", None)
    assert repost["original_id"] == at_uri() != repost["id"]
    assert (repost["created_at"].month, pin["kind"]) == (3, "post")


def test_a_thread_gives_its_parents_and_replies():
    replies = [
        {"post": post_view(2), "replies": [{"post": post_view(3)}]},
        {"uri": at_uri(4), "blocked": True},
    ]
    found = rows({"thread": {"post": post_view(1), "parent": {"post": post_view(0)}, "replies": replies}})
    assert sorted(post["id"] for post in found) == [at_uri(number) for number in range(4)]


def test_a_post_from_the_stream_and_from_a_search_counts_once_with_its_handle(load):
    assert load(lines(jetstream()), lines(post_view())).posts()["author"].tolist() == ["ann.example"]
