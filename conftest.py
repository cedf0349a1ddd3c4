import os
import signal
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED = Path(__file__).resolve().parents[1] / "shared" / "data"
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
    """The folder of real data beside the checkout. Tests that need it skip where it is absent."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED


@pytest.fixture(scope="session")
def run_notebook(private_cache, tmp_path_factory):
    """Run a shipped notebook through papermill. One kernel serves all, since starting it takes longest."""
    from tweetlab.base.bundled import NOTEBOOKS
    from tweetlab.report.kernel import shared_kernel

    with shared_kernel({}, str(tmp_path_factory.mktemp("kernel"))) as run:
        yield lambda name, **parameters: run(NOTEBOOKS / f"{name}.ipynb", parameters)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and SHARED.is_dir():
        report.outcome, report.longrepr = (
            "failed",
            f"Nothing may skip while ../shared is here: {report.longrepr}",
        )
    return report


def pytest_terminal_summary(terminalreporter):
    skipped = Counter(
        report.nodeid.partition("::")[0] for report in terminalreporter.stats.get("skipped", [])
    )
    if skipped:
        terminalreporter.section("skipped, because the real posts in ../shared/data are absent")
        terminalreporter.line("\n".join(f"{count:4} in {file}" for file, count in sorted(skipped.items())))


@pytest.fixture(autouse=True)
def doctests_write_to_a_folder_of_their_own(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
