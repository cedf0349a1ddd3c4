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
        kept, gone = defaultdict[int, set[str]](set), defaultdict[int, set[str]](set)
        for place, post_id, is_doomed in zip(posts["_record"], posts["id"], self.doomed(posts), strict=True):
            (gone if is_doomed else kept)[place].add(post_id)
        platforms = dict(posts.select("_record", "platform").rows())
        remaining = []
        for place, line in enumerate(lines):
            if place in kept:
                named = (found.decode(errors="replace").replace("\\/", "/") for found in _ID.findall(line))
                copies = {post_id for post_id in named if (platforms[place], post_id) in self._deleted}
                if unwanted := copies | gone.get(place, set()):
                    line = _cut(line, unwanted)
            if place in kept or place not in gone:
                remaining.append(line)
        if remaining != lines and set(read_lines(remaining).posts()["id"]) != set().union(*kept.values()):
            raise ValueError("a deleted post shares a record with others, and cannot be cut out of it")
        return remaining, set().union(*gone.values())


def _cut(line: bytes, unwanted: set[str]) -> bytes:
    records = [json.loads(record) for record in objects(io.BytesIO(line))]
    scrubbed = [_without(record, unwanted) for record in records]
    return line if scrubbed == records else b"".join(map(to_line, scrubbed)) + line[len(line.rstrip()) :]


def _without(node: Any, unwanted: set[str]) -> Any:
    if isinstance(node, list):
        return [_without(item, unwanted) for item in node if not _is_entry(item, unwanted)]
    if _is_copy(node, unwanted):
        return {key: node[key] for key in (*_ID_KEYS, "type", "$type") if key in node}
    if isinstance(node, dict):
        return {key: _without(value, unwanted) for key, value in node.items()}
    return node


def _is_entry(item: Any, unwanted: set[str]) -> bool:
    # X lists a post's references with a "type", and those must stay. A Bluesky feed wraps each post.
    return isinstance(item, dict) and "type" not in item and _is_copy(item.get("post", item), unwanted)


def _is_copy(node: Any, unwanted: set[str]) -> bool:
    has_body = isinstance(node, dict) and any(key in node for key in _BODY_KEYS)
    return has_body and str(node.get("uri") or node.get("id_str") or node.get("id")) in unwanted
