"""The look that every figure shares."""

import io
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from tweetlab.plots.fonts import families_for, legible

if TYPE_CHECKING:
    import pandas as pd

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = BLUE, ORANGE, GREEN, PINK, SKY, AMBER = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#E69F00",
)
GREY = "#666666"
WIDTH, DPI = 7.0, 150  # inches: a page's width in a paper
_STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,  # "$5 and $6" is text
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}


class Plot(Figure):
    """A matplotlib Figure that keeps its title and the table behind it.

    >>> import tweetlab as tl
    >>> tl.plot_top(tl.top(tl.SAMPLE, "kinds")).table["value"][0]
    'post'
    """

    title: str
    table: "pd.DataFrame"

    def render(self, format: str = "png") -> bytes:
        """The figure as png, svg or pdf. The same plot always gives the same bytes."""
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        with io.BytesIO() as buffer, rc_context({"pdf.fonttype": 42, "svg.hashsalt": "tweetlab"}):
            self.savefig(buffer, format=format, dpi=DPI, metadata=undated)
            return buffer.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.render(), {"width": round(self.get_figwidth() * 100)}


@contextmanager
def plotting(title: str, table: "pd.DataFrame", height: float = 3.2) -> Iterator[tuple[Plot, Axes]]:
    """A titled figure and its axes, to draw on. Pass every label that comes from a post through `legible`."""
    with rc_context(_STYLE):
        plot = Plot((WIDTH, height), dpi=100, layout="constrained")
        plot.title, plot.table = title, table
        plot.suptitle(textwrap.fill(legible(title), 72), x=0.01, ha="left", size=11, weight="bold")
        yield plot, plot.add_subplot()
        for text in plot.findobj(Text):
            text.set_parse_math(False)
            if not text.get_text().isascii():
                text.set_fontfamily(families_for(text.get_text()))


def count_ticks(axis: Axis) -> None:
    """Whole numbers with thousands separators, and a grid line at each."""
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axis.grid(True)


def say_empty(axes: Axes, message: str = "Nothing to show") -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=axes.transAxes)


def excerpt(text: str, width: int) -> str:
    """The text without its links, unless it is nothing else, ending at a whole word.

    >>> excerpt("Rain https://a.example/1 again today", 12)
    'Rain again…'
    """
    words = " ".join(re.sub(r"https?://\S+", "", text).split()) or text
    return words if len(words) <= width else words[:width].rsplit(" ", 1)[0] + "…"
