"""What the dashboard's server answers: each visitor's page, on Bokeh, and the figures as JSON."""

# Bokeh's type stubs are incomplete.
# mypy: disable-error-code="arg-type, assignment, attr-defined, union-attr"

import datetime as dt
import socket
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.document import Document
from bokeh.models import (
    ColumnDataSource,
    DataRange1d,
    DatetimeTickFormatter,
    Div,
    HoverTool,
    InlineStyleSheet,
    NumeralTickFormatter,
    RadioButtonGroup,
    Range1d,
    TextInput,
)
from bokeh.plotting import figure
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.web import RequestHandler

from tweetlab.analysis import stats_words
from tweetlab.base.arguments import as_count, as_duration
from tweetlab.base.errors import TweetlabError
from tweetlab.base.markdown import counted
from tweetlab.live.counting import Live
from tweetlab.live.windows import EVER, SECOND, WINDOWS

_REFRESH_MILLISECONDS = 500
_CHOICES = [*WINDOWS, EVER]
_BLUE, _AMBER, _GREY = "#0072B2", "#E69F00", "#667085"
_HERE = Path(__file__).with_name("templates")
STYLE, LAYOUT = ((_HERE / name).read_text("utf-8") for name in ("cards.css", "layout.html"))
NAMES = ("status", "headline", "chart_title", *stats_words.TOP_LISTS, "notes")


class Page:
    def __init__(self, live: Live) -> None:
        self._live = live
        look: dict[str, Any] = {"stylesheets": [InlineStyleSheet(css=STYLE)], "margin": 0}
        labels = [name.title() for name in _CHOICES]
        self._window = RadioButtonGroup(labels=labels, active=_CHOICES.index(EVER), name="window", **look)
        self._tag = TextInput(placeholder="Filter by tag, then Enter", name="tag", width=220, **look)
        look |= {"disable_math": True, "sizing_mode": "stretch_width"}
        self._cards = {name: Div(name=name, **look) for name in NAMES}
        self._bars = ColumnDataSource({"left": [], "right": [], "posts": []})
        self._gaps = ColumnDataSource({"left": [], "right": []})
        self._span = Range1d(0, SECOND)

    @classmethod
    def fill(cls, live: Live, document: Document) -> None:
        page = cls(live)
        page.refresh()
        document.title, document.template = "tweetlab", LAYOUT
        for root in page._window, page._tag, page._chart(), *page._cards.values():
            document.add_root(root)
        page._window.on_change("active", lambda attr, old, new: page.refresh())
        page._tag.on_change("value", lambda attr, old, new: page.refresh())
        document.add_periodic_callback(page.refresh, _REFRESH_MILLISECONDS)

    def refresh(self) -> None:
        window, complaint = _CHOICES[self._window.active or 0], ""
        try:
            figures = self._live.to_dict(window, self._tag.value)
        except TweetlabError as error:
            figures, complaint = self._live.to_dict(window), f"{error} This shows all posts."
        for name, text in render(figures, complaint).items():
            self._cards[name].text = text
        if series := figures["series"]:
            since, step, posts = _milliseconds(series["since"]), series["step"] * SECOND, series["posts"]
            edges = [since + place * step for place in range(len(posts) + 1)]
            self._bars.data = {"left": edges[:-1], "right": edges[1:], "posts": posts}
            self._span.update(start=edges[0], end=edges[-1])
        ends = {"left": "since", "right": "until"}
        self._gaps.data = {
            side: [_milliseconds(g[end]) for g in figures["gaps"]] for side, end in ends.items()
        }

    def _chart(self) -> figure:
        chart = figure(
            name="chart",
            height=210,
            sizing_mode="stretch_width",
            x_axis_type="datetime",
            x_range=self._span,
            y_range=DataRange1d(start=0, min_interval=1, range_padding=0.15),
            tools="",
            toolbar_location=None,
            outline_line_color=None,
        )
        chart.vstrip("left", "right", source=self._gaps, color=_AMBER, alpha=0.25)
        bars = chart.quad("left", "right", "posts", 0, source=self._bars, color=_BLUE, line_color="white")
        tips = [("From", "@left{%F %T} UTC"), ("Posts", "@posts{0,0}")]
        chart.add_tools(HoverTool(renderers=[bars], tooltips=tips, formatters={"@left": "datetime"}))
        for axis in *chart.xaxis, *chart.yaxis:
            axis.update(axis_line_color=None, major_tick_line_color=None, minor_tick_line_color=None)
            axis.update(major_label_text_color=_GREY, major_label_text_font_size="12px")
        chart.xgrid.visible = False
        chart.yaxis.formatter = NumeralTickFormatter(format="0,0")
        chart.yaxis[0].ticker.update(min_interval=1, desired_num_ticks=4)
        times = dict.fromkeys(["seconds", "minsec"], "%T") | dict.fromkeys(["minutes", "hourmin"], "%H:%M")
        dates = {"hours": "%d %b %H:%M", "days": "%d %b", "months": "%b %Y"}
        chart.xaxis.formatter = DatetimeTickFormatter(milliseconds="%T.%3N", **times, **dates)
        return chart


def _milliseconds(iso: str) -> float:
    return dt.datetime.fromisoformat(iso).timestamp() * SECOND


def describe_step(seconds: float) -> str:
    """The length of a bar.

    >>> describe_step(900), describe_step(3600)
    ('15 minutes', 'hour')
    """
    return str(as_duration("step", seconds))


_environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True)
_environment.globals.update(words=stats_words, counted=counted, describe_step=describe_step)
_environment.filters["number"] = "{:,}".format


def render(figures: stats_words.Figures, complaint: str = "") -> dict[str, str]:
    """Each card of `NAMES`, from what `Live.to_dict` gives. The templates escape every value."""
    macros = vars(_environment.get_template("cards.html").module)
    cards = {what: macros["top_list"](figures, what) for what in stats_words.TOP_LISTS}
    cards |= {name: macros[name](figures, complaint) for name in NAMES if name not in cards}
    return {name: str(card) for name, card in cards.items()}


class _Figures(RequestHandler):
    def initialize(self, live: Live, names: list[str]) -> None:
        self._live, self._names = live, names

    def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Content-Type-Options", "nosniff")
        if not {"*", self.request.host_name} & set(self._names):
            return self._refuse(403, f"Ask for this page at {self._names[0]}.")
        window, tag, n = (
            self.get_argument("window", ""),
            self.get_argument("tag", ""),
            self.get_argument("n", "10"),
        )
        try:
            return self.write(self._live.to_dict(window, tag, as_count(n)))
        except TweetlabError as error:
            return self._refuse(400, str(error))

    def _refuse(self, status: int, reason: str) -> None:
        self.set_status(status)
        self.write({"error": reason})


def start_server(live: Live, listener: socket.socket, names: list[str]) -> HTTPServer:
    """Answer on the running event loop, to requests and pages of the hosts in `names`."""
    application = BokehTornado(
        Application(FunctionHandler(partial(Page.fill, live))),
        extra_websocket_origins=names,
        extra_patterns=[("/stats/?", _Figures, {"live": live, "names": names})],
    )
    server = HTTPServer(application)
    server.add_socket(listener)
    application.initialize(IOLoop.current())
    application.start()
    return server
