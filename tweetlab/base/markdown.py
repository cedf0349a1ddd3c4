"""Markdown in which the text of posts stays text."""

import datetime as dt
import html
import string
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import mistune
import regex

from tweetlab.base.frames import to_polars

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # the classes of an element that MathJax leaves alone
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_SPECIAL = regex.compile(
    r"""[\\`*\[\]|~$&<>{]
    | (?<![^\W_])_ | _(?![^\W_])     # inside a word it is plain
    | :(?=//) | (?<=www)\.           # a bare link would be made live
    | \#(?!\w) | ^[-+=] | (?<=^\d+)[.)](?!\S)""",
    regex.VERBOSE | regex.IGNORECASE,
)
# Controls, and marks that would turn the rest of a line right to left.
_UNSEEN = regex.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Markdown(str):
    """Text that is already Markdown, and is not escaped again."""

    def _repr_markdown_(self) -> str:
        return str(self)


def escape(text: str) -> Markdown:
    r"""One line that renders as exactly this text.

    >>> print(escape("*a* <b> #tag x_y"))
    \*a\* &lt;b&gt; #tag x_y
    """
    line = " ".join(_UNSEEN.sub("", text).split())
    return Markdown(_SPECIAL.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), line))


def fill(template: str, *values: Any, **named: Any) -> Markdown:
    r"""Format a Markdown template. Each value is written for people, and stays text.

    >>> print(fill("**{}** wrote {n} posts, or {share:.0%}", "a*b", n=1234, share=0.5))
    **a\*b** wrote 1,234 posts, or 50%
    """
    return Markdown(_Filler().format(template, *values, **named))


def listing(items: Any, last: str = "and") -> Markdown:
    """Items as a phrase.

    >>> listing(["a", "b", "c"])
    'a, b and c'
    """
    *first, final = [_written(item) for item in items] or ["none"]
    return Markdown(f"{', '.join(first)} {last} {final}" if first else final)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> counted(1, "post"), counted(2000, "post")
    ('1 post', '2,000 posts')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def table(frame: "pd.DataFrame | pl.DataFrame", rows: int = 50) -> Markdown:
    """The first rows of a table, in GitHub's Markdown."""
    if not len(frame):
        return Markdown("*None.*")
    shown = to_polars(frame.head(rows))
    rule = ["--:" if kind.is_numeric() else ":--" for kind in shown.dtypes]
    lines = [map(escape, shown.columns), rule, *(map(_written, row) for row in shown.iter_rows())]
    rest = f"\n\n*The first {rows:,} of {len(frame):,} rows.*" if len(frame) > rows else ""
    return Markdown("\n".join(f"| {' | '.join(line)} |" for line in lines) + rest)


class _Filler(string.Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        return escape(format(value, spec)) if spec else _written(value)


def _written(value: Any) -> str:
    if value is None or isinstance(value, Markdown):
        return value or ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return f"{value:,.0f}" if abs(float(value)) >= 999.5 else f"{value:.3g}"
    if isinstance(value, dt.datetime):
        return f"{value:%Y-%m-%d %H:%M:%S %Z}".strip()
    if isinstance(value, list | tuple):
        return ", ".join(map(_written, value))
    return escape(str(value))


class TextRenderer(mistune.HTMLRenderer):
    def text(self, text: str) -> str:
        return html.escape(html.unescape(text), quote=False)  # mistune leaves "&lt;" unread


def to_html(markdown: str, renderer: TextRenderer | None = None) -> str:
    return str(mistune.create_markdown(renderer=renderer or TextRenderer(), plugins=["table"])(markdown))


def for_jupyter(markdown: str) -> str:
    """HTML, since in Markdown Jupyter would set "$5 and $6" as a formula, even when escaped."""
    return f'<div class="{NO_FORMULAS}">{to_html(markdown)}</div>'
