"""Undo the escapes that Twitter, Python and R leave in a table's text."""

import ast
import re
import sys
import warnings

import polars as pl

from tweetlab.readers import twitter_text

_ENTITY = r"&#?[0-9A-Za-z]+;"
_R_CHARACTER = re.compile(r"<U\+([0-9A-F]{4}|[0-9A-F]{8})>")
# Python prints bytes in ASCII, and takes double quotes only around an apostrophe.
_PYTHON_BYTES = re.compile(r"""^b(?:'(?:[ -&(-\[\]-~]|\\[ -~])*'|"[ !#-~]*'[ !#-~]*")$""")


def unescaped(text: pl.Series) -> pl.Series:
    r"""Many scripts saved `text.encode()`, and R on Windows wrote <U+00E9> for what its code page lacked.

    >>> unescaped(pl.Series([r"b'caf\xc3\xa9'", "caf<U+00E9>", "&lt;U+00E9&gt;"])).to_list()
    ['café', 'café', '<U+00E9>']
    """
    places = text.str.contains(rf"""{_ENTITY}|<U\+|^b['"]""").arg_true()
    return text.scatter(places, pl.Series(map(_unescape, text.gather(places)), dtype=pl.String))


def _unescape(text: str) -> str:
    if _PYTHON_BYTES.match(text):
        text = _from_bytes(text)
    if "<U+" in text:
        halves = _R_CHARACTER.sub(lambda found: chr(min(int(found[1], 16), sys.maxunicode)), text)
        text = halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return twitter_text.unescape(text)


def _from_bytes(text: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text).decode(errors="replace")
    except (SyntaxError, ValueError):
        return text
