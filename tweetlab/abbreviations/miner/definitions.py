"""Find definitions: "long form (SF)", "SF (long form)", glossary entries and "SF stands for ..."."""

from __future__ import annotations

import re
from collections.abc import Iterator
from math import inf
from operator import attrgetter
from typing import TYPE_CHECKING

from tweetlab.abbreviations.miner.long_forms import NAME_COST, Definition, defined_after, defined_before
from tweetlab.abbreviations.miner.short_forms import HEREAFTER, QUOTES, fold, has_inner_capital, is_short_form
from tweetlab.base.errors import TweetlabError

if TYPE_CHECKING:
    import pandas as pd

_POSITION, _PAIR = attrgetter("short_start"), attrgetter("short", "long")
# A bracket of statistics or bare numbers is passed over. Only the opening is consumed, so brackets may nest.
_HAS_WORDS = r"(?![\w ./+\-]{0,12}[<>%±]|[\w ]{1,3}=\s?[\d.]|[\d .,;:/+\-]++[a-z]{0,6}[)\]/;,])"
_BRACKETS = {
    "(": re.compile(rf"\({_HAS_WORDS}(?=([^()]{{1,200}}+(?:\([^()]{{1,30}}+\)[^()]{{0,100}}+){{0,3}}+)\))"),
    "[": re.compile(rf"\[{_HAS_WORDS}(?=([^\[\]]{{1,200}}+)\])"),
    "（": re.compile(r"（([^（）]{1,200}+)）"),
}
_BRACKET_REACH = 600  # The longest bracket that those match.
_SEPARATOR = re.compile(r"[;,]\s+|\s:\s")
_LEAD_IN = re.compile(
    rf"(?:(?:{HEREAFTER}|(?:also\s)?(?:known\sas|called|termed|named|designated)|aka|or|ofwel|oder|eller|ou"
    r"|(?:short\s|stands\s)?for|the|an?|de|het)[:,]?\s+)+"
)
_TAILED = re.compile(r"([A-Z][A-Za-z\d\-]{2,9}?)(/(?=[A-Z])|[ \-](?=(?:19|20)\d\d$))(.+)").match
_LAST_WORD = re.compile(r"[^\W_][\w.&/+'’\-]*$")
_SHORT = r"[^\W_][\w.&/+'’\-]{1,15}+"
_REACH = 120  # Characters past the last sign or line break that a pattern has to see.
_ARTICLE = r"(?:\s(?:the|de|het|der|die|das)(?=\s))?"
# Each pattern starts with a literal, to which the regex engine skips many times as fast as to a class.
_SIGNS = {  # A text that lacks the key needs no search.
    ":": re.compile(r":(?<![a-z]{5}:)(?<![A-Z]{8}:)(?=[ \t*\"“]{0,40}+[^\W\d])"),
    "=": re.compile(r"=(?=[ \t*\"“]{0,40}+[^\W\d])"),
    "stands for": re.compile(f"stands for{_ARTICLE}"),
    "staat voor": re.compile(f"staat voor{_ARTICLE}"),
    "ü": re.compile(f"steht für{_ARTICLE}"),
    "å": re.compile(f"står for{_ARTICLE}"),
}
_AFTER_COMMA = re.compile(
    rf""",\s(?=[abchHiknov])(?:(?:{HEREAFTER}):?|(?P<alias>or|(?:also\s|better\s)?known\sas|of(?:te)?wel))
      {_ARTICLE}\s["'“‘„]?(?P<short>{_SHORT})""",
    re.VERBOSE,
)
_GLOSSARY_LINE = re.compile(
    rf"""\n[ \t]*+(?:[-*•][ ])?
      (?=\w{{1,3}}[A-Z]|[A-Z]\w{{1,4}}(?:[ ][-–—][ ]|\t))({_SHORT})
      (?:[ ][-–—][ ] | [ \t]{{2,}} | \t | \s{{1,2}}(?=[A-ZÀ-Þ]))""",
    re.VERBOSE,
)
_SHORT_BEFORE = re.compile(rf"(?<![\w@/.\-])({_SHORT})[*\"”]*[ \t]*$")
_ENTRY = re.compile(r"[ \t*\"“]*+((?:[^\n;()\[\]=:.!?\"”]|\.(?=\w)){4,200})")
_LIST_HEADING = re.compile(r"bbreviations?(?: used)?(?: are)?:\s")
_LIST_ENTRY = re.compile(rf"\s*({_SHORT}), ([^;.\n]{{4,200}})[;.]?")
_CLAUSE = re.compile(r",\s| [-–—] | https?:| [#@]| \w+[A-Z]\w* ?$")


def definitions(text: str) -> list[Definition]:
    """Every definition in `text`, repeats included, in reading order.

    >>> definitions("An ion trap (IT).")
    [Definition(short='IT', long='ion trap', short_start=13, long_start=3, cost=0.0)]
    """
    if not isinstance(text, str):
        raise TweetlabError(f"Expected one text, not a {type(text).__name__}. For a corpus, use tl.glossary.")
    bracketed, others = in_brackets(text), list(in_phrases(text))
    if not others and len(bracketed) < 2:
        return bracketed
    by_position = {found.short_start: found for found in others + bracketed}
    return sorted(by_position.values(), key=_POSITION)


def find_abbreviations(text: str) -> list[tuple[str, str]]:
    """The distinct (short form, long form) pairs that `text` defines, spelled as in the text.

    >>> find_abbreviations("De Wet maatschappelijke ondersteuning (Wmo) geldt per (deel)gebied.")
    [('Wmo', 'Wet maatschappelijke ondersteuning')]
    """
    return list(dict.fromkeys(map(_PAIR, definitions(text))))


def abbreviation_table(text: str) -> pd.DataFrame:
    """A row for each definition in `text`, with its offsets, confidence and context.

    >>> abbreviation_table("An ion trap (IT).").iloc[0].tolist()[:2]
    ['IT', 'ion trap']
    """
    import pandas as pd

    rows = [(*found[:4], found.confidence, found.context(text)) for found in definitions(text)]
    return pd.DataFrame(rows, columns=["short", "long", "short_start", "long_start", "confidence", "context"])


def in_brackets(text: str) -> list[Definition]:
    """Every definition that `text` makes with round or square brackets."""
    return [
        found
        for opening, pattern in _BRACKETS.items()
        if opening in text
        for bracket in pattern.finditer(text, text.find(opening), text.rfind(opening) + _BRACKET_REACH)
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


def in_phrases(text: str) -> Iterator[Definition]:
    """Every definition that `text` makes without brackets."""
    for needed, pattern in _SIGNS.items():
        if needed not in text:
            continue
        for sign in pattern.finditer(text, max(0, text.find(needed) - 8), text.rfind(needed) + _REACH):
            word = _SHORT_BEFORE.search(text, max(0, sign.start() - 20), sign.start())
            if word and (found := _entry(text, word[1], word.start(), sign.end())):
                yield found
    if "\n" in text or "\t" in text:
        for line in _GLOSSARY_LINE.finditer("\n" + text, 0, text.rfind("\n") + _REACH):
            marked = len(line[1]) > 2 or line.end() - line.end(1) > 1
            if marked and (found := _entry(text, line[1], line.start(1) - 1, line.end() - 1)):
                yield found
    for phrase in _AFTER_COMMA.finditer(text):
        if found := _after_comma(text, phrase):
            yield found
    for heading in _LIST_HEADING.finditer(text) if ":" in text and "bbreviation" in text else ():
        position = heading.end()
        while entry := _LIST_ENTRY.match(text, position):
            position = entry.end()
            if found := defined_after(entry[1], entry.start(1), entry[2], entry.start(2)):
                yield found


def _after_comma(text: str, phrase: re.Match[str]) -> Definition | None:
    """The definition in "long form, hereafter SF" or "long form, or SF"."""
    short = phrase["short"].rstrip(".'’")
    if not (has_inner_capital(short) or (short.istitle() and not phrase["alias"])) or not is_short_form(
        short
    ):
        return None
    limit = 0.4 * (len(short) - 2) if phrase["alias"] else inf  # "Or" also ends a list.
    return defined_before(text, phrase.start(), short, phrase.start("short"), limit)


def _entry(text: str, short: str, short_start: int, position: int) -> Definition | None:
    """The definition whose long form is the rest of the entry, or its first clauses."""
    entry = _ENTRY.match(text, position)
    if not entry or short.islower() or fold(short[0]) != fold(entry[1][0]) or not is_short_form(short):
        return None
    # Headings and speakers also stand before a colon, so the letters have to fit closely.
    limit = min(0.65 * (len(short) - 1), 2.5) if has_inner_capital(short) else 0.65
    ends = [clause.start() for clause in _CLAUSE.finditer(entry[1])][:4] + [None]
    readings = (entry[1][:end].rstrip(QUOTES + ",") for end in ends)
    found = (defined_after(short, short_start, long, entry.start(1), limit) for long in readings)
    return min(filter(None, found), key=lambda definition: definition.cost, default=None)
