"""What the audit says of how a table was read: which column became which, and what that lost."""

from collections.abc import Iterator

import polars as pl

from tweetlab.readers.batch import AuditNote
from tweetlab.readers.schema import SCHEMA
from tweetlab.readers.tables import cells
from tweetlab.readers.tables.columns import ADDRESSEES, FLAGS, REPLY_SIGNS, Columns, Given
from tweetlab.readers.twitter.withheld import TEXT_WITHHELD

# The columns that a user would miss, each with the other roles that it can be made from.
_SOURCES = {
    "id": [],
    "created_at": ["date", "clock", "zone"],
    "author": [],
    "author_id": [],
    "text": ["long_text", "repost_text"],
    "lang": [],
    "kind": [*FLAGS, "repost_id", "quote_id", "thread", "reply_to_id"],
    "likes": [],
    "reposts": [],
    "reply_to_id": ["referenced_id"],
    "original_id": ["repost_id", "quote_id", "referenced_id"],
}
_HOLDERS = {
    "id": ["permalink"],
    "author": ["permalink", "id"],
    "author_id": ["author", "id"],
}  # hold it inside
_UNREAD = {"created_at": "posts whose time could not be read", "id": "posts whose id has been rounded"}
_UNREAD |= {name: f"posts whose count of {name} could not be read" for name in ("likes", "reposts")}


def describe_reading(columns: Columns, given: Given, made: pl.DataFrame) -> Iterator[AuditNote]:
    """`made` is the table's first posts."""
    roles = dict(columns.roles)
    if not {"date", "clock"} <= roles.keys():
        roles = {role: name for role, name in roles.items() if role not in ("date", "clock")}
    if "created_at" not in roles:
        roles.pop("zone", None)
    for role in filter(columns.chosen.__contains__, given):
        yield AuditNote(f"{role} from {given[role]!r}", "column chosen", role)
    if columns.own:
        return
    missing = []
    for column in dict.fromkeys([*_SOURCES, *SCHEMA]):
        sources = [role for role in (column, *_SOURCES.get(column, [])) if role in roles]
        if column in columns.chosen:
            continue
        if column == "kind" and not REPLY_SIGNS & {*roles}:
            sources += filter(roles.__contains__, ADDRESSEES)
        if not sources and column in _HOLDERS and column in made and made[column].count():
            sources = [role for role in _HOLDERS[column] if role in roles][:1]
        if column in ("author", "author_id") and _is_from_address(made, column):
            sources = ["id" if made["id"].str.contains("://", literal=True).any() else "permalink"]
            sources = [role for role in sources if role in roles]
        names = " and ".join(dict.fromkeys(repr(roles[role]) for role in sources))
        if columns.guessed & {*sources}:
            text = f"{column} from {names}, a guess that columns={{{column!r}: ...}} would change"
            yield AuditNote(text, "column guessed", column)
        elif sources:
            yield AuditNote(f"{column} from {names}", "column read", column)
        elif column in _SOURCES:
            missing.append(column)
    if not {"kind", "is_repost", "repost_id"} & {*roles}:
        yield AuditNote("reposts from a leading 'RT @name', a guess", "column guessed", "kind")
    if missing:
        text = f"no column for {', '.join(missing)} (name one as in columns={{{missing[0]!r}: 'its name'}})"
        yield AuditNote(text, "columns missing", " ".join(missing))


def _is_from_address(made: pl.DataFrame, column: str) -> bool:
    """Did the platform's rules take the account from each post's address?"""
    if "author_id" not in made:
        return False
    is_status = made["author_id"].str.contains("^https://[^/]+/@").any()
    return is_status or (column == "author_id" and made["id"].str.starts_with("at://did:").any())


def describe_losses(columns: Columns, written: pl.DataFrame, made: pl.DataFrame) -> Iterator[AuditNote]:
    """The cells that could not be read. `written` has the cells of each role, and `made` their posts."""
    for role in sorted(_UNREAD.keys() & written.columns):
        is_lost = made[role].is_null()
        if "reposter_id" in written:  # the id and the time are the original's
            is_lost &= written["reposter_id"].is_null()
        if len(unread := written[role].filter(is_lost).drop_nulls()):
            yield AuditNote(_UNREAD[role], "values lost", role, len(unread), unread[0])
    if "_by_id" in written and len(unread := written["created_at"].filter(written["_by_id"])):
        text = "posts whose time could not be read, and was taken from the id"
        yield AuditNote(text, "values replaced", "created_at", len(unread), unread[0])
    if "is_repost" in columns.guessed:
        cell = pl.col("is_repost")
        if len(unread := written.filter(cells.flag(cell).is_null())["is_repost"].drop_nulls()):
            text = f"cells of {columns.roles['is_repost']!r} that are no 0 or 1, so the guess may be wrong"
            yield AuditNote(text, "values lost", "kind", len(unread), unread[0])
    if "_unworded" in written and (count := int(written["_unworded"].sum())):
        yield AuditNote(TEXT_WITHHELD, "values lost", "text", count)
    for role in sorted(columns.chosen & {"kind", *FLAGS} & {*written.columns}):
        cell = pl.col(role)
        takes_flags = role != "kind" or any(columns.roles.get(flag) == columns.roles[role] for flag in FLAGS)
        is_read = (cells.flag(cell).is_not_null() & takes_flags) | (
            cells.kind(cell).is_not_null() & (role == "kind")
        )
        if len(unread := written.filter(~is_read)[role].drop_nulls()):
            text = (
                f"columns= gives {columns.roles[role]!r} for {role}. A kind is post, repost, quote or reply,"
                " and is_repost, is_quote and is_reply take 0 and 1. Cells that hold something else"
            )
            yield AuditNote(text, "column refused", role, len(unread), unread[0])
