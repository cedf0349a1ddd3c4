"""Gnip's activity streams, which PowerTrack and the enterprise search delivered."""

import re
from typing import Any

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.record import JsonFormat, Record
from tweetlab.readers.twitter import v1 as v1

_PARENT = re.compile(r"/(\w+)/statuses/(\d+)")


class Actor(msgspec.Struct, gc=False):
    id: str | None = None
    preferredUsername: str | None = None


class Parent(msgspec.Struct, gc=False):
    link: str = ""


class Activity(Record, gc=False):
    id: str | None = None  # "tag:search.twitter.com,2005:" and the tweet's id
    verb: str | None = None
    postedTime: str | int | None = None
    actor: Actor | None = None
    body: str | None = None
    twitter_lang: str | None = None
    twitter_entities: v1.Entities | None = None
    twitter_extended_entities: v1.Entities | None = None
    favoritesCount: int | None = None
    retweetCount: int | None = None
    inReplyTo: Parent | None = None
    edit_history: v1.EditHistory | None = None
    long_object: "Activity | None" = None
    object: "Activity | None" = None  # what is shared or deleted
    twitter_quoted_status: "Activity | None" = None


class SearchReply(Record, gc=False):
    results: list[Activity] = []


def _to_v1(activity: Activity) -> v1.Tweet:
    body, actor = activity.long_object or activity, activity.actor or Actor()
    tweet = v1.Tweet(
        id_str=_number(activity.id),
        created_at=activity.postedTime,
        user=v1.User(None, _number(actor.id), actor.preferredUsername),
        text=body.body,
        entities=body.twitter_entities,
        extended_entities=body.twitter_extended_entities,
        lang=activity.twitter_lang,
        favorite_count=activity.favoritesCount,
        retweet_count=activity.retweetCount,
        edit_history=activity.edit_history,
    )
    if activity.twitter_quoted_status:
        quoted = _to_v1(activity.twitter_quoted_status)
        tweet.quoted_status = v1.Quoted(None, quoted.id_str, quoted.user)
        tweet.quoted_status_id_str = quoted.id_str
    if activity.verb == "share" and activity.object and activity.object.body is not None:
        original = tweet.retweeted_status = _to_v1(activity.object)
        original.quoted_status_id_str = original.quoted_status_id_str or tweet.quoted_status_id_str
    if activity.inReplyTo and (parent := _PARENT.search(activity.inReplyTo.link)):
        tweet.in_reply_to_screen_name, tweet.in_reply_to_status_id = parent.groups()
        tweet.in_reply_to_user_id_str = v1.id_of_handle(tweet, parent[1])
    return tweet


def _number(name: str | None) -> str | None:
    return name.rpartition(":")[2] if name else None


def _read_activity(activity: Activity, batch: Batch) -> bool:
    if activity.verb == "delete" and (deleted := _number((activity.object or activity).id)):
        batch.delete("twitter", deleted)
        return True
    return activity.verb in ("post", "share") and v1.read_tweet(_to_v1(activity), batch)


def _read_search_reply(reply: SearchReply, batch: Batch) -> bool:
    if not any(activity.verb for activity in reply.results):
        return False
    for activity in reply.results:
        if not _read_activity(activity, batch):
            batch.reject(batch.line, "a post without its id or text")
    return True


def _is_activity(fields: Any) -> bool:
    if not (isinstance(fields, dict) and fields.get("verb") in ("post", "share", "delete")):
        return False
    return "search.twitter.com" in f"{fields.get('id')} {fields.get('object')}"


def _is_search_reply(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("results"), list) and any(map(_is_activity, fields["results"]))


FORMATS = [
    JsonFormat("gnip", Activity, _is_activity, _read_activity, ("object", "twitter_quoted_status")),
    JsonFormat("gnip", SearchReply, _is_search_reply, _read_search_reply),
]
