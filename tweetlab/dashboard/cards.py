"""The figures as HTML. The templates escape every value, so what a post holds stays text."""

from pathlib import Path

import jinja2

from tweetlab.live.slots import DAY, HOUR, MINUTE, SECOND
from tweetlab.report import statistics
from tweetlab.report.markdown import counted

_HERE = Path(__file__).parent
STYLE, LAYOUT = ((_HERE / name).read_text("utf-8") for name in ("cards.css", "layout.html"))
NAMES = ("status", "headline", "chart_title", *statistics.TOP_LISTS, "notes")
_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND, "millisecond": 1}


def describe_step(seconds: float) -> str:
    """The length of a bar.

    >>> describe_step(900), describe_step(3600)
    ('15 minutes', 'hour')
    """
    length = round(seconds * SECOND)
    unit = next(name for name, size in _UNITS.items() if length % size == 0)
    return counted(length // _UNITS[unit], unit).removeprefix("1 ")


_environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True)
_environment.globals.update(words=statistics, counted=counted, describe_step=describe_step)
_environment.filters["number"] = "{:,}".format


def render(figures: statistics.Figures, complaint: str = "") -> dict[str, str]:
    """Each card of `NAMES`, from what `Live.to_dict` gives."""
    macros = vars(_environment.get_template("cards.html").module)
    cards = {what: macros["top_list"](figures, what) for what in statistics.TOP_LISTS}
    cards |= {name: macros[name](figures, complaint) for name in NAMES if name not in cards}
    return {name: str(card) for name, card in cards.items()}
