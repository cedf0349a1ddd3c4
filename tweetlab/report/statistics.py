"""Statistics in words, for the notebooks and the dashboard."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import polars as pl

from tweetlab.analysis.stats import Stats, summarize
from tweetlab.corpus.corpus import Corpus
from tweetlab.report.markdown import Markdown, escape, fill, listing, table

Figures = Mapping[str, Any]  # as `Stats.to_dict` gives them
TOP_LISTS = ("emoji", "hashtags", "mentions", "domains")
_SHARES = {"with_emoji": "with an emoji", "with_link": "with a link", "with_photo": "with a photo"}


def as_markdown(stats: Stats) -> Markdown:
    """The headline figures, and the top lists side by side."""
    figures = stats.to_dict()
    lists = {
        what.title(): [f"{row['value']} ({row['count']:,})" for row in figures[what]]
        for what in TOP_LISTS
        if figures[what]
    }
    side_by_side = pl.DataFrame(list(zip_longest(*lists.values(), fillvalue="")), list(lists), orient="row")
    bounds = [escape(f"{what.title()}: {describe_bound(n)}") for what, n in figures["bounds"].items()]
    return Markdown("\n\n".join([headline(stats), *([table(side_by_side)] if lists else []), *bounds]))


def headline(stats: Stats) -> Markdown:
    """A table of the posts, times, rates, shares, kinds and languages."""
    figures = stats.to_dict()
    rows = {"Posts": f"{stats.posts:,}"}
    if stats.first:
        rows |= {f"{end.title()} post": describe_time(figures[end]) for end in ("first", "last")}
    if stats.undated:
        rows["Without a usable time"] = f"{stats.undated:,}"
    for name, label in (
        ("average_rate", "Average rate"),
        ("current_rate", "In the minute up to the last post"),
    ):
        if rate := figures[name]:
            rows[label] = ", ".join(describe_rate(rate))
    if stats.posts:
        rows |= {label.capitalize(): share for label, share in describe_shares(figures).items()}
    rows |= {what.title(): describe_mix(figures, what) for what in ("kinds", "languages") if figures[what]}
    return table(pl.DataFrame({"Figure": list(rows), "Value": list(rows.values())}))


def about_stats(stats: Stats) -> Markdown:
    """The shares and the leader of each top list, in a sentence or two."""
    if not stats.posts:
        return Markdown()
    figures = stats.to_dict(n=1)
    shares = [f"{share} come {label}" for label, share in describe_shares(figures).items()]
    nouns = {"emoji": "emoji", "hashtags": "hashtag", "domains": "domain"}
    leaders = [
        fill("the commonest {} is {} ({})", noun, row["value"], row["count"])
        for what, noun in nouns.items()
        for row in figures[what]
    ]
    rest = fill(" Counting each use, {}.", listing(leaders)) if leaders else None
    return fill("Of all posts, {}.{}", listing(shares), rest)


def by_tag(corpus: Corpus, tags: Sequence[str]) -> Markdown:
    """A table of each tag's posts, shares and commonest emoji."""
    rows = []
    for tag in tags:
        figures = summarize(corpus.filter(tags=tag)).to_dict(n=3)
        emoji = " ".join(row["value"] for row in figures["emoji"])
        rows.append({"tag": tag, "posts": figures["posts"], **describe_shares(figures), "top emoji": emoji})
    return table(pl.DataFrame(rows))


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
