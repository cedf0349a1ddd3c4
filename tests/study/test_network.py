import re
from collections import Counter
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest

import tweetlab as tl
from tests.study.corpora import load, post, repost
from tweetlab.base import arrays


def weights(edges):
    return {(row.source, row.target): row.weight for row in edges.itertuples()}


@pytest.mark.parametrize(
    ("kind", "target"), [("repost", "original"), ("quote", "original"), ("reply", "reply_to")]
)
def test_account_edges_equal_a_plain_count(kind, target):
    corpus = tl.load(tl.SAMPLE)
    posts, edges = corpus.posts().query("kind == @kind"), tl.network(corpus, kind)
    assert weights(edges) == Counter(zip(posts["author_id"], posts[f"{target}_author_id"], strict=True))
    assert edges["weight"].is_monotonic_decreasing and set(edges["kind"]) == {kind}
    assert posts.set_index("id")["author_id"][edges["example"]].tolist() == edges["source"].tolist()


def test_tag_edges_equal_a_plain_count(monkeypatch):
    monkeypatch.setattr(arrays, "BATCH", 5)
    corpus = tl.load(tl.SAMPLE)
    sets = [sorted({tag.lower() for tag in tags}) for tags in corpus.posts()["hashtags"]]
    assert weights(tl.network(corpus, "co-hashtag")) == Counter(
        pair for tags in sets for pair in combinations(tags, 2)
    )


def test_mentions_are_resolved_to_ids_and_a_reposts_are_not_the_reposters():
    rows = [post(1, "@User2 @user2 @stranger"), post(2, "hi"), {**post(2, "@user1", 9), "author": "renamed"}]
    edges = tl.network(load([*rows, post(1, "@renamed"), repost(3, 0, text="@user2")], 2), "mention")
    assert weights(edges) == {("1", "2"): 2, ("1", "stranger"): 1, ("2", "1"): 1}
    assert edges["target_label"].tolist() == ["@renamed", "stranger", "@user1"]


@pytest.mark.parametrize(("ending", "read"), [("gexf", nx.read_gexf), ("GraphML", nx.read_graphml)])
@pytest.mark.parametrize("kind", ["repost", "hashtag", "quote"])
def test_files_read_back_as_the_same_graph(tmp_path, ending, read, kind):
    rows = [{**repost('a<&">{}', 1, text="#ü #雨"), "author": "x]]>\n'"}, repost("b", 1), repost("b", 2)]
    edges, path = tl.network(load(rows), kind), tmp_path / "new" / f"graph.{ending}"
    tl.write_network(edges, path)
    graph, back = tl.to_networkx(edges), read(path)
    if ending == "GraphML":
        assert all(re.fullmatch(r"[\w.:-]+", node, re.ASCII) for node in back)  # the schema's NMTOKEN
        back = nx.relabel_nodes(back, dict(back.nodes("name")))
    assert len(graph.edges) == len(edges) and back.is_directed() == graph.is_directed() == (kind == "repost")
    assert dict(back.nodes("label")) == dict(graph.nodes("label"))
    assert all(list(back.edges(data=name)) == list(graph.edges(data=name)) for name in ("weight", "kind"))
    assert not any("type" in edge.attrib for edge in ElementTree.parse(path).findall(".//{*}edge"))


def test_characters_that_xml_forbids_do_not_spoil_a_file(tmp_path):
    edges = tl.network(load([repost("a", 1)])).assign(source_label="a\x01b")
    tl.write_network(edges, tmp_path / "graph.gexf")
    assert nx.read_gexf(tmp_path / "graph.gexf").nodes["a"]["label"] == "a\ufffdb"


def test_several_kinds_keep_their_parallel_edges():
    corpus = load([repost(1, 9, by="2"), post(1, "@user2")])
    graph = tl.to_networkx(pd.concat([tl.network(corpus, kind) for kind in ("repost", "mention")]))
    assert list(graph.edges(data="kind")) == [("1", "2", "repost"), ("1", "2", "mention")]


def test_bad_input_is_named(tmp_path):
    corpus = load([post(1, " ".join(f"#tag{i}" for i in range(1001)))])
    with pytest.raises(tl.TweetlabError, match="1,001 hashtags"):
        tl.network(corpus, "hashtag")
    with pytest.raises(tl.TweetlabError, match="kind='follow'"):
        tl.network(corpus, "follow")
    with pytest.raises(tl.TweetlabError, match="must end in"):
        tl.write_network(tl.network(corpus), tmp_path / "graph.gml")
    with pytest.raises(tl.TweetlabError, match="takes the table"):
        tl.to_networkx(corpus)
