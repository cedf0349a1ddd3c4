"""The core of a network as a picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from tweetlab.analysis.network import to_networkx
from tweetlab.base.arguments import as_count
from tweetlab.plots.fonts import legible
from tweetlab.plots.style import COLOURS, Plot, plotting, say_empty

if TYPE_CHECKING:
    import pandas as pd

MAX_NODES = 300
RESOLUTION = 0.6  # below 1, so that circles are a few broad camps
DONE_TO = {"repost": "reposted", "quote": "quoted", "reply": "replied to", "mention": "mentioned"}
_SIZE = 7.5
_BACKING = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.3}


def plot_network(edges: "pd.DataFrame", n: int = 30) -> Plot:
    """The `n` heaviest nodes of a `network` and, for accounts, those that link to several of them.

    Colours mark circles of nodes that link mostly to each other, and areas show weight.

    >>> import tweetlab as tl
    >>> tl.plot_network(tl.network(tl.load(tl.SAMPLE), "hashtag")).title
    'Hashtags used together'
    """
    core, hubs = core_of(edges, n)
    kind = edges["kind"].iloc[0] if len(edges) else ""
    title = f"The most {DONE_TO[kind]} accounts, and their audiences" if kind in DONE_TO else "Network"
    with plotting(
        "Hashtags used together" if kind == "hashtag" else title, core, 5.2 if len(core) else 1.5
    ) as (plot, axes):
        if core.empty:
            say_empty(axes, "No links")
            return plot
        graph = simple_graph(core)
        places = _layout(graph)
        colour = {
            node: COLOURS[i] for i, circle in enumerate(circles_of(graph)[: len(COLOURS)]) for node in circle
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
        _label_points(
            axes,
            [(graph.nodes[node]["label"], places[node], sizes[node]) for node in hubs.index if node in graph],
        )
    return plot


def core_of(edges: "pd.DataFrame", n: int) -> tuple["pd.DataFrame", "pd.Series"]:
    """The edges to draw, and the weights of the heaviest nodes, the heaviest first."""
    edges = edges[edges["source"] != edges["target"]]
    directed, weights = edges["kind"].isin(DONE_TO).any(), edges.groupby("target")["weight"].sum()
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


def simple_graph(core: "pd.DataFrame") -> nx.Graph:
    """Without directions, and with weights evened out so that no one edge decides the picture."""
    return nx.Graph(to_networkx(core.assign(weight=1 + np.log(core["weight"]))))


def circles_of(graph: nx.Graph) -> list[list[str]]:
    """Louvain's communities, the largest first. Numbered nodes make them the same in every process."""
    nodes, numbered = list(graph), nx.convert_node_labels_to_integers(graph)
    circles = [
        sorted(circle) for circle in nx.community.louvain_communities(numbered, resolution=RESOLUTION, seed=0)
    ]
    return [[nodes[i] for i in circle] for circle in sorted(circles, key=lambda found: (-len(found), found))]


def _layout(graph: nx.Graph) -> dict[str, np.ndarray]:
    # A hidden node that pulls gently on all keeps unlinked pieces from flying off.
    held = nx.Graph(graph)
    held.add_weighted_edges_from((0, node, 0.08) for node in graph)
    return nx.spring_layout(held, k=1.6 / np.sqrt(len(held)), iterations=80, seed=0, method="force")


def _label_points(axes: Axes, dots: Sequence[tuple[str, np.ndarray, float]]) -> None:
    """Each dot is a name, a place and an area. Earlier ones choose first; one with no room goes unnamed."""
    axes.autoscale_view()
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    points = np.array(axes.figure.bbox.size) * 72 / axes.figure.dpi * [0.98, 0.92]  # less margins and title
    scale = points / np.ptp(limits, axis=1)
    taken = [(place * scale, np.full(2, np.sqrt(area) / 2)) for _, place, area in dots]  # centres, half sizes
    for name, place, area in dots:
        text = legible(name, 24)
        half = np.array([0.31 * len(text), 0.55]) * _SIZE
        for side in (0, 1), (0, -1), (1, 0), (-1, 0), (0.9, 0.9), (-0.9, 0.9), (0.9, -0.9), (-0.9, -0.9):
            offset = np.sign(side) * half + np.multiply(side, np.sqrt(area) / 2 + 0.5)
            centre = place * scale + offset
            if all((abs(centre - other) >= half + size - 1.5).any() for other, size in taken):
                taken.append((centre, half))
                where = tuple(place), tuple(offset), "data", "offset points"
                axes.annotate(text, *where, ha="center", va="center", size=_SIZE, bbox=_BACKING)
                break
