"""Run notebooks through papermill on one kernel, so that libraries are imported once."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from tweetlab.base.errors import TweetlabError

if TYPE_CHECKING:
    from nbformat import NotebookNode

Runner = Callable[[Path, Mapping[str, Any]], "NotebookNode"]
# While the caller loads the posts. Frozen, the libraries' objects do not slow each collection of garbage.
_WARM_UP = "import gc, pandas, scipy.sparse, scipy.special, tweetlab.report.sentences; gc.freeze()"


class _ThisPython(KernelSpecManager):
    """The kernel that is registered as "python3" may belong to another environment."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        # -P and the option after it keep the user's files from shadowing a library.
        launch = [sys.executable, "-P", "-m", "ipykernel", "--InteractiveShellApp.ignore_cwd=True"]
        argv = [*launch, "--HistoryManager.enabled=False", "-c", _WARM_UP, "-f", "{connection_file}"]
        return KernelSpec(argv=argv, language="python")


class _Connection(AsyncKernelClient):
    """It is opened once and serves every notebook, since each handshake waits a fifth of a second."""

    is_ready = False

    def start_channels(self, *channels: bool, **named: bool) -> None:
        if not self.is_ready:
            super().start_channels(*channels, **named)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        if not self.is_ready:
            await super().wait_for_ready(timeout)
            self.is_ready = True


class _Manager(AsyncKernelManager):
    connection: Any = None

    def client(self, **options: Any) -> Any:
        self.connection = self.connection or super().client(**options)
        return self.connection


@contextmanager
def shared_kernel(settings: Mapping[str, str], folder: str | None = None) -> Iterator[Runner]:
    """Start a kernel in `folder` without waiting for it, and yield a function that runs a notebook there."""
    with tempfile.TemporaryDirectory() as private:
        manager = _Manager(kernel_spec_manager=_ThisPython())
        manager.client_factory = _Connection
        if os.name == "posix":  # no port is opened
            manager.transport, manager.ip = "ipc", os.path.join(private, "k")
        manager.connection_file = os.path.join(private, "kernel.json")
        environment = {**os.environ, **settings, "TQDM_DISABLE": "1"}
        run_sync(manager.start_kernel)(env=environment, cwd=folder, stderr=subprocess.DEVNULL)
        try:
            yield lambda notebook, parameters: _run(notebook, parameters, manager)
        finally:
            if manager.connection:  # papermill leaves open its connection to a kernel that it does not own
                manager.connection.stop_channels()
            run_sync(manager.shutdown_kernel)(now=True)


def _run(notebook: Path, parameters: Mapping[str, Any], manager: _Manager) -> "NotebookNode":
    import papermill

    try:
        path = str(notebook).replace("{", "{{").replace("}", "}}")  # papermill takes it for a template
        result = papermill.execute_notebook(path, None, dict(parameters), progress_bar=False, km=manager)
        run_sync(manager.connection.execute_interactive)("%reset -f", silent=True)
        return result
    except papermill.PapermillExecutionError as error:
        if error.ename in ("TweetlabError", "MissingData"):
            raise TweetlabError(error.evalue) from None
        raise
