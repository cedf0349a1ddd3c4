"""What the server answers."""

import socket
from functools import partial

from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.web import RequestHandler

from tweetlab.corpus.arguments import as_count
from tweetlab.dashboard.page import Page
from tweetlab.errors import TweetlabError
from tweetlab.live.watching import Live


class _Figures(RequestHandler):
    def initialize(self, live: Live, names: list[str]) -> None:
        self._live, self._names = live, names

    def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Content-Type-Options", "nosniff")
        if not {"*", self.request.host_name} & set(self._names):
            return self._refuse(403, f"Ask for this page at {self._names[0]}.")
        window, tag, n = (
            self.get_argument("window", ""),
            self.get_argument("tag", ""),
            self.get_argument("n", "10"),
        )
        try:
            return self.write(self._live.to_dict(window, tag, as_count(n)))  # type: ignore[arg-type]
        except TweetlabError as error:
            return self._refuse(400, str(error))

    def _refuse(self, status: int, reason: str) -> None:
        self.set_status(status)
        self.write({"error": reason})


def start_server(live: Live, listener: socket.socket, names: list[str]) -> HTTPServer:
    """Answer on the running event loop, to requests and pages of the hosts in `names`."""
    application = BokehTornado(
        Application(FunctionHandler(partial(Page.fill, live))),
        extra_websocket_origins=names,
        extra_patterns=[("/stats/?", _Figures, {"live": live, "names": names})],
    )
    server = HTTPServer(application)
    server.add_socket(listener)
    application.initialize(IOLoop.current())
    application.start()
    return server
