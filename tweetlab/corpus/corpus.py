"""A set of distinct posts, read lazily from the cache."""

import operator
import warnings
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from tweetlab.base import markdown
from tweetlab.base.arguments import (
    Moment,
    Names,
    Place,
    as_names,
    as_reposts,
    as_switch,
    as_time_frame,
    as_whole,
    is_given,
)
from tweetlab.base.errors import TweetlabWarning
from tweetlab.base.frames import to_pandas
from tweetlab.base.markdown import counted
from tweetlab.base.storage import legible
from tweetlab.cache.parts import Parts
from tweetlab.cache.periods import time_span
from tweetlab.cache.tokens import Tokens
from tweetlab.corpus.sql import ParquetView, make_view, run_query
from tweetlab.sharing import deposit, export, pseudonyms
from tweetlab.text.queries import has_any_tag, in_any_language
from tweetlab.text.rules import as_tags
from tweetlab.text.tokenizer import Tokenizer, as_tokenizer

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_ROWS, _SHOWN_FILES, _NAMED = 5, 3, 10


class Corpus:
    """What `tl.load` returns. It never changes: `filter` gives another. Looping gives each post as a dict.

    >>> import tweetlab as tl
    >>> rain = tl.load(tl.SAMPLE).filter(tags="rain", reposts=False)
    >>> {post["kind"] for post in rain} >= {"post"}, rain.head(2).shape[0]
    (True, 2)
    """

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def __len__(self) -> int:
        return self._parts.posts

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for posts in self._parts.frames(self.columns):
            yield from posts.iter_rows(named=True)

    def __repr__(self) -> str:
        files = counted(len(self._parts.audit.receipts), "file")
        return f"<Corpus of {counted(len(self), 'post')} from {files}>"

    def _repr_markdown_(self) -> str:
        parts, fill = self._parts, markdown.fill
        span = time_span(parts, strays=True) if parts.has("created_at") else None
        when = fill(", from {:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M} UTC", *span) if span else None
        files = [legible(Path(path).name) for path in parts.audit.files_with_posts]
        named = files[:_SHOWN_FILES] + [f"{len(files) - _SHOWN_FILES:,} more"] * (len(files) > _SHOWN_FILES)
        where = fill("in {}: {}", counted(len(files), "file"), markdown.listing(named))
        shown = [name for name in ("created_at", "author", "kind", "text") if parts.has(name)]
        rows = markdown.table(parts.first(_SHOWN_ROWS, shown))
        summary = fill("**{}**{}, {}.", counted(len(self), "post"), when, where)
        return "\n\n".join(filter(None, [summary, parts.audit.describe_readings(), rows]))

    def _repr_html_(self) -> str:
        return markdown.for_jupyter(self._repr_markdown_())

    @property
    def audit(self) -> "pd.DataFrame":
        """A row a file, before any filter: records = posts + duplicates + other + rejected.

        `deleted` says how many of `other` are posts named by a delete notice.
        """
        return to_pandas(self._parts.audit.files)

    @property
    def rejects(self) -> "pd.DataFrame":
        """The first few rejected records of each file: file, line, reason."""
        return to_pandas(self._parts.audit.rejects)

    @property
    def gaps(self) -> "pd.DataFrame":
        """When a collector was down: since, until, reason."""
        return to_pandas(self._parts.audit.gaps)

    @property
    def columns(self) -> list[str]:
        """The schema's columns, then any others that the files brought."""
        return self._parts.columns

    def posts(self, columns: str | Sequence[str] | None = None) -> "pd.DataFrame":
        """The posts as one table in memory, in the order of their files."""
        frames = self._parts.frames(self._parts.chosen_columns(columns))
        return to_pandas(pl.concat(frames, how="vertical_relaxed"))

    def head(self, n: int = 5, columns: str | Sequence[str] | None = None) -> "pd.DataFrame":
        """The first `n` rows of `posts()`. When it is displayed, the table shows each text whole."""
        first = self._parts.first(as_whole("n", n, least=0), self._parts.chosen_columns(columns))
        return _whole_text_frame()(to_pandas(first))

    def tokens(self, tokenizer: Tokenizer | None = None) -> Tokens:
        """The posts' terms. They are worked out once for each tokenizer, and kept in the cache."""
        return Tokens(self._parts, as_tokenizer(tokenizer))

    def filter(
        self,
        since: Moment = None,
        until: Moment = None,
        tz: str | None = "UTC",
        tags: Names = None,
        lang: Names = None,
        authors: Names = None,
        reposts: bool | str = True,
    ) -> "Corpus":
        """The posts that meet every condition given. None is no condition, and an empty list keeps no post.

        `until` is exclusive, and times that name no zone are in `tz`. A post needs any one of the `tags`,
        whole and in any case. `authors` are ids or handles. `reposts` is True, False or "only".
        """
        parts, reposts, conditions = self._parts, as_reposts(reposts), []
        for bound, compare in zip(as_time_frame(since, until, tz), (operator.ge, operator.lt), strict=True):
            if bound:
                parts.require("created_at")
                conditions.append(compare(pl.col("created_at"), bound))
        if is_given(tags):
            conditions.append(has_any_tag(as_tags(tags)))
        if is_given(lang):
            parts.require("lang")
            conditions.append(in_any_language(as_names(lang)))
        if is_given(authors):
            parts.require("author_id")
            conditions.append(_by_any_author(parts, as_names(authors, spaces=True)))
        if reposts is not True:
            conditions.append((pl.col("kind") == "repost") == bool(reposts))
        return self.where(*conditions)

    def where(self, *conditions: pl.Expr) -> "Corpus":
        """The posts for which Polars expressions over the schema hold, as `pl.col("likes") > 10`."""
        return Corpus(self._parts.where(*conditions))

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> "pd.DataFrame":
        """Run DuckDB SQL over the table `posts`. Each `?` takes a value from `parameters`."""
        return run_query(self._parts, query, parameters)

    def parquet(self) -> ParquetView:
        """Where other SQL engines find these posts in the cache. docs/posts.md has the queries."""
        return make_view(self._parts)

    def export(self, path: Place, columns: str | Sequence[str] | None = None) -> None:
        """Write the posts as .csv, .xlsx, .parquet or .jsonl, which load back as the same posts."""
        export.export(self._parts, path, columns)

    def pseudonymized(self, key_file: Place | None = None, keep: Names = None) -> "Corpus":
        """The same posts with keyed pseudonyms for accounts and post ids, in text and links too.

        The key is made on first use, in the user's settings folder unless `key_file` names another place.
        A table's own columns are dropped, but for those in `keep`.
        """
        return Corpus(pseudonyms.pseudonymized(self._parts, pseudonyms.key_path(key_file), keep))

    def share(
        self,
        folder: Place,
        *,
        table: bool = False,
        least: int = 5,
        key_file: Place | None = None,
        keep: Names = None,
    ) -> Path:
        """Write what may be passed on: post ids, and counts of what at least `least` accounts wrote.

        With `table`, the pseudonymised posts take the place of the ids, with the own columns in `keep`.
        """
        return deposit.share(
            self._parts, folder, as_switch("table", table), as_whole("least", least), key_file, keep
        )


def _by_any_author(parts: Parts, names: list[str]) -> pl.Expr:
    handles = {name: name.removeprefix("@").lower() for name in names}
    author = pl.col("author").str.strip_prefix("@").str.to_lowercase()
    condition = pl.col("author_id").is_in(names) | author.is_in(list(handles.values()))
    found = parts.unfiltered().reduce(
        partial(_accounts, condition, author), operator.or_, ["author_id", "author"]
    )
    if unknown := [name for name, handle in handles.items() if not {name, handle} & found]:
        listed = ", ".join(map(repr, unknown[:_NAMED])) + ", ..." * (len(unknown) > _NAMED)
        message = f"No account has the id or handle {listed} ({len(unknown):,} of the {len(names):,} given)."
        warnings.warn(message, TweetlabWarning, stacklevel=3)
    return condition


def _accounts(condition: pl.Expr, author: pl.Expr, posts: pl.DataFrame) -> set[str]:
    return set(posts.filter(condition).select(pl.col("author_id").append(author).unique()).to_series())


@cache
def _whole_text_frame() -> "type[pd.DataFrame]":
    """Made on first use, since loading and filtering need no pandas."""
    import pandas as pd

    class Posts(pd.DataFrame):
        @property
        def _constructor(self) -> type:
            return Posts

        def __reduce__(self) -> Any:
            return pd.DataFrame, (pd.DataFrame(self),)

        def __repr__(self) -> str:
            with pd.option_context("display.max_colwidth", None):
                return super().__repr__()

        def _repr_html_(self) -> str:
            room = {"text": "32em"} if "text" in self else None
            shown = {"max_rows": pd.get_option("display.max_rows"), "col_space": room, "notebook": False}
            return f'<div class="{markdown.NO_FORMULAS}">{self.to_html(**shown)}</div>'

    return Posts
