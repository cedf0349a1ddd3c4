"""Cut raw records: a page into its posts, and deleted posts out of whatever holds them."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from tweetlab.readers.json.files import read_lines
from tweetlab.readers.json.raw import objects, to_line

_POST_LISTS = ("data", "posts", "feed", "statuses", "results")
_HOPS = 3  # from a repost to its original, to the post that this quotes, to that post's author and media
_ID_KEYS = ("id_str", "id", "uri")
_BODY_KEYS = ("text", "full_text", "content", "record", "value")
_ID = re.compile(rb'"(?:id|id_str|uri)"\s*:\s*"([^"]+)"')


def split_page(page: dict[str, Any]) -> list[dict[str, Any]]:
    """A page's posts as records of their own. Anything else comes back as it is, in a list.

    >>> page = {"data": [{"id": "1", "author_id": "7"}], "includes": {"users": [{"id": "7"}, {"id": "8"}]}}
    >>> split_page(page)
    [{'data': {'id': '1', 'author_id': '7'}, 'includes': {'users': [{'id': '7'}]}}]
    """
    name = next((name for name in _POST_LISTS if isinstance(page.get(name), list)), None)
    if name is None:
        return [page]
    stamp = {"__tweetlab": page["__tweetlab"]} if "__tweetlab" in page else {}
    if name != "data":
        return [{name: [post], **stamp} for post in page[name]]
    context: dict[str, list[tuple[str, dict[str, Any]]]] = {}
    for kind, items in {**page.get("includes", {}), "errors": page.get("errors", [])}.items():
        for item in items:
            handle = item.get("media_key") or item.get("resource_id") or item.get("id") or item.get("value")
            context.setdefault(str(handle), []).append((kind, item))
    return [{"data": post, **_context_of(post, context), **stamp} for post in page["data"]]


def _context_of(post: dict[str, Any], context: dict[str, list[tuple[str, dict[str, Any]]]]) -> dict[str, Any]:
    # Any value may be a reference, so this holds whichever names X gives its fields.
    includes: dict[str, list[dict[str, Any]]] = {}
    seen, reached = set(), [post]
    for _ in range(_HOPS):
        handles = [
            value for value in dict.fromkeys(_values(reached)) if value in context and value not in seen
        ]
        seen.update(handles)
        found = [(kind, item) for handle in handles for kind, item in context[handle] if not _is(item, post)]
        for kind, item in found:
            includes.setdefault(kind, []).append(item)
        reached = [item for kind, item in found if kind in ("tweets", "posts")]
    errors = includes.pop("errors", None)
    return {name: part for name, part in (("includes", includes), ("errors", errors)) if part}


def _is(item: dict[str, Any], post: dict[str, Any]) -> bool:
    return "text" in item and item.get("id") == post.get("id")


def _values(node: Any) -> Iterator[str]:
    for child in node.values() if isinstance(node, dict) else node:
        if isinstance(child, str):
            yield child
        elif isinstance(child, dict | list):
            yield from _values(child)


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
