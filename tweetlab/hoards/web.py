"""JSON over HTTP, with timeouts, retries and messages that hold no secret."""

from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from tweetlab.errors import TweetlabError

TIMEOUT = 10, 120  # seconds to connect, and to wait for the next byte
BACKOFF = 0.5


class Refusal(TweetlabError):
    """The server answered with an error."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Server:
    """A root URL, which may hold a user and password for basic authentication."""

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
        self.root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}/"
        self.session = requests.Session()
        self.secrets = [unquote(parts.password or "")]
        if parts.username:
            self.session.auth = unquote(parts.username).encode(), self.secrets[0].encode()  # type: ignore[assignment]
        busy = 429, 502, 503, 504
        retry = Retry(
            4,
            connect=2,
            backoff_factor=BACKOFF,
            status_forcelist=busy,
            allowed_methods=repeatable,
            raise_on_status=False,
        )
        self.session.mount(f"{parts.scheme}://", HTTPAdapter(max_retries=retry))

    def ask(self, method: str, path: str, **options: Any) -> Any:
        """The reply's JSON, or None if it is empty."""
        try:
            reply = self.session.request(
                method, self.root + path, timeout=TIMEOUT, allow_redirects=False, **options
            )
            if reply.status_code < 300:
                return reply.json() if reply.content else None
        except requests.JSONDecodeError:
            raise TweetlabError(f"{self.root}{path} did not answer in JSON. Is the URL right?") from None
        except requests.RequestException as error:
            raise TweetlabError(f"No answer from {self.root} ({type(error).__name__}).") from None
        words = reply.headers.get("Location") or reply.text
        for secret in filter(None, self.secrets):
            words = words.replace(secret, "<secret>")
        words = " ".join(words.split())[:300]
        raise Refusal(f"{method} {self.root}{path} gave HTTP {reply.status_code}: {words}", reply.status_code)
