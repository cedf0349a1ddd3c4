"""What a post's label is, and why a post may have none."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from tweetlab.corpus.arguments import as_tags
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.filters import has_any_tag
from tweetlab.corpus.part import Part
from tweetlab.errors import TweetlabError
from tweetlab.readers.livejournal_moods import MOOD_IDS, MOOD_NAMES, top_mood

Label = str | Iterable[str] | None
MOOD_COLUMNS: dict[str, list[Any]] = {"mood": list(MOOD_IDS), "mood_id": list(MOOD_NAMES)}
_SIGNS = {"hashtags": "#", "mentions": "@"}


@dataclass(frozen=True)
class Labelling:
    column: str | None = None
    tags: tuple[str, ...] = ()

    @classmethod
    def of(cls, corpus: Corpus, label: Label) -> "Labelling":
        if label is None:
            return cls()
        if isinstance(label, str) and label in corpus.columns and corpus.has(label):
            return cls(label)
        if (not isinstance(label, str) or label.startswith("#")) and (tags := as_tags(label)):
            return cls(tags=tuple(sorted(tags)))
        columns = ", ".join(filter(corpus.has, corpus.columns))
        raise TweetlabError(
            f"label={label!r} is no column that these posts have. Give None to keep every post, hashtags"
            f" such as ['#rain', '#snow'], or one of: {columns}"
        )

    @property
    def name(self) -> str | None:
        return ",".join(self.tags) or self.column

    def gives_away(self) -> pl.Expr:
        """True of each `term` that is itself a label, and would let a model read the answer."""
        if self.column in _SIGNS:
            return pl.col("term").str.starts_with(_SIGNS[self.column])
        return pl.col("term").is_in(self.tags) if self.tags else pl.lit(False)

    def read(self, part: Part) -> pl.DataFrame:
        """For each of a part's posts: its `label`, or else the `reason` that it has none."""
        source = "_tags" if self.tags or self.column == "hashtags" else self.column
        frame = part.read([source or "_file"])
        label, reason = pl.col("label"), pl.lit(None, pl.String)
        if source is None:
            return frame.with_columns(label=None, reason=reason).select("label", "reason")
        frame = self._values(frame)
        kind = frame["label"].dtype
        if kind == pl.List:
            reason = pl.when(label.list.drop_nulls().list.n_unique() > 1).then(pl.lit("several labels"))
            frame = frame.select(reason=reason, label=label.list.drop_nulls().list.first())
            reason, kind = pl.col("reason"), frame["label"].dtype
        if kind == pl.String:
            frame = frame.with_columns(label.str.strip_chars().replace("", None))
        elif kind.is_float():
            frame = frame.with_columns(label.fill_nan(None))
        missing = "no label"
        if self.column in MOOD_COLUMNS:
            as_id = label.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
            frame = frame.with_columns(
                label.cast(pl.String).str.to_lowercase() if source == "mood" else as_id
            )
            unknown = ~label.is_in(MOOD_COLUMNS[self.column])
            missing, reason = "no mood", pl.when(unknown).then(pl.lit("not one of the 132 moods"))
        return frame.select(label, reason=pl.when(label.is_null()).then(pl.lit(missing)).otherwise(reason))

    def _values(self, frame: pl.DataFrame) -> pl.DataFrame:
        if self.tags:
            found = [pl.when(has_any_tag([tag])).then(pl.lit(tag)) for tag in self.tags]
            return frame.select(label=pl.concat_list(found))
        if self.column == "hashtags":
            return frame.select(label=pl.col("_tags").str.extract_all("[^ ]+"))
        return frame.to_series().alias("label").to_frame()


def top_moods(label: str | None) -> dict[str, str] | dict[int, int]:
    """Each mood's top-level mood, by name or by id as the labels are."""
    if label not in MOOD_COLUMNS:
        raise TweetlabError(f"Only moods have top-level moods, and these features have label={label!r}.")
    if label == "mood":
        return {name: top_mood(name) for name in MOOD_IDS}
    return {number: MOOD_IDS[top_mood(name)] for number, name in MOOD_NAMES.items()}
