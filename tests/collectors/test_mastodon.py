import time

import pytest

import tweetlab as tl
from tests.collectors import stored
from tests.collectors.fake_mastodon import STREAM, TIMELINE, FakeMastodon, event, status, uri
from tests.collectors.loopback import DROP, iso


def search(server, folder, **options):
    return tl.collect("mastodon", folder, "rain", mode="search", endpoint=server.url, **options)


def test_a_timeline_is_read_back_and_later_caught_up_without_skipping(mastodon, tmp_path, waits):
    mastodon.posts = [status(number) for number in range(100) if number != 90]
    mastodon.fail(TIMELINE, None, (503, b""), DROP, (429, {}))
    search(mastodon, tmp_path)
    mastodon.posts += [
        status(number) for number in [90, *range(100, 230)]
    ]  # 90 came late from another server
    search(mastodon, tmp_path)
    assert (stored.numbers(tmp_path), waits) == (list(range(230)), [5, 0, 60])


def test_a_timeline_keeps_to_the_time_frame_and_the_rate_limit(mastodon, tmp_path):
    start, reset = 1_700_000_000, time.time() + 1
    mastodon.posts = [status(number, created=start + number) for number in range(500)]
    limits = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": iso(reset)}
    mastodon.fail(TIMELINE, (200, mastodon.posts[:-41:-1], limits))
    search(mastodon, tmp_path, since=iso(start + 430), until=iso(start + 490))
    assert stored.numbers(tmp_path) == list(range(430, 490))
    assert [request.time >= reset for request in mastodon.requests] == [False, True]


def test_a_stream_fills_an_outage_from_the_timeline_and_follows_edits_and_deletions(mastodon, tmp_path):
    def first_connection():
        yield from (event("update", status(1)), event("update", status(2)), event("update", status(3))[:50])
        mastodon.posts = [status(number) for number in range(1, 100)]
        yield DROP

    edit = status(2, "Edited #rain", edited_at=iso(time.time()))
    mastodon.streams += [
        first_connection(),
        [event("delete", "1"), event("delete", "777"), event("status.update", edit)],
    ]
    tl.collect("mastodon", tmp_path, "rain", endpoint=mastodon.url, limit=100)
    assert stored.numbers(tmp_path) == sorted([*range(1, 100), 2])
    assert stored.notes(tmp_path, "gap") == []
    assert stored.notes(tmp_path, "deleted") == [{"platform": "mastodon", "id": uri(1)}]
    texts = tl.load(tmp_path).posts().set_index("id")["text"]
    assert (len(texts), texts[uri(2)]) == (98, "Edited #rain")


def test_an_outage_is_a_gap_where_the_timeline_is_closed(mastodon, tmp_path):
    mastodon.streams += [[event("update", status(1)), DROP], [event("update", status(5))]]
    tl.collect("mastodon", tmp_path, "rain", endpoint=mastodon.url, limit=2)
    assert stored.numbers(tmp_path) == [1, 5]
    assert len(stored.notes(tmp_path, "gap")) == 1


def test_a_stream_without_a_token_says_what_to_set(mastodon, tmp_path, monkeypatch):
    monkeypatch.delenv("MASTODON_ACCESS_TOKEN")
    with pytest.raises(tl.TweetlabError, match="MASTODON_ACCESS_TOKEN"):
        tl.collect("mastodon", tmp_path, "rain", endpoint=mastodon.url)
    assert len(mastodon.asked(STREAM)) == 1


def test_two_servers_share_posts_but_not_the_token(mastodon, tmp_path, monkeypatch):
    with FakeMastodon() as other:
        mastodon.posts, other.posts = [status(1), status(2)], [status(2, id="50"), status(3, id="1")]
        options = {"mode": "search", "endpoint": [mastodon.url, other.url]}
        with pytest.raises(tl.TweetlabError, match="MASTODON_URL"):
            tl.collect("mastodon", tmp_path, "rain", **options)
        monkeypatch.setenv("MASTODON_URL", mastodon.url)
        tl.collect("mastodon", tmp_path, "rain", **options)
    assert stored.numbers(tmp_path) == [1, 2, 3]
    assert ["Authorization" in each.requests[0].headers for each in (mastodon, other)] == [True, False]
