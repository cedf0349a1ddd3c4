"""X API v2 through tweepy: its searches and streams, the meaning of each error, and the bill."""

import json
import re
import time
import warnings
from collections.abc import Iterator
from typing import Any

import requests
from requests.adapters import BaseAdapter

from tweetlab.base.errors import TweetlabError, TweetlabWarning, import_extra
from tweetlab.base.http import Interruption, Refusal, Session, json_of
from tweetlab.base.settings import secret
from tweetlab.base.times import iso, seconds_of
from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.records import stamped
from tweetlab.collectors.sources.source import Cursor, Delivery, Source, log
from tweetlab.collectors.sources.streaming import stream_lines
from tweetlab.readers.json.editing import split_page
from tweetlab.readers.json.raw import to_line
from tweetlab.text.languages import normalized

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
SETTLING_SECONDS = 30  # search does not reach the very latest posts
_RECENT_SECONDS = 7 * 86_400 - 120
_FIRST_POST = 1_142_899_200  # 21 March 2006; without a start, the archive gives only 30 days
RULE_TAG = "tweetlab"
_DELAY_SECONDS = 15  # between a post's creation and its arrival on the stream
_OLDER_CODES = {"id": "in", "he": "iw"}  # X still knows these languages by them


def build_query(selection: Selection) -> str:
    """The selection in X's query language.

    >>> build_query(Selection.of(tags="rain,snow", query="cold OR wet", lang="en"))
    '(cold OR wet) (#rain OR #snow) lang:en'
    """
    if not (selection.query or selection.tags):
        raise TweetlabError("X needs tags or a query. A pattern only sorts the posts that those bring.")
    languages = [
        f"lang:{_OLDER_CODES.get(code, code)}" for code in dict.fromkeys(map(normalized, selection.lang))
    ]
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
        tweepy = import_extra("tweepy", "x")
        self.session = Session(endpoint or ENDPOINT, None, timeout)
        self._app_keys = [secret(f"X_{name}", name) for name in ("CONSUMER_KEY", "CONSUMER_SECRET")]
        other_names = () if secret("X_CONSUMER_KEY") else ("TWITTER_BEARER_TOKEN", "BEARER_TOKEN")
        self.session.token = secret("X_BEARER_TOKEN", *other_names)
        if not (self.session.token or all(self._app_keys)):
            raise TweetlabError("X needs a key: set X_BEARER_TOKEN in the environment, .env or ~/.tweepy.")
        # tweepy logs its token at DEBUG level, so only the session knows the real one.
        self._rule = tweepy.StreamRule
        self._client = tweepy.StreamingClient("placeholder", return_type=dict)
        self._client.session.mount("https://", _Carrier(self))

    def affords(self, posts: int) -> bool:
        return self.billed + posts <= self.budget

    def search(self, index: str, params: dict[str, Any]) -> dict[str, Any]:
        """A page from "recent" or "all". tweepy's named searches do not know X's newer fields."""
        return self._client.request("GET", f"/2/tweets/search/{index}", params).json()

    def rules(self) -> list[dict[str, Any]]:
        return self._client.get_rules().get("data", [])

    def add_rule(self, query: str, tag: str) -> list[dict[str, Any]]:
        """Returns X's objections, if any."""
        return self._client.add_rules(self._rule(query, tag)).get("errors", [])

    def delete_rules(self, ids: list[str]) -> None:
        self._client.delete_rules(ids)

    def send(self, method: str, route: str, **options: Any) -> requests.Response:
        """A reply that is sound JSON, or else the error that it means."""
        self._sign_in()
        json_of(reply := self._checked(self.session.request(method, route, **options)))
        return reply

    def open_stream(self, route: str, params: dict[str, Any]) -> requests.Response:
        # Not tweepy's own loop: it retries a bad key for ever, and cannot be stopped while it waits.
        self._sign_in()
        return self._checked(self.session.open_stream(route, params))

    def _checked(self, reply: requests.Response) -> requests.Response:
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
        raise Refusal(f"X refused the request: {words}", reply.status_code)

    def _sign_in(self) -> None:
        if not self.session.token:
            self._checked(self.session.sign_in("/oauth2/token", *map(str, self._app_keys)))
        if not self.session.token:
            raise Interruption("X sent no token", "http")


class _Carrier(BaseAdapter):
    """Takes tweepy's requests to the chosen endpoint, with a timeout. tweepy has neither setting."""

    def __init__(self, api: XApi) -> None:
        self._api = api

    def send(self, request: Any, *_: Any, **__: Any) -> requests.Response:
        kind = {"Content-Type": request.headers.get("Content-Type")}
        return self._api.send(request.method, request.path_url, data=request.body, headers=kind)

    def close(self) -> None:
        self._api.session.close()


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


class Pager:
    """Fetches a search a page at a time. A `place` says which page is next, and can be checkpointed.

    Its keys are `since` and `until` (seconds) or `since_id` and `until_id`, and later `token`.
    """

    def __init__(self, api: XApi, query: str, archive: bool = False) -> None:
        self.api, self.query, self.archive = api, query, archive
        self._fields = FIELDS
        self.ready_at = 0.0  # when the rate limits allow the next page

    def fetch(self, place: Cursor, wanted: int) -> tuple[list[bytes], Cursor]:
        """The records of a page, and the place after it, which has no `token` if that was the last."""
        while True:
            try:
                page = self._request(place, wanted)
                break
            except Refusal as refusal:
                if refusal.status != 400:  # only then may another wording succeed
                    raise
                if self._fields is FIELDS and re.search(r"tweet\.fields|_tweets?\b", str(refusal)):
                    self._fields = RENAMED_FIELDS
                elif not (place := _reworded(place)):
                    raise
        posts = page.get("data") or []
        if not posts and "meta" not in page:
            for problem in [page, *page.get("errors", [])]:
                raise_if_final(problem)
            raise Interruption("X sent errors in place of a page", "http")
        self.api.billed += len(posts)
        place = {**place, "token": page.get("meta", {}).get("next_token")}
        if posts:
            ordered = sorted(posts, key=lambda post: int(post["id"]))
            place["newest_id"] = place.get("newest_id") or ordered[-1]["id"]
            place |= {"oldest_id": ordered[0]["id"], "oldest": seconds_of(ordered[0].get("created_at"))}
        return stamped(map(to_line, split_page({**page, "data": posts})), time.time()), place

    def _request(self, place: Cursor, wanted: int) -> dict[str, Any]:
        if "since_id" in place:  # X refuses a mixture of ids and times
            bounds = {"since_id": place["since_id"], "until_id": place.get("until_id")}
        else:
            times = {"start_time": place.get("since"), "end_time": place.get("until")}
            bounds = {name: iso(moment)[:19] + "Z" for name, moment in times.items() if moment is not None}
        now = time.time()
        archive = self.archive or (place.get("since") or now) < now - _RECENT_SECONDS
        size = min(500 if archive else 100, max(wanted, SMALLEST_PAGE), self.api.budget - self.api.billed)
        params = {"query": self.query, "max_results": size, "next_token": place.get("token")}
        page = self.api.search("all" if archive else "recent", params | bounds | self._fields)
        self.ready_at = self.api.session.resume_at or (time.time() + 1 if archive else 0)
        return page


def _reworded(place: Cursor) -> Cursor:
    """What remains of a search, without the token or the `since_id` that X no longer accepts."""
    if place.get("token") and place.get("oldest"):
        return {**place, "token": None, "until": place["oldest"] + 1, "until_id": place["oldest_id"]}
    if "since_id" in place:
        return {**{name: value for name, value in place.items() if name != "since_id"}, "token": None}
    return {}


class XSearch(XSource):
    """Pages from the newest post back. Once done, a later run fetches only what has been posted since.

    A time frame that begins over seven days ago goes to the full archive, at the same price a post.
    """

    searches = True

    def __init__(self, selection: Selection, api: XApi, archive: bool = False) -> None:
        self._pager = Pager(api, build_query(selection), archive)
        super().__init__(f"X search for {self._pager.query}", api)
        self._since, self._until = selection.since, selection.until
        if self._since is None and (archive or (self._until or time.time()) < time.time() - _RECENT_SECONDS):
            self._since = _FIRST_POST

    def _read(self) -> Iterator[Delivery]:
        if self._since is not None:
            self._pause_until(self._since + SETTLING_SECONDS, "the time frame has not begun")
        if self._until is not None and self.cursor.get("covered", 0) >= self._until:
            return self.stop()
        place = self.cursor.get("place") or self._first_place()
        while place:
            self._pause_until(self._pager.ready_at, "keeping to the rate limit")
            if not self.api.affords(SMALLEST_PAGE):
                self._stop_at_budget()
            if self.stopped:
                return None
            lines, place = self._pager.fetch(place, self.wanted or 500)
            self._connected()
            self._recovered()
            self._show_progress(
                place.get("since") or place["end"] - _RECENT_SECONDS, place["end"], place.get("oldest")
            )
            moved: Cursor = {"place": place}
            if not place["token"]:
                newest = place.get("newest_id") or self.cursor.get("newest_id")
                place, moved = {}, {"place": None, "covered": place["end"], "newest_id": newest}
                self.progress = 1.0
            yield self._deliver(lines, moved, urgent=True)  # so that no page is bought ahead of a stop
        return None

    def _first_place(self) -> Cursor:
        place: Cursor = {"since": self._since, "end": time.time() - SETTLING_SECONDS}
        if covered := self.cursor.get("covered"):
            place["since"] = max(covered - SETTLING_SECONDS, self._since or 0)
        if self._until is not None and self._until <= place["end"]:
            return {**place, "until": self._until, "end": self._until}
        return {**place, "since_id": self.cursor["newest_id"]} if self.cursor.get("newest_id") else place


class XStream(XSource):
    """The filtered stream, or with `sample` the 1% sample.

    It adds one rule, tagged "tweetlab", and removes only rules with that tag. An outage is logged as a gap,
    and with `backfill` it is then searched. The gap stands, because search leaves out reposts.
    """

    live = True

    def __init__(self, selection: Selection, api: XApi, sample: bool = False, backfill: bool = True) -> None:
        super().__init__("X sample stream" if sample else "X filtered stream", api)
        self._selection = selection
        self._query = None if sample else build_query(selection)
        self.searches = not sample
        self._pager = Pager(api, self._query) if self._query and backfill else None
        self._stale_rules: list[str] = []
        self._foreign_rules: set[str] | None = None  # None until the rules have been read

    def _read(self) -> Iterator[Delivery]:
        self._pause_until(self._selection.since, "the time frame has not begun")
        until = self._selection.until
        if until is not None and time.time() >= until:
            yield self._resume(until)
            while self.cursor["missed"] and not self.stopped and self.api.affords(SMALLEST_PAGE):
                self._pause(1, "filling in an outage")
                yield from self._backfill()
        elif not self.stopped:
            yield from self._listen(until)

    def _listen(self, until: float | None) -> Iterator[Delivery]:
        if self._query and self._foreign_rules is None:
            self._add_rule(self._query)
        try:
            reply = self.api.open_stream(f"/2/tweets/{'search' if self._query else 'sample'}/stream", FIELDS)
        except Interruption as fault:
            if fault.kind == "http":  # perhaps the rule has been removed
                self._foreign_rules = None
            raise
        with reply:
            self._connected()
            connected_at = time.time()
            if self._stale_rules:  # only now is it certain that no other collector is using them
                self.api.delete_rules(self._stale_rules)
                self._stale_rules = []
            yield self._resume(connected_at)
            for arrived in stream_lines(reply, self, until):
                posts, problems = self._sort_out(arrived.lines)
                if posts or arrived.heard > connected_at + self.api.session.timeout:
                    self._recovered()
                yield self._deliver(stamped(posts, arrived.heard), {"heard": arrived.heard})
                _raise_for(problems)
                yield from self._backfill()
                if not self.api.affords(1):
                    self._stop_at_budget()
                    return
            yield self._deliver([], {"heard": min(time.time(), until or time.time())})

    def _resume(self, now: float) -> Delivery:
        heard, missed = (
            self.cursor.get("heard", self._selection.since or now),
            self.cursor.get("missed", []) if self._pager else [],
        )
        if self._pager and heard < now:
            missed = [*missed, {"since": heard - _DELAY_SECONDS, "until": now + 1}]
        reason = "not connected; a search fills in all but reposts" if self._pager else "not connected"
        return self._deliver(
            [], {"heard": now, "missed": missed}, gaps=self._gap(heard, now, reason), urgent=True
        )

    def _backfill(self) -> Iterator[Delivery]:
        """Fetch one page of an outage, if one is due. No failure here may cost the live connection."""
        missed: list[Cursor] = self.cursor["missed"]
        if not (self._pager and missed and self.api.affords(SMALLEST_PAGE)):
            return
        if time.time() < max(missed[0]["until"] + SETTLING_SECONDS, self._pager.ready_at):
            return
        try:
            lines, place = self._pager.fetch(missed[0], 500)
        except Interruption as fault:
            self._pager.ready_at = time.time() + (fault.wait or 60)
            return
        except TweetlabError as error:
            log.warning("%s: an outage could not be searched. %s", self.name, error)
            lines, place = [], {"token": None}
        yield self._deliver(lines, {"missed": [place, *missed[1:]] if place["token"] else missed[1:]})

    def _sort_out(self, lines: list[bytes]) -> tuple[list[bytes], list[Any]]:
        """The posts that this collection asked for, and X's notices."""
        posts: list[bytes] = []
        problems: list[Any] = []
        for line in filter(None, lines):
            message = {} if line.startswith(b'{"data"') and not self._foreign_rules else _parsed(line)
            if message and "data" not in message:
                problems += message.get("errors") or [message]
                continue
            self.api.billed += 1
            rules = {str(rule.get("id")) for rule in message.get("matching_rules", [])}
            if not (rules and rules <= (self._foreign_rules or set())):
                posts.append(line)
        return posts, problems

    def _add_rule(self, query: str) -> None:
        rules = self.api.rules()
        others = [rule for rule in rules if rule["value"] != query]
        if len(others) == len(rules):
            errors = self.api.add_rule(query, RULE_TAG)
            if refused := [error for error in errors if error.get("title") != "DuplicateRule"]:
                raise TweetlabError(f"X refused the rule {query!r}: {json.dumps(refused)[:400]}")
        self._stale_rules = [rule["id"] for rule in others if rule.get("tag") == RULE_TAG]
        self._foreign_rules = {str(rule["id"]) for rule in others}
        if kept := len(others) - len(self._stale_rules):
            log.warning(
                "This app has %d other stream rules. X bills for their posts, which are not stored.", kept
            )


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        message = json.loads(line)
    except ValueError:
        return {}  # passed on, for the reader to count as unreadable
    return message if isinstance(message, dict) else {}


def _raise_for(problems: list[Any]) -> None:
    for problem in problems:
        raise_if_final(problem)
        if problem.get("title") == "operational-disconnect":
            raise Interruption(f"X closed the stream ({problem.get('disconnect_type')})")
        if problem.get("connection_issue"):
            raise Interruption(f"X closed the stream ({problem['connection_issue']})", "rate limit")
