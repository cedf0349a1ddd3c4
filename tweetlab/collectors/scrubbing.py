"""Take deleted posts out of raw records: the posts, their reposts, and the copies that other posts carry."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import polars as pl

from tweetlab.collectors.records import to_line
from tweetlab.collectors.stored import objects
from tweetlab.readers.json_lines import read_lines

_ID_KEYS = ("id_str", "id", "uri")
_BODY_KEYS = ("text", "full_text", "content", "record", "value")
_ID = re.compile(rb'"(?:id|id_str|uri)"\s*:\s*"([^"]+)"')


class Scrubber:
    """`deleted` holds pairs of platform and id."""

    def __init__(self, deleted: Collection[tuple[str, str]]) -> None:
        self._deleted = deleted
        self._ids = {post_id for _, post_id in deleted}
        self._raw_ids = {post_id.encode() for post_id in self._ids}

    def doomed(self, posts: pl.DataFrame) -> list[bool]:
        """For each post, whether it was deleted or only reposts one that was."""
        return [
            (platform, post_id) in self._deleted
            or (kind == "repost" and (platform, original) in self._deleted)
            for platform, post_id, kind, original in posts.select(
                "platform", "id", "kind", "original_id"
            ).rows()
        ]

    def scrub(self, lines: list[bytes]) -> tuple[list[bytes], set[str]]:
        """The lines that remain, unchanged where possible, and the ids of the posts that are gone.

        It raises ValueError rather than lose any other post.
        """
        posts = read_lines(lines).posts()
        kept, gone = defaultdict(set), defaultdict(set)
        for place, post_id, is_doomed in zip(posts["_record"], posts["id"], self.doomed(posts), strict=True):
            (gone if is_doomed else kept)[place].add(post_id)
        remaining = []
        for place, line in enumerate(lines):
            if place in gone and place not in kept:
                continue
            if place in gone or (place in kept and not self._raw_ids.isdisjoint(_ID.findall(line))):
                line = self._scrub_line(line, gone.get(place, set()), kept[place])
            remaining.append(line)
        return remaining, set().union(*gone.values())

    def _scrub_line(self, line: bytes, gone: set[str], kept: set[str]) -> bytes:
        records = [json.loads(record) for record in objects(io.BytesIO(line))]
        scrubbed = [self._without(record, gone) for record in records]
        if gone or scrubbed != records:
            line = b"".join(map(to_line, scrubbed)) + line[len(line.rstrip()) :]
            if set(read_lines([line]).posts()["id"]) != kept:
                raise ValueError("a deleted post shares a record with others, and cannot be cut out of it")
        return line

    def _without(self, node: Any, gone: set[str]) -> Any:
        if isinstance(node, list):
            return [self._without(item, gone) for item in node if not self._is_entry(item, gone)]
        if self._is_copy(node, gone):
            return {key: node[key] for key in (*_ID_KEYS, "type", "$type") if key in node}
        if isinstance(node, dict):
            return {key: self._without(value, gone) for key, value in node.items()}
        return node

    def _is_entry(self, item: Any, gone: set[str]) -> bool:
        # X lists a post's references with a "type", and those must stay. A Bluesky feed wraps each post.
        return isinstance(item, dict) and "type" not in item and self._is_copy(item.get("post", item), gone)

    def _is_copy(self, node: Any, gone: set[str]) -> bool:
        if not isinstance(node, dict) or not any(key in node for key in _BODY_KEYS):
            return False
        post_id = str(node.get("uri") or node.get("id_str") or node.get("id"))
        return post_id in self._ids or post_id in gone
