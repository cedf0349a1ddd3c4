import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hoards.stand_in import serving
from tests.local_cluster import local_client
from tweetlab import TweetlabError, TweetlabWarning, load
from tweetlab.abbreviations.hoards.glossary import glossary, mine_hoard
from tweetlab.abbreviations.hoards.updating import Hoards
from tweetlab.base import http


def write_posts(path, *posts):
    lines = [
        {"id_str": str(n), "text": text, "created_at": "Sun Jun 14 09:30:00 +0000 2015"}
        | {"user": {"id_str": author, "screen_name": author}}
        for n, (author, text) in enumerate(posts, 1)
    ]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize("name", ["posts.jsonl", "posts.txt"])
def test_posts_feed_their_authors_and_tags(name):
    write_posts(
        f"posts/{name}",
        ("example_a", "My heart rate (HR) #Run"),
        ("example_b", "Heart rate (HR) in an ion trap (IT) #run #lab"),
        ("example_b", "Hello"),
    )
    Path("posts/README.md").write_text("Invented posts (IP).")
    hoards = Hoards()
    assert hoards.new("posts") == ["1", "2", "3"]
    assert hoards.update("posts", ["orid:1", 2], groups=["author", "tag"]).counts == {"added": 2}
    assert hoards.new("posts") == ["3"]
    assert [(t.short, t.sources) for t in hoards.get("tag:#run").topics] == [
        ("HR", ("1", "2")),
        ("IT", ("2",)),
    ]
    assert [t.short for t in hoards.get("author:example_a").topics] == ["HR"]
    assert glossary(load(f"posts/{name}")).equals(hoards.get().table())
    assert glossary(load(f"posts/{name}").filter(tags="absent")).empty


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("long", ["Union européenne", "Uændret enhed", "Unie Één"])
def test_a_file_reads_alike_however_it_was_saved(encoding, long):
    Path("one.TXT").write_bytes(f"Voilà:\r\n{long} (UE)\r\n".encode(encoding))
    assert [(t.long, t.context) for t in mine_hoard("one.TXT").topics] == [(long, f"Voilà: {long} (UE)")]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\0\n"])
def test_any_line_ending_ends_a_glossary_entry(end):
    Path("one.txt").write_bytes(f"Terms{end}GDP: gross domestic product{end}More words follow here".encode())
    assert glossary("one.txt")["long"].tolist() == ["gross domestic product"]


def test_a_glossary_names_what_it_left_out(notes):
    (notes / "a.txt").write_bytes(bytes(range(255)))
    with pytest.warns(TweetlabWarning, match="a.txt was left out"):
        assert len(glossary(notes)) == 4


def test_a_cluster_makes_the_same_hoards(hoard):
    write_posts("posts.jsonl", ("example_a", "My heart rate (HR)"), ("example_b", "An ion trap (IT)"))
    expected = glossary("posts.jsonl")
    with local_client() as client:
        options = "--source", "posts.jsonl", "--scheduler", client.scheduler.address
        assert hoard("new", *options)[1] == "1 2\n"
        assert hoard("update", "1", "2", *options)[0] == 0
    assert len(expected) == 2 and Hoards().get().table().equals(expected)


TEXTS = ["", "Nothing.", "heart rate (HR)", "Heart Rates (HRs)", "hazard ratio (HR), ion trap (IT)"]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(TEXTS), st.booleans()), min_size=1))
def test_any_history_ends_as_one_clean_run(steps):
    with tempfile.TemporaryDirectory() as folder:
        hoards, clean = Hoards(f"{folder}/one.sqlite"), Hoards(f"{folder}/clean.sqlite")
        for name, text, deleted in steps:
            Path(folder, f"{name}.txt").write_text(text)
            hoards.update(folder, f"{name}.txt")
            if deleted:
                hoards.delete(f"{name}.txt", and_topics=True)
        hoards.update(folder, hoards.new(folder))
        clean.update(folder)
        assert hoards.names() == clean.names()
        assert [*map(hoards.get, [None, *clean.names()])] == [*map(clean.get, [None, *clean.names()])]
        assert clean.get().topics == mine_hoard(folder).topics


def test_the_glossary_of_the_council_papers(council_papers):
    for hit in council_papers:
        Path(f"{hit['_id']}.txt").write_text("\f".join(hit["_source"]["text"]))
    table = glossary(".")
    meanings = table.groupby("short")["long"].agg(list)
    assert meanings["MRA"] == ["Metropoolregio Amsterdam"]
    assert [len(meanings[short]) for short in ("Awb", "BRP", "RES", "AVU", "NOVI", "BIO")] == [1] * 5 + [2]
    assert not table["long"].str.contains(r"\n|  |ﬁ").any()


def search_server(pages, busy=0):
    """Answers as a search server would whose one index should give three hits, in these pages."""
    replies = [(503, None)] * busy + [
        (
            200,
            {
                "_scroll_id": "s",
                "timed_out": False,
                "_shards": {"failed": 0},
                "hits": {"total": 3, "hits": hits},
            }
            | odd,
        )
        for hits, odd in pages
    ]
    fixed = {"GET": (200, {"papers": {}}), "DELETE": (200, {})}
    return serving(lambda method, *_: fixed.get(method) or replies.pop(0))


HITS = [{"_index": "papers", "_id": str(n), "_source": {"text": "An ion trap (IT)."}} for n in range(3)]


@pytest.mark.parametrize(
    "end", [([], {}), (HITS[2:], {"timed_out": True}), (HITS[2:], {"_shards": {"failed": 1}})]
)
def test_a_part_of_an_index_is_never_taken_for_the_whole(end):
    with search_server([(HITS[:2], {}), end]) as url, pytest.raises(TweetlabError, match="only a part"):
        Hoards().new(url)
    assert not Path("hoards.sqlite.index-state").exists()


def test_a_busy_server_is_asked_again(monkeypatch):
    monkeypatch.setattr(http, "BACKOFF", 0)
    with search_server([(HITS, {}), (HITS, {})], busy=2) as url:
        assert Hoards().new(url) == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {"error": "hunter2 is wrong"}), "HTTP 401"),
        ((200, b"<html>"), "Is the URL right"),
        ((200, []), "root of"),
    ],
)
def test_a_server_error_is_named_without_the_password(hoard, reply, message):
    seen = []
    with serving(lambda *request: seen.append(request[-1]) or reply) as url:
        status, _, errors = hoard("new", "--source", url.replace("//", "//ann:hunter2@"))
    assert status == 1 and message in errors and "hunter2" not in errors
    assert seen == ["Basic YW5uOmh1bnRlcjI="]


def test_python_takes_back_the_ids_that_it_gives(tmp_path):
    names = ["100%25.txt", "a.txt", "a.txt b.txt", "b.txt", "one,two.txt"]
    for name in names:
        (tmp_path / name).write_text("An ion trap (IT).")
    hoards = Hoards(tmp_path / "store" / "hoards.sqlite")
    assert hoards.update(tmp_path, hoards.new(tmp_path)).counts == {"added": 5}
    assert [document.id for document in hoards.delete("a.txt b.txt")] == ["a.txt b.txt"]
    assert hoards.new(tmp_path) == ["a.txt b.txt"]
