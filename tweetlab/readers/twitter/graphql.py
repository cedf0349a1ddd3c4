"""The GraphQL replies behind X's web app: raw, or a post at a time as Zeeschuimer and 4CAT save them."""

import re
from typing import Any

import msgspec

from tweetlab.readers.batch import AuditNote, Batch
from tweetlab.readers.record import JsonFormat, Record, decode_leniently, value_end
from tweetlab.readers.twitter.v1 import (
    EditHistory,
    Entities,
    Id,
    Quoted,
    Tweet,
    User,
    attach_note,
    read_tweet,
)


class Account(msgspec.Struct, gc=False):
    rest_id: Id = None
    core: User | None = None  # the handle has moved here from `legacy`
    legacy: User | None = None


class AccountResult(msgspec.Struct, gc=False):
    result: Account | None = None


class Core(msgspec.Struct, gc=False):
    user_results: AccountResult | None = None
    user_result: AccountResult | None = None  # in the mobile apps' replies


class Note(msgspec.Struct, gc=False):
    """Each of the three levels down to a note's text."""

    note_tweet_results: "Note | None" = None
    result: "Note | None" = None
    text: str | None = None
    entity_set: Entities | None = None


class EditControl(EditHistory, gc=False):
    edit_control_initial: EditHistory | None = None


class Legacy(Tweet, gc=False):
    user_id_str: Id = None
    retweeted_status_result: "Result | None" = None


class Result(Record, gc=False):
    """A post, or a wrapper that holds one as `result` or, if its visibility is limited, as `tweet`."""

    rest_id: Id = None
    core: Core | None = None
    user: User | None = None  # in Zeeschuimer's oldest exports
    legacy: Legacy | None = None
    note_tweet: Note | None = None
    edit_control: EditControl | None = None
    quoted_status_result: "Result | None" = None
    result: "Result | None" = None
    tweet: "Result | None" = None
    promoted: bool | None = None  # Zeeschuimer's mark on an advert


class OtherItem(Record, gc=False):
    source_platform: str | None = None


class Item(OtherItem, gc=False):
    data: Result | None = None


class Reply(Record, gc=False):
    data: msgspec.Raw = msgspec.Raw(b"{}")


class Found(msgspec.Struct, gc=False):
    found: list[Result] | Result | None = None


_X_PLATFORMS = ("twitter.com", "x.com")
_RESULT_KEY = re.compile(rb'"tweet(?:_result|Result)s?"\s*:')
_ADVERT_KEY = re.compile(rb'romotedMetadata"')


def _innermost(result: Result | None) -> Result | None:
    while result and (inner := result.result or result.tweet):
        result = inner
    return result


def _to_tweet(result: Result | None) -> Tweet | None:
    """The post in the layout of API v1.1."""
    result = _innermost(result)
    if not (result and (tweet := result.legacy)):
        return None
    tweet.id_str = result.rest_id or tweet.id_str
    tweet.user = result.user or _author(result.core, tweet.user_id_str)
    tweet.retweeted_status = _to_tweet(tweet.retweeted_status_result) or tweet.retweeted_status
    if quoted := _to_tweet(result.quoted_status_result):
        tweet.quoted_status = Quoted(None, quoted.id_str, quoted.user)
    if edits := result.edit_control:
        tweet.edit_history = edits.edit_control_initial or edits
    note = result.note_tweet
    while note and note.text is None:
        note = note.note_tweet_results or note.result
    if note and note.text:
        attach_note(tweet, note.text, note.entity_set or Entities())
    return tweet


def _author(core: Core | None, user_id: Id) -> User:
    holder = core and (core.user_results or core.user_result)
    account = holder.result if holder and holder.result else Account()
    names = (part.screen_name for part in (account.core, account.legacy) if part and part.screen_name)
    return User(None, account.rest_id or user_id, next(names, None))


def _read_result(result: Result | None, batch: Batch) -> bool:
    if _is_advert(result):
        batch.skip()
        batch.note(AuditNote("adverts", "posts skipped", "advert", 1))
        return True
    tweet = _to_tweet(result)
    return tweet is not None and read_tweet(tweet, batch)


def _is_advert(result: Result | None) -> bool:
    while result and not result.promoted:
        result = result.result or result.tweet
    return result is not None and _to_tweet(result) is not None


def _mark_adverts(node: Any) -> Any:
    """A timeline says that a post is an advert beside it, not in it."""
    if isinstance(node, dict) and (node.get("promotedMetadata") or node.get("tweetPromotedMetadata")):
        for key in "tweet_results", "tweetResult":
            if isinstance(node.get(key), dict):
                node[key]["promoted"] = True
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            _mark_adverts(child)
    return node


def _read_item(item: Item, batch: Batch) -> bool:
    return item.source_platform in _X_PLATFORMS and _read_result(item.data, batch)


def _read_other_item(item: OtherItem, batch: Batch) -> bool:
    if item.source_platform in (None, *_X_PLATFORMS):
        return False
    batch.skip()
    batch.note(f"Zeeschuimer's items from {item.source_platform:.40} are not read")
    return True


def _read_reply(reply: Reply, batch: Batch) -> bool:
    """Each kind of timeline nests its posts in a way of its own, so they are found by their last key."""
    data, end = memoryview(reply.data), 0
    if _ADVERT_KEY.search(data):
        data = memoryview(msgspec.json.encode(_mark_adverts(msgspec.json.decode(data))))
    while key := _RESULT_KEY.search(data, end):
        end = value_end(data, key.end())
        found = (
            decode_leniently(b'{"found":%b}' % bytes(data[key.end() : end]), Found, batch).found or Result()
        )
        for result in found if isinstance(found, list) else [found]:
            if _read_result(result, batch):
                continue
            if (inner := _innermost(result)) and (inner.legacy or inner.rest_id):
                batch.reject(batch.line, "a post without its id or text")
            else:  # deleted or withheld
                batch.skip()
    return end > 0


def _is_result(fields: dict[str, Any]) -> bool:
    legacy = fields.get("legacy")
    if fields.get("__typename") == "TweetWithVisibilityResults":
        return "tweet" in fields
    return isinstance(legacy, dict) and ("full_text" in legacy or "conversation_id_str" in legacy)


def _is_item(fields: dict[str, Any]) -> bool:
    return fields.get("source_platform") in _X_PLATFORMS and "data" in fields


def _is_other_item(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("source_platform"), str) and "item_id" in fields and "data" in fields


def _is_reply(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("data"), dict) and bool(
        _RESULT_KEY.search(msgspec.json.encode(fields["data"]))
    )


FORMATS = [
    JsonFormat("zeeschuimer", Item, _is_item, _read_item),
    JsonFormat("zeeschuimer", OtherItem, _is_other_item, _read_other_item),
    JsonFormat("x graphql", Result, _is_result, _read_result, ("result", "legacy", "tweet", "data")),
    JsonFormat("x graphql", Reply, _is_reply, _read_reply),
]
