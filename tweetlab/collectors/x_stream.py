"""X's filtered and sample streams."""

import json
import time
from collections.abc import Iterator
from typing import Any

from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.records import stamped
from tweetlab.collectors.source import Cursor, Delivery, Interruption, log
from tweetlab.collectors.streaming import stream_lines
from tweetlab.collectors.x_api import FIELDS, SMALLEST_PAGE, XApi, XSource, build_query, raise_if_final
from tweetlab.collectors.x_search import SETTLING_SECONDS, Pager
from tweetlab.errors import TweetlabError

RULE_TAG = "tweetlab"
_RULES = "/2/tweets/search/stream/rules"
_DELAY_SECONDS = 15  # between a post's creation and its arrival on the stream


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
                self.api.call(_RULES, body={"delete": {"ids": self._stale_rules}})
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
        rules = self.api.call(_RULES).get("data", [])
        others = [rule for rule in rules if rule["value"] != query]
        if len(others) == len(rules):
            answer = self.api.call(_RULES, body={"add": [{"value": query, "tag": RULE_TAG}]})
            if refused := [
                error for error in answer.get("errors", []) if error.get("title") != "DuplicateRule"
            ]:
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
