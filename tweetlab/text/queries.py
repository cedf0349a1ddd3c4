"""Conditions on posts, as Polars expressions: keyword queries, tags and languages."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl

from tweetlab.base.errors import TweetlabError
from tweetlab.text.languages import normalized
from tweetlab.text.rules import UNSPACED

MAX_TOKENS = 500
_TOKEN = re.compile(r'"[^"]*"|[()"]|-(?=\S)|[^\s()"]+')
_OPERATOR = re.compile(r"[a-z_]+:(?!//)\S")
_EDGE = rf"[\W{UNSPACED}]"


def parse_query(query: str) -> pl.Expr:
    """A condition on `text`: whole words and "phrases" in any case, with OR, -word and brackets.

    As on X, neighbouring terms must all occur, and that binds tighter than OR.

    >>> texts = pl.DataFrame({"text": ["Heavy rain!", "a rainbow", "snow", "snow day"]})
    >>> texts.filter(parse_query('rain OR snow -"snow day"'))["text"].to_list()
    ['Heavy rain!', 'snow']
    """
    tokens = _TOKEN.findall(re.sub("[“”]", '"', unicodedata.normalize("NFC", query)))[::-1]
    try:
        if len(tokens) > MAX_TOKENS:
            raise ValueError(f"it is over the limit of {MAX_TOKENS} words and signs")
        condition = _alternatives(tokens)
        if tokens:
            raise ValueError("a bracket is closed but never opened")
    except (ValueError, RecursionError) as error:
        raise TweetlabError(f"The query {query!r:.200} cannot be used here: {error}.") from None
    return condition


def _alternatives(tokens: list[str]) -> pl.Expr:
    groups = [[_term(tokens)]]
    while tokens and tokens[-1] != ")":
        if tokens[-1] in ("OR", "AND") and tokens.pop() == "OR":
            groups.append([])
        groups[-1].append(_term(tokens))
    return pl.any_horizontal(pl.all_horizontal(group) for group in groups)


def _term(tokens: list[str]) -> pl.Expr:
    token = tokens.pop() if tokens else ""
    if token in ("-", "NOT"):
        return ~_term(tokens)
    if token == "(":
        inner = _alternatives(tokens)
        if not tokens:
            raise ValueError("a bracket is never closed")
        tokens.pop()
        return inner
    if token in (")", "OR", "AND") or not token.strip('" '):
        raise ValueError("a word or a closing quote is missing")
    if _OPERATOR.match(token):
        raise ValueError(f"only a service's own search knows operators such as {token}")
    words = token.strip('"').split()
    # A script that is written without spaces has no word boundaries to respect.
    first, last = pl.Series([words[0][0], words[-1][-1]]).str.contains(f"[{UNSPACED}]|[^\\w#@]")
    before, after = "" if first else f"(?:^|{_EDGE})", "" if last else f"(?:$|{_EDGE})"
    return (
        pl.col("text")
        .str.normalize("NFC")
        .str.contains("(?i)" + before + r"\s+".join(map(pl.escape_regex, words)) + after)
    )


def has_any_tag(tags: Sequence[str]) -> pl.Expr:
    """`_tags` holds a post's folded hashtags between spaces, so a match is always a whole tag."""
    if len(tags) == 1:
        return pl.col("_tags").str.contains(f" {tags[0]} ", literal=True)
    return pl.col("_tags").str.contains_any(pl.lit([f" {tag} " for tag in tags], pl.List(pl.String)))


def in_any_language(languages: Sequence[str]) -> pl.Expr:
    """The code "en" takes in "en-GB"; "en-GB" is only itself. A name or an older code will do."""
    lang = pl.col("lang")
    codes = [normalized(name) for name in languages]
    return lang.is_in(codes) | lang.str.extract(r"^([a-z]+)").is_in(codes)
