"""The one post schema. docs/posts.md describes each column."""

from typing import Any

import msgspec
import polars as pl

from tweetlab.text import entities

TIME = pl.Datetime("us", "UTC")
WORDS = pl.List(pl.String)
KINDS = ("post", "repost", "quote", "reply")

SCHEMA: dict[str, Any] = {
    "id": pl.String,
    "platform": pl.String,
    "created_at": TIME,
    "author_id": pl.String,
    "author": pl.String,
    "text": pl.String,
    "lang": pl.String,
    "kind": pl.String,
    "hashtags": WORDS,
    "mentions": WORDS,
    "urls": WORDS,
    "media": WORDS,
    "likes": pl.Int64,
    "reposts": pl.Int64,
    "original_id": pl.String,
    "original_author_id": pl.String,
    "original_author": pl.String,
    "reply_to_id": pl.String,
    "reply_to_author_id": pl.String,
    "reply_to_author": pl.String,
    "truncated": pl.Boolean,
    "edited_at": TIME,
    "received_at": TIME,
}


class Post(msgspec.Struct, gc=False):
    """One row, as a reader hands it over. Times are still as the service wrote them.

    Where `hashtags`, `mentions` or `urls` is None the format does not list them, and the text is searched.
    """

    id: str | None = None
    platform: str | None = None
    created_at: str | int | None = None
    author_id: str | None = None
    author: str | None = None
    text: str | None = None
    lang: str | None = None
    kind: str = "post"
    hashtags: list[str] | None = None  # with their "#"
    mentions: list[str] | None = None  # with their "@"
    urls: list[str] | None = None  # outside links only
    media: list[str] | None = None  # "photo", "video", "gif" or "audio", once an attachment
    likes: int | None = None
    reposts: int | None = None
    original_id: str | None = None  # the post that is reposted or quoted
    original_author_id: str | None = None
    original_author: str | None = None
    reply_to_id: str | None = None
    reply_to_author_id: str | None = None
    reply_to_author: str | None = None
    truncated: bool = False
    edited_at: str | None = None
    received_at: str | None = None
    extra: dict[str, Any] | None = None  # columns that only this format has
    record: int = 0  # set by the batch


def complete(frame: pl.DataFrame) -> pl.DataFrame:
    """Give a reader's frame every column of the schema, and apply the rules that all formats share.

    Columns that the schema does not know follow it, unchanged.
    """
    missing = [pl.lit(None, kind).alias(name) for name, kind in SCHEMA.items() if name not in frame]
    frame = frame.with_columns(missing).with_columns(pl.col("truncated").fill_null(False))
    if lacking := [name for name in ("hashtags", "mentions", "urls") if frame[name].has_nulls()]:
        whole_text = entities.without_clipped_end(pl.col("text"), pl.col("truncated"))
        texts = frame.select(pl.when(pl.any_horizontal(pl.col(lacking).is_null())).then(whole_text))
        found = entities.find_entities(texts.to_series())
        frame = frame.with_columns(pl.col(name).fill_null(found[name]) for name in lacking)
    return frame.with_columns(
        # Services copy the original's figures onto each repost, which would multiply them in a sum.
        pl.when(pl.col("kind").ne_missing("repost")).then(pl.col("likes", "reposts")).name.keep(),
        pl.col("media").fill_null([]),
        pl.col("text").fill_null(""),
        pl.col("kind").fill_null("post"),
        pl.col("lang").str.to_lowercase(),
        author_id=pl.coalesce("author_id", "author"),
    ).select(*SCHEMA, pl.exclude(*SCHEMA))
