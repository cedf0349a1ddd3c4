"""Definitions made without brackets: glossary entries, "SF stands for ..." and "..., hereafter SF"."""

import re
from collections.abc import Iterator
from math import inf

from tweetlab.text.abbreviations.definition import Definition, defined_after, defined_before
from tweetlab.text.abbreviations.short_forms import has_inner_capital, is_short_form
from tweetlab.text.abbreviations.words import HEREAFTER, QUOTES, fold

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
