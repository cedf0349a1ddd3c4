"""What the stand-ins for the platforms share: an HTTP server on loopback that plays scripted faults."""

import contextlib
import json
import threading
import time
from collections import deque
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

DROP, STALL = "drop the connection", "send nothing more"


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(written):
    return datetime.fromisoformat(written).timestamp()


def line(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\r\n"


def wait_for(condition, patience=60):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class HttpService:
    """`answer(request)` gives (status, body) or (status, body, headers). A body that iterates is streamed.

    `faults[path]` holds answers to give first, one a request; None among them lets a request through.
    """

    def __init__(self):
        self.requests, self.faults, self.closed = [], {}, threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, path, *answers):
        self.faults.setdefault(path, deque()).extend(answers)

    def asked(self, path):
        return [request for request in self.requests if request.path == path]

    def idle(self, heartbeat):
        while not self.closed.wait(0.05):
            yield heartbeat


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def do_GET(self):
        service, url = self.server.service, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        params = dict(parse_qsl(url.query))
        request = SimpleNamespace(path=unquote(url.path), params=params, headers=self.headers, body=body)
        request.time = time.time()
        service.requests.append(request)
        faults = service.faults.get(request.path)
        answer = (faults.popleft() if faults else None) or service.answer(request)
        if answer in (DROP, STALL):
            return self._hang_up(answer)
        status, content, headers = (*answer, {})[:3]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        if not isinstance(content, dict | list | bytes):
            return self._stream(content)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return self.wfile.write(content)

    do_POST = do_GET

    def _stream(self, chunks):
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            if chunk in (DROP, STALL):
                return self._hang_up(chunk)
            burst = chunk if isinstance(chunk, list) else [chunk]  # a list is several chunks in one write
            self.wfile.write(b"".join(b"%x\r\n%b\r\n" % (len(each), each) for each in burst))
        return self.wfile.write(b"0\r\n\r\n")

    def _hang_up(self, how):
        if how == STALL:
            self.server.service.closed.wait()
        self.close_connection = True

    def log_message(self, *_):
        pass
