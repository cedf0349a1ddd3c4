"""The core of a network as a picture, and its circles in words."""

from functools import partial
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
import polars as pl
from matplotlib.collections import LineCollection

from tweetlab.analysis.graphs import to_networkx
from tweetlab.analysis.network import network
from tweetlab.corpus.arguments import as_count
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import add_counts
from tweetlab.errors import MissingData
from tweetlab.report.excerpts import excerpt
from tweetlab.report.labels import label_points
from tweetlab.report.markdown import Markdown, counted, fill, listing
from tweetlab.report.style import COLOURS, Plot, plotting, say_empty

if TYPE_CHECKING:
    import pandas as pd

MAX_NODES = 300
_RESOLUTION = 0.6  # below 1, so that circles are a few broad camps
_DONE_TO = {"repost": "reposted", "quote": "quoted", "reply": "replied to", "mention": "mentioned"}


def plot_network(edges: "pd.DataFrame", n: int = 30) -> Plot:
    """The `n` heaviest nodes of a `network` and, for accounts, those that link to several of them.

    Colours mark circles of nodes that link mostly to each other, and areas show weight.

    >>> import tweetlab as tl
    >>> tl.plot_network(tl.network(tl.load(tl.SAMPLE), "hashtag")).title
    'Hashtags used together'
    """
    core, hubs = _core(edges, n)
    kind = edges["kind"].iloc[0] if len(edges) else ""
    title = f"The most {_DONE_TO[kind]} accounts, and their audiences" if kind in _DONE_TO else "Network"
    with plotting(
        "Hashtags used together" if kind == "hashtag" else title, core, 5.2 if len(core) else 1.5
    ) as (plot, axes):
        if core.empty:
            say_empty(axes, "No links")
            return plot
        graph = _simple(core)
        places = _layout(graph)
        colour = {
            node: COLOURS[i] for i, circle in enumerate(_circles(graph)[: len(COLOURS)]) for node in circle
        }
        lines = [(places[a], places[b]) for a, b in graph.edges]
        axes.add_collection(LineCollection(lines, colors="#999999", linewidths=0.4, alpha=0.35, zorder=1))
        sizes = {node: 10 + 300 * hubs[node] / hubs.max() if node in hubs else 5 for node in graph}
        x, y = np.array([places[node] for node in graph]).T
        axes.scatter(
            x,
            y,
            list(sizes.values()),
            [colour.get(node, "#999999") for node in graph],
            edgecolors="white",
            linewidths=0.4,
        )
        axes.margins(0.1, 0.05)
        axes.set_axis_off()
        label_points(
            axes,
            [(graph.nodes[node]["label"], places[node], sizes[node]) for node in hubs.index if node in graph],
        )
    return plot


def nonempty(corpus: Corpus, kind: str) -> "pd.DataFrame":
    """A `network`, or the reason that a report has none to show."""
    edges = network(corpus, kind)
    if (edges["source"] == edges["target"]).all():
        lack = (
            f"shows one account being {_DONE_TO[kind]} by another" if kind in _DONE_TO else "has two hashtags"
        )
        raise MissingData(f"No post {lack}.")
    return edges


def about_most_reposted(corpus: Corpus) -> Markdown:
    """The post that is reposted most often here, if any is more than once."""
    counts = corpus.filter(reposts="only").reduce(_count_reposts, add_counts, ["original_id"])
    if counts.is_empty() or (top := counts.sort("count", "original_id").row(-1))[1] < 2:
        return Markdown()
    reposts = corpus.filter(reposts="only").where(pl.col("original_id") == top[0])
    author, text = reposts.head(["original_author", "text"], 1).row(0)
    by = fill(", by **@{}**", author) if author else ""
    return (
        fill("The most reposted post ({} times{}) is “{}”", top[1], by, excerpt(text, 150))
        if text
        else Markdown()
    )


def about_network(edges: "pd.DataFrame", n: int = 30) -> Markdown:
    """The circles that the heaviest accounts fall into, or else the heaviest one."""
    core, hubs = _core(edges, n)
    if core.empty or hubs.iloc[0] < 2:
        return Markdown()
    graph, done = _simple(core), _DONE_TO.get(edges["kind"].iloc[0], "linked")
    labels, leader = dict(graph.nodes("label")), hubs.index[0]
    text = fill("**{}** was {} most ({}).", labels[leader], done, counted(int(hubs[leader]), "time"))
    circles = _circles(graph)
    # Any sparse graph falls into circles, so they must be clearer than with the links dealt out afresh.
    dealt = _simple(core.assign(target=np.random.default_rng(0).permutation(core["target"])))
    clarity = partial(nx.community.modularity, resolution=_RESOLUTION)
    if clarity(graph, circles) < clarity(dealt, _circles(dealt)) + 0.08:
        return text
    named = [[labels[node] for node in hubs.index if node in circle][:3] for circle in circles]
    around = [fill("one around {}", listing(names)) for names in named[:4] if len(names) > 1]
    if len(around) < 2:
        return text
    return fill("The most {} accounts have separate audiences: {}.", done, Markdown("; ".join(around)))


def heaviest(edges: "pd.DataFrame", n: int = 10) -> "pd.DataFrame":
    """The accounts with most weight coming in from others, and from how many."""
    others, done = edges[edges["source"] != edges["target"]], _DONE_TO[edges["kind"].iloc[0]]
    table = others.groupby("target").agg(
        label=("target_label", "first"), times=("weight", "sum"), accounts=("weight", "size")
    )
    table = table.sort_values("times", ascending=False, kind="stable").head(n).reset_index(drop=True)
    return table.rename(columns={"label": f"most {done}", "accounts": "by accounts"})


def _count_reposts(reposts: pl.DataFrame) -> pl.DataFrame:
    return reposts.drop_nulls().group_by("original_id").agg(count=pl.len().cast(pl.Int64))


def _core(edges: "pd.DataFrame", n: int) -> tuple["pd.DataFrame", "pd.Series"]:
    """The edges to draw, and the weights of the heaviest nodes, the heaviest first."""
    edges = edges[edges["source"] != edges["target"]]
    directed, weights = edges["kind"].isin(_DONE_TO).any(), edges.groupby("target")["weight"].sum()
    if not directed:
        weights = weights.add(edges.groupby("source")["weight"].sum(), fill_value=0)
    hubs = weights.sort_values(ascending=False, kind="stable").head(min(as_count(n) or MAX_NODES, MAX_NODES))
    inward = edges[edges["target"].isin(hubs.index)]
    nodes = hubs.index
    if directed:
        links = inward.groupby("source").size().sort_values(ascending=False, kind="stable")
        # Each hub keeps at least its keenest follower.
        nodes = nodes.union(links.index[: MAX_NODES - len(hubs)]).union(
            inward.drop_duplicates("target")["source"].unique()
        )
    return inward[inward["source"].isin(nodes)], hubs


def _simple(core: "pd.DataFrame") -> nx.Graph:
    """Without directions, and with weights evened out so that no one edge decides the picture."""
    return nx.Graph(to_networkx(core.assign(weight=1 + np.log(core["weight"]))))


def _circles(graph: nx.Graph) -> list[list[str]]:
    """Louvain's communities, the largest first. Numbered nodes make them the same in every process."""
    nodes, numbered = list(graph), nx.convert_node_labels_to_integers(graph)
    circles = [
        sorted(circle)
        for circle in nx.community.louvain_communities(numbered, resolution=_RESOLUTION, seed=0)
    ]
    return [[nodes[i] for i in circle] for circle in sorted(circles, key=lambda found: (-len(found), found))]


def _layout(graph: nx.Graph) -> dict[str, np.ndarray]:
    # A hidden node that pulls gently on all keeps unlinked pieces from flying off.
    held = nx.Graph(graph)
    held.add_weighted_edges_from((0, node, 0.08) for node in graph)
    return nx.spring_layout(held, k=1.6 / np.sqrt(len(held)), iterations=80, seed=0, method="force")
