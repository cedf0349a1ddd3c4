"""HTTP with timeouts, rate limits and OAuth, and messages that hold no secret."""

import contextlib
import json
import time
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth

from tweetlab.base.bundled import __version__
from tweetlab.base.errors import TweetlabError
from tweetlab.base.times import seconds_of

MAX_LINE_BYTES = 16 << 20
USER_AGENT = f"tweetlab/{__version__}"
BACKOFF = 0.5
_LONGEST_WAIT_SECONDS = 86_400
_NETWORK_ERRORS = (OSError, urllib3.exceptions.HTTPError)


class Interruption(Exception):
    """A fault that may pass. `kind` picks the back-off, unless the service said how long to `wait`."""

    def __init__(self, reason: str, kind: str = "network", wait: float | None = None) -> None:
        super().__init__(reason)
        self.kind, self.wait = kind, wait


class Refusal(TweetlabError):
    """The server answered with an error."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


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

    __attrs__ = [*requests.Session.__attrs__, "endpoint", "token", "timeout", "secrets"]  # what is pickled

    def __init__(self, endpoint: str, token: str | None = None, timeout: float = 30) -> None:
        super().__init__()
        self.endpoint, self.token, self.timeout = checked_endpoint(endpoint, "https", "http"), token, timeout
        self.headers["User-Agent"] = USER_AGENT
        self.auth = self._sign
        self.secrets: list[str] = []  # besides the token
        self.resume_at: float | None = None  # set while the rate limit is used up

    def request(self, method: Any, url: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        """`url` is a path under the endpoint."""
        try:
            reply = super().request(method, self.endpoint + url, timeout=self.timeout, **options)
            if not reply.ok:
                _ = reply.content  # a stream's error is read here, where a fault is caught
        except _NETWORK_ERRORS as error:
            raise Interruption(f"no answer from {self.endpoint} ({root_cause(error)})") from None
        wait = _until_reset(reply) if _limit_header(reply, "remaining") == "0" else None
        self.resume_at = time.time() + wait if wait else None
        return reply

    def sign_in(self, path: str, client: str, secret: str) -> requests.Response:
        """Ask for a token with OAuth's client credentials. Unless one comes, `token` is None."""
        self.secrets += [secret, self.token or ""]
        self.token, grant = None, {"grant_type": "client_credentials"}
        reply = self.post(
            path, data=grant, auth=HTTPBasicAuth(client.encode(), secret.encode()), allow_redirects=False
        )
        with contextlib.suppress(ValueError, LookupError, TypeError):
            self.token, self.auth = reply.json()["access_token"], self._sign
        return reply

    def open_stream(self, path: str, params: dict[str, Any]) -> requests.Response:
        # Uncompressed, because a compressor may hold back a keep-alive.
        return self.get(path, params=params, stream=True, headers={"Accept-Encoding": "identity"})

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def describe(self, reply: requests.Response) -> str:
        """The status and the service's own words, which may echo a secret."""
        words = reply.headers.get("Location") or reply.text
        for secret in filter(None, [self.token, *self.secrets]):
            words = words.replace(secret, "<secret>")
        return f"HTTP {reply.status_code} {' '.join(words.split())[:400]}".strip()

    def raise_if_passing(self, reply: requests.Response) -> None:
        """Raise an Interruption for a rate limit or a fault of the server."""
        if reply.status_code in (420, 429):
            wait = _until_reset(reply)
            raise Interruption(
                "rate limited (HTTP 429)", "rate limit" if wait is None else "http", wait or None
            )
        if reply.status_code >= 500 or reply.status_code == 408:
            raise Interruption(f"the server failed (HTTP {reply.status_code})", "http")


class JsonApi(Session):
    """For a command that ends: a fault is tried again a few times, and is then an error.

    `url` may hold a user and password for basic authentication.
    """

    def __init__(self, url: str, repeatable: tuple[str, ...] = ("GET", "PUT", "DELETE")) -> None:
        try:
            parts = urlsplit(url.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or "@" in parts.path + parts.query + parts.fragment:
            raise TweetlabError(
                "A server's URL looks like https://host:port/. Percent-encode any password in it."
            )
        super().__init__(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}", timeout=120)
        self.secrets.append(password := unquote(parts.password or ""))
        if parts.username:
            self.auth = HTTPBasicAuth(unquote(parts.username).encode(), password.encode())
        busy = 429, 502, 503, 504
        retry = urllib3.Retry(
            4,
            connect=2,
            backoff_factor=BACKOFF,
            status_forcelist=busy,
            allowed_methods=repeatable,
            raise_on_status=False,
        )
        self.mount(f"{parts.scheme}://", HTTPAdapter(max_retries=retry))

    def request(self, method: Any, url: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        try:
            reply = super().request(method, url, **options | {"allow_redirects": False})
        except Interruption as fault:
            raise TweetlabError(f"No{str(fault).removeprefix('no')}.") from None
        if reply.status_code >= 300:
            raise Refusal(f"{method} {self.endpoint}{url} gave {self.describe(reply)}", reply.status_code)
        return reply

    def ask(self, method: str, path: str, **options: Any) -> Any:
        """The reply's JSON, or None if it is empty."""
        reply = self.request(method, f"/{path}", **options)
        try:
            return reply.json() if reply.content else None
        except ValueError:
            raise TweetlabError(f"{self.endpoint}/{path} did not answer in JSON. Is the URL right?") from None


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
