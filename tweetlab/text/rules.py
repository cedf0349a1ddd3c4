"""What a token is. No token spans white space, so each chunk of text between spaces is read on its own.

Hashtags, mentions and cashtags follow twitter-text (https://github.com/twitter/twitter-text).
"""

import unicodedata
from collections.abc import Iterator
from itertools import groupby

import regex

from tweetlab.base.arguments import Names, as_names
from tweetlab.text.emoji import EMOJI_RUN, split_emoji

# Scripts written without spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ〆\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}\p{{Default_Ignorable_Code_Point}}ʼ]]"
_MARK = r"[\p{M}--\p{Variation_Selector}]"
_STRETCH = rf"{_LETTER}[{_LETTER}{_MARK}]*+"
_END = rf"(?![{_LETTER}{_MARK}_])"
_NUMBER = r"\d++(?:[.,:]\d++)++"
_JOINT = r"(?:['’‘´`ʼ״\xad\u200c\u200d]|_++|(?<=[lL])·(?=[lL]))"
_WORD = rf"(?:{_NUMBER}{_LETTER}*+|{_STRETCH})(?:{_JOINT}{_STRETCH})*+"
_INITIALS = rf"[A-Za-z](?:\.[A-Za-z]){{1,9}}{_END}\.?"
_UNSPACED_RUN = rf"[[{UNSPACED}]&&[\p{{L}}\p{{N}}]][[[{UNSPACED}]&&[\p{{L}}\p{{N}}]]{_MARK}]*+"

_TAG_SIGN = (
    r"[\d_\u200c\u200d\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb\u3003\u0f0b\u0f0c·]"
)
_TAG_LETTER = rf"[\p{{L}}{_MARK}]"
_HASHTAG = (
    rf"(?<![&\d_{_TAG_LETTER}])[#＃]{_TAG_SIGN}*+{_TAG_LETTER}[{_TAG_LETTER}{_TAG_SIGN}]*+(?![#＃]|://)"
)
_CASHTAG = (
    rf"(?<![{_LETTER}{_MARK}$]|(?<!\.)\.)\$[A-Za-z]{{1,6}}(?:[._][A-Za-z]{{1,2}})?(?![{_LETTER}{_MARK}])"
)

# Repeats that can fail late are bounded, which keeps the time linear in the length of the text.
_LABEL = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}+"
_HOST = rf"(?:{_LABEL}\.){{1,8}}[A-Za-z]{{2,24}}+"
# Without a scheme, only an ending that is no common word tells a name from a missing space ("yes.it was").
_ENDING = (
    "com|org|net|edu|gov|info|io|co|tv|fm|ly|app|dev|xyz|blue|social|uk|eu|ca|au|nz|de|fr|nl|ch|pl|jp|br|ru"
)
_SURE_HOST = (
    rf"(?:{_LABEL}\.){{1,8}}(?:{_ENDING}|(?<=\.(?:com?|org|gov|ac)\.)[a-z]{{2}})(?![\p{{Latin}}\p{{M}}\d_])"
)
_BLUESKY_HANDLE = rf"(?:[a-z0-9-]{{1,63}}+\.){{2,8}}[a-z]{{2,24}}+|{_SURE_HOST}"
_MASTODON_HANDLE = rf"[A-Za-z0-9_][A-Za-z0-9_.-]{{0,63}}+@{_HOST}"
_MENTION = (
    r"(?:(?<![A-Za-z0-9_!#$%&*@＠])|(?<=(?<![A-Za-z0-9_])[Rr][Tt]))[@＠]"
    rf"(?:{_MASTODON_HANDLE}|{_BLUESKY_HANDLE}|[A-Za-z0-9_]++)(?![@＠\p{{Latin}}\u0300-\u036f]|://)"
)
_EMAIL = rf"(?<![A-Za-z0-9_+-])[A-Za-z0-9][A-Za-z0-9_.+-]{{0,63}}+(?<!\.)@{_HOST}"

_PATH_END = rf"[[{_LETTER}{_MARK}--\p{{Hangul}}]/=_#+%&~$@-]"
_PATH_INNER = r"[.,;:!?*'|–\[\]]"
_BRACKETS = rf"\((?:{_PATH_END}|{_PATH_INNER}){{0,200}}+\)|\[{_PATH_END}{{0,200}}+\]"
_PATH = (
    rf"(?:(?=[/?#])(?:{_PATH_END}++|{_BRACKETS}|[.,;:!?*'|–]++(?!https?://)(?={_PATH_END}|{_BRACKETS}))*+)?"
)
_ANY_LABEL = r"[\p{L}\p{M}\p{N}_-]{1,63}+"
_ANY_HOST = rf"(?:{_ANY_LABEL}\.){{1,8}}(?:xn--[a-z0-9-]++|[A-Za-z]{{2,24}}+|\p{{Cyrillic}}{{2,24}}+)"
_IP_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}"
_URL = (
    r"(?i:https?://t\.co/)[A-Za-z0-9]++(?:\?[a-z]++=[A-Za-z0-9=&#_]++)?"
    rf"|(?:(?i:https?://|www\.)(?:{_ANY_HOST}|{_IP_ADDRESS})(?::\d++)?"
    rf"|(?<![@#$./_-])(?:{_SURE_HOST}|(?:{_LABEL}\.){{1,8}}[a-z]{{2}}(?=/[A-Za-z0-9]))){_PATH}"
)
_WHOLE_SHORT_LINK = r"https?://t\.co/[A-Za-z0-9]{10}(?=…)"
# Bluesky shows a long link without its scheme, cut to 13 characters of path and "...". Other apps cut the
# whole at about 27. Dots after a shorter link, or after one with a scheme, are the writer's own.
_UNTIL_DOTS = r"(?:(?!\.\.\.)[!-~])"
_CLIPPED_LINK = (
    rf"(?<![@#$./_-])(?=(?:{_LABEL}\.){{1,8}}[a-z]{{2,24}}+/)"
    rf"(?:[^/]++/(?:{_UNTIL_DOTS}{{12,80}}+|[!-~]{{12}})|{_UNTIL_DOTS}{{27,80}}+)\.{{3,}}+(?![A-Za-z0-9])"
)
# Scrapers join a page's elements with no space, or with one too many. After "/" or "=" a link is in another.
_GLUED_LINK = regex.compile(r"h(?<=\wh)ttps?://|p(?<!//p|www\.p)ic\.(?:twitter|x)\.com/")
SPACED_LINK = r"(://(?:www\.)?) ([A-Za-z0-9-]+\.[A-Za-z0-9])"
"""For `regex` and Polars: the two sides of the space in `http:// example.org`."""

_EMOTICON = (
    rf"(?:(?<!{_LETTER})>)?[:;=]'?-?(?:\)++|\(++|[\]\[]{_END}|(?:D++|[PpOoSs*|/\\]){_END}(?![/*]|['’]\w))"
    rf"|(?<!{_LETTER}):-?3{_END}|(?<!\d)</?3++(?![.,]?\d){_END}|\^[_.-]?\^|-_++-|>[_.]<|^(?:\(-?[:;]|\)-?:)$"
)

_KINDS = {
    "email": _EMAIL,
    "clipped": _CLIPPED_LINK,
    "url": rf"{_WHOLE_SHORT_LINK}|(?>{_URL})(?![.-]?…)",
    "skip": rf"(?>{_URL})|(?i:https?:/++)[A-Za-z0-9./-]*+|(?i:https?:?)(?=…)",
    "hashtag": _HASHTAG,
    "mention": _MENTION,
    "cashtag": _CASHTAG,
    "emoticon": _EMOTICON,
    "initials": _INITIALS,
    "word": rf"[Rr][Tt](?=[@＠])|{_WORD}",
    "unspaced": _UNSPACED_RUN,
}
# Tried first, for speed: a word with nothing after it that could make it part of something longer.
_PLAIN = r"(?P<word>[A-Za-z]++(?=[,!?\")]|\.\.|\.?$))"
_TOKEN = regex.compile("|".join([_PLAIN, *(f"(?P<{k}>{rule})" for k, rule in _KINDS.items())]), regex.V1)
_SPACED_LINK = regex.compile(SPACED_LINK)
_EMOJI = regex.compile(f"({EMOJI_RUN})")
_PILED_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")
_STYLED = regex.compile("[\ufb00-\ufb06\uff10-\uff5a\U0001d400-\U0001d7ff]+")
_APOSTROPHES = str.maketrans("’‘´`ʼ", "'''''", "\xad")  # and drops the soft hyphen


def rejoined(text: str) -> str:
    """The text without the space in `http:// example.org`, so that it can be divided at white space."""
    return _SPACED_LINK.sub(r"\1\2", text) if ":// " in text or "www. " in text else text


def scan(text: str) -> Iterator[tuple[str, str]]:
    """Each token's kind and its spelling in the text.

    >>> list(scan("(#Rain:)"))
    [('hashtag', '#Rain'), ('emoticon', ':)')]
    """
    if "/" in text:
        text = _GLUED_LINK.sub(lambda link: " " + link[0], rejoined(text))
    for chunk in text.split():
        pieces = [chunk] if chunk.isascii() else _EMOJI.split(chunk)
        for place, piece in enumerate(pieces):
            if place % 2:
                yield from (("emoji", form) for form in split_emoji(piece))
                continue
            for match in _TOKEN.finditer(piece):
                if (kind := match.lastgroup) and kind not in ("skip", "clipped"):
                    yield kind, match[0].replace("＃", "#").replace("＠", "@")


def composed(text: str) -> str:
    """Unicode's form NFC. Its time is quadratic in a pile of accents, so a pile is cut at 30 (UAX #15)."""
    return text if text.isascii() else unicodedata.normalize("NFC", _PILED_MARKS.sub(r"\1", text))


def lower(word: str, dotless_i: bool = False) -> str:
    """A word as it is counted: lower case, plain letters, composed accents and straight apostrophes."""
    if not word.isascii():
        word = composed(_STYLED.sub(lambda styled: unicodedata.normalize("NFKC", styled[0]), word))
        word = word.replace("İ", "i")
    word = (word.replace("I", "ı") if dotless_i else word).lower()
    return word if word.isalnum() and word.isascii() else composed(word.translate(_APOSTROPHES))


def normalize_tag(tag: str) -> str:
    """A tag as it is compared: with its `#`, case-folded, accents composed.

    >>> normalize_tag("Straße"), normalize_tag("＃İzmir")
    ('#strasse', '#izmir')
    """
    return "#" + composed(lower(tag.strip().lstrip("#＃")).casefold())


def as_tags(value: Names) -> list[str]:
    """A user's tags in one case, each with its "#".

    >>> as_tags("Rain,#SNOW")
    ['#rain', '#snow']
    """
    return list(dict.fromkeys(map(normalize_tag, as_names(value))))


def text_words(text: str, dotless_i: bool = False) -> list[tuple[str, str]]:
    """Each token's kind and its word: the spelling that is counted, before stop words and stemming.

    >>> text_words("U.S/Don’t")
    [('initials', 'u.s.'), ('word', "don't")]
    """
    words = []
    for kind, spelling in scan(text):
        if kind == "word":
            words.append((kind, lower(spelling, dotless_i)))
        elif kind == "unspaced":
            from icu4py.breakers import WordBreaker  # only these scripts need ICU's dictionaries

            words += [("word", word) for word in WordBreaker(composed(spelling), "und")]
        elif kind == "initials":
            words.append((kind, spelling.lower().rstrip(".") + "."))
        elif kind == "emoticon":
            words.append((kind, "".join(sign for sign, _ in groupby(spelling))))
        else:
            words.append((kind, spelling if kind in ("url", "emoji") else lower(spelling)))
    return words
