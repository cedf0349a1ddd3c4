import csv
import datetime as dt
import tempfile

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tweetlab as tl
from tests.tables.conftest import columns_of
from tweetlab.readers.schema import complete
from tweetlab.sharing import spreadsheets

ENDINGS = [".csv", ".xlsx", ".parquet", ".jsonl"]
FORMULAS = ["=1+1", "+1", "-rain", "@ann hi", "\t=1", " =1", "'=1", "{=1}", "<r><t>a</t></r>"]
TEXTS = (
    st.text() | st.text("'=@ \n\r\t,\"[_") | st.sampled_from(["NA", "_x000D_", "&amp;", "RT @a: b", "1.0"])
)


def corpus_of(**columns):
    return tl.load(complete(pl.DataFrame(columns)))


@pytest.mark.parametrize("ending", ENDINGS)
def test_real_posts_load_back_unchanged(shared, tmp_path, ending):
    names = "v2_pages/*kpop* v1_jsonl/twut-100* bluesky mastodon reworded/*.csv csv/t*"
    corpus = tl.load([shared / "posts" / name for name in names.split()])
    corpus.export(tmp_path / f"posts{ending}")
    back = tl.load(tmp_path / f"posts{ending}")
    pd.testing.assert_frame_equal(back.posts(corpus.columns), corpus.posts())
    assert set(back.columns) == set(corpus.columns)


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=4)
@given(texts=st.lists(TEXTS, min_size=10, max_size=30))
@example(
    texts=[
        *FORMULAS,
        "",
        "a\r\nb",
        "a\rb",
        "\x00\x1b",
        "\ufeff",
        "_x000D_",
        "text",
        "\uffff",
    ]
)
def test_any_text_loads_back(ending, texts):
    moment = dt.datetime(2020, 1, 2, 3, 4, 5, 678901, dt.UTC)
    filled = [text or None for text in texts]
    extras = {
        "=note": filled,
        "tags": [[text] for text in texts],
        "seen": moment,
        "score": 0.1,
        "n": -(10**18),
    }
    corpus = corpus_of(
        text=texts, author=filled, hashtags=[["#a", t] for t in texts], created_at=moment, **extras
    )
    assert columns_of(corpus)["text"] == texts
    with tempfile.TemporaryDirectory() as folder:
        corpus.export(f"{folder}/posts{ending}")
        assert columns_of(tl.load(f"{folder}/posts{ending}")) == columns_of(corpus)


def test_posts_and_an_export_survive_pandas(tmp_path):
    corpus = tl.load(tl.SAMPLE).filter(tags="rain")
    corpus.export(tmp_path / "a.csv")
    corpus.posts().to_csv(tmp_path / "b.csv", index=False)
    for source in corpus.posts(), pd.read_csv(tmp_path / "a.csv", dtype=str), tmp_path / "b.csv":
        assert columns_of(tl.load(source)) == columns_of(corpus)


def test_rows_are_in_the_order_of_their_files_whatever_was_loaded_before(tmp_path, save):
    files = [save(f"text\n{text}\n") for text in "abc"]
    tl.load(files[1])
    tl.load(files).export(tmp_path / "all.parquet")
    assert pd.read_parquet(tmp_path / "all.parquet")["text"].tolist() == ["a", "b", "c"]


def test_no_cell_is_a_formula(tmp_path):
    corpus = corpus_of(
        id=[f"12388434192834928{n:02}" for n in range(len(FORMULAS))], text=FORMULAS, **{"=a": "@b"}
    )
    corpus.export(tmp_path / "a.csv")
    tl.write_csv(corpus.posts().set_index("text"), tmp_path / "b.csv")
    for name in "a.csv", "b.csv":
        with open(tmp_path / name, encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert {"'=1+1", "'=a", "''=1"} <= set(cells)
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]
    corpus.export(tmp_path / "a.xlsx", columns=["id", "text", "=a"])
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active)
    assert {cell.data_type for row in rows for cell in row} == {"s"}
    assert [cell.value for cell in rows[1][:2]] == ["1238843419283492800", "=1+1"]


def test_the_escape_is_undone_only_in_exports(read):
    assert read("id,text\n1,'=1+1\n")["text"] == ["'=1+1"]
    with pytest.raises(tl.TweetlabError, match="format 2 by a newer tweetlab"):
        read("text,tweetlab_export\na,v2 escaped\n")


def test_a_full_sheet_goes_on_to_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 2)
    with pytest.warns(tl.TweetlabWarning, match="3 sheets"):
        corpus_of(text=list("abcde")).export(tmp_path / "a.xlsx")
    assert [sheet.max_row for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")] == [3, 3, 2]
    assert columns_of(tl.load(tmp_path / "a.xlsx"))["text"] == list("abcde")


def test_a_failed_export_loses_nothing(tmp_path, save):
    source, earlier = save("text\n" + "a" * 40_000), save("earlier", ".xlsx")
    corpus = tl.load(source)
    for path, cause in [
        (earlier, "40,000 characters in text"),
        (source, "was loaded from"),
        (tmp_path / "a.doc", "must end in"),
        (earlier / "a.csv", "could not be written"),
    ]:
        with pytest.raises(tl.TweetlabError, match=cause):
            corpus.export(path)
    assert earlier.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [source, earlier]


@pytest.mark.parametrize(
    ("ending", "reader"), [(".csv", pd.read_csv), (".xlsx", pd.read_excel), (".parquet", pd.read_parquet)]
)
def test_an_empty_selection_has_its_header(tmp_path, ending, reader):
    corpus_of(text=["a"]).filter(tags="none").export(tmp_path / f"a{ending}", columns=["id", "text"])
    assert reader(tmp_path / f"a{ending}").to_dict("list") == {"id": [], "text": [], "tweetlab_export": []}
