"""The rules of Bluesky and Mastodon, which hold in a table as in their JSON. Values show the platform."""

import re

import polars as pl

from tweetlab.readers.html_text import text_and_links
from tweetlab.readers.schema import WORDS

AT_ADDRESS = r"^at://(did:[^/]+)/"
STATUS_ADDRESS = (
    r"^https?://(?<server>[^/]+)/(?:ap/)?(?:users/|@)(?<name>[^/@]+)/(?:statuses/)?(\d+)(?:/activity)?$"
)
# The id of a post on any server of the fediverse. Other software than Mastodon puts no account in it.
FEDERATED_ID = f"{STATUS_ADDRESS}|^https?://.*/(?:objects|notes)/"
_BODY = pl.Schema({"text": pl.String(), "urls": WORDS, "mentions": WORDS})
_SERVER = re.compile(r"//([^/]+)")


def is_html(text: pl.Series) -> pl.Series:
    """Servers wrap a status in paragraphs."""
    return (text.str.starts_with("<p") & text.str.strip_chars_end().str.ends_with(">")).fill_null(False)


def from_html(text: pl.Series) -> pl.DataFrame:
    """The text, outside links and mentions of the cells that are HTML, and nulls for the others."""
    # Truth Social puts nothing between a repost's account and its text.
    spaced = text.str.replace(r"^(<p>(?:<span[^>]*>)?RT .*?</a>)", "$1 ")
    rows = [
        _body(html) if is_one else (None,) * 3 for html, is_one in zip(spaced, is_html(text), strict=True)
    ]
    return pl.DataFrame(rows, _BODY, orient="row")


def _body(html: str) -> tuple[str, list[str], list[str]]:
    text, links = text_and_links(html)
    urls = [url for label, url in links if url and not label.startswith(("#", "＃", "@"))]
    mentions = [
        label if "@" in label[1:] or not (server := _SERVER.search(url)) else f"{label}@{server[1]}"
        for label, url in links
        if label.startswith("@")
    ]
    return text, urls, mentions


def with_platform_rules(posts: pl.DataFrame) -> pl.DataFrame:
    """Take from each address what it says. `posts` has a column for each role, with its times read."""
    if (posts["platform"] == "bluesky").any():
        posts = _bluesky(posts)
    link = role(posts, "permalink")  # it is the post's own if it ends in its id, and else one that it shares
    own = pl.when(link.str.extract(STATUS_ADDRESS, 3) == pl.col("id")).then(link)
    address = posts.select(pl.coalesce(own, "id")).to_series()
    if address.str.contains(STATUS_ADDRESS).any():
        posts = _mastodon(posts, address)
    return posts


def role(posts: pl.DataFrame, name: str) -> pl.Expr:
    """A role's column, which a table may lack."""
    return pl.col(name) if name in posts else pl.lit(None, pl.String)


def _bluesky(posts: pl.DataFrame) -> pl.DataFrame:
    posts = posts.with_columns(
        pl.coalesce(pl.col(address).str.extract(AT_ADDRESS), role(posts, account)).alias(account)
        for address in ("id", "reply_to_id", "original_id")
        if address in posts and (account := address.removesuffix("id") + "author_id")
    )
    if "indexed_at" in posts and "created_at" in posts:  # a client may claim any time
        earlier = pl.min_horizontal("created_at", "indexed_at")
        posts = posts.with_columns(
            created_at=pl.when(pl.col("platform") == "bluesky").then(earlier).otherwise("created_at")
        )
    if "reposter_id" not in posts:
        return posts
    reposted = {
        "id": pl.lit(None, pl.String),
        "kind": pl.lit("repost"),
        "author_id": pl.col("reposter_id"),
        "author": role(posts, "reposter"),
        "created_at": pl.col("reposted_at") if "reposted_at" in posts else pl.lit(None),
        **{f"original_{name}": role(posts, name) for name in ("id", "author_id", "author")},
        **{f"reply_to_{name}": pl.lit(None, pl.String) for name in ("id", "author_id", "author")},
    }
    return posts.with_columns(
        pl.when(pl.col("reposter_id").is_not_null()).then(value).otherwise(name).alias(name)
        for name, value in reposted.items()
        if name in posts
    )


def _mastodon(posts: pl.DataFrame, address: pl.Series) -> pl.DataFrame:
    """A server's own numbers for accounts mean nothing on another, so the address names the author."""
    server, name = (pl.lit(address).str.extract(STATUS_ADDRESS, group) for group in (1, 2))
    name = pl.when(~name.str.contains(r"^\d+$")).then(name)  # new servers put a number there
    is_boost = pl.col("id").str.ends_with("/activity")
    return posts.with_columns(
        author_id=pl.coalesce("https://" + server + "/@" + name, role(posts, "author_id")),
        author=pl.coalesce(name + "@" + server, role(posts, "author")),
        kind=pl.when(is_boost).then(pl.lit("repost")).otherwise("kind"),
    )
