"""How tweetlab's exports spell their cells, and the way back. docs/tables.md describes the format."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from tweetlab.readers.schema import SCHEMA, TIME, WORDS

MARK = "tweetlab_export"  # the last column, whose value is "v" and the version
VERSION = 1
ESCAPED = " escaped"  # follows the version, in the rows of a spreadsheet

# Text that a spreadsheet might run. Leading apostrophes are passed over, so that the escape can be undone.
FORMULA = r"^(?:['\s]*[=+\-@＝＋－＠]|'*[\t\r])"
TYPES = {"integer": pl.Int64, "number": pl.Float64, "boolean": pl.Boolean, "time": TIME, "list": WORDS}


def escape(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet might run.

    >>> pl.select(escape(pl.lit("=1+1"))).item()
    "'=1+1"
    """
    return pl.when(text.str.contains(FORMULA)).then("'" + text).otherwise(text)


def unescape(text: pl.Expr) -> pl.Expr:
    """Undo `escape`."""
    return pl.when(text.str.contains(FORMULA)).then(text.str.strip_prefix("'")).otherwise(text)


def mark_name(schema: Mapping[str, Any]) -> str:
    """The name of the marking column. It lists the extra columns that are not text, with their types."""
    extras = {name: kind for name, kind in schema.items() if name not in SCHEMA}
    types = {name: word for name, kind in extras.items() for word in TYPES if kind == TYPES[word]}
    return f"{MARK} {json.dumps(types, ensure_ascii=False)}" if types else MARK


def marked_types(mark: str) -> dict[str, Any]:
    """The type of each column, given the name of the marking column."""
    try:
        listed = {name: TYPES[word] for name, word in json.loads(mark[len(MARK) :] or "{}").items()}
    except (ValueError, LookupError, AttributeError, TypeError):
        raise ValueError(f"the column name {mark!r:.60} is damaged") from None
    return listed | SCHEMA


def check_versions(marks: Iterable[str]) -> None:
    for mark in marks:
        if (version := re.match(r"v([0-9]{1,9})\b", mark)) and int(version[1]) > VERSION:
            raise ValueError(f"exported in format {version[1]} by a newer tweetlab; upgrade to read it")
