"""The figures of `Stats.to_dict` in words, for notebooks and the dashboard."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import polars as pl

from tweetlab.base.markdown import Markdown, escape, table

Figures = Mapping[str, Any]  # as `Stats.to_dict` gives them
TOP_LISTS = ("emoji", "hashtags", "mentions", "domains")
_SHARES = {"with_emoji": "with an emoji", "with_link": "with a link", "with_photo": "with a photo"}


def as_markdown(figures: Figures) -> Markdown:
    """The headline figures, and the top lists side by side."""
    lists = {
        what.title(): [f"{row['value']} ({row['count']:,})" for row in figures[what]]
        for what in TOP_LISTS
        if figures[what]
    }
    side_by_side = pl.DataFrame(list(zip_longest(*lists.values(), fillvalue="")), list(lists), orient="row")
    bounds = [escape(f"{what.title()}: {describe_bound(n)}") for what, n in figures["bounds"].items()]
    return Markdown(
        "\n\n".join([headline_table(figures), *([table(side_by_side)] if lists else []), *bounds])
    )


def headline_table(figures: Figures) -> Markdown:
    """A table of the posts, times, rates, shares, kinds and languages."""
    rows = {"Posts": f"{figures['posts']:,}"}
    if figures["first"]:
        rows |= {f"{end.title()} post": describe_time(figures[end]) for end in ("first", "last")}
    if figures["undated"]:
        rows["Without a usable time"] = f"{figures['undated']:,}"
    for name, label in (
        ("average_rate", "Average rate"),
        ("current_rate", "In the minute up to the last post"),
    ):
        if rate := figures[name]:
            rows[label] = ", ".join(describe_rate(rate))
    if figures["posts"]:
        rows |= {label.capitalize(): share for label, share in describe_shares(figures).items()}
    rows |= {what.title(): describe_mix(figures, what) for what in ("kinds", "languages") if figures[what]}
    return table(pl.DataFrame({"Figure": list(rows), "Value": list(rows.values())}))


def describe_shares(figures: Figures) -> dict[str, str]:
    shares = figures["shares"]
    return {label: "–" if shares[name] is None else f"{shares[name]:.1%}" for name, label in _SHARES.items()}


def describe_mix(figures: Figures, what: str) -> str:
    return ", ".join(f"{row['value']} {row['count'] / figures['posts']:.1%}" for row in figures[what][:5])


def describe_rate(rate: Mapping[str, float]) -> list[str]:
    """Each unit's figure, to three significant digits or as a whole number.

    >>> describe_rate({"per_second": 0.00001234, "per_minute": 2.0, "per_hour": 12345.6})
    ['0.0000123 per second', '2 per minute', '12,346 per hour']
    """
    return [f"{_number(number)} {unit.replace('_', ' ')}" for unit, number in rate.items()]


def describe_bound(bound: int) -> str:
    return f"approximate; a count may be up to {bound:,} too low."


def describe_time(iso: str) -> str:
    return f"{iso[:10]} {iso[11:19]} UTC"


def _number(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{float(f'{number:.3g}'):.12f}".rstrip("0").rstrip(".")
