"""Who reposts, quotes, answers and mentions whom, and which tags go together."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.analysis.numbered import compact
from tweetlab.analysis.significance import check_positive
from tweetlab.analysis.spans import batches, spread
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.frames import pile_up, to_pandas
from tweetlab.errors import TweetlabError, check_choice
from tweetlab.text.entities import fold_tag

if TYPE_CHECKING:
    import pandas as pd

MAX_TAGS = 1000  # on one post, each two of which are an edge
_TARGETS = {"repost": "original_author", "quote": "original_author", "reply": "reply_to_author"}
DIRECTED = [*_TARGETS, "mention"]
_OTHER_NAMES = {"retweet": "repost", "replie": "reply", "cohashtag": "hashtag", "tag": "hashtag"}
_ACCOUNTS = ["author", "original_author", "reply_to_author"]  # each has a handle, and an id beside it


def network(corpus: Corpus, kind: str = "repost", *, min_weight: int = 1) -> "pd.DataFrame":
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
    check_positive("min_weight", min_weight)
    if kind == "hashtag":
        edges = _summed(corpus.reduce(_tag_edges, partial(pile_up, _summed), ["id", "hashtags"]))
        edges = edges.with_columns(source_label="source", target_label="target")
    else:
        edges = _account_edges(corpus, kind)
    edges = edges.filter(pl.col("weight") >= min_weight).with_columns(kind=pl.lit(kind))
    edges = edges.sort("weight", "source", "target", descending=[True, False, False])
    return to_pandas(
        edges.select("source", "target", "weight", "kind", "source_label", "target_label", "example")
    )


def _account_edges(corpus: Corpus, kind: str) -> pl.DataFrame:
    corpus.require("author_id")
    other = ["mentions"] if kind == "mention" else [_TARGETS[kind], f"{_TARGETS[kind]}_id"]
    edges = corpus.reduce(
        partial(_part_edges, kind), partial(pile_up, _summed), ["id", "author_id", "kind", *other]
    )
    columns = ["created_at", *_ACCOUNTS, *(f"{name}_id" for name in _ACCOUNTS)]
    seen = _latest(corpus.reduce(_sightings, partial(pile_up, _latest), columns))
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
