"""Bluesky: Jetstream events, and the API's searches, feeds, threads and lists of post views."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.bluesky_post import Embed, PostRecord, Profile, Thread, moment, to_post
from tweetlab.readers.record import JsonFormat, Record
from tweetlab.readers.repair import decode_leniently
from tweetlab.readers.schema import Post

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"

_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_MICROSECOND = 2**57  # within the years that Python counts


class Commit(Record, gc=False):
    operation: str | None = None
    collection: str | None = None
    rkey: str | None = None
    record: msgspec.Raw = msgspec.Raw(b"{}")  # most are likes, and any app may add a kind of its own


class Event(Commit, gc=False):
    """Version 1 nests a `commit`. Version 2 has a `payload` with the commit's fields."""

    did: str | None = None
    time_us: int | None = None
    time: str | None = None
    seq: int | None = None
    commit: Commit | None = None
    payload: "Event | None" = None


class Reason(msgspec.Struct, gc=False):
    by: Profile | None = None  # a pinned post has a reason too, without this
    uri: str | None = None
    indexedAt: str | None = None
    indexed_at: str | None = None


class View(Record, gc=False):
    """A post as the API shows it, or an item of a feed or a thread, which holds one as `post`."""

    uri: str | None = None
    author: Profile | None = None
    record: PostRecord | None = None
    embed: Embed | None = None
    indexedAt: str | None = None
    indexed_at: str | None = None
    likeCount: int | None = None
    like_count: int | None = None
    repostCount: int | None = None
    repost_count: int | None = None
    post: "View | None" = None
    reason: Reason | None = None
    reply: Thread | None = None
    parent: "View | None" = None
    replies: "list[View] | None" = None


class Page(Record, gc=False):
    posts: list[View] | None = None
    feed: list[View] | None = None
    thread: View | None = None


def _read_event(event: Event, batch: Batch) -> bool:
    event = event.payload or event
    if not event.did or not (event.commit or event.collection or event.time_us or event.seq):
        return False
    commit = event.commit or event
    if commit.collection != POSTS and not (commit.collection == REPOSTS and commit.operation == "delete"):
        batch.skip()
        return True
    uri = f"at://{event.did}/{commit.collection}/{commit.rkey}"
    if commit.operation == "delete":
        batch.delete("bluesky", uri)
        return True
    try:
        record = decode_leniently(commit.record, PostRecord, batch)
    except (ValueError, RecursionError):
        return False
    if record.text is None or not commit.rkey:
        return False
    if event.time_us and 0 < event.time_us < _LAST_MICROSECOND:
        seen: datetime | None = _EPOCH + timedelta(0, 0, event.time_us)
    else:
        seen = moment(event.time)
    post = to_post(uri, record, seen)
    if commit.operation == "update" and seen:
        post.edited_at = seen.isoformat()
    batch.add(post)
    return True


def _read_item(item: View, batch: Batch) -> bool:
    view = item.post or item
    if not (view.uri and view.author and view.record) or view.record.text is None:
        return False
    post = to_post(view.uri, view.record, moment(view.indexedAt or view.indexed_at))
    post.author_id, post.author = view.author.did or post.author_id, view.author.name()
    post.likes = view.like_count if view.likeCount is None else view.likeCount
    post.reposts = view.repost_count if view.repostCount is None else view.repostCount
    if view.embed and (quoted := view.embed.quoted()) and quoted.author:
        post.original_author = quoted.author.name()
    if item.reply and item.reply.parent and item.reply.parent.author:
        post.reply_to_author = item.reply.parent.author.name()
    if item.reason and item.reason.by:
        _make_repost(post, item.reason, item.reason.by)
    batch.add(post)
    return True


def _make_repost(post: Post, reason: Reason, by: Profile) -> None:
    post.original_id, post.original_author_id, post.original_author = post.id, post.author_id, post.author
    post.id = reason.uri or f"{post.id}#repost-by-{by.did}"  # older replies omit the repost's own address
    post.kind, post.author_id, post.author = "repost", by.did, by.name()
    post.created_at = reason.indexedAt or reason.indexed_at
    post.reply_to_id = post.reply_to_author_id = post.reply_to_author = None


def _read_page(page: Page, batch: Batch) -> bool:
    items = page.posts or page.feed or list(_thread_items(page.thread))
    if not any(item.uri or item.post for item in items):
        return False
    for item in items:
        if not _read_item(item, batch):
            batch.reject(batch.line, "a post without its uri or text")
    return True


def _thread_items(item: View | None) -> Iterator[View]:
    pending = [item]
    while pending:
        if item := pending.pop():
            if item.post:  # not blocked or deleted
                yield item
            pending += [*reversed(item.replies or ()), item.parent]


def _is_event(fields: dict[str, Any]) -> bool:
    event = fields.get("payload", fields)
    if not isinstance(event, dict) or "did" not in event:
        return False
    return "time_us" in event or "commit" in event or ("seq" in event and "time" in event)


def _is_item(fields: Any) -> bool:
    view = fields.get("post") or fields if isinstance(fields, dict) else None
    if not (isinstance(view, dict) and "author" in view and "record" in view):
        return False
    return f"/{POSTS}/" in str(view.get("uri", f"/{POSTS}/"))


def _is_page(fields: dict[str, Any]) -> bool:
    items = fields.get("posts") or fields.get("feed") or [fields.get("thread")]
    return isinstance(items, list) and any(map(_is_item, items))


FORMATS = [
    JsonFormat("bluesky jetstream", Event, _is_event, _read_event),
    JsonFormat("bluesky", Page, _is_page, _read_page),
    JsonFormat("bluesky", View, _is_item, _read_item, ("post", "root", "parent")),
]
