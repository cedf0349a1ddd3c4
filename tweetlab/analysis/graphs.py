"""An edge table as a networkx graph, or as a GEXF or GraphML file for Gephi."""

import io
import os
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from tweetlab import storage
from tweetlab.analysis.network import DIRECTED
from tweetlab.errors import TweetlabError

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

_FROM_PAIRS = {
    "author_a": "source",
    "author_b": "target",
    "count": "weight",
    "handle_a": "source_label",
    "handle_b": "target_label",
}
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_GEXF = """<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">
<graph mode="static" defaultedgetype="{}">
<attributes class="edge"><attribute id="0" title="kind" type="string"/></attributes>
<nodes>"""
_GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="label" for="node" attr.name="label" attr.type="string"/>
<key id="weight" for="edge" attr.name="weight" attr.type="double"/>
<key id="kind" for="edge" attr.name="kind" attr.type="string"/>
<graph edgedefault="{}">"""


class _Layout(NamedTuple):
    head: str
    node: str  # id, label
    middle: str
    edge: str  # number, source, target, weight, kind
    tail: str


_LAYOUTS = {
    ".gexf": _Layout(
        _GEXF,
        '<node id="{}" label="{}"/>',
        "</nodes>\n<edges>\n",
        '<edge id="{}" source="{}" target="{}" weight="{}">'
        '<attvalues><attvalue for="0" value="{}"/></attvalues></edge>',
        "</edges>\n</graph>\n</gexf>\n",
    ),
    ".graphml": _Layout(
        _GRAPHML,
        '<node id="{}"><data key="label">{}</data></node>',
        "",
        '<edge id="e{}" source="{}" target="{}">'
        '<data key="weight">{}</data><data key="kind">{}</data></edge>',
        "</graph>\n</graphml>\n",
    ),
}


def to_networkx(edges: "pd.DataFrame") -> "nx.Graph":
    """A table from `network` or `coordination` as a graph, with labels, weights and kinds.

    Tables of several kinds, joined with `pd.concat`, give a multigraph.

    >>> import tweetlab as tl
    >>> tl.to_networkx(tl.network(tl.load(tl.SAMPLE), "reply")).is_directed()
    True
    """
    import networkx as nx

    nodes, links, directed = _graph(edges)
    graphs = [nx.MultiGraph, nx.MultiDiGraph] if links["kind"].n_unique() > 1 else [nx.Graph, nx.DiGraph]
    graph = graphs[directed]()
    graph.add_nodes_from((node, {"label": label}) for node, label in nodes.iter_rows())
    graph.add_edges_from((a, b, {"weight": weight, "kind": kind}) for a, b, weight, kind in links.iter_rows())
    return graph


def write_network(edges: "pd.DataFrame", path: str | os.PathLike[str]) -> None:
    """Write a table from `network` or `coordination` as .gexf or .graphml.

    >>> import tempfile, networkx, tweetlab as tl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tl.write_network(tl.network(tl.load(tl.SAMPLE), "hashtag"), f"{folder}/tags.gexf")
    ...     networkx.read_gexf(f"{folder}/tags.gexf").edges["#rain", "#snow"]["kind"]
    'hashtag'
    """
    layout = _LAYOUTS.get(os.path.splitext(path)[1].lower())
    if layout is None:
        raise TweetlabError(f"{path} must end in .gexf or .graphml. For a CSV file, use tl.write_csv.")
    nodes, links, directed = _graph(edges)
    escaped = pl.col(pl.String).str.replace_all(_NOT_XML, "\ufffd").str.replace_many(_ESCAPES)
    head = layout.head.format("directed" if directed else "undirected")
    with io.BytesIO() as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{head}\n'.encode())
        for rows, line, end in (
            (nodes, layout.node, layout.middle),
            (links.with_row_index(), layout.edge, layout.tail),
        ):
            for some in rows.iter_slices():
                lines = some.with_columns(escaped).select(pl.format(line + "\n", *rows.columns).str.join())
                file.write(lines.item().encode())
            file.write(end.encode())
        storage.write_bytes(storage.absolute(path), file.getvalue())


def _graph(edges: "pd.DataFrame") -> tuple[pl.DataFrame, pl.DataFrame, bool]:
    """Nodes (id, label), links (source, target, weight, kind), and whether those have a direction."""
    columns = set(edges.columns) if hasattr(edges, "assign") else set()
    if set(_FROM_PAIRS) <= columns:
        edges = edges.rename(columns=_FROM_PAIRS).assign(kind=f"co-{edges.attrs.get('by', 'posting')}")
    elif not {*_FROM_PAIRS.values(), "kind"} <= columns:
        raise TweetlabError("This takes the table that tl.network or tl.coordination returns.")
    table = pl.from_pandas(edges[[*_FROM_PAIRS.values(), "kind"]])
    table = table.with_columns(pl.exclude("weight").cast(pl.String))
    ends = [table.select(id=end, label=pl.coalesce(f"{end}_label", end)) for end in ("source", "target")]
    nodes = pl.concat(ends).unique("id", keep="first", maintain_order=True)
    return nodes, table.select("source", "target", "weight", "kind"), table["kind"].is_in(DIRECTED).any()
