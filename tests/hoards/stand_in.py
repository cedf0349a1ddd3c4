"""A JSON server on loopback, whose answers come from a function."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@contextlib.contextmanager
def serving(answer):
    """`answer(method, path, query, body, authorization)` gives a status and a value."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = json.loads(body) if "json" in self.headers.get("Content-Type", "") else body
            request = self.command, unquote(url.path), parse_qs(url.query), body
            status, value = answer(*request, self.headers.get("Authorization"))
            self.send_response(status)
            self.end_headers()
            if value is not None:
                self.wfile.write(value if isinstance(value, bytes) else json.dumps(value).encode())

        do_GET = do_PUT = do_POST = do_DELETE = respond

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
