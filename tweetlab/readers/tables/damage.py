"""Mend text that R, Python, a JSON writer or a wrong encoding damaged on its way into a table."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import polars as pl

# Bytes 80 to BF, which continue a character in UTF-8, as Latin-1 and Windows-1252 show them.
_WINDOWS = {sign: byte for byte in range(0x80, 0xA0) if (sign := bytes([byte]).decode("cp1252", "ignore"))}
_CONTINUATION = f"[\x80-\xbf{''.join(_WINDOWS)}]"
# UTF-8 read as one of those two, Mac Roman, Windows-1250, Windows-1251 or DOS. Only ftfy judges if it was.
_MOJIBAKE = (
    f"[Â-ôĂ-Ĺ]{_CONTINUATION}|[\x80-\x9f]|[ÂÃ] |í {_CONTINUATION}|‚Ä|[√¬][^ -~]|\uf8ffü|đź|вЂ|рџ|Р[°-¾]|ΓÇ|≡ƒ"
)
_JSON_SIGN = r"\\u[0-9A-Fa-f]{4}|\\U000[0-9A-Fa-f]{5}|:\\/\\/"
_SUSPECT = rf"""\\|<U\+|<[89A-Fa-f][0-9A-Fa-f]>|^b['"]|{_MOJIBAKE}"""

# Python prints bytes in ASCII, and takes double quotes only around an apostrophe.
_PYTHON_BYTES = re.compile(r"""b(?:'(?:[ -&(-\[\]-~]|\\[ -~])*+'|"(?=.*')(?:[ !#-\[\]-~]|\\[ -~])*+")""")
_R_CHARACTER = re.compile(r"<U\+((?:000[0-9A-F]|0010)?[0-9A-F]{4})>", re.IGNORECASE)
_WINDOWS_PATH = r"\b[C-H]:(?:\\(?!u[0-9A-Fa-f]{4})[A-Za-z][a-z][\w.-]*+)++"
_JSON_ESCAPE = re.compile(rf"""{_WINDOWS_PATH}|\\(u[0-9A-Fa-f]{{4}}|U000[0-9A-Fa-f]{{5}}|[nrt"/\\])""")
_BREAK_ESCAPE = re.compile(rf"""{_WINDOWS_PATH}|\\\\|\\([nr"])""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_LEAST_ESCAPED = 0.005  # of a column's cells; fewer may be posts about programming


def _byte(first_digit: str, shown: str) -> str:
    """A pattern for a byte that is escaped, or shown as a character."""
    return rf"(?:(?i:<{first_digit}[0-9a-f]>|\\x{first_digit}[0-9a-f])|{shown})"


_NEXT = _byte("[89ab]", _CONTINUATION)
_BYTE = re.compile(r"<(..)>|\\x(..)|(.)")
_UTF_8 = re.compile(
    rf"{_byte('[cd]', '[Â-ß]')}{_NEXT}|<ed> {_NEXT}|{_byte('e', '[à-ï]')}{_NEXT}{{1,2}}"
    rf"|{_byte('f', '[ð-ô]')}{_NEXT}{{1,3}}"
)
# Left over when a byte was never UTF-8, as in don<92>t. With no digit it could be a word, as <ad> is.
_LONE_BYTE = re.compile(r"(?<=[^\W\d])<([89][0-9a-f]|[a-f][0-9])>")


def mend(texts: pl.Series) -> tuple[pl.Series, dict[str, int]]:
    r"""The texts as they were written, and how many rows had each kind of damage.

    HTML's entities are left, and are to be undone after this: `&lt;U+00E9&gt;` is what its author typed.

    >>> texts, damage = mend(pl.Series([r"b'caf\xc3\xa9'", "caf<U+00E9>", r"caf\u00e9", "cafÃ©", "<3"]))
    >>> texts.to_list(), damage["UTF-8 read in another encoding"]
    (['café', 'café', 'café', 'café', '<3'], 1)
    """
    is_suspect = texts.str.contains(_SUSPECT)
    if not is_suspect.any():
        return texts, {}
    suspects = texts.filter(is_suspect)
    if _is_json_strings(texts, suspects):
        is_suspect, suspects, from_json = texts.is_not_null(), texts.drop_nulls(), _from_json_string
    else:
        from_json = _from_escaped_column if _has_escaped_breaks(texts, suspects) else _from_json_escapes
    damage: Counter[str] = Counter()
    mended = {}
    for text, rows in Counter(suspects.to_list()).items():
        mended[text], kinds = _mend(text, from_json)
        damage.update(dict.fromkeys(kinds, rows))
    if not damage:
        return texts, {}
    return texts.clone().scatter(is_suspect.arg_true(), [mended[text] for text in suspects]), dict(damage)


def _mend(text: str, from_json: Callable[[str], str]) -> tuple[str, list[str]]:
    steps: list[tuple[str, Callable[[str], str]]] = [
        ("Python's b'…' around the text", _from_python_bytes)
        if _PYTHON_BYTES.fullmatch(text)
        else (r"JSON's escapes, such as \u00e9 and \n", from_json),
        ("R's escapes, such as <U+00E9> and <f0><9f>", _from_r_escapes),
        ("UTF-8 read in another encoding", _from_mojibake),
    ]
    kinds = []
    for kind, step in steps:
        if (better := step(text)) != text:
            # Escapes spell an emoji as two halves. A half on its own, where a text was cut, is no character.
            text = better.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            kinds.append(kind)
    return text, kinds


def _is_json_strings(texts: pl.Series, suspects: pl.Series) -> bool:
    """Whether each cell was written whole by a JSON writer, quotes and all."""
    is_quoted = (texts.str.starts_with('"') & texts.str.ends_with('"')) | (texts == "")
    return bool(is_quoted.all() and suspects.str.contains(r'\\[nu"]').any())


def _has_escaped_breaks(texts: pl.Series, suspects: pl.Series) -> bool:
    r"""Whether `\n` stands for a line break: none is real, and some cannot be a path or a line of code."""
    telling = suspects.str.contains(rf"""\\n[^a-z"'`)]|{_JSON_SIGN}""").sum()
    return telling > _LEAST_ESCAPED * len(texts) and not texts.str.contains("\n", literal=True).any()


def _from_python_bytes(text: str) -> str:
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text).decode(errors="replace")
    return text


def _from_json_string(text: str) -> str:
    with suppress(ValueError):
        return json.loads(text, strict=False)
    return _from_escaped_column(text)


def _from_json_escapes(text: str) -> str:
    return _JSON_ESCAPE.sub(_unescaped, text) if re.search(_JSON_SIGN, text) else text


def _from_escaped_column(text: str) -> str:
    return (_JSON_ESCAPE if re.search(_JSON_SIGN, text) else _BREAK_ESCAPE).sub(_unescaped, text)


def _unescaped(found: re.Match[str]) -> str:
    if not (escape := found[1]):
        return found[0]
    return chr(int(escape[1:], 16)) if escape[1:] else _CONTROLS.get(escape, escape)


def _from_r_escapes(text: str) -> str:
    """R escapes a character that its code page lacks, and each byte of one that it took for invalid."""
    if "<" not in text and r"\x" not in text:
        return text
    text = _R_CHARACTER.sub(lambda found: chr(int(found[1], 16)), text)
    text = _UTF_8.sub(_character, text)
    return _LONE_BYTE.sub(lambda found: bytes.fromhex(found[1]).decode("cp1252", "replace"), text)


def _character(found: re.Match[str]) -> str:
    pieces = _BYTE.findall(found[0].replace(" ", "\xa0"))
    if all(shown for _, _, shown in pieces):  # with no escape it may be sound, as in «café»
        return found[0]
    data = bytes(_WINDOWS.get(shown, ord(shown)) if shown else int(a or b, 16) for a, b, shown in pieces)
    with suppress(UnicodeDecodeError):
        return data.decode(errors="surrogatepass")
    return found[0] if pieces[0][2] else "\ufffd"


def _from_mojibake(text: str) -> str:
    if not re.search(_MOJIBAKE, text):
        return text
    import ftfy

    return ftfy.fix_encoding(text)
