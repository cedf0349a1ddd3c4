"""How tweetlab's exports spell their cells, and the way back. docs/tables.md describes the format."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from tweetlab.readers.schema import SCHEMA, TIME, WORDS

MARK = "tweetlab_export"  # the last column, whose value is the version
VERSION = 1

# Text that a spreadsheet might run. Leading apostrophes are passed over, so that the escape can be undone.
FORMULA = r"^(?:['\s]*[=+\-@＝＋－＠]|'*[\t\r])"
_TYPES = {"integer": pl.Int64, "number": pl.Float64, "boolean": pl.Boolean, "time": TIME, "list": WORDS}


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
    types = {name: word for name, kind in extras.items() for word in _TYPES if kind == _TYPES[word]}
    return f"{MARK} {json.dumps(types, ensure_ascii=False)}" if types else MARK


def marked_types(mark: str) -> dict[str, Any]:
    """The type of each column, given the name of the marking column."""
    try:
        listed = {name: _TYPES[word] for name, word in json.loads(mark[len(MARK) :] or "{}").items()}
    except (ValueError, LookupError, AttributeError, TypeError):
        raise ValueError(f"the column name {mark!r:.60} is damaged") from None
    return listed | SCHEMA
