"""Replace the names of accounts, wherever a text or a link spells them, with keyed pseudonyms."""

import base64
import hmac
import re
from collections.abc import Container
from dataclasses import dataclass, field

from tweetlab.text.rules import scan

_NAMING = re.compile(
    r"""(?P<link> (?:https?|at)://\S+ | (?<![\w.@-]) (?:[a-z0-9-]++\.)++ [a-z]{2,}+ (?![\w@]) (?:/\S*)? )
    | (?P<email> (?<![\w.+-]) [\w.+-]++ @ (?:[\w-]++\.)++ [a-z]{2,}+ (?![\w@]) )
    | [@＠] (?P<mention> \w [\w.-]{0,255}+ (?:@[\w.-]{1,255}+)? )
    | (?P<did> did:\w+:[\w.-]*\w )
    | (?P<word> (?<![\w#]) \w++ :? )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LINK = re.compile(r"(\w+://)?([^/?#]*)(.*?)([.,;:!?)\]\"'”’…]*)", re.DOTALL)
# Nearly every page of these sites is one person's, or leads to one.
_SOCIAL_HOST = re.compile(
    r"(?:^|\.)(?:t\.co|(?:twitter|x|twimg|twitpic|twitlonger|instagram|facebook|tiktok|threads|linkedin|snapchat"
    r"|pinterest|flickr|soundcloud|swarmapp|4sq|yfrog)\.com|bsky\.app|threads\.net|(?:fb|t)\.me|(?:vine|tmblr)\.co"
    r"|ask\.fm|instagr\.am|(?:twitch|periscope|pscp)\.tv|(?:reddit|github)\.com)$",
    re.IGNORECASE,
)
_PERSONAL_PATH = re.compile(r"/(?:@|%40|(?:users?|u|profile|channel)/)", re.IGNORECASE)
_STRUCTURE = re.compile(r"|\d|i|p|u|web|status(?:es)?|photo|video|profile|post|users?|channel")
_LINK_WORD = re.compile(r"((?:@|%40|\b(?:via|related|screen_name)=)++)?(%[0-9A-F]{2}|\w+)", re.ASCII)
_NOT_A_WORD = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[a-zA-Z]\d|\d[a-zA-Z]|\d{6}|:")
_SHORTEST_IN_HOST = 4  # leaves www, co and org


@dataclass(frozen=True)
class Masker:
    """`known` has the authors' handles, in lower case, and ids. Those are found even without an "@".

    >>> Masker(b"key", {"ann_b"}).text("Ann_B, see @Ann_B's twitter.com/ann_b")
    "anon_wll4dml4le4f, see @anon_wll4dml4le4f's twitter.com/anon_wll4dml4le4f"
    """

    key: bytes = field(repr=False)
    known: Container[str] = frozenset()

    def account(self, name: str) -> str:
        """The same for a handle in any case, with or without its "@"."""
        return f"anon_{self._letters('account', name.removeprefix('@').lower())}"

    def post(self, post_id: str) -> str:
        return f"post_{self._letters('post', post_id)}"

    def text(self, text: str) -> str:
        return _NAMING.sub(self._replace, text)

    def link(self, link: str) -> str:
        scheme, host, path, end = _LINK.fullmatch(link).groups("")  # type: ignore[union-attr]
        if scheme == "at://" or "@" in host or host.lower() in self.known:  # on Bluesky a handle is a host
            return scheme + self.account(host) + self._personal_path(path) + end
        if _SOCIAL_HOST.search(host):
            return scheme + host + self._personal_path(path) + end
        *labels, last = host.split(".")
        if host.lower().endswith(".bsky.social"):
            return scheme + self.account(host) + end
        labels = [self._if_known(label) if len(label) >= _SHORTEST_IN_HOST else label for label in labels]
        path = self._personal_path(path) if _PERSONAL_PATH.search(path) else _LINK_WORD.sub(self._piece, path)
        return scheme + ".".join([*labels, last]) + path + end

    def _replace(self, found: re.Match[str]) -> str:
        if found["link"]:
            return self.link(found[0])
        if found["email"] or found["did"]:
            return self.account(found[0])
        if written := found["mention"]:
            kind, spelling = next(scan("@" + written), ("", ""))
            name = spelling[1:] if kind == "mention" else written
            return "@" + self.account(name) + self.text(written[len(name) :])
        # A bare handle that is also an ordinary word, such as "rain", stays a word.
        word = found[0].removesuffix(":")
        return self._if_known(word) + found[0][len(word) :] if _NOT_A_WORD.search(found[0]) else found[0]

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
        return self.account(word) if len(word) > 2 and word.lower() in self.known else word

    def _letters(self, kind: str, value: str) -> str:
        return base64.b32encode(self._digest(kind, value)[:10]).decode().lower()[:12]

    def _digest(self, kind: str, value: str) -> bytes:
        return hmac.digest(self.key, f"{kind} {value}".encode(), "sha256")
