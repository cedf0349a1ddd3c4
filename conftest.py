import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# A run in the background inherits these as ignored, and some tests send them.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["TWEETLAB_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["TWEETLAB_STATE"] = str(tmp_path_factory.mktemp("state"))
    os.environ["TWEETLAB_KEY_FILE"] = str(tmp_path_factory.mktemp("key") / "pseudonyms.key")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout. Its absence skips a test, except in CI."""
    folder = Path(__file__).resolve().parents[1] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is absent")
    return folder
