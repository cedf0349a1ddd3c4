"""Where a table's header is and what its columns mean, by the names that tools give them or by `columns=`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from tweetlab.base.arguments import as_switch, check_choice
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import distinct_names
from tweetlab.readers.exported import MARK
from tweetlab.readers.schema import SCHEMA

# For each role its names, best first. A role is a column of the schema, or a fact that one is made from.
_NAMES = {
    "text": "full_text text tweet_text tweet raw_content content body post_text original_tweet tweet_content"
    " tweet_body status_text sentiment_text rendered_content record.text tweets message post",
    "id": "id_str tweet_id status_id twitter_id post_id id uri",
    "created_at": "timestamp_utc unix_timestamp created_at tweet_created_at tweet_created tweet_time"
    " tweet_timestamp datetime timestamp date_created created created_utc tweet_date publish_date"
    " published_at posted_at post_date tweet_at utc date time",
    "author_id": "author_id user.id_str user_id from_user_id_str from_user_id external_author_id",
    "author": "screen_name user_screen_name author.username user.username author_handle handle from_user_name"
    " from_user username author user author_name name",
    "lang": "lang language tweet_language language_guess iso_language_code",
    "hashtags": "hashtags entities.hashtags",
    "mentions": "mentions entities.mentions mentions_screen_name mentioned_names",
    "urls": "urls_expanded_url expanded_urls urls_expanded urls entities.urls links outlinks",
    "media": "media_types attachments.media_keys ext_media_url media_urls photos images media",
    "likes": "likes like_count likes_count favorite_count favourite_count favorites favourites nlikes"
    " public_metrics.like_count",
    "reposts": "reposts repost_count retweet_count retweets_count retweets nretweets"
    " public_metrics.retweet_count",
    "reply_to_id": "reply_to_id in_reply_to_status_id_str in_reply_to_status_id reply_to_status_id"
    " in_reply_to_tweet_id referenced_tweets.replied_to.id to_tweetid replied_tweet_id reply_to_sid",
    "reply_to_author_id": "reply_to_author_id in_reply_to_user_id_str in_reply_to_user_id reply_to_user_id"
    " to_userid reply_to_uid",
    "reply_to_author": "reply_to_author in_reply_to_screen_name in_reply_to_username reply_to_screen_name"
    " to_username replied_user reply_to_sn",
    "original_id": "original_id retweet_or_quote_id",
    "original_author_id": "original_author_id retweet_or_quote_user_id",
    "original_author": "original_author retweet_or_quote_screen_name",
    "truncated": "truncated",
    "edited_at": "edited_at",
    "received_at": "received_at",
    "platform": "platform",
    "kind": "kind tweet_type post_type type",
    "is_repost": "is_retweet is_repost",
    "is_quote": "is_quote is_quote_tweet is_quote_status",
    "is_reply": "is_reply",
    "repost_id": "retweeted_status.id_str retweeted_status_id retweet_status_id retweeted_id retweet_tweetid"
    " referenced_tweets.retweeted.id retweeted_tweet_id retweet_id",
    "repost_author_id": "retweeted_status.user.id_str retweeted_status_user_id retweeted_user_id"
    " retweet_user_id",
    "repost_author": "retweeted_status.user.screen_name retweeted_username retweet_screen_name"
    " retweeted_user",
    "repost_text": "retweeted_status.extended_tweet.full_text retweeted_status.full_text retweet_text",
    "long_text": "extended_tweet.full_text note_tweet.text",
    "quote_id": "quoted_status_id_str quoted_status_id referenced_tweets.quoted.id quoted_id quoted_tweet_id"
    " quoted_tweet_tweetid quote_url",
    "quote_author_id": "quoted_status.user.id_str quoted_user_id",
    "quote_author": "quoted_status.user.screen_name quoted_username quoted_screen_name quoted_user"
    " quote_author",
    "permalink": "tweet_url status_url tweet_permalink permalink tweet_link link url",
    "date": "date tweet_date",
    "clock": "time tweet_time",
    "zone": "timezone",
}
_PRIVATE = {"senderid", "recipientid", "senderscreenname", "recipientscreenname"}
_OWN = {"platform", "kind", "original_id", "reply_to_id", "truncated"}
SEARCHED_ROWS = 30
MAX_COLUMNS = 5_000
_SENTIMENT140 = ["sentiment", "tweet_id", "date", "query", "user", "text"]
_SENTIMENT140_ROW = re.compile(r"[024]\t\d+\t\w{3} \w{3} \d\d [\d:]{8} \w{3} \d{4}\t")


@dataclass(frozen=True)
class Family:
    """A tool that writes tweets, known by columns that only it has."""

    name: str
    signature: str
    roles: Mapping[str, str | None] = field(default_factory=dict)  # where the usual names would mislead


_FAMILIES = [
    Family("twarc-csv", "conversation_id author.username"),
    Family("twarc json2csv", "tweet_url parsed_created_at"),
    Family("rtweet", "status_id screen_name is_retweet"),
    Family(
        "twint",
        "conversation_id tweet cashtags",
        {"is_repost": "retweet", "mentions": None, "thread": "conversation_id"},
    ),
    Family("4cat", "thread_id body is_retweet"),
    Family("tcat", "from_user_name time created_at", {"created_at": "time"}),
    Family("x archive csv", "tweet_id retweeted_status_timestamp"),
    Family("twitwi", "timestamp_utc local_time user_screen_name"),
]


@dataclass(frozen=True)
class Columns:
    """How one table is to be read."""

    roles: Mapping[str, str]  # the column for each role that the table has
    chosen: frozenset[str]  # the roles that `columns=` settled
    family: str | None
    own: bool  # tweetlab made it, so that its columns hold what the schema does
    mark: str | None
    speaks_of_tweets: bool


@lru_cache(maxsize=1 << 14)
def fold(name: str) -> str:
    """A column's name without its case, spaces and punctuation.

    >>> fold("Tweet ID") == fold("tweet_id")
    True
    """
    return re.sub(r"[\W_]+", "", name.casefold())


_FOLDED = {role: [fold(name) for name in names.split()] for role, names in _NAMES.items()}


def recognise(header: Sequence[str], given: Mapping[str, str | int | None]) -> Columns:
    """Give each role its column. `given` is the user's `columns=`, and counts where the table has them."""
    # Of "username" and "user_name", the shorter is the handle.
    names = {fold(name): name for name in sorted(header, key=len)[::-1]}
    mark = next((name for name in header if name.lower().startswith(MARK)), None)
    own = bool(mark) or _OWN.issubset(header)
    family = next(
        (f for f in _FAMILIES if not own and names.keys() >= set(map(fold, f.signature.split()))), None
    )
    usual = {role: [fold(role)] for role in SCHEMA} if own else _FOLDED
    found = {role: next((names[n] for n in known if n in names), None) for role, known in usual.items()}
    if family:
        found |= {role: name and names.get(fold(name)) for role, name in family.roles.items()}
    if not own and _PRIVATE & names.keys():  # direct messages
        found["text"] = None
    chosen = {role: _column(name, header, names) for role, name in given.items()}
    chosen = {role: name for role, name in chosen.items() if name or given[role] is None}
    found = {role: name for role, name in found.items() if name not in chosen.values() or role == "date"}
    if "text" in chosen:
        found["long_text"] = found["repost_text"] = None
    if "created_at" in chosen and chosen["created_at"] != found.get("date"):
        found["date"] = None
    return Columns(
        {role: name for role, name in (found | chosen).items() if name},
        frozenset(chosen),
        "tweetlab" if own else family and family.name,  # type: ignore[arg-type]
        own,
        mark,
        any(re.search("tweet|twitter|screenname|idstr|statusid", name) for name in names),
    )


def _column(wanted: str | int | None, header: Sequence[str], names: Mapping[str, str]) -> str | None:
    if wanted is None or wanted in header:
        return wanted  # type: ignore[return-value]
    if isinstance(wanted, int):
        return str(wanted) if str(wanted) in header else None
    return names.get(fold(wanted)) if fold(wanted) else None


class Header(NamedTuple):
    names: list[str]
    rows: int  # that come before the data, the header included
    known: int  # how many of its columns have a role


def find_header(rows: Sequence[Sequence[str]], given: Mapping[str, str | int | None]) -> Header | None:
    """The row that names a text column and the most others. Titles and notes may stand above it."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    first = next((place for place, count in enumerate(filled) if count), None)
    if first is None:
        return None
    found = []
    for place, row in enumerate(rows[:SEARCHED_ROWS]):
        known = _known(names := column_names(row), given)
        # One known name proves little: a codebook has a row that begins with "text".
        under_title = filled[place] > max(filled[:place], default=0) or not any(filled[place - 1 : place])
        if known > 1 or (known and under_title):
            found.append(Header(names, place + 1, known))
    if found and not any(isinstance(name, int) for name in given.values()):  # numbers mean no header
        return max(found, key=lambda header: (header.known, filled[header.rows - 1]))
    names = [str(place) for place in range(len(rows[first]))]
    if not _known(names, given) and len(names) == 6 and _SENTIMENT140_ROW.match("\t".join(rows[first])):
        names = _SENTIMENT140
    return Header(names, first, known) if (known := _known(names, given)) else None


def column_names(row: Sequence[str]) -> list[str]:
    """A name for each column, distinct and never empty."""
    if len(row) > MAX_COLUMNS:
        raise ValueError(f"a row is over the limit of {MAX_COLUMNS:,} columns")
    return distinct_names(cell.strip() or f"column_{place}" for place, cell in enumerate(row, 1))


def describe_lack(names: Sequence[str]) -> str:
    """Why a table holds no posts."""
    listed = ", ".join(name.strip()[:30] for name in names[:12]) + ", ..." * (len(names) > 12)
    return (
        f"a table with no column of posts' text among {listed}; name one with columns={{'text': 'its name'}}"
    )


def _known(names: Sequence[str], given: Mapping[str, str | int | None]) -> int:
    roles = recognise(names, given).roles
    return len(set(roles.values())) if "text" in roles else 0


def table_options(columns: Mapping[str, str | int | None] | None, dayfirst: bool | None) -> dict[str, Any]:
    """Check them, and put them in the one form that readers and the cache's key expect.

    >>> table_options({"Message": "text"}, None)
    {'columns': {'text': 'Message'}}
    """
    options: dict[str, Any] = {} if dayfirst is None else {"dayfirst": as_switch("dayfirst", dayfirst)}
    if columns is None:
        return options
    if not isinstance(columns, Mapping) or not all(isinstance(n, str | int | None) for n in columns.values()):
        raise TweetlabError(f"columns={columns!r:.60} is not like {{'text': 'Message', 'author': 'Who'}}.")
    if columns.keys() - SCHEMA and SCHEMA.keys() >= set(columns.values()):  # the order of pandas' rename
        columns = {str(role): name for name, role in columns.items()}
    for role in columns:
        check_choice("a key of columns", role, SCHEMA)
    return options | ({"columns": dict(sorted(columns.items()))} if columns else {})
