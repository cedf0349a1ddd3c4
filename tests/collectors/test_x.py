import json
import logging
import time

import pytest

import tweetlab as tl
from tests.collectors import stored
from tests.collectors.fake_x import ARCHIVE, RECENT, RULES, SAMPLE, STREAM, TOKEN, message, problem, tweet
from tests.collectors.loopback import DROP, STALL, iso, line, seconds
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.sources.x import XApi, XSearch, XStream


def search(x, folder, **options):
    return tl.collect("x", folder, "rain", endpoint=x.url, **{"mode": "search"} | options)


def stream(x, folder, **options):
    return tl.collect("x", folder, "rain", endpoint=x.url, **options)


def test_search_stores_each_post_with_its_context_and_later_buys_only_new_ones(x, tmp_path):
    x.posts = [tweet(number) for number in range(250)]
    assert search(x, tmp_path, lang="en").dollars == pytest.approx(1.25)
    assert x.requests[0].params["query"] == "#rain lang:en"
    x.posts += [tweet(number, created=time.time() - 40) for number in range(250, 380)]
    assert search(x, tmp_path, lang="en").stored == 130
    assert stored.numbers(tmp_path) == list(range(380))
    assert x.billed == 380
    assert set(tl.load(tmp_path).posts()["author"]) == {"invented_author"}


PASSING = {
    "rate limit": ([problem(429, "rate-limit-exceeded")] * 2, [60, 120]),
    "server errors": ([(503, b"down"), (500, {}), (502, b"<html>")], [5, 10, 20]),
    "drops": ([DROP] * 3, [0, 0.25, 0.5]),
    "torn reply": ([(200, b'{"data":[{"id":"1","te')], [5]),
    "errors for a page": ([(200, {"errors": [{"title": "Service Unavailable"}]})], [5]),
    "empty page": ([(200, {"meta": {"result_count": 0, "next_token": "150"}})], []),
    "stale token": ([problem(400, "invalid-request", detail="next_token")], []),
    "stall": ([STALL], [0]),
}


@pytest.mark.parametrize("name", PASSING)
def test_search_outlasts_a_passing_fault(x, tmp_path, waits, name):
    x.posts = [tweet(number) for number in range(250)]
    x.fail(RECENT, None, *PASSING[name][0])
    tl.collect(XSearch(Selection.of("rain"), XApi(x.url, timeout=1.5)), tmp_path, "rain")
    assert stored.numbers(tmp_path) == list(range(250))
    assert waits == PASSING[name][1]


def test_search_waits_for_the_reset_of_a_rate_limit(x, tmp_path):
    x.posts, reset = [tweet(1)], int(time.time()) + 2
    x.fail(RECENT, problem(429, "rate-limit-exceeded", headers={"x-rate-limit-reset": reset}))
    search(x, tmp_path)
    assert x.requests[1].time >= reset
    assert stored.numbers(tmp_path) == [1]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (problem(402, "credits", "CreditsDepleted"), "no credit"),
        ((402, b"Payment Required"), "no credit"),
        (problem(429, "usage-capped", headers={"x-rate-limit-remaining": 400}), "usage cap"),
        (problem(403, "other", "SpendCapReached"), "spending limit"),
        (problem(401, "about:blank", "Unauthorized"), "refused the credentials"),
    ],
)
def test_a_final_refusal_stops_with_its_cause_and_the_next_run_resumes(x, tmp_path, answer, cause):
    x.posts = [tweet(number) for number in range(250)]
    x.fail(RECENT, None, answer)
    with pytest.raises(tl.TweetlabError, match=cause):
        search(x, tmp_path, framing="array")
    assert stored.numbers(tmp_path) == list(range(150, 250))
    search(x, tmp_path, framing="array")
    assert (stored.numbers(tmp_path), x.billed) == (list(range(250)), 250)


def test_partial_errors_stay_with_the_post_that_they_concern(x, tmp_path):
    quote = tweet(2, referenced_tweets=[{"type": "quoted", "id": "77"}])
    missing = {"resource_id": "77", "title": "Not Found Error"}
    x.fail(RECENT, (200, {"data": [quote, tweet(1)], "errors": [missing], "meta": {"result_count": 2}}))
    search(x, tmp_path)
    assert {each["data"]["id"]: each.get("errors") for each in stored.records(tmp_path)} == {
        "2": [missing],
        "1": None,
    }


def test_search_speaks_the_renamed_fields_and_matches_the_whole_of_a_long_post(x, tmp_path):
    x.is_renamed = True
    x.posts = [
        tweet(1, "A long story…", note_post={"text": "A long story that ends in #rain"}),
        tweet(2, "#rainbow"),
    ]
    search(x, tmp_path)
    assert stored.numbers(tmp_path) == [1]


def test_an_old_time_frame_goes_to_the_archive_at_one_request_a_second(x, tmp_path):
    start = seconds("2020-03-01T00:00:00Z")
    x.posts = [tweet(number, created=start + (number - 5) * 144) for number in range(700)]
    search(x, tmp_path, since="2020-03-01", until="2 March 2020")
    first, second = x.asked(ARCHIVE)
    assert second.time - first.time >= 1
    assert stored.numbers(tmp_path) == list(range(5, 605))
    search(x, tmp_path, since="2020-02-01", until="2020-03-01")
    assert stored.numbers(tmp_path) == list(range(605))


def test_the_default_budget_bounds_the_bill(x, tmp_path):
    x.posts = [tweet(number) for number in range(2050)]
    with pytest.warns(tl.TweetlabWarning, match="budget of 2,000"):
        collected = search(x, tmp_path)
    assert (x.billed, collected.stopped_at) == (2000, "the budget")
    assert "$10.00" in repr(collected)
    search(x, tmp_path)
    assert stored.numbers(tmp_path) == list(range(2050))


def test_a_limit_buys_no_more_than_it_needs_and_can_be_raised(x, tmp_path):
    x.posts = [tweet(number) for number in range(300)]
    search(x, tmp_path, limit=103)
    assert (stored.numbers(tmp_path), x.billed) == (list(range(197, 300)), 110)
    assert (search(x, tmp_path, limit=103).stored, x.billed) == (0, 110)
    search(x, tmp_path)
    assert stored.numbers(tmp_path) == list(range(300))


def test_a_stream_outlasts_drops_stalls_notices_repeats_and_disorder(x, tmp_path, waits):
    notice = line({"errors": [{"title": "operational-disconnect", "disconnect_type": "SlowReader"}]})
    x.streams += [
        [message(2), message(1), message(2), message(3)[:40], DROP],
        [message(3)[:30], message(3)[30:], b"\r\n", message(1), b"{broken\r\n", STALL],
        [message(5), message(6, "#snow"), notice],
        [message(4)],
    ]
    x.fail(
        STREAM, None, (503, b""), problem(429, "streaming-connection", connection_issue="TooManyConnections")
    )
    source = XStream(Selection.of("rain"), XApi(x.url, timeout=1.5))
    with pytest.warns(tl.TweetlabWarning, match="could not be read"):
        collected = tl.collect(source, tmp_path, "rain", limit=5)
    assert stored.numbers(tmp_path) == [1, 2, 3, 4, 5]
    assert (collected.repeated, collected.unreadable, waits) == (2, 1, [0, 5, 60, 0, 0])
    lengths = [seconds(gap["until"]) - seconds(gap["since"]) for gap in stored.notes(tmp_path, "gap")]
    assert len(lengths) == 3
    assert lengths[1] > 1


def test_a_stream_stores_the_bytes_that_were_sent(x, tmp_path):
    sent = message(1, "Caf\u00e9 \U0001f327 #rain", unknown=1.10).replace(b"1.1", b"1.10")
    x.streams.append([sent])
    stream(x, tmp_path, limit=1)
    (file,) = tmp_path.glob("#rain/*.jsonl")
    assert file.read_bytes().startswith(sent.rstrip()[:-1] + b',"__tweetlab":{"version":1,"received_at":')


def test_a_stream_manages_only_its_own_rules(x, tmp_path):
    theirs = {"id": "70", "value": "cats"}
    x.rules = [theirs, {"id": "71", "value": "#hail", "tag": "tweetlab"}]
    x.streams.append([message(1, "Cats in the #rain", rule="70"), message(2)])
    stream(x, tmp_path, limit=1)
    assert x.rules == [theirs, {"id": "1", "value": "#rain", "tag": "tweetlab"}]
    assert stored.numbers(tmp_path) == [2]


def test_a_refused_rule_stops_the_stream(x, tmp_path):
    x.fail(RULES, None, (200, {"errors": [{"title": "UnprocessableEntity"}], "meta": {}}))
    with pytest.raises(tl.TweetlabError, match="refused the rule"):
        stream(x, tmp_path)
    assert stored.files(tmp_path) == {}


def test_the_time_between_runs_is_logged_searched_and_missing_from_the_timeline(x, tmp_path, monkeypatch):
    now = time.time()
    x.streams.append([message(1, created=now - 4 * 3600)])
    with monkeypatch.context() as earlier:
        real = time.time
        earlier.setattr(time, "time", lambda: real() - 4 * 3600)
        stream(x, tmp_path, limit=1)
    monkeypatch.setattr("tweetlab.collectors.sources.x.SETTLING_SECONDS", 0)
    x.posts = [tweet(2, created=now - 60)]
    x.streams.append([message(3, created=now)])
    stream(x, tmp_path, limit=3)
    assert stored.numbers(tmp_path) == [1, 2, 3]
    (gap,) = stored.notes(tmp_path, "gap")
    assert (seconds(gap["since"]), seconds(gap["until"])) == pytest.approx((now - 4 * 3600, now), abs=20)
    assert tl.timeline(tl.load(tmp_path), every="1h")["posts"].isna().sum() >= 2


def test_the_sample_stream_needs_no_rule_and_keeps_to_the_budget(x, tmp_path):
    x.streams.append([message(number, "Rain" if number % 2 else "Sun") for number in range(10)])
    with pytest.warns(tl.TweetlabWarning, match="budget"):
        tl.collect("x", tmp_path, query="rain", mode="sample", endpoint=x.url, budget=10)
    assert [request.path for request in x.requests] == [SAMPLE]
    assert stored.numbers(tmp_path) == [1, 3, 5, 7, 9]


def test_a_stream_ends_with_its_time_frame(x, tmp_path):
    x.streams.append([message(1)])
    assert stream(x, tmp_path / "a", until=iso(time.time() + 1.5)).stopped_at == "the end"
    assert stored.numbers(tmp_path / "a") == [1]
    with pytest.raises(tl.TweetlabError, match="mode 'search'"):
        stream(x, tmp_path / "b", until="2020-01-01")


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (".env", f'\ufeffexport x_bearer_token="{TOKEN}"\r\n'),
        (".tweepy", f"[DEFAULT]\nbearer_token = {TOKEN}"),
        (".tweepy", "consumer_key: made-up\nconsumer_secret: made-up"),
    ],
)
def test_keys_come_from_files_too(x, tmp_path, own_settings, monkeypatch, file, content):
    monkeypatch.delenv("X_BEARER_TOKEN")
    with pytest.raises(tl.TweetlabError, match="X needs a key"):
        search(x, tmp_path)
    (own_settings / file).write_text(content)
    x.posts = [tweet(1)]
    assert search(x, tmp_path).stored == 1


def test_a_key_reaches_no_log_message_or_file(x, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    x.posts = [tweet(1)]
    search(x, tmp_path)
    monkeypatch.setenv("X_BEARER_TOKEN", f"{TOKEN}-mistyped")
    with pytest.raises(tl.TweetlabError, match="refused the credentials") as refusal:
        search(x, tmp_path)
    written = [path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    assert TOKEN not in json.dumps([caplog.text, str(refusal.value), written])


def test_a_key_named_for_x_beats_a_bearer_token_that_may_be_another_services(
    x, tmp_path, own_settings, monkeypatch
):
    monkeypatch.delenv("X_BEARER_TOKEN")
    monkeypatch.setenv("BEARER_TOKEN", "made-up-for-another-service")
    for keys in f"X_BEARER_TOKEN={TOKEN}", "X_CONSUMER_KEY=made-up\nX_CONSUMER_SECRET=made-up":
        (own_settings / ".env").write_text(keys)
        search(x, tmp_path)
    assert not [each for each in x.requests if "another" in each.headers["Authorization"]]


def test_one_services_endpoint_never_gets_anothers_key(x, mastodon, tmp_path):
    options = {"tags": "rain", "mode": "search", "endpoint": mastodon.url}
    with pytest.raises(tl.TweetlabError, match="belongs to one service"):
        tl.collect(["x", "mastodon"], tmp_path, **options)
    with pytest.raises(tl.TweetlabError, match="belongs to one service"):
        tl.watch(["x", "mastodon"], **options)
    assert not mastodon.requests


def test_several_connections_share_one_budget(x, tmp_path):
    x.posts = [tweet(number) for number in range(100)]
    with pytest.warns(tl.TweetlabWarning, match="budget"):
        tl.collect("x", tmp_path, "rain", mode="search", endpoint=[x.url, x.url], budget=40)
    assert x.billed == 40
