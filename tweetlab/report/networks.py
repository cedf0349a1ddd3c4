"""A network's heaviest accounts and its circles, in words."""

from functools import partial
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
import polars as pl

from tweetlab.analysis.network import network
from tweetlab.base.errors import MissingData
from tweetlab.base.frames import add_counts
from tweetlab.base.markdown import Markdown, counted, fill, listing
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import parts_of
from tweetlab.plots.networks import DONE_TO, RESOLUTION, circles_of, core_of, simple_graph
from tweetlab.plots.style import excerpt

if TYPE_CHECKING:
    import pandas as pd


def nonempty(corpus: Corpus, kind: str) -> "pd.DataFrame":
    """A `network`, or the reason that a report has none to show."""
    edges = network(corpus, kind)
    if (edges["source"] == edges["target"]).all():
        lack = (
            f"shows one account being {DONE_TO[kind]} by another" if kind in DONE_TO else "has two hashtags"
        )
        raise MissingData(f"No post {lack}.")
    return edges


def about_most_reposted(corpus: Corpus) -> Markdown:
    """The post that is reposted most often here, if any is more than once."""
    counts = parts_of(corpus.filter(reposts="only")).reduce(_count_reposts, add_counts, ["original_id"])
    if counts.is_empty() or (top := counts.sort("count", "original_id").row(-1))[1] < 2:
        return Markdown()
    reposts = corpus.filter(reposts="only").where(pl.col("original_id") == top[0])
    author, text = parts_of(reposts).first(1, ["original_author", "text"]).row(0)
    by = fill(", by **@{}**", author) if author else ""
    return (
        fill("The most reposted post ({} times{}) is “{}”", top[1], by, excerpt(text, 150))
        if text
        else Markdown()
    )


def about_network(edges: "pd.DataFrame", n: int = 30) -> Markdown:
    """The circles that the heaviest accounts fall into, or else the heaviest one."""
    core, hubs = core_of(edges, n)
    if core.empty or hubs.iloc[0] < 2:
        return Markdown()
    graph, done = simple_graph(core), DONE_TO.get(edges["kind"].iloc[0], "linked")
    labels, leader = dict(graph.nodes("label")), hubs.index[0]
    text = fill("**{}** was {} most ({}).", labels[leader], done, counted(int(hubs[leader]), "time"))
    circles = circles_of(graph)
    # Any sparse graph falls into circles, so they must be clearer than with the links dealt out afresh.
    dealt = simple_graph(core.assign(target=np.random.default_rng(0).permutation(core["target"])))
    clarity = partial(nx.community.modularity, resolution=RESOLUTION)
    if clarity(graph, circles) < clarity(dealt, circles_of(dealt)) + 0.08:
        return text
    named = [[labels[node] for node in hubs.index if node in circle][:3] for circle in circles]
    around = [fill("one around {}", listing(names)) for names in named[:4] if len(names) > 1]
    if len(around) < 2:
        return text
    return fill("The most {} accounts have separate audiences: {}.", done, Markdown("; ".join(around)))


def heaviest(edges: "pd.DataFrame", n: int = 10) -> "pd.DataFrame":
    """The accounts with most weight coming in from others, and from how many."""
    others, done = edges[edges["source"] != edges["target"]], DONE_TO[edges["kind"].iloc[0]]
    table = others.groupby("target").agg(
        label=("target_label", "first"), times=("weight", "sum"), accounts=("weight", "size")
    )
    table = table.sort_values("times", ascending=False, kind="stable").head(n).reset_index(drop=True)
    return table.rename(columns={"label": f"most {done}", "accounts": "by accounts"})


def _count_reposts(reposts: pl.DataFrame) -> pl.DataFrame:
    return reposts.drop_nulls().group_by("original_id").agg(count=pl.len().cast(pl.Int64))
