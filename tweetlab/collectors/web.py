"""HTTP as the sources need it: timeouts, rate limits, and a token that stays out of messages."""

import contextlib
import json
import time
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from tweetlab import __version__
from tweetlab.collectors.records import seconds_of
from tweetlab.collectors.source import Interruption
from tweetlab.errors import TweetlabError

MAX_LINE_BYTES = 16 << 20
USER_AGENT = f"tweetlab/{__version__}"
_LONGEST_WAIT_SECONDS = 86_400
_NETWORK_ERRORS = (OSError, urllib3.exceptions.HTTPError)


def checked_endpoint(endpoint: str, *schemes: str) -> str:
    """The address without a final slash. One that names no scheme gets the first."""
    address = endpoint.strip().rstrip("/")
    address = address if "://" in address else f"{schemes[0]}://{address}"
    parts = urlsplit(address)
    if parts.scheme not in schemes or not parts.hostname or "@" in parts.netloc:
        raise TweetlabError(
            f"The endpoint must begin with {':// or '.join(schemes)}:// and hold no password."
        )
    return address


class Session(requests.Session):
    """Requests to one host. A network fault becomes an Interruption."""

    def __init__(self, endpoint: str, token: str | None, timeout: float) -> None:
        super().__init__()
        self.endpoint, self.token, self.timeout = checked_endpoint(endpoint, "https", "http"), token, timeout
        self.headers["User-Agent"] = USER_AGENT
        self.auth = self._sign
        self.resume_at: float | None = None  # set while the rate limit is used up

    def request(self, method: Any, url: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        """Ask the endpoint for the path of `url`, whichever host that names: tweepy's is hard-coded."""
        try:
            reply = super().request(
                method, self.endpoint + urlsplit(url).path, timeout=self.timeout, **options
            )
            # This reads a stream's error too, here where a fault is caught. A server may echo the token.
            if not reply.ok and reply.content and self.token:
                reply._content = reply.content.replace(self.token.encode(), b"<token>")
        except _NETWORK_ERRORS as error:
            raise Interruption(f"no answer from {self.endpoint} ({root_cause(error)})") from None
        wait = _until_reset(reply) if _limit_header(reply, "remaining") == "0" else None
        self.resume_at = time.time() + wait if wait else None
        return reply

    def open_stream(self, path: str, params: dict[str, Any]) -> requests.Response:
        # Uncompressed, because a compressor may hold back a keep-alive.
        return self.get(path, params=params, stream=True, headers={"Accept-Encoding": "identity"})

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def describe(self, reply: requests.Response) -> str:
        """The status and the service's own words."""
        return f"HTTP {reply.status_code} {' '.join(reply.text.split())[:400]}".strip()

    def raise_if_passing(self, reply: requests.Response) -> None:
        """Raise an Interruption for a rate limit or a fault of the server."""
        if reply.status_code in (420, 429):
            wait = _until_reset(reply)
            raise Interruption(
                "rate limited (HTTP 429)", "rate limit" if wait is None else "http", wait or None
            )
        if reply.status_code >= 500 or reply.status_code == 408:
            raise Interruption(f"the server failed (HTTP {reply.status_code})", "http")


def json_of(reply: requests.Response, expected: type = dict) -> Any:
    """A reply's content. A proxy's page or a torn reply is a passing fault, never the end of the results."""
    with contextlib.suppress(ValueError):
        if isinstance(content := json.loads(reply.content), expected):
            return content
    raise Interruption("the reply was not the JSON expected", "http")


def _limit_header(reply: requests.Response, name: str) -> str | None:
    spellings = (f"x-rate-limit-{name}", f"x-ratelimit-{name}", f"ratelimit-{name}")  # X, Mastodon, Bluesky
    return next((reply.headers[header] for header in spellings if header in reply.headers), None)


def _until_reset(reply: requests.Response) -> float | None:
    """Seconds until the limit resets, by the server's own clock: 0 if it should have, None if unsaid."""
    written = _limit_header(reply, "reset") or ""
    if (reset := float(written) if written.isdigit() else seconds_of(written)) is None:
        after = reply.headers.get("retry-after", "")
        return float(after) if after.isdigit() else None
    now = time.time()
    with contextlib.suppress(ValueError):
        now = parsedate_to_datetime(reply.headers.get("date", "")).timestamp()
    return min(reset - now + 1, _LONGEST_WAIT_SECONDS) if reset >= now else 0


def root_cause(error: BaseException) -> str:
    while error.__context__:
        error = error.__context__
    return str(error) or type(error).__name__
