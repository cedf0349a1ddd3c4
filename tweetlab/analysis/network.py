"""Who reposts, quotes, answers and mentions whom, and which tags go together: as edges, graphs and files."""

import os
import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place, as_whole, check_choice
from tweetlab.base.arrays import batches, spread
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import compact, pile_up, to_pandas
from tweetlab.cache.parts import Parts
from tweetlab.corpus.loading import Posts, parts_of
from tweetlab.text.entities import fold_tag

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

MAX_TAGS = 1000  # on one post, each two of which are an edge
_TARGETS = {"repost": "original_author", "quote": "original_author", "reply": "reply_to_author"}
DIRECTED = [*_TARGETS, "mention"]
_OTHER_NAMES = {"retweet": "repost", "replie": "reply", "cohashtag": "hashtag", "tag": "hashtag"}
_ACCOUNTS = ["author", "original_author", "reply_to_author"]  # each has a handle, and an id beside it
_FROM_PAIRS = {
    "author_a": "source",
    "author_b": "target",
    "count": "weight",
    "handle_a": "source_label",
    "handle_b": "target_label",
}
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def network(corpus: Posts, kind: str = "repost", *, min_weight: int = 1) -> "pd.DataFrame":
    """A weighted edge table: source, target, weight, kind, source_label, target_label, example.

    For "repost", "quote", "reply" and "mention", an edge runs from a post's author to the other account.
    Accounts are ids, or handles in lower case where the posts give no id. A repost's mentions are not the
    reposter's, and do not count. For "hashtag", an edge joins two tags on one post and has no direction.
    `weight` counts posts, and `example` is the id of one.

    >>> import tweetlab as tl
    >>> tl.network(tl.load(tl.SAMPLE), "hashtag")[["source", "target"]].values[0].tolist()
    ['#rain', '#snow']
    """
    name = str(kind).strip().lower().replace("-", "").replace("_", "").removesuffix("s")
    kind = _OTHER_NAMES.get(name, name if name in [*DIRECTED, "hashtag"] else kind)
    check_choice("kind", kind, [*DIRECTED, "hashtag"])
    min_weight = as_whole("min_weight", min_weight)
    parts = parts_of(corpus)
    if kind == "hashtag":
        edges = _summed(parts.reduce(_tag_edges, partial(pile_up, _summed), ["id", "hashtags"]))
        edges = edges.with_columns(source_label="source", target_label="target")
    else:
        edges = _account_edges(parts, kind)
    edges = edges.filter(pl.col("weight") >= min_weight).with_columns(kind=pl.lit(kind))
    edges = edges.sort("weight", "source", "target", descending=[True, False, False])
    return to_pandas(
        edges.select("source", "target", "weight", "kind", "source_label", "target_label", "example")
    )


def _account_edges(parts: Parts, kind: str) -> pl.DataFrame:
    parts.require("author_id")
    other = ["mentions"] if kind == "mention" else [_TARGETS[kind], f"{_TARGETS[kind]}_id"]
    edges = parts.reduce(
        partial(_part_edges, kind), partial(pile_up, _summed), ["id", "author_id", "kind", *other]
    )
    columns = ["created_at", *_ACCOUNTS, *(f"{name}_id" for name in _ACCOUNTS)]
    seen = _latest(parts.reduce(_sightings, partial(pile_up, _latest), columns))
    seen = seen.sort("created_at", "id", "handle")
    # A handle can pass from one account to another, and an account can change its handle: the latest holds.
    ids = seen.select(target="@" + pl.col("handle").str.to_lowercase(), known="id").unique(
        "target", keep="last"
    )
    edges = edges.join(ids, on="target", how="left").with_columns(
        target=pl.coalesce("known", pl.col("target").str.strip_prefix("@"))
    )
    edges, labels = _summed(edges), seen.select("id", "handle").unique("id", keep="last")
    for end in "source", "target":
        edges = edges.join(labels.select(pl.col("id").alias(end), "handle"), on=end, how="left")
        edges = edges.with_columns(pl.coalesce("@" + pl.col("handle"), end).alias(f"{end}_label")).drop(
            "handle"
        )
    return edges


def _part_edges(kind: str, posts: pl.DataFrame) -> pl.DataFrame:
    """Targets that are known only by their handle begin with "@"."""
    if kind == "mention":
        posts = posts.filter(pl.col("kind") != "repost").with_row_index().explode("mentions")
        posts = posts.with_columns(target=_handle("mentions")).unique(["index", "target"])
    else:
        target = pl.coalesce(f"{_TARGETS[kind]}_id", _handle(_TARGETS[kind]))
        # A post that both quotes and replies has one kind, but makes both edges.
        of_kind = (pl.col("kind") == "repost") == (kind == "repost")
        posts = posts.filter(of_kind).with_columns(target=target)
    edges = posts.select(source="author_id", target="target", weight=pl.lit(1, pl.Int64), example="id")
    return compact(_summed(edges.drop_nulls(["source", "target"])))


def _handle(column: str) -> pl.Expr:
    return "@" + pl.col(column).str.strip_chars_start("@＠").str.to_lowercase()


def _sightings(posts: pl.DataFrame) -> pl.DataFrame:
    seen = [
        posts.select("created_at", id=f"{name}_id", handle=pl.col(name).str.strip_prefix("@"))
        for name in _ACCOUNTS
    ]
    return compact(_latest(pl.concat(seen).drop_nulls(["id", "handle"])))


def _latest(seen: pl.DataFrame) -> pl.DataFrame:
    return seen.group_by("id", "handle").agg(pl.max("created_at"))


def _tag_edges(posts: pl.DataFrame) -> pl.DataFrame:
    tags = pl.col("hashtags")
    posts = posts.filter(tags.list.len() > 1).with_columns(
        tags.list.eval(fold_tag(pl.element())).list.unique()
    )
    sets = posts.group_by(tags.list.sort()).agg(weight=pl.len().cast(pl.Int64), example=pl.min("id"))
    sizes = sets["hashtags"].list.len().to_numpy().astype(np.int64)
    if sizes.max(initial=0) > MAX_TAGS:
        raise TweetlabError(
            f"Post {sets['example'][int(sizes.argmax())]} has {sizes.max():,} hashtags, over the limit of"
            f" {MAX_TAGS:,} for a network. Leave it out with corpus.where(...)."
        )
    uses, found = sets.explode("hashtags"), []
    starts, stops = np.arange(1, sizes.sum() + 1), np.repeat(np.cumsum(sizes), sizes)
    for batch in batches(stops - starts):
        own, later = spread(starts[batch], stops[batch])
        pairs = (
            uses[batch][own]
            .rename({"hashtags": "source"})
            .with_columns(target=uses["hashtags"].gather(later))
        )
        found.append(_summed(pairs))
    return compact(_summed(pl.concat(found)))


def _summed(edges: pl.DataFrame) -> pl.DataFrame:
    return edges.group_by("source", "target").agg(pl.sum("weight"), pl.min("example"))


def to_networkx(edges: "pd.DataFrame") -> "nx.Graph":
    """A table from `network` or `coordination` as a graph, with labels, weights and kinds.

    Tables of several kinds, joined with `pd.concat`, give a multigraph.

    >>> import tweetlab as tl
    >>> tl.to_networkx(tl.network(tl.load(tl.SAMPLE), "reply")).is_directed()
    True
    """
    return _to_networkx(*_graph(edges))


def _to_networkx(nodes: pl.DataFrame, links: pl.DataFrame, directed: bool) -> "nx.Graph":
    import networkx as nx

    graphs = [nx.MultiGraph, nx.MultiDiGraph] if links["kind"].n_unique() > 1 else [nx.Graph, nx.DiGraph]
    graph = graphs[directed]()
    graph.add_nodes_from((node, {"label": label}) for node, label in nodes.iter_rows())
    graph.add_edges_from((a, b, {"weight": weight, "kind": kind}) for a, b, weight, kind in links.iter_rows())
    return graph


def write_network(edges: "pd.DataFrame", path: Place) -> None:
    """Write a table from `network` or `coordination` as .gexf or .graphml.

    >>> import networkx, tweetlab as tl
    >>> tl.write_network(tl.network(tl.load(tl.SAMPLE), "hashtag"), "tags.gexf")
    >>> networkx.read_gexf("tags.gexf").edges["#rain", "#snow"]["kind"]
    'hashtag'
    """
    import networkx as nx

    if (ending := os.path.splitext(path)[1].lower()) not in (".gexf", ".graphml"):
        raise TweetlabError(f"{path} must end in .gexf or .graphml. For a CSV file, use tl.write_csv.")
    nodes, links, directed = _graph(edges)
    writable = pl.col(pl.String).str.replace_all(_NOT_XML, "\ufffd")
    links = links.with_columns(writable, pl.col("weight").cast(pl.Float64))
    graph = _to_networkx(nodes.with_columns(writable), links, directed)
    with storage.replacing(path) as file:
        if ending == ".gexf":
            nx.write_gexf(graph, file, prettyprint=False)
        else:
            nx.set_node_attributes(graph, {node: node for node in graph}, "name")
            nx.write_graphml(nx.relabel_nodes(graph, _as_token), file, prettyprint=False, named_key_ids=True)


def _as_token(node: str) -> str:
    """GraphML's schema allows few signs in an id. The others are spelled as in XML names.

    >>> _as_token("#rain"), _as_token("did:plc:a1")
    ('_x0023_rain', 'did:plc:a1')
    """
    return re.sub(r"[^A-Za-z0-9._:-]|_(?=x[0-9A-F]{4})", lambda sign: f"_x{ord(sign[0]):04X}_", node)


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
