"""The small closed word lists that the miner needs, and the folding under which words are compared."""

import unicodedata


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
