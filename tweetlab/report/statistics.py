"""Statistics in words, for the notebooks."""

from collections.abc import Sequence

import polars as pl

from tweetlab.analysis.stats import Stats, summarize
from tweetlab.analysis.stats_words import describe_shares, headline_table
from tweetlab.base.markdown import Markdown, fill, listing, table
from tweetlab.corpus.corpus import Corpus


def headline(stats: Stats) -> Markdown:
    return headline_table(stats.to_dict())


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
