"""X's recent and full-archive search."""

import re
import time
from collections.abc import Iterator
from typing import Any

from tweetlab.collectors.matcher import Selection
from tweetlab.collectors.pages import split_page
from tweetlab.collectors.records import iso, seconds_of, stamped, to_line
from tweetlab.collectors.source import Cursor, Delivery, Interruption
from tweetlab.collectors.x_api import (
    FIELDS,
    RENAMED_FIELDS,
    SMALLEST_PAGE,
    Refusal,
    XApi,
    XSource,
    build_query,
    raise_if_final,
)

SETTLING_SECONDS = 30  # search does not reach the very latest posts
_RECENT_SECONDS = 7 * 86_400 - 120
_FIRST_POST = 1_142_899_200  # 21 March 2006; without a start, the archive gives only 30 days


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
        page = self.api.call(
            f"/2/tweets/search/{'all' if archive else 'recent'}", params | bounds | self._fields
        )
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
