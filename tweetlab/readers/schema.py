"""The one post schema, and the rules about posts that every reader and analysis inherits.

docs/posts.md describes each column.
"""

import datetime as dt
from typing import Any

import msgspec
import polars as pl
from xxhash import xxh3_128_hexdigest

from tweetlab.text import entities, languages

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
    "date_only": pl.Boolean,
}
EARLIEST = dt.datetime(1990, 1, 1, tzinfo=dt.UTC)  # broken clients write the year 1, or 1970
CLOCK_SKEW = dt.timedelta(seconds=5)
_ZONES_AHEAD = dt.timedelta(days=1)  # a fresh file may hold local times, and not say so
# A post is its id on its platform. An id from no known platform may be a row number, so the text must agree.
_SCOPE = pl.coalesce("platform", "text")

_TWITTER = "%a %b %d %H:%M:%S %z %Y"
_TWITTER_IN_UTC = "%b %d %H:%M:%S +0000 %Y"  # with no weekday or zone to read, Polars is seven times as fast
_RFC_3339 = "%+"
_WITHOUT_ZONE = ("%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f")
_OTHERS = ("%Y-%m-%d %H:%M:%S %z", "%a, %d %b %Y %H:%M:%S %z")  # old archives; the first search API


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
    date_only: bool = False  # `created_at` had no time of day
    extra: dict[str, Any] | None = None  # columns that only this format has
    record: int = 0  # set by the batch


def complete(frame: pl.DataFrame) -> pl.DataFrame:
    """Give a reader's frame every column of the schema, and apply the rules that all formats share.

    Columns that the schema does not know follow it, unchanged. `_impossible` has each time that was replaced.
    """
    missing = [pl.lit(None, kind).alias(name) for name, kind in SCHEMA.items() if name not in frame]
    frame = frame.with_columns(missing).with_columns(pl.col("truncated", "date_only").fill_null(False))
    if lacking := [name for name in ("hashtags", "mentions", "urls") if frame[name].has_nulls()]:
        whole_text = entities.without_clipped_end(pl.col("text"), pl.col("truncated"))
        texts = frame.select(pl.when(pl.any_horizontal(pl.col(lacking).is_null())).then(whole_text))
        found = entities.find_entities(texts.to_series())
        frame = frame.with_columns(pl.col(name).fill_null(found[name]) for name in lacking)
    return (
        _with_possible_times(frame)
        .with_columns(
            # Services copy the original's figures onto each repost, which would multiply them in a sum.
            pl.when(pl.col("kind").ne_missing("repost")).then(pl.col("likes", "reposts")).name.keep(),
            pl.col("media").fill_null([]),
            pl.col("text").fill_null(""),
            pl.col("kind").fill_null("post"),
            languages.normalized_column(frame["lang"]),
            author_id=pl.coalesce("author_id", "author"),
        )
        .select(*SCHEMA, pl.exclude(*SCHEMA))
    )


def _with_possible_times(frame: pl.DataFrame) -> pl.DataFrame:
    """A time before 1990, after the post's receipt or in the future gives way to that receipt, or to null."""
    claimed, present = pl.col("created_at"), pl.lit(dt.datetime.now(dt.UTC) + _ZONES_AHEAD, TIME)
    # Any producer can stamp a Kafka message, so a receipt may be absurd too.
    received = pl.when(pl.col("received_at").is_between(EARLIEST, present)).then("received_at")
    is_date = received == received.dt.truncate("1d")  # received at some time that day
    latest = pl.when(is_date).then(received + dt.timedelta(days=1)).otherwise(received)
    is_possible = claimed.is_between(EARLIEST, latest.fill_null(present))
    return frame.with_columns(
        received_at=received,
        created_at=pl.when(is_possible).then(claimed).otherwise(received),
        _impossible=pl.when(~is_possible).then(claimed),
    )


def key_hash(seed: int = 0) -> pl.Expr:
    """64 bits that the records of one post share. Null without an id: such a post is never a duplicate.

    Polars may change its hashes, so only the cache holds these.
    """
    return pl.when(pl.col("id").is_not_null()).then(_SCOPE.hash(2 * seed + 1) ^ pl.col("id").hash(2 * seed))


def key_text() -> pl.Expr:
    """The same identity as text that may be stored: the platform, a tab and the id.

    Where one of those is missing, a digest of the post's content stands for the id.
    """
    written = pl.concat_str(
        "text", "author_id", pl.col("created_at").dt.epoch("us"), separator="\t", ignore_nulls=True
    )
    content = pl.concat_str(_SCOPE, pl.coalesce("id", written), separator="\t")
    stand_in = pl.when(pl.col("id").is_null() | pl.col("platform").is_null()).then(content)
    name = pl.coalesce(stand_in.map_batches(_digests, pl.String), "id")
    return pl.concat_str(pl.col("platform").fill_null(""), name, separator="\t")


def _digests(texts: pl.Series) -> pl.Series:
    return pl.Series([text and xxh3_128_hexdigest(text.encode()) for text in texts], dtype=pl.String)


def parse_times(written: pl.Series) -> pl.Series:
    """Read machine-written times as UTC. One without a zone is UTC; one that fits no spelling is null."""
    times = pl.repeat(None, len(written), dtype=TIME, eager=True).alias(written.name)
    first = written.drop_nulls().first()
    likeliest = (_RFC_3339, _TWITTER_IN_UTC)[:: 1 if str(first)[:1].isdigit() else -1]
    for spelling in (*likeliest, _TWITTER, *_WITHOUT_ZONE, *_OTHERS, "%s"):
        if times.null_count() == written.null_count():
            break
        unread = pl.select(pl.when(times.is_null()).then(written)).to_series()
        times = times.fill_null(_parse(unread, spelling))
    return times


def _parse(written: pl.Series, spelling: str) -> pl.Series:
    if spelling == _TWITTER_IN_UTC:
        written = written.str.slice(4)
    if spelling != "%s":
        return written.str.to_datetime(spelling, time_unit="us", time_zone="UTC", strict=False, cache=False)
    # Since 1970 in seconds, or in milliseconds as pandas writes them. Eight digits would be a date.
    digits = written.str.extract(r"^(\d{9,10}|\d{12,13})(?:\.\d*)?$").cast(pl.Int64, strict=False)
    return pl.select(digits * pl.when(digits < 10**10).then(10**6).otherwise(10**3)).to_series().cast(TIME)
