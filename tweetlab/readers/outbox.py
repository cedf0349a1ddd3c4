"""The outbox.json of a Mastodon account archive. Its ActivityPub activities become the API's statuses."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.mastodon import Account, Attachment, Status, Tag, read_status
from tweetlab.readers.record import JsonFormat, Record

Audience = list[str] | str | None

_PUBLIC = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")
_NAMED = re.compile(r"(https?://[^/]+)/(?:users/|@)([^/]+)")
_SERVER = re.compile(r"https?://[^/]+")


class Label(msgspec.Struct, gc=False):
    type: str | None = None
    name: str | None = None
    href: str | None = None


class Medium(msgspec.Struct, gc=False):
    mediaType: str | None = None


class Count(msgspec.Struct, gc=False):
    totalItems: int | None = None


class Note(msgspec.Struct, gc=False):
    id: str | None = None
    url: str | None = None
    published: str | None = None
    updated: str | None = None
    summary: str | None = None
    content: str | None = None
    contentMap: dict[str, msgspec.Raw] | None = None
    inReplyTo: str | None = None
    quote: str | None = None
    quoteUri: str | None = None
    to: Audience = None
    cc: Audience = None
    tag: list[Label] | None = None
    attachment: list[Medium] | None = None
    likes: Count | str | None = None
    shares: Count | str | None = None


class Activity(Record, gc=False):
    id: str | None = None
    type: str | None = None
    actor: str | None = None
    published: str | None = None
    to: Audience = None
    cc: Audience = None
    object: Note | str | None = None


class Outbox(Record, gc=False):
    orderedItems: list[Activity] | None = None


def _account(address: str) -> Account | None:
    """The account that an address of its own, or of one of its posts, names."""
    named = _NAMED.match(address)
    return Account(named[0], named[2], f"{named[1]}/@{named[2]}") if named else None


def _mentioned(label: Label) -> Account:
    acct, server = (label.name or "").lstrip("@"), _SERVER.match(label.href or "")
    return Account(label.href, acct, f"{server[0]}/@{acct.partition('@')[0]}" if server else None)


def _to_status(note: Note | str, account: Account | None = None) -> Status:
    if isinstance(note, str):
        return Status(uri=note, account=_account(note))
    labels, quoted = note.tag or [], note.quote or note.quoteUri
    return Status(
        uri=note.id,
        created_at=note.published,
        edited_at=note.updated,
        account=account or _account(note.url or ""),
        content=note.content,
        spoiler_text=note.summary,
        language=next(iter(note.contentMap or ()), None),
        favourites_count=note.likes.totalItems if isinstance(note.likes, Count) else None,
        reblogs_count=note.shares.totalItems if isinstance(note.shares, Count) else None,
        in_reply_to_id=note.inReplyTo,
        in_reply_to_account_id=note.inReplyTo and note.inReplyTo.partition("/statuses/")[0],
        mentions=[_mentioned(label) for label in labels if label.type == "Mention"],
        tags=[Tag(label.name.lstrip("#")) for label in labels if label.type == "Hashtag" and label.name],
        media_attachments=[Attachment((m.mediaType or "").partition("/")[0]) for m in note.attachment or ()],
        quote=_quoted(quoted) if quoted else None,
    )


def _quoted(uri: str) -> Status:
    """The text links to a quoted post by the address of its page."""
    status = _to_status(uri)
    if status.account:
        status.url = f"{status.account.url}/{uri.rpartition('/')[2]}"
    return status


def _is_direct(activity: Activity) -> bool:
    """It is addressed neither to everyone nor to the followers."""
    holders = (activity, activity.object) if activity.type == "Create" else (activity,)
    audiences = [
        each for holder in holders if isinstance(holder, Activity | Note) for each in (holder.to, holder.cc)
    ]
    addresses = [one for each in audiences for one in ([each] if isinstance(each, str) else each or ())]
    return not any(one in _PUBLIC or one.endswith("/followers") for one in addresses)


def _read_activity(activity: Activity, batch: Batch, pages: Mapping[str | None, str] = {}) -> bool:
    actor, note = activity.actor, activity.object
    if activity.type not in ("Create", "Announce") or not (actor and note):
        return False
    page = pages.get(actor) or (note.url if activity.type == "Create" and isinstance(note, Note) else None)
    named = _account(page or "") or _account(actor) or Account(url=actor)
    account = Account(actor, named.acct, named.url)
    if activity.type == "Create":
        status = _to_status(note, account)
    else:
        status = Status(uri=activity.id, account=account, reblog=_to_status(note))
    status.created_at = status.created_at or activity.published
    status.visibility = "direct" if _is_direct(activity) else None
    return read_status(status, batch)


def _read_outbox(outbox: Outbox, batch: Batch) -> bool:
    activities = outbox.orderedItems or []
    # An actor's address may hold a number in place of its name, which is then only in its posts' addresses.
    pages = {
        activity.actor: activity.object.url
        for activity in activities
        if activity.type == "Create" and isinstance(activity.object, Note) and activity.object.url
    }
    for activity in activities:
        if activity.type not in ("Create", "Announce"):
            batch.skip()
        elif not _read_activity(activity, batch, pages):
            batch.reject(batch.line, "a status without its uri or text")
    return bool(activities)


def _is_activity(fields: Any) -> bool:
    if not (isinstance(fields, dict) and fields.get("type") in ("Create", "Announce")):
        return False
    return "actor" in fields and "object" in fields


def _is_outbox(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("orderedItems"), list) and any(map(_is_activity, fields["orderedItems"]))


FORMATS = [
    JsonFormat("mastodon archive", Outbox, _is_outbox, _read_outbox),
    JsonFormat("mastodon archive", Activity, _is_activity, _read_activity, ("object",)),
]
