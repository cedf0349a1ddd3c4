"""Turn one frame of a table's rows into the schema's columns, with the table's other columns beside them."""

from collections.abc import Mapping

import polars as pl

from tweetlab.base.frames import as_text, distinct_names
from tweetlab.readers import exported
from tweetlab.readers.schema import SCHEMA, WORDS
from tweetlab.readers.tables import cells, own_exports
from tweetlab.readers.tables.cells import exact_ids, most_texts, unescaped
from tweetlab.readers.tables.columns import Columns, recognise
from tweetlab.readers.tables.dates import DateReader, id_times, near, without_zone_error
from tweetlab.readers.twitter.text import RETWEET_PREFIX

TEXTS = ("repost_text", "long_text", "text")
_IDS = ("id", "author_id", "original_id", "original_author_id", "reply_to_id", "reply_to_author_id")
_KINDS = {
    **dict.fromkeys(["repost", "retweet", "retweeted", "rt", "reblog"], "repost"),
    **dict.fromkeys(["quote", "quoted", "quote_tweet", "quote tweet"], "quote"),
    **dict.fromkeys(["reply", "replied_to"], "reply"),
    **dict.fromkeys(["post", "original", "tweet"], "post"),
}
_TWEET_ID = r"^[1-9][0-9]{8,18}$"  # fewer digits are likelier to be a row's number
_CLIPPED = r"… https://t\.co/[0-9A-Za-z]{10}$"  # the API cut longer tweets, and linked to the rest
_RETWEET_PREFIX = f"(?-u){RETWEET_PREFIX}"


def convert(
    frame: pl.DataFrame, given: Mapping[str, str | int | None], dates: DateReader, last: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A post for each row, and the cells that it was made from, by role."""
    columns = recognise(frame.columns, given)
    if columns.mark:
        frame = own_exports.unescaped(frame, columns.mark)
        columns = recognise(frame.columns, given)
    sources = {role: frame[name] for role, name in columns.roles.items()}
    written = pl.DataFrame(
        {
            role: one if columns.own and one.dtype == SCHEMA[role] else as_text(one)
            for role, one in sources.items()
        }
    )
    if columns.own:
        made = own_exports.to_posts(written, dates, last)
    else:
        written = _joined_times(written.with_columns(cells.filled(pl.exclude(TEXTS)).name.keep()))
        made = to_posts(written, columns, dates, last)
        made = made.select(name for name in SCHEMA if name in made)
    spent = {name for role, name in columns.roles.items() if columns.own or _is_spent(role, made, written)}
    others = [one for one in frame if one.name not in spent and one.name != columns.mark and one.count()]
    names = distinct_names([*SCHEMA, *(_extra_name(one.name) for one in others)])[len(SCHEMA) :]
    extras = [_extra(one, columns).alias(name) for name, one in zip(names, others, strict=True)]
    return made.hstack(extras), written


def _joined_times(written: pl.DataFrame) -> pl.DataFrame:
    """A date, a time of day and a zone may each have a column."""
    if not {"created_at", "date", "clock"}.issubset(written.columns):
        return written
    date, clock = pl.col("date").str.replace(r"[T ]00:00:00$", ""), pl.col("clock")
    pieces, apart = [date, clock], clock.str.contains(r"^\d\d?:\d\d") & ~date.str.contains(":")
    if "zone" in written:
        pieces.append(pl.col("zone").str.extract(r"^([+-]\d\d:?\d\d|[A-Z]{3,4})$"))
    else:  # another column of whole times may have the zone
        apart &= pl.col("created_at") == pl.col("date")
    joined = pl.concat_str(pieces, separator=" ", ignore_nulls=True)
    return written.with_columns(created_at=pl.when(apart).then(joined).otherwise("created_at"))


def _is_spent(role: str, made: pl.DataFrame, written: pl.DataFrame) -> bool:
    """Did a column's content go into the schema? If not, it is kept beside the schema's columns."""
    if role in ("kind", "platform", "media") or role not in SCHEMA:  # these names may be a user's own labels
        return role.startswith(("repost_", "quote_", "long_"))
    return role not in ("id", "created_at") or bool(made[role].count()) or not written[role].count()


def _extra(column: pl.Series, columns: Columns) -> pl.Series:
    """Numbers, booleans or text, so that columns of one name from several files can be put together."""
    kind = column.dtype
    if columns.mark and (marked := exported.marked_types(columns.mark).get(column.name)):
        return own_exports.restored(column, marked, DateReader(), last=True)
    if kind == pl.Boolean or (columns.own and kind in exported.TYPES.values()):
        return column
    if kind == pl.String:
        return column if columns.mark else cells.typed(column)
    number = (
        column.cast(pl.Int64 if kind.is_integer() else pl.Float64, strict=False)
        if kind.is_numeric()
        else None
    )
    return number if number is not None and number.count() == column.count() else as_text(column)


def _extra_name(name: str) -> str:
    """Names that begin with "_" are the cache's own."""
    name = name.lstrip("_") or "column"
    return f"{name}_in_file" if name.lower() in SCHEMA else name


def to_posts(table: pl.DataFrame, columns: Columns, dates: DateReader, last: bool) -> pl.DataFrame:
    """`table` has a column of text for each role that was found."""
    table = table.with_columns(_text(table, columns))
    table = table.with_columns(_ids(table))
    by_id = id_times(table["id"])
    if "created_at" in table:
        times = dates.read(table["created_at"], by_id, last)
        table = table.with_columns(created_at=without_zone_error(times, by_id))
    table = table.with_columns(platform=_platform(table, columns, by_id), kind=_kind(table))
    table = table.with_columns(_relations(table))
    table = table.with_columns(exact_ids(table[name]) for name in _IDS[1:] if name in table)
    table = table.with_columns(cells.counts(table[name]) for name in ("likes", "reposts") if name in table)
    stamps = (
        DateReader(dates.dayfirst).read(table[name]) for name in ("edited_at", "received_at") if name in table
    )
    return table.with_columns(*stamps, **_entities(table))


def _role(table: pl.DataFrame, name: str) -> pl.Expr:
    return pl.col(name) if name in table else pl.lit(None, pl.String)


def _text(table: pl.DataFrame, columns: Columns) -> pl.Series:
    """The fullest text, unescaped."""
    fuller = [cells.filled(pl.col(name)) for name in TEXTS[:-1] if name in table]
    text = table.select(pl.coalesce(*fuller, "text").alias("text")).to_series()
    if columns.family == "twarc-csv":
        text = text.str.replace_all(r"\n", "\n", literal=True)
    return unescaped(text)


def _ids(table: pl.DataFrame) -> list[pl.Series]:
    """A post's own link gives back an id that is missing or rounded."""
    text = table["text"]
    ids = exact_ids(table.get_column("id", default=text.clear(len(text))), text).alias("id")
    if "permalink" in table and ids.has_nulls():
        linked = table["permalink"].str.extract(cells.PERMALINK, 2)
        # Or else these are links that the posts share.
        if 0 < linked.count() == table["permalink"].count() and most_texts(linked, text) == 1:
            return [ids.fill_null(linked), linked.alias("linked")]
    return [ids]


def _platform(table: pl.DataFrame, columns: Columns, by_id: pl.Series) -> pl.Expr:
    """Posts of one platform are one post if their ids agree, so it is named only where ids are its own."""
    if columns.family:
        return pl.lit("twitter")
    if most_texts(table["id"], table["text"]) > 2:  # ids of accounts or threads, perhaps
        return pl.lit(None, pl.String)
    ids = pl.col("id")
    is_long = ids.str.contains(_TWEET_ID)
    if columns.speaks_of_tweets or "linked" in table:
        is_tweet = is_long
    elif "created_at" in table:
        is_tweet = is_long & (near(table["created_at"], by_id).sum() > by_id.count() / 2)
    else:
        is_tweet = is_long & (ids.str.len_bytes() >= 17)
    named = _role(table, "platform").str.to_lowercase().replace("x", "twitter")
    return (
        pl.when(named.is_not_null())
        .then(pl.when(ids.is_null() | is_long | ids.str.contains("://", literal=True)).then(named))
        .when(is_tweet)
        .then(pl.lit("twitter"))
        .when(ids.str.starts_with("at://"))
        .then(pl.lit("bluesky"))
    )


def _reference(table: pl.DataFrame, name: str) -> pl.Expr:
    """Some tools write 0 or -1 for no post."""
    cell = _role(table, name)
    return pl.when(~cell.is_in(["0", "-1", "0.0", "-1.0"])).then(cell)


def _kind(table: pl.DataFrame) -> pl.Expr:
    named = (
        _role(table, "kind").str.to_lowercase().replace_strict(_KINDS, default=None, return_dtype=pl.String)
    )

    def said(kind: str, reference: str) -> pl.Expr:
        return (
            (named == kind)
            | cells.flag(_role(table, f"is_{kind}"))
            | _reference(table, reference).is_not_null()
        )

    # "RT @name: " decides only where the table does not: people also typed it by hand.
    is_silent = named.is_null() & cells.flag(_role(table, "is_repost")).is_null() & ("repost_id" not in table)
    return (
        pl.when(said("repost", "repost_id") | (is_silent & pl.col("text").str.contains(_RETWEET_PREFIX)))
        .then(pl.lit("repost"))
        .when(said("quote", "quote_id") | ((named == "reply") & _role(table, "original_id").is_not_null()))
        .then(pl.lit("quote"))
        .when(said("reply", "reply_to_id") | (_role(table, "thread") != pl.col("id")))
        .then(pl.lit("reply"))
        .otherwise(pl.lit("post"))
    )


def _is_clipped(table: pl.DataFrame) -> pl.Expr:
    """Was the text cut to 140 characters?"""
    text = pl.col("text")
    length = text.str.len_chars()
    old_style = text.str.ends_with("...") & length.is_between(137, 140)
    is_cut_repost = text.str.starts_with("RT @") & (text.str.ends_with("…") | old_style)
    looks_cut = text.str.contains(_CLIPPED) & length.is_between(100, 142)
    said_cut = cells.flag(_role(table, "truncated")) & text.str.contains(r"…|\.\.\.")
    fuller = [cells.filled(pl.col(name)).is_not_null() for name in TEXTS[:-1] if name in table]
    return (
        is_cut_repost | (pl.coalesce(said_cut, looks_cut) & ~pl.any_horizontal(False, *fuller))
    ).fill_null(False)


def _relations(table: pl.DataFrame) -> list[pl.Expr]:
    """The text without its "RT @name: ", and the posts and accounts that a post refers to."""
    text, is_repost = pl.col("text"), pl.col("kind") == "repost"
    reposted = pl.when(is_repost).then(text)

    def original(fact: str) -> pl.Expr:
        found = pl.when(is_repost).then(_reference(table, f"repost_{fact}"))
        return pl.coalesce(
            _reference(table, f"original_{fact}"), found.otherwise(_reference(table, f"quote_{fact}"))
        )

    made = {
        "text": pl.coalesce(reposted.str.replace(_RETWEET_PREFIX, ""), text),
        "truncated": _is_clipped(table),
        "original_id": original("id").str.replace(f"{cells.PERMALINK}.*", "$2"),
        "original_author_id": original("author_id"),
        "original_author": pl.coalesce(
            cells.handle(original("author")),
            reposted.str.extract(_RETWEET_PREFIX),
            original("id").str.extract(cells.PERMALINK),
        ),
    }
    if "author" in table:
        made["author"] = cells.handle(pl.col("author"))
    # A post that only begins with a mention has an addressee, and is no reply.
    is_reply = ~is_repost & (_reference(table, "reply_to_id").is_not_null() | (pl.col("kind") == "reply"))
    for name in "reply_to_id", "reply_to_author_id", "reply_to_author":
        if name in table:
            made[name] = pl.when(is_reply).then(_reference(table, name))
    return [value.alias(name) for name, value in made.items()]


def _entities(table: pl.DataFrame) -> dict[str, pl.Expr]:
    """Null leaves them to be found in the text."""
    # Tools list a repost's tags from its clipped copy of the text, with the reposted account as a mention.
    is_own = pl.col("kind") != "repost"
    link = pl.element()
    is_inside = link.str.contains(rf"{cells.PERMALINK}/(?:photo|video)/|\.com/i/web/status/")
    listed = cells.links(pl.col("urls")).list.eval(link.filter(~is_inside))
    quoted = pl.when(pl.col("kind") == "quote").then("original_id")
    # The link to a quoted post comes last. With no outside link, a t.co link is that of an attachment.
    ends_in_quote = listed.list.last().str.extract(cells.PERMALINK, 2) == quoted
    outside = listed.list.head(listed.list.len() - ends_in_quote.fill_null(False))
    none = pl.when(pl.col("text").str.contains("//t.co/", literal=True)).then(pl.lit([], WORDS))
    made = {
        "hashtags": cells.tags(pl.when(is_own | pl.col("truncated")).then("hashtags"), "#"),
        "mentions": cells.tags(pl.when(is_own).then("mentions"), "@"),
        "urls": pl.coalesce(outside, none),
        "media": cells.media(pl.col("media")),
    }
    return {name: value for name, value in made.items() if name in table}
