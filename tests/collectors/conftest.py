import os

import pytest

from tests.collectors import fake_bluesky, fake_mastodon, fake_x
from tests.servers import bucket, s3_server  # noqa: F401
from tweetlab.collectors.sinks import files
from tweetlab.collectors.sources import source


@pytest.fixture(autouse=True)
def own_settings(tmp_path_factory, monkeypatch):
    """Keep the user's keys and checkpoints out of reach."""
    home = tmp_path_factory.mktemp("home")
    (home / ".env").touch()
    monkeypatch.chdir(home)
    for name in list(os.environ):
        if name.upper().startswith(
            ("X_", "TWITTER_", "BEARER_", "CONSUMER_", "BLUESKY_", "MASTODON_", "KAFKA_")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TWEETLAB_STATE", str(home / "state"))
    return home


@pytest.fixture
def waits(monkeypatch):
    """The back-offs that were due, in seconds. None is waited out."""
    due, back_off = [], source.back_off
    for module in (source, files):
        monkeypatch.setattr(module, "back_off", lambda *fault: due.append(back_off(*fault)) or 0.01)
    return due


@pytest.fixture
def x(monkeypatch):
    monkeypatch.setenv("X_BEARER_TOKEN", fake_x.TOKEN)
    with fake_x.FakeX() as server:
        yield server


@pytest.fixture
def jetstream():
    with fake_bluesky.FakeJetstream() as server:
        yield server


@pytest.fixture
def mastodon(monkeypatch):
    monkeypatch.setenv("MASTODON_ACCESS_TOKEN", fake_mastodon.TOKEN)
    with fake_mastodon.FakeMastodon() as server:
        yield server


@pytest.fixture
def kafka():
    """The address of a topic on librdkafka's mock cluster, which lives as long as the client that made it."""
    from confluent_kafka import Producer

    owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = owner.list_topics("posts", timeout=30).brokers.values()
    yield f"kafka://{broker.host}:{broker.port}/posts"
    owner.close()
