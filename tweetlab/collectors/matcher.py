"""Which posts a collection wants, and the key that each is filed under."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

import polars as pl

from tweetlab.base.arguments import Moment, Names, as_names, as_time_frame, is_given
from tweetlab.base.errors import TweetlabError
from tweetlab.text.entities import fold_tag
from tweetlab.text.queries import in_any_language, parse_query
from tweetlab.text.rules import as_tags, normalize_tag

EVERYTHING = "all"


@dataclass(frozen=True)
class Selection:
    """What to collect. Build one with `of`; times are seconds since 1970, and `until` is exclusive."""

    spelled_tags: tuple[str, ...] = ()  # for a service: one may not know that #straße is #STRASSE
    query: str | None = None
    pattern: re.Pattern[str] | None = None
    lang: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None

    @classmethod
    def of(
        cls,
        tags: Names = None,
        query: str | None = None,
        pattern: str | re.Pattern[str] | None = None,
        lang: Names = None,
        since: Moment = None,
        until: Moment = None,
        tz: str | None = "UTC",
    ) -> Self:
        """Read the arguments as people type them. A pattern that is not yet compiled ignores case.

        >>> Selection.of(tags="Rain, #snow").tags
        ['#rain', '#snow']
        """
        start, end = (moment.timestamp() if moment else None for moment in as_time_frame(since, until, tz))
        for name, names in ("tags", tags), ("lang", lang):
            if is_given(names) and not as_names(names):
                raise TweetlabError(f"{name}={names!r} would match no post. Give None for no condition.")
        if isinstance(pattern, str):
            try:
                pattern = (
                    re.compile(unicodedata.normalize("NFC", pattern), re.IGNORECASE) if pattern else None
                )
            except re.error as error:
                raise TweetlabError(
                    f"The pattern {pattern!r} is not a regular expression: {error}."
                ) from None
        spelled = {normalize_tag(name): "#" + name.lstrip("#＃").lower() for name in as_names(tags)}
        if "#" in spelled:
            raise TweetlabError("A tag needs a name right after its #.")
        languages = tuple(code.lower() for code in as_names(lang))
        return cls(
            tuple(sorted(spelled.values())), (query or "").strip() or None, pattern, languages, start, end
        )

    @property
    def tags(self) -> list[str]:
        return as_tags(self.spelled_tags)


class Matcher:
    """Gives each wanted post a key: its matches in lower case, without repeats, sorted and joined by "_".

    Pass `check_query=False` for posts that a service has already chosen by the query, in its own language.

    >>> from tweetlab.readers.json.files import read_lines
    >>> posts = read_lines([b'{"data": {"id": "7", "text": "#Snow, #RAIN, #rain, #rainbow"}}']).posts()
    >>> Matcher(Selection.of(tags="rain,snow")).match(posts)["key"].to_list()
    ['#rain_#snow']
    """

    def __init__(self, selection: Selection, check_query: bool = True) -> None:
        self._tags, self._pattern = selection.tags, selection.pattern
        self._conditions = [pl.lit(True)]
        seconds = pl.col("created_at").dt.epoch("us") / 1e6
        if selection.since is not None:
            self._conditions.append((seconds >= selection.since).fill_null(True))
        if selection.until is not None:
            self._conditions.append((seconds < selection.until).fill_null(True))
        if selection.lang:
            self._conditions.append(in_any_language(selection.lang))
        if selection.query and check_query:
            self._conditions.append(parse_query(selection.query))

    def match(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The rows of a reader's frame that are wanted, with a column `key`."""
        posts = posts.filter(self._conditions)
        if not (self._tags or self._pattern):
            return posts.with_columns(key=pl.lit(EVERYTHING))
        found: list[pl.Expr] = []
        if self._tags:
            folded = pl.col("hashtags").list.eval(fold_tag(pl.element()))
            found.append(folded.list.filter(pl.element().is_in(self._tags)))
        if self._pattern:
            matches = [
                [hit[0].lower() for hit in self._pattern.finditer(text) if hit[0]]
                for text in posts["text"].str.normalize("NFC")
            ]
            found.append(pl.lit(pl.Series(matches, dtype=pl.List(pl.String))))
        key = pl.concat_list(found).list.unique().list.sort().list.join("_")
        return posts.with_columns(key=key).filter(pl.col("key") != "")
