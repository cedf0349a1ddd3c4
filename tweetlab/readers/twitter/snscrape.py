"""Tweets as snscrape saved them in each of its versions, and as twscrape still does."""

from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from tweetlab.readers.batch import Batch
from tweetlab.readers.record import JsonFormat, Record
from tweetlab.readers.twitter import v1 as v1
from tweetlab.readers.twitter.text import Link


class User(msgspec.Struct, gc=False):
    id: v1.Id | float = None
    id_str: v1.Id = None
    username: str | None = None


class TextLink(msgspec.Struct, gc=False):
    url: str | None = None
    tcourl: str | None = None


class Medium(msgspec.Struct, gc=False):
    """Early versions name its `type`, and later ones its class."""

    type: str | None = None
    class_name: str = msgspec.field(default="Photo", name="_type")


class MediaByKind(msgspec.Struct, gc=False):
    photos: list[msgspec.Raw] = []
    videos: list[msgspec.Raw] = []
    animated: list[msgspec.Raw] = []


class EditState(msgspec.Struct, gc=False, rename="camel"):
    edit_tweet_ids: list[str | int] = []


class Tweet(Record, gc=False):
    """A list is null where the tweet has none, and absent where the version did not save it."""

    id: v1.Id | float = None
    id_str: v1.Id = None
    date: str | int | None = None
    content: str | None = None
    rawContent: str | None = None
    conversationId: v1.Id | float = None
    url: str | None = None
    lang: str | None = None
    user: User | None = None
    username: str | None = None
    likeCount: int | None = None
    retweetCount: int | None = None
    hashtags: list[str] | None | UnsetType = UNSET
    mentionedUsers: list[User] | None | UnsetType = UNSET
    links: list[TextLink] | None = None
    outlinks: list[str] | None = None
    tcooutlinks: list[str] | None = None
    media: list[Medium] | MediaByKind | None = None
    retweetedTweet: "Tweet | None" = None
    quotedTweet: "Tweet | None" = None
    inReplyToTweetId: v1.Id = None
    inReplyToUser: User | None = None
    editState: EditState | None = None
    editControl: v1.EditHistory | None = None


def _to_v1(tweet: Tweet) -> v1.Tweet:
    parent = _user(tweet.inReplyToUser)
    found = v1.Tweet(
        id=tweet.id,
        id_str=tweet.id_str,
        created_at=tweet.date,
        full_text=tweet.content if tweet.rawContent is None else tweet.rawContent,
        lang=tweet.lang,
        user=_user(tweet.user or User(username=tweet.username)),
        entities=_entities(tweet),
        favorite_count=tweet.likeCount,
        retweet_count=tweet.retweetCount,
        in_reply_to_status_id=tweet.inReplyToTweetId,
        in_reply_to_user_id_str=v1.exact_id(parent),
        in_reply_to_screen_name=parent.screen_name,
        edit_history=v1.EditHistory(tweet.editState.edit_tweet_ids) if tweet.editState else tweet.editControl,
    )
    if tweet.retweetedTweet:
        found.retweeted_status = _to_v1(tweet.retweetedTweet)
    if quoted := tweet.quotedTweet:
        found.quoted_status = v1.Quoted(quoted.id, quoted.id_str, _user(quoted.user))
        found.quoted_status_id_str = v1.exact_id(found.quoted_status)
    return found


def _user(user: User | None) -> v1.User:
    return v1.User(user.id, user.id_str, user.username) if user else v1.User()


def _entities(tweet: Tweet) -> v1.Entities:
    entities = v1.Entities(media=[v1.Media(type=kind) for kind in _media_kinds(tweet.media or [])])
    if tweet.hashtags is not UNSET:
        entities.hashtags = [v1.Hashtag(tag) for tag in tweet.hashtags or ()]
    if tweet.mentionedUsers is not UNSET:
        entities.user_mentions = [v1.Mention(u.username) for u in tweet.mentionedUsers or () if u.username]
    if tweet.links:
        entities.urls = [Link(link.tcourl, link.url) for link in tweet.links]
    else:
        short = iter(tweet.tcooutlinks or ())
        entities.urls = [Link(next(short, None), url) for url in tweet.outlinks or ()]
    return entities


def _media_kinds(media: list[Medium] | MediaByKind) -> list[str]:
    if isinstance(media, MediaByKind):
        return ["photo"] * len(media.photos) + ["video"] * len(media.videos) + ["gif"] * len(media.animated)
    return [medium.type or medium.class_name.rpartition(".")[2].lower() for medium in media]


def _read(tweet: Tweet, batch: Batch) -> bool:
    return _is_from_twitter(tweet.conversationId, tweet.url) and v1.read_tweet(_to_v1(tweet), batch)


def _is_from_twitter(conversation: object, url: object) -> bool:
    """snscrape saves other sites' posts too, with the same names for their text and date."""
    return conversation is not None or "/status/" in str(url)


def _is_tweet(fields: dict[str, Any]) -> bool:
    has_text = "rawContent" in fields or "content" in fields or "renderedContent" in fields
    return has_text and "date" in fields and _is_from_twitter(fields.get("conversationId"), fields.get("url"))


FORMATS = [JsonFormat("snscrape", Tweet, _is_tweet, _read, ("retweetedTweet", "quotedTweet"))]
