"""Language codes and names, and each language's stemmer and stop words."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import Stemmer

_STOPWORDS = Path(__file__).with_name("stopwords")
# A name is that of the language's Snowball stemmer and of its stop list, where it has them.
_NAMES = dict(
    pair.split(":")
    for pair in """
    af:afrikaans am:amharic ar:arabic az:azerbaijani be:belarusian bg:bulgarian bn:bengali bo:tibetan
    bs:bosnian ca:catalan chr:cherokee ckb:sorani cs:czech cy:welsh da:danish de:german dv:dhivehi el:greek
    en:english eo:esperanto es:spanish et:estonian eu:basque fa:persian fi:finnish fil:filipino fr:french
    ga:irish gd:gaelic gl:galician gu:gujarati ha:hausa he:hebrew hi:hindi hr:croatian ht:haitian
    hu:hungarian hy:armenian id:indonesian in:indonesian is:icelandic it:italian iu:inuktitut iw:hebrew
    ja:japanese ji:yiddish ka:georgian kk:kazakh km:khmer kn:kannada ko:korean ku:kurdish ky:kyrgyz la:latin
    lo:lao lt:lithuanian lv:latvian mk:macedonian ml:malayalam mn:mongolian mr:marathi ms:malay mt:maltese
    my:burmese nb:norwegian ne:nepali nl:dutch nn:norwegian no:norwegian or:odia pa:punjabi pl:polish
    ps:pashto pt:portuguese ro:romanian ru:russian sd:sindhi si:sinhala sk:slovak sl:slovene
    so:somali sq:albanian sr:serbian st:sesotho sv:swedish sw:swahili ta:tamil te:telugu tg:tajik th:thai
    tl:tagalog tr:turkish ug:uyghur uk:ukrainian ur:urdu uz:uzbek vi:vietnamese xh:xhosa yi:yiddish
    yo:yoruba zh:chinese zu:zulu
    """.split()  # noqa: SIM905
)
_NAMES |= {name: name for name in _NAMES.values()} | {"slovenian": "slovene"}
# ISO 639's codes for "no one language", and X's for posts of only tags, links, mentions and the like.
_NAMES |= dict.fromkeys(["und", "zxx", "mul", "mis", "art", "qam", "qct", "qht", "qme", "qst"], "english")
KNOWN = frozenset(_NAMES.values())
DOTLESS_I = ("turkish", "azerbaijani")
"""The languages in which the lower case of I is ı."""


def _primary(language: str) -> str:
    code = re.split("[-_]", language.strip().lower())[0]
    if not re.fullmatch("[a-z]{3}", code) or code in _NAMES:
        return code
    from icu4py.locale import Locale

    return Locale(code).language  # it shortens a three-letter code that has a two-letter form


def is_known(language: str) -> bool:
    """Whether this is the code or the name of a language listed here."""
    return _primary(language) in _NAMES


@lru_cache(maxsize=1024)
def language_name(language: str | None) -> str:
    """The name for a post's language code: English if there is none, "other" if it is not listed.

    >>> [language_name(code) for code in ("pt-BR", "in", "und", None, "kab")]
    ['portuguese', 'indonesian', 'english', 'english', 'other']
    """
    code = _primary(language) if isinstance(language, str) else ""
    return _NAMES.get(code, "other" if re.fullmatch("[a-z]{2,3}", code) else "english")


def stem_words(words: list[str], name: str) -> list[str]:
    """Snowball stems, or the words themselves in a language that has no stemmer."""
    if name not in _stemmed_languages():
        return words
    # A stemmer holds state, so threads cannot share one; a new one costs a microsecond.
    stems = Stemmer.Stemmer(name, 0).stemWords(words)
    return stems if all(stems) else [stem or word for stem, word in zip(stems, words, strict=True)]


@cache
def _stemmed_languages() -> frozenset[str]:
    return frozenset(Stemmer.algorithms())


@cache
def stop_list(name: str) -> frozenset[str]:
    """NLTK's stop words for a language, by name; none if it has no list.

    >>> "und" in stop_list("german")
    True
    """
    path = _STOPWORDS / f"{name}.txt"
    listed = unicodedata.normalize("NFC", path.read_text("utf-8-sig").lower()) if path.exists() else ""
    if name == "romanian":  # written with cedillas and with commas below
        listed += "\n" + listed.translate(str.maketrans("şţșț", "șțşţ"))
    return frozenset(line.strip() for line in listed.splitlines()) - {""}
