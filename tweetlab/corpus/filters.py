"""The conditions behind `Corpus.filter`, as Polars expressions over a part."""

from collections.abc import Sequence

import polars as pl


def has_any_tag(tags: Sequence[str]) -> pl.Expr:
    """`_tags` holds a post's folded hashtags between spaces, so a match is always a whole tag."""
    if len(tags) == 1:
        return pl.col("_tags").str.contains(f" {tags[0]} ", literal=True)
    return pl.col("_tags").str.contains_any([f" {tag} " for tag in tags])


def in_any_language(languages: Sequence[str]) -> pl.Expr:
    """The code "en" takes in "en-GB"; "en-GB" is only itself."""
    lang = pl.col("lang")
    codes = [name.lower().replace("_", "-") for name in languages]
    return lang.is_in(codes) | lang.str.extract(r"^([a-z]+)").is_in(codes)


def by_any_author(authors: Sequence[str]) -> pl.Expr:
    handles = [author.removeprefix("@").lower() for author in authors]
    return pl.col("author_id").is_in(authors) | pl.col("author").str.to_lowercase().is_in(handles)
