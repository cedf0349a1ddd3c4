"""The figures of `Stats.to_dict` in words, for a notebook and for the dashboard."""

import re
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

_SHARES = {"with_emoji": "With an emoji", "with_link": "With a link", "with_photo": "With a photo"}
_MARKUP = re.compile(r"[\\`*_~\[\]<>|&$:\x00-\x1f]")


def as_markdown(figures: Mapping[str, Any]) -> str:
    posts = figures["posts"]
    rows = [("Posts", f"{posts:,}")]
    if figures["first"]:
        rows += [(f"{end.title()} post", describe_time(figures[end])) for end in ("first", "last")]
    if figures["undated"]:
        rows.append(("Without a usable time", f"{figures['undated']:,}"))
    for name, label in ("average_rate", "Average rate"), ("current_rate", "Rate in the last minute"):
        if rate := figures[name]:
            units = (f"{describe_number(rate[unit])} {unit.replace('_', ' ')}" for unit in rate)
            rows.append((label, ", ".join(units)))
    rows += describe_shares(figures).items() if posts else ()
    for what in "kinds", "languages":
        if listed := [f"{_plain(row['value'])} {row['count'] / posts:.1%}" for row in figures[what][:5]]:
            rows.append((what.title(), ", ".join(listed)))
    lists = {
        what.title(): [f"{_plain(row['value'])} ({row['count']:,})" for row in figures[what]]
        for what in ("emoji", "hashtags", "mentions", "domains")
        if figures[what]
    }
    blocks = [
        _table(["Figure", "Value"], rows),
        _table(list(lists), zip_longest(*lists.values(), fillvalue="")) if lists else "",
        *(f"{what.title()}: {describe_bound(bound)}" for what, bound in figures["bounds"].items()),
    ]
    return "\n\n".join(filter(None, blocks))


def describe_shares(figures: Mapping[str, Any]) -> dict[str, str]:
    shares = figures["shares"]
    return {label: "–" if shares[name] is None else f"{shares[name]:.1%}" for name, label in _SHARES.items()}


def describe_bound(bound: int) -> str:
    return f"approximate. Any count may be up to {bound:,} too low."


def describe_time(iso: str) -> str:
    return f"{iso[:10]} {iso[11:19]} UTC"


def describe_number(number: float) -> str:
    """Three significant figures, or the whole number.

    >>> describe_number(12345.6), describe_number(0.00001234), describe_number(2.0)
    ('12,346', '0.0000123', '2')
    """
    return f"{number:,.0f}" if number >= 100 else f"{float(f'{number:.3g}'):.12f}".rstrip("0").rstrip(".")


def _plain(text: str) -> str:
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, [":--"] * len(header), *rows])
