"""Twitter API v1.1: tweets, the stream's notices, and search replies."""

import html
import re
from typing import Any

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.record import JsonFormat, Record
from tweetlab.readers.schema import Post
from tweetlab.readers.twitter.text import MEDIA_KINDS, Link, set_text, strip_retweet_prefix
from tweetlab.readers.twitter.withheld import add_unless_withheld

Id = str | int | None
_LEADING_MENTIONS = re.compile(r"(?:@\w+ )*+")


class Hashtag(msgspec.Struct, gc=False):
    text: str


class User(msgspec.Struct, gc=False):
    id: Id | float = None
    id_str: Id = None
    screen_name: str | None = None


class Mention(msgspec.Struct, gc=False):
    screen_name: str
    id_str: Id = None


class Media(Link, gc=False):
    type: str = "photo"


class Entities(msgspec.Struct, gc=False):
    hashtags: list[Hashtag] | None = None
    user_mentions: list[Mention] | None = None
    urls: list[Link] | None = None
    media: list[Media] | None = None


class Body(Record, gc=False):
    """The fields that a tweet shares with its `extended_tweet`."""

    text: str | None = None
    full_text: str | None = None
    entities: Entities | None = None
    extended_entities: Entities | None = None


class Original(Body, gc=False):
    """A tweet as another embeds it."""

    id: Id | float = None
    id_str: Id = None
    user: User | None = None
    truncated: bool | None = None
    extended_tweet: Body | None = None
    quoted_status_id_str: Id = None


class Quoted(msgspec.Struct, gc=False):
    id: Id | float = None
    id_str: Id = None
    user: User | None = None


class Deleted(msgspec.Struct, gc=False):
    status: Quoted | None = None


class EditHistory(msgspec.Struct, gc=False):
    edit_tweet_ids: list[str | int] = []


class Tweet(Original, gc=False):
    created_at: str | int | None = None
    lang: str | None = None
    favorite_count: int | None = None
    retweet_count: int | None = None
    retweeted_status: Original | None = None
    quoted_status: Quoted | None = None
    in_reply_to_status_id: Id = None
    in_reply_to_status_id_str: Id = None
    in_reply_to_user_id_str: Id = None
    in_reply_to_screen_name: str | None = None
    edit_history: EditHistory | None = None
    delete: Deleted | None = None
    sender_id: Id = None  # of a direct message


class SearchReply(Record, gc=False):
    statuses: list[Tweet] | None = None
    results: list[Tweet] | None = None  # premium search


_NO_USER, _NO_ENTITIES = User(), Entities()


def exact_id(holder: Original | Quoted | User) -> str | None:
    """`id_str`, since JavaScript rounds `id`. A large number with a decimal point has been rounded."""
    found = holder.id_str or holder.id
    if type(found) is str:
        return found
    if type(found) is float:
        return str(int(found)) if abs(found) < 2**53 else None
    return None if found is None else str(found)


def to_post(tweet: Tweet) -> Post:
    user = tweet.user or _NO_USER
    post = Post(
        exact_id(tweet), "twitter", tweet.created_at, exact_id(user), user.screen_name, None, tweet.lang
    )
    if original := tweet.retweeted_status:
        # For its links, a repost of a quote is a quote.
        post.kind, post.original_id = "quote", _text_or_none(original.quoted_status_id_str)
        set_body(post, original)
        _set_original(post, "repost", original)
        return post
    post.likes, post.reposts = tweet.favorite_count, tweet.retweet_count
    if parent := tweet.in_reply_to_status_id_str or tweet.in_reply_to_status_id:
        post.kind, post.reply_to_id = "reply", str(parent)
        post.reply_to_author_id = _text_or_none(tweet.in_reply_to_user_id_str)
        post.reply_to_author = tweet.in_reply_to_screen_name
    if tweet.quoted_status:
        _set_original(post, "quote", tweet.quoted_status)
    elif tweet.quoted_status_id_str:
        post.kind, post.original_id = "quote", str(tweet.quoted_status_id_str)
    set_body(post, tweet)
    return post


def set_body(post: Post, tweet: Original) -> None:
    """Take the fullest text that the tweet has, with the entities that belong to that text."""
    body = tweet.extended_tweet or tweet
    entities = body.entities or _NO_ENTITIES
    post.truncated = bool(tweet.truncated) and not body.full_text
    if entities.hashtags is not None:
        post.hashtags = ["#" + tag.text for tag in entities.hashtags] if entities.hashtags else []
    if (mentions := entities.user_mentions) is not None:
        post.mentions = ["@" + user.screen_name for user in mentions] if mentions else []
    if media := (body.extended_entities or entities).media:
        post.media = [MEDIA_KINDS.get(item.type, item.type) for item in media]
    set_text(post, body.full_text or body.text or tweet.text or "", entities.urls, media or ())


def repost_by_prefix(post: Post, tweet: Tweet) -> None:
    """For a source that marks a retweet by its "RT @name: " alone."""
    strip_retweet_prefix(post)
    if post.kind == "repost" and post.original_author:
        post.original_author_id = post.original_author_id or id_of_handle(tweet, post.original_author)


def id_of_handle(tweet: Tweet, handle: str) -> str | None:
    """The id of the tweet's author or of an account that it mentions. One that is gone has the id -1."""
    mentions = (tweet.entities or _NO_ENTITIES).user_mentions or ()
    accounts: list[User | Mention] = [tweet.user or _NO_USER, *mentions]
    named = (str(account.id_str) for account in accounts if account.screen_name == handle)
    return next((found for found in named if found.isdigit()), None)


def add_post(post: Post, tweet: Tweet, batch: Batch) -> None:
    add_unless_withheld(post, batch)
    if tweet.edit_history:
        batch.supersede(post, map(str, tweet.edit_history.edit_tweet_ids))


def _set_original(post: Post, kind: str, original: Original | Quoted) -> None:
    user = original.user or _NO_USER
    post.kind, post.original_id = kind, exact_id(original)
    post.original_author_id, post.original_author = exact_id(user), user.screen_name


def _text_or_none(value: Id) -> str | None:
    return str(value) if value else None


def read_tweet(tweet: Tweet, batch: Batch) -> bool:
    has_text = tweet.text is not None or tweet.full_text is not None or tweet.extended_tweet is not None
    if has_text and (tweet.user or (tweet.id_str and not tweet.sender_id)):
        add_post(to_post(tweet), tweet, batch)
    elif tweet.delete and tweet.delete.status and (deleted := exact_id(tweet.delete.status)):
        batch.delete("twitter", deleted)
    elif tweet.delete:  # of a like or a direct message
        batch.skip()
    else:
        return False
    return True


def _read_search_reply(reply: SearchReply, batch: Batch) -> bool:
    tweets = reply.results if reply.statuses is None else reply.statuses
    if not tweets or not any(tweet.user or tweet.id_str for tweet in tweets):
        return False
    for tweet in tweets:
        if not read_tweet(tweet, batch):
            batch.reject(batch.line, "a post without its id or text")
    return True


def _is_tweet(fields: dict[str, Any]) -> bool:
    if isinstance(fields.get("delete"), dict):
        return True
    has_text = "text" in fields or "full_text" in fields or "extended_tweet" in fields
    user = fields.get("user")
    if isinstance(user, dict):  # a tweet that has lost its text is still a tweet, to be rejected
        return has_text or ("screen_name" in user and "created_at" in fields)
    return has_text and "id_str" in fields and "sender_id" not in fields  # not a direct message


def _is_search_reply(fields: dict[str, Any]) -> bool:
    tweets = fields.get("statuses", fields.get("results"))
    return isinstance(tweets, list) and any(isinstance(item, dict) and _is_tweet(item) for item in tweets)


FORMATS = [
    JsonFormat("twitter v1.1", Tweet, _is_tweet, read_tweet, ("retweeted_status", "quoted_status", "status")),
    JsonFormat("twitter v1.1 search", SearchReply, _is_search_reply, _read_search_reply),
]


def attach_note(tweet: Original, text: str, entities: Entities) -> None:
    """Make a note the tweet's text. A note is not escaped, and omits the names that a reply begins with."""
    names, typed = _leading_names(tweet.full_text or ""), _leading_names(text)
    omitted = names[: max(0, len(names) - len(typed))]
    if entities.user_mentions is not None:
        entities.user_mentions[:0] = [Mention(name[1:]) for name in omitted]
    tweet.extended_tweet = Body(
        full_text=" ".join([*omitted, html.escape(text, quote=False)]),
        entities=entities,
        extended_entities=tweet.extended_entities or tweet.entities,
    )


def _leading_names(text: str) -> list[str]:
    return _LEADING_MENTIONS.findall(text[:2000])[0].split()
