"""X API v2: pages, stream messages and twarc's flattened posts, in the "tweet" and the "post" vocabulary."""

from typing import Any

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.record import JsonFormat, Record
from tweetlab.readers.schema import Post
from tweetlab.readers.twitter.text import Link, set_text, strip_retweet_prefix
from tweetlab.readers.twitter.withheld import add_unless_withheld

Id = str | int | None  # tweepy's models turn ids into numbers


class Hashtag(msgspec.Struct, gc=False):
    tag: str


class User(msgspec.Struct, gc=False):
    id: Id = None
    username: str | None = None


class Entities(msgspec.Struct, gc=False):
    hashtags: list[Hashtag] = []
    mentions: list[User] = []
    urls: list[Link] = []


class Attachments(msgspec.Struct, gc=False):
    media_keys: list[str] = []


class Metrics(msgspec.Struct, gc=False):
    like_count: int | None = None
    retweet_count: int | None = None
    repost_count: int | None = None


class Note(msgspec.Struct, gc=False):
    text: str | None = None
    entities: Entities | None = None


class Tweet(Record, gc=False):
    """A post, or a reference to one: flattening copies the post's fields into the reference."""

    id: Id = None
    id_str: Id = None
    type: str | None = None
    event_type: str | None = None
    text: str | None = None
    created_at: str | int | None = None
    lang: str | None = None
    author_id: Id = None
    author: User | None = None
    in_reply_to_user_id: Id = None
    in_reply_to_user: User | None = None
    entities: Entities | None = None
    attachments: Attachments | None = None
    public_metrics: Metrics | None = None
    note_tweet: Note | None = None
    note_post: Note | None = None
    referenced_tweets: "list[Tweet] | None" = None
    referenced_posts: "list[Tweet] | None" = None
    edit_history_tweet_ids: list[Id] | None = None
    edit_history_post_ids: list[Id] | None = None
    delete: "Deletion | None" = None


class Deletion(msgspec.Struct, gc=False):
    """An event of the compliance stream."""

    tweet: User | None = None
    post: User | None = None


class Includes(msgspec.Struct, gc=False):
    users: list[User] = []
    tweets: list[Tweet] = []
    posts: list[Tweet] = []


class Page(Record, gc=False):
    data: list[Tweet] | Tweet | None = None
    includes: Includes | None = None


# A media key begins with its kind, so the kind is known even where media were not expanded.
_MEDIA_BY_KEY = {"3": "photo", "16": "gif"}


class _Context:
    """Finds the users and posts that a post refers to, in `includes` or in the post itself."""

    def __init__(self, includes: Includes) -> None:
        self.names = {str(user.id): user.username for user in includes.users}
        self.tweets = {str(tweet.id): tweet for tweet in includes.tweets + includes.posts}

    def user(self, user_id: Id, embedded: User | None) -> tuple[str | None, str | None]:
        found = user_id or (embedded.id if embedded else None)
        name = embedded.username if embedded else None
        return (str(found), name or self.names.get(str(found))) if found else (None, name)

    def references(self, tweet: Tweet) -> dict[str | None, Tweet]:
        references = tweet.referenced_tweets or tweet.referenced_posts or ()
        return {reference.type: self.tweets.get(str(reference.id), reference) for reference in references}


_NO_CONTEXT = _Context(Includes())


def _to_post(tweet: Tweet, context: _Context) -> Post:
    author_id, author = context.user(tweet.author_id, tweet.author)
    post = Post(str(tweet.id), "twitter", tweet.created_at, author_id, author, None, tweet.lang)
    references = context.references(tweet)
    reposted = references.get("retweeted") or references.get("reposted")
    if reposted:
        body = tweet if reposted.text is None else reposted
        if quoted := context.references(body).get("quoted"):  # for its links, a repost of a quote is a quote
            post.kind, post.original_id = "quote", str(quoted.id)
        _set_body(post, body)
        _set_original(post, "repost", reposted, context)
        if body is tweet:
            strip_retweet_prefix(post)
        return post
    if metrics := tweet.public_metrics:
        post.likes = metrics.like_count
        post.reposts = metrics.retweet_count if metrics.repost_count is None else metrics.repost_count
    if parent := references.get("replied_to"):
        post.kind, post.reply_to_id = "reply", str(parent.id)
        post.reply_to_author_id, post.reply_to_author = context.user(
            tweet.in_reply_to_user_id or parent.author_id, tweet.in_reply_to_user or parent.author
        )
    if quoted := references.get("quoted"):
        _set_original(post, "quote", quoted, context)
    _set_body(post, tweet)
    if not references:  # they may not have been asked for
        strip_retweet_prefix(post)
    return post


def _set_original(post: Post, kind: str, original: Tweet, context: _Context) -> None:
    post.kind, post.original_id = kind, str(original.id)
    post.original_author_id, post.original_author = context.user(original.author_id, original.author)


def _set_body(post: Post, tweet: Tweet) -> None:
    note = tweet.note_tweet or tweet.note_post
    body = note if note and note.text else tweet
    if entities := body.entities:
        post.hashtags = ["#" + tag.tag for tag in entities.hashtags]
        post.mentions = [f"@{user.username}" for user in entities.mentions if user.username]
    if tweet.attachments:
        post.media = [
            _MEDIA_BY_KEY.get(key.partition("_")[0], "video") for key in tweet.attachments.media_keys
        ]
    set_text(post, body.text or "", entities.urls if entities else None)


def _read_tweet(tweet: Tweet, batch: Batch, context: _Context) -> bool:
    if tweet.delete and (deleted := tweet.delete.tweet or tweet.delete.post):
        batch.delete("twitter", str(deleted.id))
        return True
    if tweet.id is None or tweet.text is None:
        return False
    post = _to_post(tweet, context)
    add_unless_withheld(post, batch)
    if history := tweet.edit_history_tweet_ids or tweet.edit_history_post_ids:
        batch.supersede(post, map(str, history))
    return True


def _is_own(tweet: Tweet) -> bool:
    """Not a v1.1 tweet, a reference or a direct message."""
    return not (tweet.id_str or tweet.type or tweet.event_type)


def _read_page(page: Page, batch: Batch) -> bool:
    tweets = [page.data] if isinstance(page.data, Tweet) else page.data or []
    if not any(_is_own(tweet) and (tweet.text is not None or tweet.delete) for tweet in tweets):
        return False
    context = _Context(page.includes) if page.includes else _NO_CONTEXT
    for tweet in tweets:
        if not _read_tweet(tweet, batch, context):
            batch.reject(batch.line, "a post without its id or text")
    return True


def _is_page(fields: dict[str, Any]) -> bool:
    data = fields.get("data")
    return any(
        isinstance(item, dict) and _FOREIGN_KEYS.isdisjoint(item) and ("text" in item or "delete" in item)
        for item in (data if isinstance(data, list) else [data])
    )


_FLAT_KEYS = {
    "author_id",
    "edit_history_tweet_ids",
    "edit_history_post_ids",
    "conversation_id",
    "public_metrics",
}
_PLAIN_KEYS = {"id", "text", "created_at", "lang", "entities", "referenced_tweets", "geo", "source"}
_FOREIGN_KEYS = {"id_str", "type", "user", "event_type"}
_SNOWFLAKE_DIGITS = 17


def _is_flat(fields: dict[str, Any]) -> bool:
    if "id" not in fields or "text" not in fields or not _FOREIGN_KEYS.isdisjoint(fields):
        return False
    only_defaults = fields.keys() <= _PLAIN_KEYS and len(str(fields["id"])) >= _SNOWFLAKE_DIGITS
    return only_defaults or not _FLAT_KEYS.isdisjoint(fields)


def flat_format(name: str, includes: Includes) -> JsonFormat:
    """Posts that are each a record, outside any page."""
    context = _Context(includes)

    def read(tweet: Tweet, batch: Batch) -> bool:
        return _is_own(tweet) and _read_tweet(tweet, batch, context)

    return JsonFormat(name, Tweet, _is_flat, read, found_inside=("data", "includes", "tweets", "posts"))


PAGES = JsonFormat("x v2", Page, _is_page, _read_page)
FORMATS = [PAGES, flat_format("x v2 flattened", Includes())]
