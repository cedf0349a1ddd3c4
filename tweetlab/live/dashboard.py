"""The dashboard's server: the page at / and its figures at /stats."""

import asyncio
import html
import ipaddress
import socket
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from tweetlab.base.arguments import Names, as_whole
from tweetlab.base.bundled import SAMPLE
from tweetlab.base.errors import TweetlabError, TweetlabWarning, import_extra
from tweetlab.live.watching import watch

if TYPE_CHECKING:
    from tweetlab.live.intake import Origins

_SAMPLE_SPEED = 900.0  # its three days take five minutes
_LOOPBACK_NAMES = ["localhost", "127.0.0.1"]


class Dashboard:
    """Serve the live statistics of a source in the background. A notebook shows the page inline.

    With no source it replays the sample. `options` are those of `tl.watch`, and `live` is what that returns.

    >>> import requests, tweetlab as tl
    >>> with tl.Dashboard() as dashboard:
    ...     requests.get(f"{dashboard.url}stats?window=hour").json()["window"]
    'hour'
    """

    def __init__(
        self,
        source: "Origins | None" = None,
        tags: Names = None,
        *,
        port: int = 0,
        host: str = "127.0.0.1",
        **options: Any,
    ) -> None:
        import_extra("bokeh", "dashboard")
        if source is None:
            options = {"speed": None if options.get("at") else _SAMPLE_SPEED} | options
        with ExitStack() as stack:
            listener = stack.enter_context(_listen(host, as_whole("port", port, least=0)))
            address, port = listener.getsockname()
            self.url = f"http://{'127.0.0.1' if address == '0.0.0.0' else address}:{port}/"
            self.live = stack.enter_context(watch(SAMPLE if source is None else source, tags, **options))
            for each in self.live.sources if source is None else ():
                each.name = "Replay of the synthetic sample"
            started: Future[Callable[[], object]] = Future()
            serving = self._serve(listener, _names_for(address), started)
            thread = threading.Thread(target=asyncio.run, args=[serving], name="tweetlab page", daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(started.result())
            self._running = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Dashboard at {self.url}>"

    def _repr_html_(self) -> str:
        look = "width: 100%; height: 960px; border: 0"
        return f'<iframe src="{html.escape(self.url)}" title="tweetlab dashboard" style="{look}"></iframe>'

    def stop(self) -> None:
        """Close the server and the connections. `live` keeps its figures."""
        self._running.close()

    async def _serve(
        self, listener: socket.socket, names: list[str], started: Future[Callable[[], object]]
    ) -> None:
        try:
            from tweetlab.live.page import start_server

            server, stopping = start_server(self.live, listener, names), asyncio.Event()
        except Exception as error:
            return started.set_exception(error)
        started.set_result(partial(asyncio.get_running_loop().call_soon_threadsafe, stopping.set))
        await stopping.wait()
        server.stop()
        return await server.close_all_connections()


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip() or port >= 2**16:
        raise TweetlabError(f"{host}:{port} is not a host and a port from 0 to 65535.")
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise TweetlabError(f"Cannot serve on {host}:{port}: {error.strerror}. Choose another.") from None
    listener.setblocking(False)
    return listener


def _names_for(address: str) -> list[str]:
    """The host names that are answered. Another site's name, pointed at loopback, must not be one."""
    if ipaddress.ip_address(address).is_loopback:
        return [*_LOOPBACK_NAMES, address]
    message = f"The dashboard has no login. Anyone who can reach {address} can read it."
    warnings.warn(message, TweetlabWarning, stacklevel=3)
    return ["*"]
