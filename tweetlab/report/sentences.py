"""Results in words, for the notebooks to show. Each function returns Markdown."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from tweetlab.base.arguments import as_zone
from tweetlab.base.bundled import SAMPLE
from tweetlab.base.markdown import Markdown, counted, fill, listing
from tweetlab.cache.periods import time_span
from tweetlab.cache.tokens import ALL
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import parts_of
from tweetlab.plots.bars import account_names
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd


def about_corpus(corpus: Corpus, tz: str | None = "UTC") -> Markdown:
    """How many posts there are, when they were written, and how many are reposts."""
    if not len(corpus):
        return Markdown("No posts pass the filters.")
    text: str = fill("This covers **{}**", counted(len(corpus), "post"))
    parts = parts_of(corpus)
    if all(
        Path(path).parent == Path(SAMPLE) and Path(path).name.startswith("synthetic-")
        for path in parts.audit.files_with_posts
    ):
        text += " of the synthetic sample"
    if parts.has("created_at") and (span := time_span(parts)):
        first, last = (moment.astimezone(as_zone(tz)) for moment in span)
        end = f"{last:%H:%M}" if first.date() == last.date() else f"{last:%Y-%m-%d %H:%M}"
        text += fill(", from {:%Y-%m-%d %H:%M} to {} ({})", first, end, as_zone(tz).key)
        if strays := parts.where(~pl.col("created_at").is_between(*span)).posts:
            text += fill(", apart from {} dated long before or after", strays)
    reposts = len(corpus.filter(reposts="only"))
    return Markdown(text + (f". Reposts make up {share(reposts / len(corpus))}." if reposts else "."))


def about_tags(corpus: Corpus, tags: Sequence[str]) -> Markdown:
    """How many posts carry each tag."""
    sizes = [fill("**{}** is on {}", tag, counted(len(corpus.filter(tags=tag)), "post")) for tag in tags]
    return fill("{}.", listing(sizes)) if tags else Markdown("These posts have no hashtags.")


def about_tokens(corpus: Corpus, tokenizer: Tokenizer) -> Markdown:
    """One of the posts, and the terms that it counts as."""
    whole = corpus.where(pl.col("text").str.len_chars().is_between(1, 280), ~pl.col("truncated"))
    posts = parts_of(whole).first(50, ["text", "lang"])
    if not len(posts):
        return Markdown()
    text, lang = posts.row(posts["text"].str.count_matches("[#,.]|ing ").arg_max() or 0)
    return fill("> {}\n\nbecomes\n\n> {}", text, " · ".join(tokenizer(text, lang)))


def about_words(counts: "pd.DataFrame", n: int = 5) -> Markdown:
    """The commonest words of all posts, apart from tags, mentions, links and emoji."""
    rows = counts[(counts["tag"] == ALL) & counts["word"].map(is_word)].head(n)
    words = [fill("“{}” ({})", word, count) for word, count in zip(rows["word"], rows["count"], strict=True)]
    return fill("The commonest words are {}.", listing(words)) if words else Markdown()


def about_authors(authors: "pd.DataFrame") -> Markdown:
    """The busiest account, and how concentrated the posting is, from the result of `top_authors`."""
    if authors.empty:
        return Markdown()
    figures = authors.attrs
    return fill(
        "Of {}, the most active is **{}**, with {}. The top 1% wrote {} of the posts (Gini {:.2f}).",
        counted(figures["authors"], "account"),
        account_names(authors).iloc[0],
        counted(authors["posts"].iloc[0], "post"),
        share(figures["top_1_percent_share"]),
        figures["gini"],
    )


def is_word(token: str) -> bool:
    return token[0].isalpha() and "/" not in token and "." not in token


def share(fraction: float) -> str:
    """A share as a percentage that is never rounded to none or to all.

    >>> share(0.256), share(0.034), share(0.0001), share(0.9999)
    ('26%', '3.4%', 'under 0.1%', 'over 99%')
    """
    if 0 < fraction < 0.001 or 0.99 < fraction < 1:
        return "under 0.1%" if fraction < 0.5 else "over 99%"
    return f"{fraction:.1%}" if 0 < fraction < 0.1 else f"{fraction:.0%}"
