"""What a post's label is, and why a post may have none."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from tweetlab.base.errors import TweetlabError
from tweetlab.cache.parts import Part, Parts
from tweetlab.readers.moods import MOOD_IDS, MOOD_NAMES, top_mood
from tweetlab.text.queries import has_any_tag
from tweetlab.text.rules import as_tags

Label = str | Iterable[str] | None
MOOD_COLUMNS: dict[str, list[Any]] = {"mood": list(MOOD_IDS), "mood_id": list(MOOD_NAMES)}
_SIGNS = {"hashtags": "#", "mentions": "@"}


@dataclass(frozen=True)
class Labelling:
    column: str | None = None
    tags: tuple[str, ...] = ()

    @classmethod
    def of(cls, parts: Parts, label: Label) -> "Labelling":
        if label is None:
            return cls()
        if isinstance(label, str) and label in parts.columns and parts.has(label):
            return cls(label)
        if (not isinstance(label, str) or "#" in label or "," in label) and (tags := as_tags(label)):
            return cls(tags=tuple(sorted(tags)))
        columns = ", ".join(filter(parts.has, parts.columns))
        raise TweetlabError(
            f"label={label!r} is no column that these posts have. Give None to keep every post, hashtags"
            f" such as ['#rain', '#snow'], or one of: {columns}"
        )

    @property
    def name(self) -> str | None:
        return ",".join(self.tags) or self.column

    def gives_away(self) -> pl.Expr | None:
        """True of each `term` that is itself a label, and would let a model read the answer."""
        if self.column in _SIGNS:
            return pl.col("term").str.starts_with(_SIGNS[self.column])
        return pl.col("term").is_in(self.tags) if self.tags else None

    def read(self, part: Part) -> pl.DataFrame:
        """For each of a part's posts: its `label`, and the `reason` to leave it out, if there is one."""
        values = self._values(part)
        faults = {}
        if values.dtype == pl.List:
            values = values.list.drop_nulls()
            faults["several labels"], values = values.list.n_unique() > 1, values.list.first()
        if values.dtype == pl.String:
            values = values.str.strip_chars().replace("", None)
        elif values.dtype.is_float():
            values = values.fill_nan(None)
        if self.column in MOOD_COLUMNS:
            faults["no mood"] = values.is_null()
            if self.column == "mood":
                values = values.cast(pl.String).str.to_lowercase()
            else:
                values = values.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
            faults["not one of the 132 moods"] = ~values.is_in(MOOD_COLUMNS[self.column]).fill_null(False)
        elif self.name:
            faults["no label"] = values.is_null()
        reasons = (pl.when(applies).then(pl.lit(reason)) for reason, applies in faults.items())
        return values.to_frame("label").with_columns(reason=pl.coalesce(*reasons, pl.lit(None, pl.String)))

    def _values(self, part: Part) -> pl.Series:
        if self.tags:
            found = pl.concat_list(pl.when(has_any_tag([tag])).then(pl.lit(tag)) for tag in self.tags)
            return part.read("_tags").select(found).to_series()
        if self.column == "hashtags":
            return part.read("_tags").to_series().str.extract_all("[^ ]+")
        if self.column is None:
            return pl.repeat(None, part.count(), eager=True)
        return part.read(self.column).to_series()


def top_moods(label: str | None) -> dict[str, str] | dict[int, int]:
    """Each mood's top-level mood, by name or by id as the labels are."""
    if label not in MOOD_COLUMNS:
        raise TweetlabError(f"Only moods have top-level moods, and these features have label={label!r}.")
    if label == "mood":
        return {name: top_mood(name) for name in MOOD_IDS}
    return {number: MOOD_IDS[top_mood(name)] for number, name in MOOD_NAMES.items()}
