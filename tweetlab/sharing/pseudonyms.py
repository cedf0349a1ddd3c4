"""A copy of a corpus in which no account is named, so that nothing made from it names one either."""

import base64
import contextlib
import hashlib
import hmac
import os
import re
import secrets
import tempfile
import unicodedata
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from pathlib import Path
from urllib.parse import unquote

import msgspec
import platformdirs
import polars as pl
import regex

from tweetlab.base import storage
from tweetlab.base.arguments import Names, Place, as_names
from tweetlab.base.errors import TweetlabError
from tweetlab.base.settings import KEY_SETTING, place_setting
from tweetlab.cache.audit import Audit
from tweetlab.cache.catalog import Catalog, Receipt
from tweetlab.cache.folder import digest
from tweetlab.cache.parts import Part, Parts
from tweetlab.cache.writer import write_part
from tweetlab.readers.schema import SCHEMA, WORDS
from tweetlab.text.rules import scan

_AUTHORS = ["author_id", "author", "original_author_id", "original_author"]
_ACCOUNTS = [*_AUTHORS, "reply_to_author_id", "reply_to_author"]
_POSTS = ["id", "original_id", "reply_to_id"]
_POSTS_A_SECOND = 25_000
_SHORTEST = 16
_MARKS = "".join(sign for sign in map(chr, range(0x2000)) if unicodedata.category(sign)[0] == "M")
_NAMING = re.compile(
    rf"""(?P<link> (?:https?|at)://\S+ | (?<![\w.@-]) (?! (?<=\#) \w++ \. [a-z]++ (?![./]\w) )
        (?:[a-z0-9-]++\.)++ [a-z]{{2,}}+ (?![\w@]) (?:/\S*)? )
    | (?P<email> (?<![\wÀ-ɏ.+-]) [\wÀ-ɏ.+-]++ @ (?:[\w-]++\.)++ [a-z]{{2,}}+ (?![\w@]) )
    | [@＠] (?P<mention> (?u: \w [\w{_MARKS}.-]{{0,255}}+ (?:@[\w.-]{{1,255}}+)? ) )
    | (?<![\w/]) (?P<sign> /?u/ ) (?P<redditor> [\w-]{{3,}}+ )
    | (?P<did> did:\w+:[\w.-]*\w )
    | (?P<word> (?<![\w#]) \w++ :? )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_WORD_BEYOND_ASCII = regex.compile(r"(?<![\w#])[A-Za-z0-9_]*+\w++:?")
_LINK = re.compile(r"(\w+://)?([^/?#]*)(.*?)([.,;:!?)\]\"'”’…]*)", re.DOTALL)
# Nearly every page of these sites is one person's, or leads to one.
_SOCIAL_SITE = (
    r"(?<![\w-])(?:t\.co|(?:twitter|x|twimg|twitpic|twitlonger|instagram|facebook|tiktok|threads|linkedin|snapchat"
    r"|pinterest|flickr|soundcloud|swarmapp|4sq|yfrog)\.com|bsky\.app|threads\.net|(?:fb|t)\.me|(?:vine|tmblr)\.co"
    r"|ask\.fm|instagr\.am|(?:twitch|periscope|pscp)\.tv|(?:reddit|github|vk|weibo|patreon|ko-fi)\.com"
    r"|linktr\.ee|(?:paypal|tellonym|curiouscat)\.me)"
)
_SOCIAL_HOST = re.compile(rf"{_SOCIAL_SITE}(?::\d+)?$", re.IGNORECASE)
_BLOG_HOST = re.compile(
    r"(?:www\.)?+([\w-]+)(\.(?:(?:livejournal|tumblr|medium|substack|wordpress|blogspot)\.com|dreamwidth\.org))",
    re.IGNORECASE,
)
# Mirrors, archives and redirects carry a post's or a profile's address in their own path.
_PERSONAL_PATH = re.compile(
    rf"/(?:@|(?:users?|u|c|profile|channel)/|status(?:es)?/\d)|{_SOCIAL_SITE}/.|\bdid:|\.bsky\.social",
    re.IGNORECASE,
)
_POST_ID = re.compile(r"[1-9]\d{16,18}")  # as long as those of X and Mastodon
_STRUCTURE = re.compile(r"|\d|i|p|u|web|status(?:es)?|photo|video|profile|post|users?|channel")
_LINK_WORD = re.compile(
    r"((?:@|%40|\b(?:via|related|screen_name)=)++)?(%[0-9A-F]{2}|[A-Za-z0-9_]++(?![À-ɏ])|\w+)"
)
_NOT_A_WORD = regex.compile(r"_|\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}|\p{LC}\d|\d\p{LC}|\d{6}|:")
_SHORTEST_IN_HOST = 4  # leaves www, co and org


def pseudonymized(parts: Parts, key_file: Path, keep: Names = None) -> Parts:
    """`keep` names the user's own columns that stay. The others may identify somebody, and are dropped."""
    asked = as_names(keep, spaces=True)
    own = sorted(set(parts.chosen_columns(asked)) - SCHEMA.keys()) if asked else []
    key, catalog = read_key(key_file), Catalog(parts.cache)
    # Authors outside the filters may be named in the posts inside them.
    known = parts.unfiltered().reduce(_names, _all_names, _AUTHORS).sort()
    code = Path(__file__).read_bytes()
    version = hashlib.sha256(key + code + known.str.join("\n").item().encode()).hexdigest()
    names = [f"{digest(part.stored.name, version, own)}-0" for part in parts]
    made = catalog.sound(names)
    tasks = [(part, name) for part, name in zip(parts, names, strict=True) if name not in made]
    seconds = sum(part.stored.rows for part, _ in tasks) / _POSTS_A_SECOND
    list(parts.executor.map(partial(_mask_part, key, known, own), tasks, seconds))
    catalog.seal(names)
    copies = [
        Part(parts.cache, msgspec.structs.replace(part.stored, name=name), bits)
        for part, name, bits in zip(parts, names, parts.map(attrgetter("post_bits")), strict=True)
    ]
    return Parts(copies, _nameless(parts.audit, own), parts.executor)


def _names(posts: pl.DataFrame) -> pl.Series:
    """With "ann" for "ann@host.example" and "ann.bsky.social", since people use it elsewhere too."""
    names = _all_names(*posts)
    return _all_names(names, names.str.replace_all(r"^@|\b@.+|\.bsky\.social$", ""))


def _all_names(*columns: pl.Series) -> pl.Series:
    return pl.concat([column.alias("name") for column in columns]).drop_nulls().str.to_lowercase().unique()


def _mask_part(key: bytes, known: pl.Series, own: list[str], task: tuple[Part, str]) -> None:
    part, name = task
    write_part(_mask(part.stored_rows(*SCHEMA, *own, "_file"), key, known, own), part.cache, name)


def _mask(posts: pl.DataFrame, key: bytes, known: pl.Series, own: list[str]) -> pl.DataFrame:
    masker = Masker(key, frozenset(known))

    def each(change: Callable[[str], str], *names: str) -> list[pl.Expr]:
        values = pl.concat(
            [posts[name].explode() if posts[name].dtype == pl.List else posts[name] for name in names]
        )
        old = values.drop_nulls().unique()
        new = pl.Series([change(value) for value in old], dtype=pl.String)
        if posts[names[0]].dtype == pl.List:
            return [pl.selectors.by_name(names).as_expr().list.eval(pl.element().replace(old, new))]
        return [pl.selectors.by_name(names).as_expr().replace(old, new)]

    def own_change(column: pl.Series) -> Callable[[str], str]:
        """In a column of handles each is one, though it be a word. A label may only happen to spell one."""
        values = (column.explode() if column.dtype == WORDS else column).drop_nulls().unique()
        is_accounts = values.str.to_lowercase().is_in(known.implode()).sum() > len(values) / 2
        return masker.account if is_accounts else masker.text

    worded = [name for name in own if posts[name].dtype in (pl.String, WORDS)]
    return posts.with_columns(
        *(change for name in worded for change in each(own_change(posts[name]), name)),
        *each(masker.account, *_ACCOUNTS),
        *each(masker.post, *_POSTS),
        *each(masker.text, "text"),
        *each(masker.link, "urls"),
        *each(lambda mention: "@" + masker.account(mention), "mentions"),
    )


def _nameless(audit: Audit, own: list[str]) -> Audit:
    """Files are often named after an account, and a reject or a format's own columns may quote one."""
    receipts = {
        f"file {number}": Receipt(
            msgspec.structs.replace(receipt.tally, rejects=[], notes=[], authors=[]),
            columns=[name for name in receipt.columns if name in SCHEMA or name in own],
        )
        for number, receipt in enumerate(audit.receipts.values(), 1)
    }
    return Audit(receipts, audit.losses)


def key_path(key_file: Place | None = None, outside: str | None = None) -> Path:
    """The file named, or by `TWEETLAB_KEY_FILE`, or the user's own. It may not lie inside `outside`."""
    default = platformdirs.user_config_path("tweetlab") / "pseudonyms.key"
    path = Path(storage.real(key_file or place_setting(KEY_SETTING, default)))
    if outside and path.is_relative_to(storage.real(outside)):
        raise TweetlabError(f"The key {path} would be shared with the results. Keep it outside {outside}.")
    return path


def read_key(path: Path) -> bytes:
    """It is made on first use, for its owner alone: whoever holds it can test a guess at a pseudonym."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
            print(secrets.token_hex(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            os.link(draft.name, path)  # of two processes, one wins and both read its key
    if len(key := path.read_bytes().strip()) < _SHORTEST:
        raise TweetlabError(f"The key in {path} is under {_SHORTEST} characters, so it could be guessed.")
    return key


@dataclass(frozen=True)
class Masker:
    """`known` has the authors' handles, in lower case, and ids. Those are found even without an "@".

    >>> Masker(b"key", {"ann_b"}).text("Ann_B, see @Ann_B's twitter.com/ann_b")
    "anon_wll4dml4le4f, see @anon_wll4dml4le4f's twitter.com/anon_wll4dml4le4f"
    >>> Masker(b"key", {"tide"}).text("#Tide.You know")  # a tag and a word, and no host
    '#Tide.You know'
    >>> Masker(b"key").text("ask u/ann_b")
    'ask u/anon_wll4dml4le4f'
    """

    key: bytes = field(repr=False)
    known: Container[str] = frozenset()

    def account(self, name: str) -> str:
        """The same for a handle in any case, with or without its "@"."""
        return f"anon_{self._letters('account', name.removeprefix('@').lower())}"

    def post(self, post_id: str) -> str:
        return f"post_{self._letters('post', post_id)}"

    def text(self, text: str) -> str:
        text = _NAMING.sub(self._replace, text)
        return text if text.isascii() else _WORD_BEYOND_ASCII.sub(lambda word: self._bare(word[0]), text)

    def link(self, link: str) -> str:
        scheme, host, path, end = _LINK.fullmatch(link).groups("")  # type: ignore[union-attr]
        site = host.lower().removeprefix("www.")
        if scheme == "at://" or "@" in host or site in self.known:  # on Bluesky a handle is a host
            return scheme + self.account(site) + self._personal_path(path) + end
        if _SOCIAL_HOST.search(host):
            return scheme + host + self._personal_path(path) + end
        if site.endswith(".bsky.social"):
            return scheme + self.account(site) + end
        is_personal = _PERSONAL_PATH.search(unquote(path))
        path = self._personal_path(path) if is_personal else _LINK_WORD.sub(self._piece, path)
        return scheme + self._host(host) + path + end

    def _host(self, host: str) -> str:
        if blog := _BLOG_HOST.fullmatch(host):
            return self.account(blog[1].replace("-", "_")) + blog[2]  # a host spells "_" as "-"
        *labels, last = host.split(".")
        labels = [self._if_known(label) if len(label) >= _SHORTEST_IN_HOST else label for label in labels]
        return ".".join([*labels, last])

    def _replace(self, found: re.Match[str]) -> str:
        if found["link"]:
            return self.link(found[0])
        if found["email"] or found["did"]:
            return self.account(found[0])
        if found["redditor"]:
            return found["sign"] + self.account(found["redditor"])
        if written := found["mention"]:
            kind, spelling = next(scan("@" + written), ("", ""))
            whole = written.rstrip(".-")
            name = spelling[1:] if kind == "mention" and whole.lower() not in self.known else whole
            return "@" + self.account(name) + self.text(written[len(name) :])
        return self._bare(found[0])

    def _bare(self, written: str) -> str:
        """A handle that is also an ordinary word, such as "rain", stays a word."""
        word = written.removesuffix(":")
        masked = self._if_known(word)
        return masked + written[len(word) :] if masked != word and _NOT_A_WORD.search(written) else written

    def _personal_path(self, path: str) -> str:
        steps, _, query = path.partition("?")
        return "/".join(map(self._step, steps.split("/"))) + (f"?{self.post(query)}" if query else "")

    def _step(self, step: str) -> str:
        if _STRUCTURE.fullmatch(step):
            return step
        if step.isdecimal():  # digits keep a permalink's shape
            return f"0{int.from_bytes(self._digest('post', step)[:7])}"
        return "@" * step.startswith("@") + self.account(step)

    def _piece(self, found: re.Match[str]) -> str:
        return found[1] + self.account(found[2]) if found[1] else self._if_known(found[2])

    def _if_known(self, word: str) -> str:
        if len(word) > 2 and word.lower() in self.known:
            return self.account(word)
        return self._step(word) if _POST_ID.fullmatch(word) else word

    def _letters(self, kind: str, value: str) -> str:
        return base64.b32encode(self._digest(kind, value)[:10]).decode().lower()[:12]

    def _digest(self, kind: str, value: str) -> bytes:
        return hmac.digest(self.key, f"{kind} {value}".encode(), "sha256")
