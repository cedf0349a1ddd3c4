"""X API v2 through tweepy: keys, requested fields, the meaning of each error, and the bill."""

import base64
import re
import warnings
from collections.abc import Iterator
from typing import Any

import requests

from tweetlab.collectors.credentials import secret
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.source import Cursor, Delivery, Interruption, Source, log
from tweetlab.collectors.web import Session, json_of
from tweetlab.errors import TweetlabError, TweetlabWarning, import_extra

ENDPOINT = "https://api.x.com"
DEFAULT_BUDGET = 2_000
DOLLARS_A_POST = 0.005
SMALLEST_PAGE = 10

_SHARED_FIELDS = {
    "media.fields": "url,preview_image_url,variants,alt_text",
    "user.fields": "username,name",
}
FIELDS = {
    "tweet.fields": "created_at,lang,entities,note_tweet,public_metrics,conversation_id,in_reply_to_user_id",
    "expansions": "author_id,attachments.media_keys,referenced_tweets.id,referenced_tweets.id.author_id",
    **_SHARED_FIELDS,
}
RENAMED_FIELDS = {  # search's names since the specification of August 2026
    "post.fields": "created_at,lang,entities,note_post,public_metrics,conversation_id",
    "expansions": "author_id,attachments.media_keys,referenced_posts",
    **_SHARED_FIELDS,
}
_FINAL_PROBLEMS = {
    "usage-?cap": "the account has reached its usage cap for this period",
    "credits": "the account has no credit left",
    "spend-?cap": "the account has reached its spending limit",
}


class Refusal(TweetlabError):
    """X found fault with a request (HTTP 400), so another wording may succeed."""


def build_query(selection: Selection) -> str:
    """The selection in X's query language.

    >>> build_query(Selection.of(tags="rain,snow", query="cold OR wet", lang="en"))
    '(cold OR wet) (#rain OR #snow) lang:en'
    """
    if not (selection.query or selection.tags):
        raise TweetlabError("X needs tags or a query. A pattern only sorts the posts that those bring.")
    languages = [f"lang:{code}" for code in selection.lang]
    groups = [
        group for group in ([selection.query or ""], list(selection.spelled_tags), languages) if any(group)
    ]
    clauses = [" OR ".join(group) for group in groups]
    return " ".join(f"({clause})" if len(clauses) > 1 and " " in clause else clause for clause in clauses)


def raise_if_final(problem: Any) -> None:
    """Stop at a problem that no retry can cure."""
    if isinstance(problem, dict):
        names = f"{str(problem.get('type')).rpartition('/')[2]} {problem.get('title')}"
        for name, cause in _FINAL_PROBLEMS.items():
            if re.search(name, names, re.IGNORECASE):
                raise TweetlabError(f"X stopped the collection: {cause}. What came before is stored.")


class XApi:
    """Calls to X, and the count of the posts that this run has been billed for."""

    def __init__(
        self, endpoint: str | None = None, budget: int = DEFAULT_BUDGET, timeout: float = 30
    ) -> None:
        if budget < SMALLEST_PAGE:
            raise TweetlabError(f"The budget must be at least {SMALLEST_PAGE} posts, X's smallest page.")
        self.budget, self.billed = budget, 0
        self._tweepy = import_extra("tweepy", "x")
        self.session = Session(endpoint or ENDPOINT, None, timeout)
        self._app_keys = [secret(f"X_{name}", name) for name in ("CONSUMER_KEY", "CONSUMER_SECRET")]
        other_names = () if secret("X_CONSUMER_KEY") else ("TWITTER_BEARER_TOKEN", "BEARER_TOKEN")
        self.session.token = secret("X_BEARER_TOKEN", *other_names)
        if not (self.session.token or all(self._app_keys)):
            raise TweetlabError("X needs a key: set X_BEARER_TOKEN in the environment, .env or ~/.tweepy.")
        # tweepy logs its token at DEBUG level, so only the session knows the real one.
        self._client = self._tweepy.Client("hidden")
        self._client.session = self.session

    def affords(self, posts: int) -> bool:
        return self.billed + posts <= self.budget

    def call(self, route: str, params: dict[str, Any] | None = None, body: Any = None) -> dict[str, Any]:
        """GET a route, or POST `body` to it."""
        self._sign_in()
        try:
            reply = self._client.request("POST" if body else "GET", route, params=params, json=body)
        except self._tweepy.HTTPException as error:
            reply = error.response
        return json_of(self.checked(reply))

    def open_stream(self, route: str, params: dict[str, Any]) -> requests.Response:
        # Not tweepy's StreamingClient: it retries a bad key for ever, and cannot be stopped while it waits.
        self._sign_in()
        return self.checked(self.session.open_stream(route, params))

    def checked(self, reply: requests.Response) -> requests.Response:
        if reply.ok:
            return reply
        try:
            problem = json_of(reply)
        except Interruption:
            problem = {}
        for part in [problem, *problem.get("errors", [])]:
            raise_if_final(part)
        if reply.status_code == 402:
            raise_if_final({"title": "credits"})
        if problem.get("connection_issue") == "TooManyConnections":
            raise Interruption("X allows one stream at a time, and counts another as open", "rate limit")
        self.session.raise_if_passing(reply)
        words = self.session.describe(reply)
        if reply.status_code == 409:
            raise Interruption(f"the stream has no rules yet ({words})", "http")
        if reply.status_code == 401:
            raise TweetlabError(f"X refused the credentials. Check X_BEARER_TOKEN. ({words})")
        raise (Refusal if reply.status_code == 400 else TweetlabError)(f"X refused the request: {words}")

    def _sign_in(self) -> None:
        if not self.session.token:
            pair = base64.b64encode(":".join(map(str, self._app_keys)).encode()).decode()
            headers, grant = {"Authorization": f"Basic {pair}"}, {"grant_type": "client_credentials"}
            reply = self.checked(self.session.post("/oauth2/token", headers=headers, data=grant))
            self.session.token = json_of(reply)["access_token"]


class XSource(Source):
    """A source that X bills for."""

    def __init__(self, name: str, api: XApi) -> None:
        super().__init__(name)
        self.api = api

    @property
    def dollars(self) -> float:
        return self.api.billed * DOLLARS_A_POST

    def deliveries(self, cursor: Cursor | None = None) -> Iterator[Delivery]:
        most = self.api.budget
        log.warning("%s", f"{self.name}: up to {most:,} posts, for about ${most * DOLLARS_A_POST:,.2f}.")
        return super().deliveries(cursor)

    def _stop_at_budget(self) -> None:
        message = (
            f"Stopped at this run's budget of {self.api.budget:,} posts. Run it again, or raise `budget`."
        )
        warnings.warn(message, TweetlabWarning, stacklevel=2)
        self.is_spent = True
        self.stop()
