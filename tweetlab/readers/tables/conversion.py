"""Turn one frame of a table's rows into the schema's columns, with the table's other columns beside them."""

from collections import Counter

import polars as pl

from tweetlab.base.frames import as_text, distinct_names
from tweetlab.readers import exported
from tweetlab.readers.schema import SCHEMA, TIME, WORDS
from tweetlab.readers.tables import cells, own_exports
from tweetlab.readers.tables.cells import exact_ids, most_texts, unescaped
from tweetlab.readers.tables.columns import ADDRESSEES, HEADER_ZONE, REPLY_SIGNS, Columns
from tweetlab.readers.tables.damage import mend
from tweetlab.readers.tables.dates import (
    DateReader,
    as_offset,
    id_times,
    is_date_only,
    near,
    without_zone_error,
)
from tweetlab.readers.tables.platforms import FEDERATED_ID, from_html, is_html, role, with_platform_rules
from tweetlab.readers.twitter.withheld import IN_SOME_COUNTRIES, WITHHELD_NOTICE

TEXTS = ("repost_text", "long_text", "text")
_WORDED = (*TEXTS, "warning", "hashtags", "author")
_IDS = ("id", "author_id", "original_id", "original_author_id", "reply_to_id", "reply_to_author_id")
_STAMPS = ("edited_at", "received_at", "indexed_at", "reposted_at")
_TWEET_ID = r"^[1-9][0-9]{8,18}$"  # fewer digits are likelier to be a row's number
_CLIPPED = r"… https://t\.co/[0-9A-Za-z]{10}$"  # the API cut longer tweets, and linked to the rest
# Tools drop the colon, part the name from its "@", or put a digest in its place.
_RETWEET_PREFIX = r"(?-u)^(?i:RT) ?@ ?([\w+/]{43}=|\w+(?:[.@-][a-z0-9]\w*)*)(?: ?: ?|[.,]\s*|\s+|$)"
_NO_ACCOUNT = ["i", "i/web", "_", "x", "twitter", "user", "anyuser"]  # any name will do in a tweet's link


def convert(
    frame: pl.DataFrame, columns: Columns, dates: DateReader, last: bool
) -> tuple[pl.DataFrame, pl.DataFrame, Counter[str]]:
    """A post for each row; the cells that it was made from, by role; and a count of each damage to them."""
    damage: Counter[str] = Counter()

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
        for name in filter(written.columns.__contains__, _WORDED):
            mended, found = mend(written[name])
            written, damage = written.with_columns(mended), damage | Counter(found)
        written = _joined_times(written.with_columns(cells.filled(pl.exclude(TEXTS)).name.keep()), columns)
        made = to_posts(written, columns, dates, last)
        written = written.with_columns(made.select(pl.selectors.starts_with("_")))
        made = made.select(name for name in SCHEMA if name in made)
    spent = {name for role, name in columns.roles.items() if columns.own or _is_spent(role, made, written)}
    others = [one for one in frame if one.name not in spent and one.name != columns.mark and one.count()]
    names = distinct_names([*SCHEMA, *(_extra_name(one.name) for one in others)])[len(SCHEMA) :]
    extras = [_extra(one, columns).alias(name) for name, one in zip(names, others, strict=True)]
    return made.hstack(extras), written, damage


def _joined_times(written: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """A date, a time of day and a zone may each have a column, and a header may name the zone."""
    if {"created_at", "date", "clock"}.issubset(written.columns):
        date, clock = pl.col("date").str.replace(r"[T ]00:00:00$", ""), pl.col("clock")
        pieces, apart = [date, clock], clock.str.contains(r"^\d\d?:\d\d") & ~date.str.contains(":")
        if "zone" in written:
            pieces.append(as_offset(pl.col("zone")))
        else:  # another column of whole times may have the zone
            apart &= (pl.col("created_at") == pl.col("date")) | (pl.col("created_at") == clock)
        joined = pl.concat_str(pieces, separator=" ", ignore_nulls=True)
        written = written.with_columns(created_at=pl.when(apart).then(joined).otherwise("created_at"))
    named = "zone" not in columns.chosen and HEADER_ZONE.search(columns.roles.get("created_at", ""))
    if "created_at" in written and (named or "zone" in written):
        time, zone = pl.col("created_at"), pl.lit(named[1]) if named else as_offset(pl.col("zone"))
        is_local = time.str.contains(r"(?i)(?:^|\d[ T,]+)\d\d?:\d\d(?::[\d.]+)?(?: ?[ap]m)?$")
        written = written.with_columns(
            created_at=pl.coalesce(pl.when(is_local).then(time + " " + zone), time)
        )
    return written


def _is_spent(role: str, made: pl.DataFrame, written: pl.DataFrame) -> bool:
    """Did a column's content go into the schema? If not, it is kept beside the schema's columns."""
    if role in ("kind", "platform", "media") or role not in SCHEMA:  # these names may be a user's own labels
        return role.startswith(("repost_", "quote_", "long_", "referenced_"))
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
    """`table` has a column of text for each role that was found.

    `_by_id` marks times from ids, `_unworded` withheld texts, and `_hidden` says why a row is no post.
    """
    table = _with_plain_text(table, columns)
    table = table.with_columns(_ids(table, columns))
    if "target" in table:
        table = _with_edges_joined(table)
    by_id = id_times(table["id"])
    if "created_at" in table:
        times = dates.read(table["created_at"], by_id, last)
        table = table.with_columns(
            created_at=without_zone_error(times, by_id),
            date_only=is_date_only(table["created_at"], times),
            _by_id=table["created_at"].is_not_null() & times.is_null() & by_id.is_not_null(),
        )
    table = table.with_columns(platform=_platform(table, columns, by_id), kind=_kind(table, columns))
    if "_by_id" in table:  # a tweet's id holds the time that its cell does not give
        table = table.with_columns(pl.col("_by_id") & pl.col("platform").eq_missing("twitter"))
        exact = pl.lit(by_id.cast(TIME).dt.truncate("1s"))
        table = table.with_columns(created_at=pl.when("_by_id").then(exact).otherwise("created_at"))
    for fact in filter(lambda fact: f"referenced_{fact}" in table, ("id", "author_id")):
        kinds = {f"original_{fact}": ["repost", "quote"], f"reply_to_{fact}": ["reply"]}
        table = table.with_columns(
            pl.coalesce(
                role(table, name), pl.when(pl.col("kind").is_in(kind)).then(f"referenced_{fact}")
            ).alias(name)
            for name, kind in kinds.items()
        )
    table = table.with_columns(_relations(table, columns))
    if table["_unworded"].any():
        table = table.with_columns(
            text=pl.when("_unworded").then(pl.lit("")).otherwise("text"),
            truncated=pl.col("truncated") | pl.col("_unworded"),
        )
    table = table.with_columns(exact_ids(table[name]) for name in _IDS[1:] if name in table)
    table = table.with_columns(cells.counts(table[name]) for name in ("likes", "reposts") if name in table)
    stamps = (DateReader(dates.dayfirst).read(table[name]) for name in _STAMPS if name in table)
    table = table.with_columns(*stamps, **_entities(table))
    ruled = with_platform_rules(table)
    return ruled.with_columns(
        table.get_column(name, default=ruled[name].clear(len(ruled)))
        for name in columns.chosen & {*ruled.columns}
    )


def _with_plain_text(table: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """Each column of text without its escapes or its HTML, whose links go to `linked_urls` and the like."""
    for name in filter(table.columns.__contains__, TEXTS):
        text = table[name]
        if columns.layout and columns.layout.escaped_lines:
            text = text.str.replace_all(r"\n", "\n", literal=True)
        plain = unescaped(text)
        if is_html(text).sum() >= max(1, text.count() / 3):  # or else somebody typed it
            body = from_html(text)
            plain = body["text"].fill_null(plain).alias(name)
            table = table.with_columns(
                pl.coalesce(pl.col(f"^linked_{one}$"), body[one]).alias(f"linked_{one}")
                for one in ("urls", "mentions")
            )
        table = table.with_columns(plain)
    if "warning" in table:
        warned = pl.concat_str("warning", "text", separator="\n\n", ignore_nulls=True).str.strip_chars()
        table = table.with_columns(text=warned)
    return table


def _with_edges_joined(table: pl.DataFrame) -> pl.DataFrame:
    """Tell each row of a post what any of them knows. Rows with an id merge later, as duplicates do."""
    post = [name for name in ("id", "author", "created_at", "text") if name in table]
    table, word = table.with_columns(kind=role(table, "kind")), pl.col("kind")
    is_telling = cells.kind(word).is_in(["repost", "quote", "reply"])
    table = table.with_columns(
        kind=word.filter(is_telling).first().over(post),
        target=pl.col("target").filter(is_telling & ~word.str.contains("(?i)^mention")).first().over(post),
        _hidden=pl.when(pl.col("id").is_null(), ~pl.struct(post).is_first_distinct()).then(pl.lit("edge")),
    )
    if "repost_id" in table and not table["repost_id"].count():  # old versions leave it empty
        table = table.drop("repost_id")
    return table.with_columns(
        pl.when(cells.kind(pl.col("kind")) == kind).then("target").alias(name)
        for kind, name in (
            ("repost", "repost_author"),
            ("quote", "quote_author"),
            ("reply", "reply_to_author"),
        )
    )


def _ids(table: pl.DataFrame, columns: Columns) -> list[pl.Series]:
    """A post's own link gives back an id that is missing or rounded, and outranks the number of a row."""
    text = table["text"]
    ids = exact_ids(table.get_column("id", default=text.clear(len(text))), text).alias("id")
    ids = ids.replace("-1", None)
    if "permalink" in table:
        linked = table["permalink"].str.extract(cells.PERMALINK, 2)
        if linked.count() and most_texts(linked, text) == 1:  # or else these are links that the posts share
            is_row_number = "id" in columns.guessed and not ids.str.contains(_TWEET_ID).any()
            ids = linked.alias("id") if is_row_number else ids.fill_null(linked)
            return [ids, (linked == ids).alias("linked")]
    return [ids]


def _platform(table: pl.DataFrame, columns: Columns, by_id: pl.Series) -> pl.Expr:
    """Posts of one platform are one post if their ids agree, so it is named only where ids are its own."""
    named = role(table, "platform").str.to_lowercase().replace("x", "twitter")
    if "platform" in columns.chosen:
        return named
    if columns.layout and columns.layout.platform:
        return pl.lit(columns.layout.platform)
    most = 1 if "id" in columns.guessed else 2
    if most_texts(table["id"], table["text"]) > most:  # ids of accounts or threads, perhaps
        return pl.lit(None, pl.String)
    ids = pl.col("id")
    is_long = ids.str.contains(_TWEET_ID)
    if "linked" in table:
        is_tweet = is_long & (pl.col("linked") | columns.speaks_of_tweets)
    elif columns.layout:  # another platform's numbers are as long
        is_tweet = pl.lit(False)
    elif columns.speaks_of_tweets:
        is_tweet = is_long
    elif "created_at" in table:
        is_tweet = is_long & (near(table["created_at"], by_id).sum() > by_id.count() / 2)
    else:
        is_tweet = is_long & (ids.str.len_bytes() >= 17)
    return (
        pl.when(named.is_not_null())
        .then(pl.when(ids.is_null() | is_long | ids.str.contains("://", literal=True)).then(named))
        .when(is_tweet)
        .then(pl.lit("twitter"))
        .when(ids.str.starts_with("at://"))
        .then(pl.lit("bluesky"))
        .when(ids.str.contains(FEDERATED_ID))
        .then(pl.lit("mastodon"))
        .when(is_long & role(table, "permalink").str.starts_with("https://truthsocial.com/"))
        .then(pl.lit("truthsocial"))
    )


def _reference(table: pl.DataFrame, name: str) -> pl.Expr:
    """Some tools write 0 or -1 for no post."""
    cell = role(table, name)
    return pl.when(~cell.is_in(["0", "-1", "0.0", "-1.0"])).then(cell)


def _kind(table: pl.DataFrame, columns: Columns) -> pl.Expr:
    named = cells.kind(role(table, "kind"))

    def said(kind: str, reference: str) -> pl.Expr:
        return (
            (named == kind)
            | (cells.flag(role(table, f"is_{kind}")) & named.ne_missing("quote"))
            | _reference(table, reference).is_not_null()
        )

    # "RT @name: " decides only where the table does not: people also typed it by hand.
    is_silent = named.is_null() & cells.flag(role(table, "is_repost")).is_null() & ("repost_id" not in table)
    can_tell = REPLY_SIGNS & {*table.columns} and not columns.chosen & {*ADDRESSEES}
    is_addressed = pl.any_horizontal(False, *(_reference(table, one).is_not_null() for one in ADDRESSEES))
    is_reply = (role(table, "thread") != pl.col("id")) | (is_addressed & named.is_null() & (not can_tell))
    return (
        pl.when(said("repost", "repost_id") | (is_silent & pl.col("text").str.contains(_RETWEET_PREFIX)))
        .then(pl.lit("repost"))
        .when(said("quote", "quote_id") | ((named == "reply") & role(table, "original_id").is_not_null()))
        .then(pl.lit("quote"))
        .when(said("reply", "reply_to_id") | is_reply)
        .then(pl.lit("reply"))
        .otherwise(pl.lit("post"))
    )


def _is_clipped(table: pl.DataFrame, text: pl.Expr) -> pl.Expr:
    """Was the text cut to 140 characters?"""
    length = text.str.len_chars()
    old_style = text.str.ends_with("...") & length.is_between(137, 140)
    is_cut_repost = text.str.contains(_RETWEET_PREFIX) & (text.str.ends_with("…") | old_style)
    looks_cut = text.str.contains(_CLIPPED) & length.is_between(100, 142)
    said_cut = cells.flag(role(table, "truncated")) & text.str.contains(r"…|\.\.\.")
    return (is_cut_repost | pl.coalesce(said_cut, looks_cut)).fill_null(False)


def _relations(table: pl.DataFrame, columns: Columns) -> list[pl.Expr]:
    """The fullest text without its "RT @name: ", and the posts and accounts that a post refers to."""
    is_repost = pl.col("kind") == "repost"
    source = pl.when(is_repost).then(cells.filled(role(table, "repost_text")))
    longer = cells.filled(role(table, "long_text"))
    text = pl.coalesce(longer, "text")
    reposted = pl.when(is_repost).then(text)
    is_clipped = _is_clipped(table, text) & source.is_null() & (longer.is_null() | is_repost)

    def original(fact: str) -> pl.Expr:
        found = pl.when(is_repost).then(_reference(table, f"repost_{fact}"))
        return pl.coalesce(
            _reference(table, f"original_{fact}"), found.otherwise(_reference(table, f"quote_{fact}"))
        )

    made = {
        "text": pl.coalesce(source, reposted.str.replace(_RETWEET_PREFIX, ""), text),
        "truncated": cells.flag(pl.col("truncated"))
        if "truncated" in columns.chosen & {*table.columns}
        else is_clipped,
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
    if "linked" in table and "author" not in columns.chosen:
        linked = pl.when("linked").then("permalink").str.extract(cells.PERMALINK)
        linked = pl.when(~linked.is_in(_NO_ACCOUNT)).then(linked)
        made["author"] = pl.coalesce(made.get("author", linked), linked)
    account = role(table, "author_id")
    if "author_id" in table or "author" in table:
        made["author_id"] = pl.coalesce(
            pl.when(~cells.is_placeholder(account)).then(account), cells.account_id(role(table, "author"))
        )
    if "lang" in table:  # Bluesky lists several
        made["lang"] = pl.coalesce(pl.col("lang").str.extract(r"""^(?:\[|c\()["']?([\w-]+)"""), "lang")
    is_notice = pl.col("text").str.contains(WITHHELD_NOTICE)
    made["_unworded"] = is_notice & pl.when(is_notice).then("text").str.contains(IN_SOME_COUNTRIES)
    made["_hidden"] = pl.coalesce(
        role(table, "_hidden"),
        pl.when(role(table, "visibility").str.to_lowercase() == "direct").then(pl.lit("direct")),
        pl.when(is_notice & ~made["_unworded"]).then(pl.lit("withheld")),
    )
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
    made = {name: value for name, value in made.items() if name in table}
    for name in "urls", "mentions":
        if f"linked_{name}" in table:
            made[name] = pl.coalesce(f"linked_{name}", *([made[name]] if name in made else []))
    return made
