import json
import os
import sys

import pytest

import tweetlab as tl
from tweetlab.base import compression, storage
from tweetlab.readers.tables import delimited

TABLE = "text,label\nfog again,1\nfog again,1\ncalm sea,0\n"
quietly = pytest.mark.filterwarnings("error::tweetlab.TweetlabWarning")


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "data [2024]").mkdir()
    (folder / "a.csv").write_text(TABLE)
    return folder


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.txt", "one post\nand another\n"),
        ("b.csv", "Nr,Beitrag\n1,Nebel\n"),
        ("b.json", '{"a": 1}'),
        ("b", "\0\1"),
    ],
)
def test_a_file_that_gave_nothing_is_named(folder, name, content):
    (folder / name).write_text(content)
    with pytest.warns(tl.TweetlabWarning, match=f"No posts were found in {name}"):
        assert len(tl.load(folder)) == 3


@quietly
def test_what_is_plainly_something_else_is_not(folder):
    others = {
        "README.txt": "About these",
        "x.png": "?",
        "empty.json": "",
        "u.csv": "name,followers_count\na,1\n",
    }
    for name, content in others.items():
        (folder / name).write_text(content)
    assert len(tl.load(folder)) == len(tl.load(folder / "*.csv")) == 3


@pytest.mark.filterwarnings("ignore")
def test_lines_are_posts_only_when_named_whatever_the_cache_holds(folder):
    (folder / "b.txt").write_text("one post\nand another\n")
    assert [len(tl.load(source)) for source in (folder, folder / "b.txt") * 2] == [3, 2, 3, 2]


def test_a_dangling_link_is_named(folder):
    (folder / "b.jsonl").symlink_to(folder / "gone")
    for source in folder, folder / "*":
        with pytest.warns(tl.TweetlabWarning, match="lead nowhere.*b.jsonl"):
            assert len(tl.load(source)) == 3
    with pytest.raises(tl.TweetlabError, match="leads nowhere"):
        tl.load(folder / "b.jsonl")


@quietly
def test_exports_and_deposits_among_their_sources_double_nothing(folder):
    corpus = tl.load(folder)
    for ending in "csv", "xlsx", "parquet", "jsonl":
        corpus.export(folder / f"out.{ending}")
    corpus.export(folder / "texts.csv", "text")
    corpus.share(folder / "deposit", table=True)
    again = tl.load(folder)
    assert (len(again), again.audit["duplicates"].sum()) == (3, 15)
    assert len(tl.load(folder / "out.csv")) == 3


def test_an_export_of_other_posts_counts_whole(folder, tmp_path):
    (tmp_path / "other.csv").write_text("text\nfog again\nsomething new\n")
    tl.load(tmp_path / "other.csv").export(folder / "out.csv")
    assert len(tl.load(folder)) == 5


def test_a_file_that_is_renamed_during_a_load(folder, monkeypatch):
    real = storage.open_file

    def opening(path):
        if path.endswith("a.csv") and os.path.exists(path):
            os.rename(path, folder / "done.csv")
        return real(path)

    monkeypatch.setattr(storage, "open_file", opening)
    assert len(tl.load(folder)) == 3


def test_a_file_that_is_renamed_during_the_listing(folder, monkeypatch):
    def renaming(name):
        if name == "a.csv":
            os.rename(folder / name, folder / "done.csv")
        return False

    monkeypatch.setattr(storage, "is_hidden", renaming)
    assert [file.path for file in storage.list_files(folder)] == [str(folder / "done.csv")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf_8(folder, tmp_path):
    path = folder / os.fsdecode(b"caf\xe9.csv")
    path.write_text("text\nopen late\n")
    corpus = tl.load(folder)
    assert len(corpus.posts()) == 4 and corpus.audit["file"][1].endswith(r"caf\xe9.csv")
    assert len(tl.load(path)) == 1 and corpus._repr_html_()
    tl.write_report(folder, tmp_path / "report", only="words")
    assert (tmp_path / "report" / "manifest.json").read_text().count("sha256") == 2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("size", "posts"), [(900, 3), (1_100, 2)])
@pytest.mark.parametrize("block", [500, 5_000])
def test_the_limit_on_a_row_holds_wherever_blocks_end(tmp_path, monkeypatch, size, posts, block):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 1_000)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block)
    (tmp_path / "a.csv").write_text(f"text,label\nfog,1\n{'a' * size},1\ncalm,0\n")
    corpus = tl.load(tmp_path / "a.csv")
    assert (len(corpus), corpus.audit["rejected"][0]) == (posts, 3 - posts)


@pytest.mark.parametrize("label", ["1", '1"'])
def test_a_row_may_have_as_many_lines_as_stated(tmp_path, label):
    long = "a line\n" * 9_990
    (tmp_path / "a.csv").write_text(f'text,label\nfog,{label}\n"{long}",1\ncalm,0\n')
    assert tl.load(tmp_path / "a.csv").posts()["text"].tolist() == ["fog", long, "calm"]


def test_zstd_with_a_window_of_two_gigabytes(tmp_path):
    zstd = compression.zstd
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(json.dumps({"text": "fog"}).encode())
    (tmp_path / "a.zst").write_bytes(packed + packer.flush())
    assert len(tl.load(tmp_path / "a.zst")) == 1


def test_a_pseudonymised_export_among_its_sources_doubles_nothing(folder, tmp_path):
    tl.load(tl.SAMPLE).export(folder / "sample.parquet")
    (folder / "b.csv").write_text("text,id\nhi @bo_1,\ncalm,7\n")
    tl.load(folder / "[ab].csv").pseudonymized(tmp_path / "key").export(folder / "masked.csv")
    assert len(tl.load(folder)) == len(tl.load(tl.SAMPLE)) + 5
