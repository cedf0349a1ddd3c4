"""Headless Chromium. `python -m tests.live.browser` makes figures/dashboard.png from the sample."""

import contextlib
import shutil
from pathlib import Path

import tweetlab as tl
from tests.collectors.loopback import wait_for

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def browser_page(width=1200, height=800):
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Put chromium on PATH."
    with sync_playwright() as driver, driver.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(60_000)
        yield page


if __name__ == "__main__":
    with browser_page() as page, tl.Dashboard(speed=20_000) as dashboard:
        page.goto(dashboard.url)
        wait_for(lambda: dashboard.live.stats().posts > 0.8 * len(tl.load(tl.SAMPLE)))
        page.screenshot(path=Path(__file__).resolve().parents[2] / "figures/dashboard.png", full_page=True)
