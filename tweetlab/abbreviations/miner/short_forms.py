"""What an abbreviation looks like, what only resembles one, and the small closed lists of words."""

import re
import unicodedata

_SHAPE = re.compile(r"[^\W_][\w.&/+'’\-‐‑–,()]{0,23}(?: [\w.&/+\-]{1,10}){0,2}")
_SYMBOL = re.compile(r"[a-z]{0,2}+[A-Z][a-z]{0,4}+-?[A-Z\d][A-Za-z\d\-]*+").fullmatch  # The commonest shapes.
_LOOKALIKE = re.compile(
    r"""[\d.,/+\-– ]+(?:[a-z]{0,2}|\s.*)$             # A number, an ordinal or a quantity.
      | .*\s(?:1[89]|20)\d\d[a-z]?$                   # A citation.
      | .*\s\d+[.,]\d                                 # A measurement or a catalogue number.
      | (?:[Ff]ig(?:ure)?s?|Tab(?:le)?|[Ee]q|[Rr]efs?|[Ss]ee|e\.g|i\.e|etc|sic)\b | pp?\.\s?\d
      | (?:I{2,3}|i{2,3})$
      | [µμumnpkcd]?(?:g|l|L|m|mol|U)/                # A unit per something.
      | .*\s(?:and|or|to|en|und|og|et)\s""",
    re.VERBOSE,
)


def is_short_form(text: str) -> bool:
    """Whether `text` has the shape of an abbreviation, not of a number, unit or citation.

    >>> is_short_form("Wmo"), is_short_form("mg/kg"), is_short_form("CBS 2018")
    (True, False, False)
    """
    if len(text) > 24:
        return False
    if text.isalpha() and text.isupper():
        return len(text) <= 12 and text not in ("II", "III")
    if text in UNITS:
        return False
    if _SYMBOL(text):
        return True
    if " " in text:
        fits = len(text) <= 16 and (has_inner_capital(text) or min(map(len, text.split()), default=9) <= 2)
    else:
        longest_word = 6 if text.islower() else 9
        fits = len(text) > 1 and (len(text) <= longest_word or not text.isalpha() or has_inner_capital(text))
    return fits and _SHAPE.fullmatch(text) is not None and not _LOOKALIKE.match(text)


def has_inner_capital(text: str) -> bool:
    """Whether a capital follows the first character, as in no ordinary word."""
    return text[1:] != text[1:].lower()


def is_wordlike(text: str) -> bool:
    """Whether `text` is spelled as an ordinary word is, like "Wmo" or "ppm"."""
    return text.isalpha() and text[1:].islower()


def singular(short: str) -> str:
    """The short form without a plural ending.

    >>> singular("NGOs"), singular("AMvB’s"), singular("Wgs")
    ('NGO', 'AMvB', 'Wgs')
    """
    if short.endswith(("'s", "’s")):
        return short[:-2]
    if len(short) > 2 and short[-1] == "s" and (has_inner_capital(short) or short[-2].isdigit()):
        return short[:-1]
    return short


def letters_of(short: str) -> str:
    """The letters and digits that a long form has to spell."""
    if short[-1] == "s":
        short = singular(short)
    if short.isalnum() and short.isascii():
        return short.lower()
    letters = fold(short).replace(" ", "")
    # Spanish doubles the initials of a plural, as in "EE.UU.".
    return letters[::2] if "." in short and len(letters) > 3 and letters[::2] == letters[1::2] else letters


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# English, Dutch, German, Danish, French, Spanish, Portuguese and Italian, a line each, folded.
ARTICLES = _words("""
    the
    de het
    der die das dem den des
    det
    le la les l du au aux
    el los las del
    o os da do
    il lo della
""")
# Words that a long form may hold without giving a letter.
FUNCTION_WORDS = ARTICLES | _words("""
    a an and as at by for from in into of on or s to with against between under
    aan bij een en met naar op over t te ten ter tot uit van voor tegen inzake
    am auf aus bei fur im mit uber und vom von zu zum zur gegen
    af i med mod og om pa til ved
    avec contre d dans entre et par pour sur un une sans
    al con e para por sobre y
    das dos em na no
    degli dei delle di per
""")
# Words that show a clause, not a term.
CLAUSE_WORDS = _words("""
    is are was were be been has have had we they that which who these this than when whereas while
    called termed named designated
    you he she my your will would could should may
    zijn wordt worden werd heeft hebben dat deze wij zal
    ist sind wird werden wurde
    er har blev som skal
    est sont ont qui que ete
""")
UNITS = _words("""
    mg kg ug µg μg ng pg ml mL dl dL cl ul µl mm cm km nm µm ms min sec hr hrs mol mmol mM nM µM
    Hz kHz MHz GHz kW kWh MWh mV mA kJ kPa mmHg kcal ha m2 m3 km2 cm2 lb lbs oz ft mph pct mln mld
""")
NUMBER_WORDS = {
    "1": ("one", "first", "i"),
    "2": ("two", "second", "ii"),
    "3": ("three", "third", "iii"),
    "4": ("four", "fourth", "iv"),
    "5": ("five", "fifth", "v"),
    "6": ("six", "sixth", "vi"),
    "7": ("seven", "seventh", "vii"),
    "8": ("eight", "eighth", "viii"),
}
# Ways to say "from here on", as a pattern.
HEREAFTER = (
    r"[Hh]ere(?:in)?(?:after)?(?:\s(?:referred\sto\sas|called))?|henceforth|abbreviated(?:\sas|\sto)?"
    r"|(?:[Hh]ierna|verder)(?:\sook)?(?:\ste\snoemen|\sgenoemd)?|afgekort(?:\stot|\sals)?|kortweg"
    r"|im\s[Ff]olgenden|nachfolgend|kurz|(?:herefter|i\sdet\sfølgende)(?:\sbenævnt|\skaldet)?"
    r"|ci-après(?:\sdénommée?)?(?:\sl[ae])?|en\sadelante"
)
QUOTES = " \t\r\n\xa0\u202f\"'“”„‘’«»*"
_LOOKALIKES = dict(zip("αβγδεκøæœßł", "abgdekoaosl", strict=True))


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        base = unicodedata.normalize("NFKD", chr(code))[0].lower()[0]
        in_word = base.isalnum() or unicodedata.category(base).startswith("M")
        self[code] = _LOOKALIKES.get(base, base) if in_word else " "
        return self[code]


_FOLDING = _Folding()
_ASCII_FOLDING = "".join(_FOLDING[code] for code in range(128)).encode().ljust(256)


def fold(text: str) -> str:
    """Lower the case, drop accents and blank out punctuation. Every character keeps its position.

    >>> fold("L'État")
    'l etat'
    """
    if text.isascii():  # Four times as fast.
        return text.encode().translate(_ASCII_FOLDING).decode()
    return text.translate(_FOLDING)
