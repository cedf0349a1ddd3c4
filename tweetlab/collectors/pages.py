"""Cut a page of results into one record a post, each with the context that it needs and no more."""

from collections.abc import Iterator
from typing import Any

_POST_LISTS = ("data", "posts", "feed", "statuses", "results")
_HOPS = 3  # from a repost to its original, to the post that this quotes, to that post's author and media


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
