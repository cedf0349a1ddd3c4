"""A folder to deposit or send: id lists and aggregates, or a pseudonymised table."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Duration, Names, Place
from tweetlab.base.errors import TweetlabError
from tweetlab.base.output import OutputFolder
from tweetlab.cache.parts import Parts
from tweetlab.cache.periods import period_of, suitable_period, time_span
from tweetlab.cache.tokens import PartTokens, Tokens
from tweetlab.sharing.export import export
from tweetlab.sharing.pseudonyms import key_path, pseudonymized
from tweetlab.sharing.spreadsheets import write_csv
from tweetlab.text.tokenizer import Tokenizer
from tweetlab.text.values import find_values, same_value

_X_ID_LIMIT = 1_500_000
_ABOUT_IDS = """`ids/` lists the posts by id, a file for each platform. Fetch them again from there, so that
deleted posts stay deleted. An id leads to its post, and so still identifies the author."""
_ABOUT_TABLE = """`posts.csv` has the posts with keyed pseudonyms in place of accounts and post ids. It is not
anonymous: a search for a post's text finds its author. Check the platform's terms before passing it on."""
# Mentions and whole links name accounts, so they are never among these.
_LISTS = ["hashtags", "emoji", "domains", "languages", "kinds"]
_ACTS = ["languages", "kinds", "timeline"]  # these say nothing of a text, so a reposter counts
_ACTOR, _GROUP = pl.coalesce("author_id", "text"), ["what", "value", "by_id"]
_COLUMNS = ["author_id", "original_author_id", "original_author", "created_at", "text", "lang", "kind"]
_COLUMNS += ["hashtags", "urls"]


def share(parts: Parts, folder: Place, table: bool, least: int, key_file: Place | None, keep: Names) -> Path:
    output = OutputFolder(folder, "share")
    output.check(["README.md"])
    output.check_apart_from(parts.audit.files_with_posts)
    key = key_path(key_file, outside=output.path) if table else None
    if key_file and not key:
        raise TweetlabError("key_file is for the pseudonyms of table=True. A list of ids has none.")
    if keep and not key:
        raise TweetlabError("keep is for the columns of table=True. A list of ids has none.")
    with output.writing() as draft:
        if key:
            export(parts := pseudonymized(parts, key, keep), f"{draft}/posts.csv")
        notes = [_ABOUT_TABLE] if key else _write_id_lists(parts, Path(draft, "ids"))
        counts = _aggregates(parts, least)
        for name, found in counts.items():
            write_csv(found.table, f"{draft}/aggregates/{name}.csv")
        left_out = ", ".join(f"{name} {found.suppressed:,}" for name, found in counts.items())
        notes.append(
            f"`aggregates/` has counts. Values that fewer than {least} accounts wrote are left out, so a"
            f" missing row is not a zero. Rows left out: {left_out}."
        )
        readme = "\n\n".join([f"# A corpus of {parts.posts:,} posts", *notes]) + "\n"
        storage.write_bytes(f"{draft}/README.md", readme.encode())
    return Path(output.path)


def _write_id_lists(parts: Parts, folder: Path) -> list[str]:
    listed = from_x = 0
    # Only an id of a known shape is listed: a table's own "id" could be anything.
    is_id = pl.col("id").str.contains(r"^(?:\d+|(?:at|https?)://\S+)$")
    for posts in parts.frames(["platform", "id"]):
        for (platform,), ids in (
            posts.drop_nulls().filter(is_id).partition_by("platform", as_dict=True).items()
        ):
            name = re.sub(r"\W+", "-", platform)[:40] + ".txt"
            folder.mkdir(exist_ok=True)
            with (folder / name).open("a", encoding="utf-8") as file:
                file.write(ids["id"].str.join("\n").item() + "\n")
            listed, from_x = listed + len(ids), from_x + len(ids) * (platform == "twitter")
    notes = [_ABOUT_IDS]
    if unlisted := parts.posts - listed:
        notes.append(f"Posts without an exact id from a known platform, and so not listed: {unlisted:,}.")
    if from_x > _X_ID_LIMIT:
        notes.append(f"X's terms allow one recipient {_X_ID_LIMIT:,} ids in 30 days. This has {from_x:,}.")
    return notes


@dataclass(frozen=True)
class Aggregate:
    table: pl.DataFrame  # value, count
    suppressed: int  # how many values were left out


def _aggregates(parts: Parts, least: int) -> dict[str, Aggregate]:
    """Each kind of count, for values that at least `least` accounts wrote; by texts where none is named."""
    period = suitable_period(time_span(parts)) if parts.has("created_at") else None
    tokens = Tokens(parts, Tokenizer(stem=False))
    totals = parts.executor.reduce(partial(_count, period, least), partial(_add, least), tokens.parts)
    results = {}
    for name in [*_LISTS, "words", "timeline"]:
        rows = (
            totals.filter(what=name)
            .group_by("value")
            .agg(pl.col("accounts").list.len().max(), pl.sum("count"))
        )
        kept = rows.filter(pl.col("accounts") >= least).select("value", "count")
        order = ["value"] if name == "timeline" else [-pl.col("count"), "value"]
        results[name] = Aggregate(kept.sort(order), len(rows) - len(kept))
    return results


def _count(period: Duration | None, least: int, tokens: PartTokens) -> pl.DataFrame:
    posts, terms = tokens.part.read(*_COLUMNS), tokens.lists().to_frame("value").with_row_index("row")
    uses = {name: find_values(posts, name).select("row", value=same_value(name)) for name in _LISTS}
    uses["words"] = terms.explode("value").filter(pl.col("value").str.contains(r"^\pL[^./_]*$"))
    if period:
        start = period_of(pl.col("created_at"), period, "UTC").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
        uses["timeline"] = posts.select(value=start).with_row_index("row").drop_nulls()
    writers, actors = posts.select(_writers()), posts.select(accounts=_ACTOR.hash(), by_id=True)
    rows = pl.concat(
        found.hstack((actors if name in _ACTS else writers)[found["row"]]).with_columns(what=pl.lit(name))
        for name, found in uses.items()
    )
    return rows.group_by(_GROUP).agg(pl.col("accounts").unique().head(least), count=pl.len().cast(pl.Int64))


def _writers() -> list[pl.Expr]:
    """A repost's words are its original's author's. One known only by handle may be one known by id too.

    So the two sorts are counted apart, and the larger count decides.
    """
    is_repost = pl.col("kind") == "repost"
    original = pl.coalesce("original_author_id", pl.col("original_author").str.to_lowercase(), "text")
    return [
        pl.when(is_repost).then(original).otherwise(_ACTOR).hash().alias("accounts"),
        (~is_repost | pl.col("original_author_id").is_not_null()).alias("by_id"),
    ]


def _add(least: int, left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    accounts = pl.col("accounts").explode().unique().head(least)
    return pl.concat([left, right]).group_by(_GROUP).agg(accounts, pl.sum("count"))
