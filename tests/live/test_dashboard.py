import re
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import requests

import tweetlab as tl
from tests.collectors.loopback import wait_for
from tests.live.browser import browser_page
from tests.live.streams import Pipe, at
from tests.samples import tweet, write_lines
from tweetlab.cli.main import main
from tweetlab.live import page
from tweetlab.readers.batch import Gap

HOSTILE = "<img src=x onerror=\"document.title='hit'\">$$x$${{7*7}}"


def hostile(number, second=None):
    return tweet(number, second=second, entities={"hashtags": [{"text": HOSTILE}]})


def figures(url, **query):
    return requests.get(f"{url}stats", query, timeout=30).json()


def test_stats_follow_a_folder(tmp_path):
    with tl.Dashboard(tmp_path) as dashboard:
        assert figures(dashboard.url)["posts"] == 0
        assert "Waiting for posts" in page.render(figures(dashboard.url))["chart_title"]
        write_lines(
            tmp_path / "a.jsonl", [tweet(1, "#a"), tweet(2, "#A #b", second=100), tweet(3, second=101)]
        )
        wait_for(lambda: figures(dashboard.url)["posts"] == 3)
        assert tl.summarize(tl.load(tmp_path)).to_dict().items() <= figures(dashboard.url).items()
        chosen = figures(dashboard.url, window="Minute", tag="A", n=1)
        assert (chosen["posts"], chosen["hashtags"]) == (1, [{"value": "#A", "count": 1}])
        assert chosen["series"] == {"since": at(42).isoformat(), "step": 1, "posts": [0] * 58 + [1, 0]}
        for query in {"window": "age"}, {"n": "-1"}, {"tag": "a,b"}:
            assert requests.get(f"{dashboard.url}stats", query).status_code == 400
        assert requests.get(f"{dashboard.url}stats", headers={"Host": "other.example"}).status_code == 403
        assert f'src="{dashboard.url}"' in dashboard._repr_html_()
    with pytest.raises(requests.ConnectionError):
        figures(dashboard.url)


def test_cards_escape_whatever_came_from_outside():
    with tl.watch(pipe := Pipe()) as live:
        pipe.name = HOSTILE
        pipe.send([hostile(1) | {"lang": "<img>"}], [Gap(at(0).isoformat(), at(1).isoformat(), HOSTILE)])
        wait_for(lambda: live.stats().posts)
    shown = page.render(live.to_dict() | {"tag": HOSTILE, "error": HOSTILE}, HOSTILE)
    assert "<img" not in "".join(shown.values())
    assert all("&lt;img" in shown[name] for name in ("status", "headline", "hashtags", "notes"))


def test_the_command_replays_the_sample_on_loopback():
    command = [sys.executable, "-m", "tweetlab", "dashboard", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            first = figures(url)["posts"]
            wait_for(lambda: first < figures(url)["posts"] < len(tl.load(tl.SAMPLE)))
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, "")


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["dashboard", "--port", str(taken.getsockname()[1])]) == 1
    assert "already in use" in capsys.readouterr().err


@pytest.mark.servers
def test_a_browser_sees_the_numbers_change_and_a_hostile_tag_stay_text():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    with browser_page() as page, tl.Dashboard(pipe := Pipe()) as dashboard:
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(dashboard.url)
        posts, tag = page.locator("#posts"), page.get_by_placeholder("Filter by tag")
        expect(posts).to_have_text("0")
        pipe.send([tweet(number, "#rain 👍🏽") for number in range(5)])
        expect(posts).to_have_text("5")
        expect(page.locator("#emoji li")).to_have_text("👍5")

        pipe.send(
            [hostile(7, 200), tweet(8, "#Rain", second=201)],
            [Gap(at(9).isoformat(), at(99).isoformat(), "down")],
        )
        expect(page.locator("#hashtags bdi")).to_have_text(["#rain", f"#{HOSTILE}"])
        expect(page.locator("#gaps")).to_contain_text("00:01:39 UTC: down")
        expect(page.locator(".pill")).to_contain_text("connected")
        assert (page.locator("img").count(), page.title()) == (0, "tweetlab")

        page.get_by_role("button", name="Minute").click()
        expect(posts).to_have_text("2")
        tag.fill("RAIN")
        tag.press("Enter")
        expect(posts).to_have_text("1")
        assert {urlsplit(url).netloc for url in asked if not url.startswith("data:")} == {
            urlsplit(dashboard.url).netloc
        }
        assert errors == []

        page.set_content(dashboard._repr_html_())
        expect(page.frame_locator("iframe").locator("#posts")).to_have_text("7")
