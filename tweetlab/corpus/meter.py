"""One progress bar for an import, fed by the workers while their tasks run."""

import contextlib
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from tweetlab.progress import is_watched, progress_bar

_INTERVAL = 0.25


class Meter:
    """Tasks note the bytes they have read in a folder, which the bar polls. It pickles as that path."""

    def __init__(self, folder: str | None) -> None:
        self.folder, self._due = folder, 0.0

    def report(self, task: str, done: float, final: bool = False) -> None:
        if self.folder and (final or time.monotonic() > self._due):
            self._due = time.monotonic() + _INTERVAL
            with contextlib.suppress(OSError):  # a worker on another machine has no such folder
                Path(self.folder, task).write_text(str(int(done)))


@contextlib.contextmanager
def metered(total: int, shown: bool) -> Iterator[Meter]:
    if not (shown and is_watched()):
        yield Meter(None)
        return
    finished, done = threading.Event(), dict[str, int]()

    def poll() -> None:
        while not finished.wait(_INTERVAL):
            done.update(
                (file.name, int(text)) for file in Path(folder).iterdir() if (text := file.read_text())
            )
            bar.update(min(total, sum(done.values())) - bar.n)

    with tempfile.TemporaryDirectory() as folder, progress_bar("Importing", total) as bar:
        poller = threading.Thread(target=poll, daemon=True)
        poller.start()
        try:
            yield Meter(folder)
        finally:
            finished.set()
            poller.join()
        bar.update(total - bar.n)
