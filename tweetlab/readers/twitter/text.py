"""How Twitter writes a post's text and links, in every format that it has used."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from tweetlab.readers.schema import Post

MEDIA_KINDS = {"animated_gif": "gif"}
RETWEET_PREFIX = r"^RT @(\w+): ?"

_RETWEET_PREFIX = re.compile(RETWEET_PREFIX)
_ENTITY = re.compile(r"&#?\w{1,32};")
_unescape_entity = lru_cache(maxsize=1024)(html.unescape)
PERMALINK = re.compile(
    r"https?://(?:\w+\.)?(?:twitter|x)\.com/(\w+|i/web)/status(?:es)?/(\d+)(?:/(photo|video)/\d)?",
    re.IGNORECASE,
)


class Link(msgspec.Struct, gc=False):
    url: str | None = None
    expanded_url: str | None = None


def unescape(text: str) -> str:
    """Undo HTML escapes once. Only those that end in ";" count, so "?a=1&copy=2" survives."""
    return _ENTITY.sub(lambda found: _unescape_entity(found[0]), text) if "&" in text else text


def set_text(post: Post, text: str, links: Iterable[Link] | None, media: Iterable[Link] = ()) -> None:
    """Give a post its unescaped text with expanded links, and its outside links."""
    if "&" in text:
        text = unescape(text)
    if links is not None:
        post.urls = []
        for link in links:
            target = link.expanded_url or link.url
            permalink = PERMALINK.match(target) if target and "/status" in target else None
            if permalink and permalink[1] == "i/web" and link.url and _leads_to_rest(post, text, link.url):
                text, post.truncated = text.removesuffix(link.url).rstrip(), True
            elif permalink and permalink[3]:
                post.media = post.media or [permalink[3]]
            elif target and not (permalink and post.kind == "quote" and permalink[2] == post.original_id):
                post.urls.append(target)
            text = _expand(text, link)
    for link in media:
        text = _expand(text, link)
    post.text = text


def strip_retweet_prefix(post: Post) -> None:
    """Make a repost of a post that holds only "RT @name: " and the start of the original."""
    if post.text and (prefix := _RETWEET_PREFIX.match(post.text)):
        if post.kind != "repost":
            post.kind, post.original_id, post.original_author = "repost", None, None
        post.text = post.text[prefix.end() :]
        post.original_author = post.original_author or prefix[1]
        post.truncated = post.text.endswith("…")
        for listed in (post.hashtags, post.mentions):  # X lists what is left of a tag that it cut in two
            if listed and post.text.endswith(listed[-1] + "…"):
                del listed[-1]
        if post.mentions and post.mentions[0].lower() == f"@{prefix[1].lower()}":
            del post.mentions[0]


def _leads_to_rest(post: Post, text: str, url: str) -> bool:
    return post.truncated or text.endswith(f"… {url}")


def _expand(text: str, link: Link) -> str:
    """Each use of a link is listed, so each listing expands one."""
    if not (link.url and link.expanded_url) or link.url in link.expanded_url:
        return text
    return text.replace(link.url, link.expanded_url, 1)
