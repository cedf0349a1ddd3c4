"""Top lists for each slot of time, exact until they outgrow their room.

Beyond that they are Misra-Gries summaries, which keep their bound when added (Agarwal and others,
"Mergeable Summaries", 2012). The summary's `weight` decides what stays. `count` is never reduced, so a
value that has stayed from its first use is exact.
"""

from dataclasses import dataclass, field, replace

import polars as pl

from tweetlab.analysis.facts import LISTS
from tweetlab.analysis.stats import TopList
from tweetlab.text.values import same_value

WHAT = pl.Enum(LISTS)
# A row without a value holds its list's bound, which so adds up as any count does.
_ROWS = pl.Schema(
    {"slot": pl.Int64(), "what": WHAT, "value": pl.String(), "count": pl.Int64(), "weight": pl.Int64()}
)
_MAX_CHUNKS = 64


@dataclass(frozen=True)
class Sketch:
    """Past `room` rows, each list of each slot keeps `keep` values, and errs by at most uses / (keep + 1)."""

    room: float
    keep: int
    table: pl.DataFrame = field(default_factory=_ROWS.to_frame)
    settled: int = 0  # the rows left by the last tidying

    def plus(self, uses: pl.DataFrame, slot: pl.Expr) -> "Sketch":
        """Add rows of slot, what, value. `slot` gives a slot's place by now, or null if it has expired."""
        counted = uses.group_by(slot, "what", "value").agg(count=pl.len().cast(pl.Int64)).drop_nulls("slot")
        table = pl.concat([self.table, counted.with_columns(weight="count")])
        if len(table) < 1.5 * self.settled + min(self.room / 4, 50_000):
            return replace(self, table=table.rechunk() if table.n_chunks() > _MAX_CHUNKS else table)
        table = table.group_by(slot, "what", "value").agg(pl.sum("count", "weight")).drop_nulls("slot")
        if len(table) > self.room:
            table = pl.concat(self._trimmed(table.filter(what=what), what) for what in LISTS)
        # A string is a view that would keep alive the whole batch that it came with.
        table = table.with_columns(pl.col("value") + "")
        return replace(self, table=table, settled=len(table))

    def counts(self, chosen: pl.Expr) -> dict[str, TopList]:
        """Each list over the chosen slots."""
        sums = self.table.lazy().filter(chosen).group_by("what", "value").agg(pl.sum("count")).collect()
        bounds = dict(sums.filter(pl.col("value").is_null()).select("what", "count").rows())
        values = sums.drop_nulls()
        return {what: TopList(values.filter(what=what).drop("what"), bounds.get(what, 0)) for what in LISTS}

    def _trimmed(self, rows: pl.DataFrame, what: str) -> pl.DataFrame:
        is_crowded = pl.col("value").is_not_null() & (pl.col("value").count().over("slot") > self.keep)
        # Spellings merge first, or each would have an error of its own.
        crowded = (
            rows.filter(is_crowded)
            .sort("count", "value", descending=[True, False])
            .group_by("slot", "what", same_value(what))
            .agg(pl.first("value"), pl.sum("count", "weight"))
        )
        cut = pl.col("weight").sort(descending=True).slice(self.keep, 1).sum()
        cuts = crowded.group_by("slot", "what").agg(cut=cut)
        kept = crowded.join(cuts, ["slot", "what"]).with_columns(pl.col("weight") - pl.col("cut"))
        bounds = cuts.with_columns(value=pl.lit(None, pl.String), count="cut", weight="cut")
        pieces = [rows.filter(~is_crowded), kept, bounds]
        return pl.concat(piece.select(_ROWS.names()) for piece in pieces).filter(pl.col("weight") > 0)
