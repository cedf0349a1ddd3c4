import time

import pytest

import tweetlab as tl
from tests.collectors import stored
from tests.collectors.fake_bluesky import (
    LOGIN,
    PASSWORD,
    SEARCH,
    TOO_SLOW,
    FakeJetstream,
    FakeSearch,
    uri,
    view,
)
from tests.collectors.loopback import DROP, STALL, iso, seconds
from tests.servers import free_ports
from tweetlab.collectors.sources.bluesky import Jetstream

both_versions = pytest.mark.parametrize("version", ["v1", "v2"])


def listen(jetstream, version, folder, limit, **options):
    return tl.collect("bluesky", folder, "rain", endpoint=getattr(jetstream, version), limit=limit, **options)


@both_versions
def test_a_stream_outlasts_drops_stalls_and_refusals(jetstream, version, tmp_path, waits):
    for number in range(200):
        jetstream.post(number, "#Rain" if number % 2 else "#rainbow and rain")
    jetstream.faults += [(40, DROP), 503, 429, (40, STALL), (40, TOO_SLOW), (3, DROP), (3, DROP)]
    tl.collect(Jetstream(endpoint=getattr(jetstream, version), timeout=1.5), tmp_path, "rain", limit=100)
    assert stored.numbers(tmp_path) == list(range(1, 200, 2))
    assert waits[:3] == [0, 5, 60]
    assert not jetstream.faults
    assert stored.notes(tmp_path, "gap") == []


@both_versions
def test_repeats_and_disorder_across_two_runs_store_each_post_once(jetstream, version, tmp_path):
    for number, after in [(1, 1), (3, 2), (3, 0), (2, -1), (1, -1)]:
        jetstream.post(number, after=after)
    listen(jetstream, version, tmp_path, 3)
    jetstream.post(4, after=1.5)
    listen(jetstream, version, tmp_path, 4)
    assert stored.numbers(tmp_path) == [1, 2, 3, 4]


@both_versions
def test_a_stale_cursor_leaves_a_gap_that_the_timeline_shows(jetstream, version, tmp_path):
    jetstream.clock -= 5 * 3600
    jetstream.post(1)
    listen(jetstream, version, tmp_path, 1)
    stopped = jetstream.clock
    jetstream.post(2, after=3600)
    jetstream.post(3, after=3 * 3600)
    jetstream.kept_from = 2
    listen(jetstream, version, tmp_path, 2)
    assert stored.numbers(tmp_path) == [1, 3]
    (gap,) = stored.notes(tmp_path, "gap")
    assert (seconds(gap["since"]), seconds(gap["until"])) == pytest.approx(
        (stopped, jetstream.clock), abs=0.01
    )
    counts = tl.timeline(tl.load(tmp_path), every="1h")["posts"]
    assert counts.isna().tolist() == [False, True, True, True, False]


def test_new_sequence_numbers_are_bridged_by_time(jetstream, tmp_path):
    jetstream.post(1)
    listen(jetstream, "v2", tmp_path, 1)
    for number in (2, 3, 4):
        jetstream.post(number)
    for event in jetstream.events:
        event["seq"] -= 500
    jetstream.head = 3
    listen(jetstream, "v2", tmp_path, 4)
    assert (stored.numbers(tmp_path), stored.notes(tmp_path, "gap")) == ([1, 2, 3, 4], [])


@both_versions
def test_a_time_frame_in_the_past_is_replayed(jetstream, version, tmp_path):
    jetstream.clock = start = time.time() // 1 - 1000
    for number in range(1, 20):
        jetstream.post(number, after=1)
    listen(jetstream, version, tmp_path, None, since=iso(start + 5), until=iso(start + 10))
    assert stored.numbers(tmp_path) == [5, 6, 7, 8, 9]


@both_versions
def test_deletions_of_collected_posts_are_recorded_and_honoured(jetstream, version, tmp_path):
    jetstream.post(1)
    jetstream.post(2, did="did:plc:leaving")
    jetstream.post(3, did="did:plc:leaving2")
    jetstream.post(4, "Not wanted")
    jetstream.delete(5)  # ahead of its post
    jetstream.post(10)
    listen(jetstream, version, tmp_path, 4)
    for number in (1, 4, 1):
        jetstream.delete(number)
    jetstream.close_account("did:plc:leaving")
    jetstream.post(5)
    listen(jetstream, version, tmp_path, 5)
    deleted = sorted(note["id"] for note in stored.notes(tmp_path, "deleted"))
    assert deleted == [uri(1), uri(5), uri(2, "did:plc:leaving")]
    assert set(tl.load(tmp_path / "#rain").posts()["id"]) == {uri(3, "did:plc:leaving2"), uri(10)}


def test_an_edit_is_stored_and_wins(jetstream, tmp_path):
    jetstream.post(1, "Teh #rain")
    jetstream.post(1, "The #rain", operation="update")
    listen(jetstream, "v1", tmp_path, 2)
    assert tl.load(tmp_path).posts()["text"].tolist() == ["The #rain"]


def test_two_connections_feed_one_collection(jetstream, tmp_path):
    with FakeJetstream() as other:
        for number in range(60):
            jetstream.post(number)
            other.post(number + 40)
        collected = tl.collect("bluesky", tmp_path, "rain", endpoint=[jetstream.v1, other.v2], limit=100)
    assert stored.numbers(tmp_path) == list(range(100))
    assert collected.repeated == 20


def test_a_wrong_endpoint_stops_with_the_cause(jetstream, tmp_path, waits):
    jetstream.faults.append(404)
    with pytest.raises(tl.TweetlabError, match="HTTP 404"):
        listen(jetstream, "v1", tmp_path / "a", 1)
    with pytest.raises(tl.TweetlabError, match="cannot be reached"):
        tl.collect("bluesky", tmp_path / "b", endpoint=f"ws://127.0.0.1:{free_ports(1)[0]}/subscribe")


@pytest.fixture
def service():
    with FakeSearch() as server:
        yield server


def search(service, folder, tags="rain"):
    return tl.collect("bluesky", folder, tags, mode="search", endpoint=service.url)


def test_search_goes_past_the_depth_of_paging_and_through_faults(service, tmp_path, waits):
    service.posts = [view(number, ["#rain", "#snow", "#snow #rain"][number % 3]) for number in range(600)]
    service.depth = 150
    service.fail(SEARCH, None, None, (429, {}), (502, b"Bad Gateway"), DROP, (200, {"error": "torn"}))
    collected = search(service, tmp_path, "rain,snow")
    assert stored.numbers(tmp_path) == list(range(600))
    assert collected.keys == {"#rain": 200, "#snow": 200, "#rain_#snow": 200}
    service.posts.append(view(600, created=time.time() - 100))
    again = search(service, tmp_path, "rain,snow")
    assert (again.stored, again.repeated) == (1, 1)


def test_search_logs_in_and_again_when_the_login_expires(service, tmp_path, monkeypatch):
    service.posts, service.needs_login = [view(number) for number in range(150)], True
    with pytest.raises(tl.TweetlabError, match="BLUESKY_APP_PASSWORD"):
        search(service, tmp_path)
    monkeypatch.setenv("BLUESKY_HANDLE", "invented.example")
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", "mistyped")
    with pytest.raises(tl.TweetlabError, match="refused the login"):
        search(service, tmp_path)
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", PASSWORD)
    service.fail(SEARCH, None, (400, {"error": "ExpiredToken"}))
    search(service, tmp_path)
    assert (stored.numbers(tmp_path), len(service.asked(LOGIN))) == (list(range(150)), 3)
