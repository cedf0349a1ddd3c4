"""Definitions made with brackets: "long form (SF)", "SF (long form)" and "(long form, SF)"."""

import re

from tweetlab.text.abbreviations.definition import Definition, defined_after, defined_before
from tweetlab.text.abbreviations.names import NAME_COST
from tweetlab.text.abbreviations.short_forms import has_inner_capital, is_short_form
from tweetlab.text.abbreviations.words import HEREAFTER, QUOTES

# A bracket of statistics or bare numbers is passed over. Only the opening is consumed, so brackets may nest.
_HAS_WORDS = r"(?![\w ./+\-]{0,12}[<>%±]|[\w ]{1,3}=\s?[\d.]|[\d .,;:/+\-]++[a-z]{0,6}[)\]/;,])"
_BRACKETS = {
    "(": re.compile(rf"\({_HAS_WORDS}(?=([^()]{{1,200}}+(?:\([^()]{{1,30}}+\)[^()]{{0,100}}+){{0,3}}+)\))"),
    "[": re.compile(rf"\[{_HAS_WORDS}(?=([^\[\]]{{1,200}}+)\])"),
    "（": re.compile(r"（([^（）]{1,200}+)）"),
}
_REACH = 600  # The longest bracket that those match.
_SEPARATOR = re.compile(r"[;,]\s+|\s:\s")
_LEAD_IN = re.compile(
    rf"(?:(?:{HEREAFTER}|(?:also\s)?(?:known\sas|called|termed|named|designated)|aka|or|ofwel|oder|eller|ou"
    r"|(?:short\s|stands\s)?for|the|an?|de|het)[:,]?\s+)+"
)
_TAILED = re.compile(r"([A-Z][A-Za-z\d\-]{2,9}?)(/(?=[A-Z])|[ \-](?=(?:19|20)\d\d$))(.+)").match
_LAST_WORD = re.compile(r"[^\W_][\w.&/+'’\-]*$")


def in_brackets(text: str) -> list[Definition]:
    """Every definition that `text` makes with round or square brackets."""
    return [
        found
        for opening, pattern in _BRACKETS.items()
        if opening in text
        for bracket in pattern.finditer(text, text.find(opening), text.rfind(opening) + _REACH)
        if (found := _in_bracket(text, bracket.start(), bracket[1]))
    ]


def _in_bracket(text: str, opening: int, inside: str) -> Definition | None:
    if inside.isalpha() and inside.isupper():  # The commonest case, which needs none of the rest.
        return defined_before(text, opening, inside, opening + 1) if is_short_form(inside) else None
    if inside[1:].islower() and _is_part_of_word(text, opening, inside):
        return None
    if inside.replace("-", "").isalnum():
        first, parts, start = inside, [inside], opening + 1
    else:
        parts = _SEPARATOR.split(inside, 2)
        first = _bare(parts[0])
        start = opening + 1 + inside.find(first)
    if is_short_form(first) and (found := defined_before(text, opening, first, start)):
        is_guess = found.cost == NAME_COST
        return (is_guess and "/" in first and _with_a_tail(text, opening, first, start)) or found
    is_symbol = " " not in inside and len(first) < 11 and has_inner_capital(first)
    if len(first) > 4 and not is_symbol and (before := _short_form_before(text, opening)):
        whole = inside[start - opening - 1 :].rstrip()
        found = defined_after(*before, first, start) or _without_prefix(*before, first, start)
        if found or (len(parts) > 1 and (found := defined_after(*before, whole, start))):
            return found
    if len(parts) == 1:
        return _with_a_tail(text, opening, first, start) if "/" in first or first[-4:].isdigit() else None
    return _in_two_parts(text, opening, first, start, _bare(parts[1]))


def _in_two_parts(text: str, opening: int, first: str, start: int, second: str) -> Definition | None:
    """The definition in "(long form, SF)", "(SF, long form)" or "long form (a remark, SF)"."""
    second_start = text.find(second, start + len(first))
    if has_inner_capital(second) and is_short_form(second):
        found = defined_after(second, second_start, first, start, limit=2)
        return found or (
            defined_before(text, opening, second, second_start, limit=1) if " " in first else None
        )
    if has_inner_capital(first) and is_short_form(first):
        return defined_after(first, start, second, second_start, limit=2)
    return None


def _with_a_tail(text: str, opening: int, inside: str, start: int) -> Definition | None:
    """A short form before a synonym, as in "(CAD/DFF40)", or before a year, as in "(Wmo 2015)"."""
    tailed = _TAILED(inside)
    if not tailed:
        return None
    short, mark, tail = tailed.groups()
    if mark == "/":
        return defined_before(text, opening, short, start, limit=1)
    if mark == " " and not text[max(0, opening - 8) : opening].rstrip().endswith(tail):
        return None  # It is a citation, unless the year is part of the name.
    found = defined_before(text, opening, short, start)
    return found and found._replace(short=inside)


def _without_prefix(short: str, short_start: int, long: str, long_start: int) -> Definition | None:
    """The definition of a compound's last part, as in "anti-TNF (tumour necrosis factor)"."""
    prefix, _, last = short.rpartition("-")
    if not prefix or len(last) < 3 or not last.isupper():
        return None
    return defined_after(last, short_start + len(prefix) + 1, long, long_start, limit=1)


def _is_part_of_word(text: str, opening: int, inside: str) -> bool:
    """Whether the bracket holds an optional prefix or ending, as in "(deel)gebied" and "student(en)"."""
    after = opening + len(inside) + 2
    return text[after : after + 1].isalpha() or (inside.islower() and text[opening - 1 : opening].isalpha())


def _bare(part: str) -> str:
    """A part of a bracket without its quotes, hash sign and words such as "hereafter"."""
    part = part.strip()
    if lead_in := _LEAD_IN.match(part):
        part = part[lead_in.end() :]
    return part.strip(QUOTES).removeprefix("#")


def _short_form_before(text: str, opening: int) -> tuple[str, int] | None:
    offset = max(0, opening - 24)
    before = text[offset:opening].rstrip(QUOTES)
    token = before.rpartition(" ")[2]
    word = None if token.islower() and token.isalpha() and len(token) > 3 else _LAST_WORD.search(token)
    if not word or len(word[0]) < 2 or "@" in token or not is_short_form(word[0]):
        return None
    return word[0], offset + len(before) - len(word[0])
