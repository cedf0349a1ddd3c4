"""A hoard as Markdown, CSV or JSON."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from tweetlab.errors import check_choice
from tweetlab.hoards.hoard import Hoard

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("markdown", "csv", "json")
_HEADINGS = {"short": "Abbreviation", "long": "Meaning", "documents": "Documents", "variants": "Also spelled"}


def render_hoard(hoard: Hoard, format: str = "markdown") -> str:
    """A hoard as "markdown", in alphabetical order, or as "csv" or "json".

    >>> from tweetlab.hoards import Topic
    >>> render_hoard(Hoard("labs", [Topic("IT", "ion trap", sources=("7",))])).splitlines()[-1]
    '| IT | ion trap | 1 |  |'
    """
    # These bring in Polars, which the other hoard commands do without.
    from tweetlab.corpus.spreadsheets import csv_bytes
    from tweetlab.report import markdown

    check_choice("format", format, FORMATS)
    if format == "json":
        return json.dumps(asdict(hoard), ensure_ascii=False, indent=2) + "\n"
    if format == "csv":
        return csv_bytes(hoard.table()).decode()
    return markdown.fill(
        "# {}\n\n{}\n", hoard.name, markdown.table(for_reading(hoard.table()), len(hoard.topics))
    )


def for_reading(glossary: "pd.DataFrame") -> "pd.DataFrame":
    """A glossary in alphabetical order, with headings for people."""
    ordered = glossary.sort_values("short", key=lambda short: short.str.lower(), kind="stable")
    return ordered[list(_HEADINGS)].rename(columns=_HEADINGS)
