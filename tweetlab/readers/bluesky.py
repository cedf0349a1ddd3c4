"""Bluesky: Jetstream events, and the API's searches, feeds, threads and lists of post views.

The Python SDK saves the same objects with snake_case keys, so some fields have two spellings.
"""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from tweetlab.base.times import seconds_of
from tweetlab.readers.batch import Batch
from tweetlab.readers.record import JsonFormat, Record, decode_leniently, decoder, mend
from tweetlab.readers.schema import Post

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"

_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_MICROSECOND = 2**57  # within the years that Python counts


class Feature(msgspec.Struct, gc=False):
    tag: str | None = None
    uri: str | None = None
    did: str | None = None


class Range(msgspec.Struct, gc=False):
    byteStart: int = 0
    byteEnd: int = 0
    byte_start: int = 0
    byte_end: int = 0


class Facet(msgspec.Struct, gc=False):
    index: Range
    features: list[Feature] = []


class Profile(msgspec.Struct, gc=False):
    did: str | None = None
    handle: str | None = None

    def name(self) -> str | None:
        return None if self.handle == "handle.invalid" else self.handle


class Reference(msgspec.Struct, gc=False):
    uri: str | None = None
    author: Profile | None = None  # only in the API's views
    record: "Reference | None" = None  # beside media, a quote lies one level deeper


class Blob(msgspec.Struct, gc=False):
    pass


class Embed(msgspec.Struct, gc=False):
    images: list[Blob] | None = None
    items: list[Blob] | None = None  # of a gallery
    video: Blob | None = None
    external: Reference | None = None
    record: Reference | None = None
    media: "Embed | None" = None

    def quoted(self) -> Reference | None:
        """The post that is quoted. Lists and feeds can be embedded too."""
        target = self.record and (self.record.record or self.record)
        return target if target and "/app.bsky.feed.post/" in (target.uri or "") else None


class Thread(msgspec.Struct, gc=False):
    parent: Reference | None = None


class PostRecord(msgspec.Struct, gc=False):
    text: str | None = None
    createdAt: str | None = None
    created_at: str | None = None
    langs: list[str] | None = None
    facets: list[Facet] | None = None
    tags: list[str] | None = None
    embed: Embed | None = None
    reply: Thread | None = None


def to_post(uri: str, record: PostRecord, seen: datetime | None) -> Post:
    """`seen` is when the service first saw the record."""
    post = Post(uri, "bluesky", _sort_at(record, seen), _did_of(uri), None, record.text)
    if record.langs:
        post.lang = record.langs[0].partition("-")[0]
    if record.facets:
        _set_facets(post, record.text or "", record.facets)
    if record.tags:
        known = {tag.lower() for tag in post.hashtags or ()}
        post.hashtags = (post.hashtags or []) + [f"#{t}" for t in record.tags if f"#{t.lower()}" not in known]
    if record.reply and record.reply.parent and (parent := record.reply.parent.uri):
        post.kind, post.reply_to_id, post.reply_to_author_id = "reply", parent, _did_of(parent)
    if record.embed:
        _set_embed(post, record.embed)
    return post


def moment(written: str | None) -> datetime | None:
    try:
        found = datetime.fromisoformat(written or "")
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _sort_at(record: PostRecord, seen: datetime | None) -> str | None:
    """`createdAt` is the client's claim. Bluesky believes it unless it is later than `seen`."""
    claimed = moment(record.createdAt or record.created_at)
    earlier = seen if not claimed or (seen and seen < claimed) else claimed
    return earlier.isoformat() if earlier else None


def _did_of(uri: str) -> str:
    return uri.removeprefix("at://").partition("/")[0]


def _set_facets(post: Post, text: str, facets: list[Facet]) -> None:
    post.hashtags, post.mentions, post.urls = [], [], []
    encoded, shortened = text.encode(), []
    for facet in facets:
        index = facet.index
        start, end = index.byteStart or index.byte_start, index.byteEnd or index.byte_end
        label = encoded[start:end].decode(errors="ignore")
        for feature in facet.features:
            if feature.tag:
                post.hashtags.append("#" + feature.tag.lstrip("#"))
            elif feature.did:
                post.mentions.append(label.strip() if label.startswith("@") else "@" + feature.did)
            elif feature.uri:
                post.urls.append(feature.uri)
                # Clients show "example.com/a-lo..." for a link. A label in words stays.
                if start >= 0 and "." in (shown := label.rstrip(".…")) and shown in feature.uri:
                    shortened.append((start, end, feature.uri))
    post.hashtags = post.hashtags or None  # some apps mark only links, so the text is searched
    if shortened:
        pieces, done = [], 0
        for start, end, uri in sorted(shortened):
            if start >= done:
                pieces += [encoded[done:start], uri.encode()]
                done = end
        post.text = b"".join([*pieces, encoded[done:]]).decode(errors="ignore")


def _set_embed(post: Post, embed: Embed) -> None:
    if (quoted := embed.quoted()) and quoted.uri:
        post.kind, post.original_id, post.original_author_id = "quote", quoted.uri, _did_of(quoted.uri)
    media = embed.media or embed
    if pictures := media.images or media.items:
        post.media = ["photo"] * len(pictures)
    elif media.video:
        post.media = ["video"]
    elif media.external and (card := media.external.uri):
        if card.startswith(("https://media.tenor.com/", "https://static.klipy.com/")):  # the app's GIF picker
            post.media = ["gif"]
        elif card not in (post.urls or ()):
            post.urls = [*(post.urls or ()), card]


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


class _Account(msgspec.Struct, gc=False):
    status: str | None = None


class Envelope(msgspec.Struct, gc=False):
    """What a collector needs of a frame of Jetstream. v2 puts it in `payload`."""

    did: str = ""
    time_us: int | None = None
    time: str | None = None
    seq: int | None = None
    account: _Account | None = None
    name: str | None = None
    error: str | None = None
    payload: "Envelope | None" = None

    @property
    def moment(self) -> float | None:
        return self.time_us / 1e6 if self.time_us else seconds_of(self.time)

    @property
    def closes_account(self) -> bool:
        return self.account is not None and self.account.status == "deleted"


def envelope_of(frame: bytes) -> Envelope:
    for repair in (bytes, mend):
        with contextlib.suppress(ValueError, RecursionError):
            event = decoder(Envelope).decode(repair(frame))
            return event.payload or event
    return Envelope()  # the reader will count it as unreadable
