"""Mastodon and the servers that share its API: statuses, search and thread replies, and stream events."""

import re
from typing import Any

import msgspec

from tweetlab.readers.batch import AuditNote, Batch
from tweetlab.readers.html_text import text_and_links
from tweetlab.readers.record import JsonFormat, Record, decode_leniently
from tweetlab.readers.schema import Post

Id = str | int | None  # Mastodon.py turns ids into numbers

_MEDIA_KINDS = {"image": "photo", "gifv": "gif", "video": "video", "audio": "audio"}
_HASHTAG = re.compile(r"[#＃]([^\s#＃.,:;!?)]+)")


class Account(msgspec.Struct, gc=False):
    """An author or a mention. Its `id` means something only on the server that was asked."""

    id: Id = None
    acct: str = ""
    url: str | None = None

    def handle(self) -> str | None:
        """name@server, though a server leaves its own name out."""
        if "@" in self.acct or not (self.acct and self.url):
            return self.acct or None
        return f"{self.acct}@{self.url.partition('//')[2].partition('/')[0]}"


class Tag(msgspec.Struct, gc=False):
    name: str


class Attachment(msgspec.Struct, gc=False):
    type: str = ""


class Status(Record, gc=False):
    uri: str | None = None
    url: str | None = None
    created_at: str | int | None = None
    edited_at: str | None = None
    account: Account | None = None
    content: str | None = None
    spoiler_text: str | None = None
    visibility: str | None = None
    language: str | None = None
    favourites_count: int | None = None
    reblogs_count: int | None = None
    in_reply_to_id: Id = None
    in_reply_to_account_id: Id = None
    mentions: list[Account] | None = None
    tags: list[Tag] | None = None
    media_attachments: list[Attachment] | None = None
    reblog: "Status | None" = None
    quote: "Status | None" = None  # on Mastodon itself this only holds `quoted_status`
    quoted_status: "Status | None" = None


class Reply(Record, gc=False):
    statuses: list[Status] | None = None
    ancestors: list[Status] | None = None
    descendants: list[Status] | None = None


class Event(Record, gc=False):
    event: str | None = None
    payload: str | Status | None = None


def _to_post(status: Status, account: Account) -> Post:
    post = Post(status.uri, "mastodon", status.created_at, account.url, account.handle())
    _set_body(post, status.reblog or status)
    if status.reblog:
        _set_original(post, "repost", status.reblog)
        post.truncated = status.reblog.content is None  # an archive has only the original's address
        return post
    post.likes, post.reposts, post.edited_at = status.favourites_count, status.reblogs_count, status.edited_at
    if status.in_reply_to_id:
        post.kind, post.reply_to_id = "reply", str(status.in_reply_to_id)
        for named in (account, *(status.mentions or ())):
            if named.id and str(named.id) == str(status.in_reply_to_account_id):
                post.reply_to_author_id, post.reply_to_author = named.url, named.handle()
    if status.quote:
        _set_original(post, "quote", status.quote.quoted_status or status.quote)
    return post


def _set_original(post: Post, kind: str, original: Status) -> None:
    post.kind, post.original_id = kind, original.uri
    if original.account:
        post.original_author_id, post.original_author = original.account.url, original.account.handle()


def _set_body(post: Post, status: Status) -> None:
    text, links = text_and_links(status.content or "")
    post.text = f"{status.spoiler_text}\n\n{text}".strip() if status.spoiler_text else text
    post.lang = status.language or None
    quoted = status.quote and (status.quote.quoted_status or status.quote)
    inside = ("", quoted.uri, quoted.url) if quoted else ("",)
    post.urls = [url for label, url in links if not label.startswith(("#", "＃", "@")) and url not in inside]
    if status.tags is not None:  # the server lower-cases them
        spelled = {tag.lower(): tag for tag in _HASHTAG.findall(text)} if status.tags else {}
        post.hashtags = ["#" + spelled.get(tag.name.lower(), tag.name) for tag in status.tags]
    if status.mentions is not None:
        post.mentions = [f"@{account.handle()}" for account in status.mentions if account.acct]
    if status.media_attachments:
        post.media = [_MEDIA_KINDS[m.type] for m in status.media_attachments if m.type in _MEDIA_KINDS]


def read_status(status: Status, batch: Batch) -> bool:
    if not (status.uri and status.account) or (status.content is None and not status.reblog):
        return False
    if status.visibility == "direct":
        batch.skip()
        batch.note(AuditNote("direct messages", "posts skipped", "direct message", 1))
    else:
        batch.add(_to_post(status, status.account))
    return True


def _read_reply(reply: Reply, batch: Batch) -> bool:
    statuses = reply.statuses or (reply.ancestors or []) + (reply.descendants or [])
    if not any(status.account for status in statuses):
        return False
    for status in statuses:
        if not read_status(status, batch):
            batch.reject(batch.line, "a status without its uri or text")
    return True


def _read_event(event: Event, batch: Batch) -> bool:
    if event.event not in ("update", "status.update") or not event.payload:
        return False
    try:
        payload = event.payload
        status = decode_leniently(payload, Status, batch) if isinstance(payload, str) else payload
    except (ValueError, RecursionError):
        return False
    return read_status(status, batch)


def _is_status(fields: Any) -> bool:
    account = fields.get("account") if isinstance(fields, dict) else None
    return isinstance(account, dict) and "acct" in account and ("uri" in fields or "content" in fields)


def _is_reply(fields: dict[str, Any]) -> bool:
    lists = [fields.get(key) for key in Reply.__struct_fields__]
    return any(_is_status(item) for items in lists if isinstance(items, list) for item in items)


def _is_event(fields: dict[str, Any]) -> bool:
    return fields.get("event") in ("update", "status.update") and "payload" in fields


FORMATS = [
    JsonFormat("mastodon", Status, _is_status, read_status, ("reblog", "quote", "quoted_status")),
    JsonFormat("mastodon", Reply, _is_reply, _read_reply),
    JsonFormat("mastodon stream", Event, _is_event, _read_event),
]
