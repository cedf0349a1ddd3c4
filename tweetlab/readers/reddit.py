"""Reddit's comments and submissions: the dumps of Pushshift and Arctic Shift, and the API's listings."""

import re
from typing import Any

import msgspec
import polars as pl

from tweetlab.readers.batch import AuditNote, Batch
from tweetlab.readers.record import JsonFormat, Record
from tweetlab.readers.schema import Post
from tweetlab.readers.twitter.text import unescape
from tweetlab.text.entities import find_entities

_GONE = re.compile(r"\[ ?(?:deleted|removed)(?: by [^\]]+)? ?\]\s*", re.IGNORECASE)
_BLANK = re.compile(r"&(?:#x200B|nbsp);")  # Reddit's editor writes these for an empty paragraph
_MENTION = re.compile(r"(?<![\w/])/?u/([\w-]{3,20})", re.ASCII)
_INSIDE = re.compile(r"/|https?://(?:[\w-]+\.)*(?:reddit\.com|redd\.it|reddituploads\.com)(?:/|$)")
_MEDIA_BY_HOST = {"i.redd.it": "photo", "i.reddituploads.com": "photo", "v.redd.it": "video"}


class Original(msgspec.Struct, gc=False):
    author: str | None = None


class Thing(Record, gc=False):
    """Reddit's word for a comment, a submission or a listing of them."""

    id: str | None = None
    subreddit: str | None = None
    author: str | None = None
    created_utc: str | int | float | None = None
    edited: bool | str | int | float | None = None  # a time, or in early years only a flag
    body: str | None = None
    title: str | None = None
    selftext: str | None = None
    url: str | None = None
    score: int | None = None
    num_crossposts: int | None = None
    parent_id: str | None = None
    crosspost_parent: str | None = None
    crosspost_parent_list: list[Original] | None = None
    dest: str | None = None  # of a private message
    children: "list[Wrapper | str] | None" = None
    replies: "Wrapper | str | list[msgspec.Raw] | None" = None


class Wrapper(Record, gc=False):
    kind: str | None = None
    data: Thing | None = None


def _to_post(thing: Thing, name: str, text: str) -> Post:
    # Only later dumps have an account's id, but its name never changes.
    post = Post(name, "reddit", _time(thing.created_utc), None, _kept(thing.author), text)
    post.likes, post.reposts, post.edited_at = thing.score, thing.num_crossposts, _time(thing.edited)
    post.mentions = ["@" + user for user in _MENTION.findall(text)] if "u/" in text else []
    post.extra = {"subreddit": thing.subreddit}
    if thing.body is not None:
        post.kind, post.reply_to_id = "reply", thing.parent_id
    elif thing.crosspost_parent:  # it has a title and votes of its own, as a repost has not
        post.kind, post.original_id = "quote", thing.crosspost_parent
        for original in thing.crosspost_parent_list or ():
            post.original_author_id = post.original_author = _kept(original.author)
    elif thing.url:
        _set_link(post, unescape(thing.url), text)
    return post


def _set_link(post: Post, url: str, text: str) -> None:
    if not _INSIDE.match(url):
        written = find_entities(pl.Series([text]))["urls"][0] if "://" in text else ()
        post.urls = list(dict.fromkeys([url, *written]))
    elif kind := _MEDIA_BY_HOST.get(url.partition("//")[2].partition("/")[0]):
        post.media = [kind]


def _time(written: str | float | None) -> str | None:
    return str(written) if written and written is not True else None


def _kept(value: str | None) -> str | None:
    return value if value and not _GONE.fullmatch(value) else None


def _read_thing(thing: Thing, batch: Batch) -> bool:
    parts = [thing.title, thing.selftext] if thing.body is None else [thing.body]
    if not (thing.id and thing.subreddit and thing.created_utc) or parts[0] is None or thing.dest:
        return False
    kept = [part for part in parts if part and _kept(part)]
    if len(kept) < sum(map(bool, parts)):
        batch.note(AuditNote("posts whose text was deleted or removed", "remark", "text", 1))
    # Comments and submissions are numbered apart, so Reddit's prefix is part of the id.
    name = ("t3_" if thing.body is None else "t1_") + thing.id.rpartition("_")[2]
    batch.add(_to_post(thing, name, _BLANK.sub(" ", unescape("\n\n".join(kept))).strip()))
    if isinstance(thing.replies, Wrapper):
        _read_wrapper(thing.replies, batch)
    return True


def _read_wrapper(wrapper: Wrapper, batch: Batch) -> bool:
    if wrapper.kind in ("t1", "t3") and wrapper.data:
        return _read_thing(wrapper.data, batch)
    if wrapper.kind != "Listing" or not (wrapper.data and wrapper.data.children):
        return False
    for child in wrapper.data.children:
        if isinstance(child, str) or child.kind not in ("t1", "t3"):  # an account, a message or "more"
            batch.skip()
        elif not _read_wrapper(child, batch):
            batch.reject(batch.line, "a post without its id or text")
    return True


def _is_thing(fields: dict[str, Any]) -> bool:
    if not isinstance(fields.get("subreddit"), str) or fields.get("dest"):
        return False
    return "id" in fields and "created_utc" in fields and ("body" in fields or "title" in fields)


def _is_wrapper(fields: dict[str, Any]) -> bool:
    kind, data = fields.get("kind"), fields.get("data")
    if not isinstance(data, dict):
        return False
    return bool(data.get("children")) if kind == "Listing" else kind in ("t1", "t3") and _is_thing(data)


THINGS = JsonFormat("reddit", Thing, _is_thing, _read_thing, found_inside=("crosspost_parent_list",))
FORMATS = [THINGS, JsonFormat("reddit", Wrapper, _is_wrapper, _read_wrapper)]
