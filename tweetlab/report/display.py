"""What notebooks show. An output carries all that an export needs, so notebooks write no files."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tweetlab.base import markdown
from tweetlab.base.errors import MissingData
from tweetlab.base.settings import FIGURES_SETTING, setting
from tweetlab.sharing.spreadsheets import csv_bytes


def show(*things: Any, finding: bool = False, rows: int = 50) -> None:
    """Show plots, the first `rows` of tables, and text, in a form that exports well to Markdown.

    Text and tables stay text, whatever a post holds. A `finding` also goes on the report's index page.

    >>> import tweetlab as tl
    >>> tl.show(tl.top(tl.load(tl.SAMPLE), "kinds", n=1)[["value"]])
    | value |
    | :-- |
    | post |
    """
    for thing in things:
        if isinstance(thing, list | tuple):
            show(*thing, finding=finding, rows=rows)
        elif hasattr(thing, "savefig") and hasattr(thing, "table"):
            _show_plot(thing, finding)
        elif hasattr(thing, "dtypes") and hasattr(thing, "columns"):
            _show_text(markdown.table(thing, rows), finding)
        elif hasattr(thing, "_repr_markdown_"):
            _show_text(thing._repr_markdown_(), finding)
        elif thing is not None:
            _show_text(markdown.escape(str(thing)), finding)


def say(template: str, *values: Any, **named: Any) -> None:
    """Show a line of Markdown. The values put into it stay text.

    >>> say("**{}** of {}", 1200, "<all>")
    **1,200** of &lt;all&gt;
    """
    show(markdown.fill(template, *values, **named))


@contextmanager
def if_possible() -> Iterator[None]:
    """Skip the rest of a block that the data cannot support, with a line that says why.

    >>> with if_possible():
    ...     raise MissingData("These posts have no times.")
    *Skipped.* These posts have no times.
    """
    try:
        yield
    except MissingData as error:
        say("*Skipped.* {}", str(error))


def _show_text(text: str, finding: bool) -> None:
    if text:
        data = {"text/html": markdown.for_jupyter(text), "text/markdown": str(text), "text/plain": str(text)}
        _publish(data, {"tweetlab": {"finding": finding}})


def _show_plot(plot: Any, finding: bool) -> None:
    formats = set((setting(FIGURES_SETTING) or "").split(",")) & {"svg", "pdf"}
    files = {"csv": _base64(csv_bytes(plot.table)), **{name: _base64(plot.render(name)) for name in formats}}
    data = {"image/png": _base64(plot.render()), "text/plain": f"Figure: {plot.title}"}
    own = {"title": plot.title, "finding": finding, "files": files}
    _publish(data, {"tweetlab": own, "image/png": {"width": round(plot.get_figwidth() * 100)}})


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _publish(data: dict[str, Any], metadata: dict[str, Any]) -> None:
    from IPython import get_ipython
    from IPython.display import publish_display_data

    if get_ipython():
        publish_display_data(data, metadata)
    else:
        print(data["text/plain"])
