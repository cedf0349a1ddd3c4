import csv
import json
import random
import warnings

import pandas as pd
import pytest

import tweetlab as tl
from tests.tables.conftest import columns_of


def test_each_table_of_the_manifest_gives_its_posts(shared):
    with open(shared / "posts/MANIFEST.tsv", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].endswith(".csv")]
    assert len(rows) >= 8
    for row in rows:
        corpus = tl.load(shared / "posts" / row["file"])
        expected = row["top_level_posts"] if row["distinct_ids"] == "NA" else row["distinct_ids"]
        assert (len(corpus), corpus.audit["rejected"].sum()) == (int(expected), 0), row["file"]
        assert corpus.posts()["created_at"].notna().all()


@pytest.mark.parametrize(
    ("table", "raw"),
    [
        ("csv/json2csv-jest.csv", "v1_jsonl/walsh-jest-search.jsonl"),
        ("csv/twarccsv-dfw.csv", "v2_pages/walsh-dfw.jsonl"),
    ],
)
def test_a_table_agrees_with_the_json_it_was_made_from(shared, table, raw):
    paths = [shared / "posts" / name for name in (table, raw)]
    ours, theirs = (columns_of(tl.load(path)) for path in paths)
    same = "id platform author_id author created_at hashtags kind lang likes reposts reply_to_id"
    for name in same.split():
        assert ours[name] == theirs[name], name
    assert len(tl.load(paths)) == len(ours["id"])


@pytest.mark.parametrize("name", ["json2csv-jest", "twarccsv-dfw", "kaggle-vaccination", "twitwi-export"])
def test_a_table_reads_the_same_from_pandas_parquet_and_json(shared, tmp_path, name):
    path = shared / f"posts/csv/{name}.csv"
    frame = pd.read_csv(path, dtype_backend="pyarrow", dtype=str if name == "twitwi-export" else None)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    expected = columns_of(tl.load(path))
    for source in frame, tmp_path / "a.parquet", tmp_path / "a.jsonl":
        found = columns_of(tl.load(source))
        for column in ["id", "platform", "author", "created_at", "text", "hashtags", "urls", "kind", "likes"]:
            assert found[column] == expected[column], (source, column)


def test_raw_tweets_in_a_dataframe(shared):
    path = shared / "posts/v1_jsonl/walsh-jest-search.jsonl"
    tweets = [json.loads(line) for line in path.read_bytes().splitlines()]
    expected = columns_of(tl.load(path))
    for frame in pd.DataFrame(tweets), pd.json_normalize(tweets):
        found = columns_of(tl.load(frame))
        for column in ["id", "author_id", "author", "created_at", "kind", "original_id", "hashtags"]:
            assert found[column] == expected[column], column


def damaged(data, chance):
    at = chance.randrange(len(data))
    return chance.choice(
        [
            data[:at],
            data[:at] + data[at + chance.randint(1, 30) :],
            data[:at] + bytes([chance.randrange(256)]) + data[at + 1 :],
            data[:at] + chance.choice([b'"', b",", b"\n", b"\r", b"\0", b',"', b"\t"]) + data[at:],
        ]
    )


def load_or_none(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tl.TweetlabWarning)
        try:
            return tl.load(path)
        except tl.TweetlabError:
            return None


@pytest.mark.parametrize(
    "name", ["csv/json2csv-jest.csv", "csv/twarccsv-dfw.csv", "csv/tcat-early.csv", "reworded/twint.csv"]
)
def test_damage_costs_only_the_rows_that_it_touches(shared, save, name, rounds=12):
    data = (shared / "posts" / name).read_bytes()
    header, body = data.split(b"\n", 1)
    total, chance = len(tl.load(save(data))), random.Random(name)
    for _ in range(rounds):
        changed = damaged(body, chance)
        corpus = load_or_none(save(header + b"\n" + changed))
        posts, rejected = (len(corpus), corpus.audit["rejected"].sum()) if corpus else (0, 1)
        if body.startswith(changed):
            text = (header + b"\n" + changed).decode(errors="replace").splitlines(keepends=True)
            begun = len(list(csv.reader(text, delimiter="\t" if "twint" in name else ","))) - 1
            assert begun - 1 <= posts <= begun <= posts + rejected
        else:
            assert posts >= total - 2
            assert posts == total or rejected


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet", ".jsonl"])
def test_a_damaged_export_is_refused_or_accounted_for(shared, tmp_path, save, ending, rounds=15):
    whole = tl.load(shared / "posts/v2_pages/walsh-dfw.jsonl")
    whole.export(tmp_path / f"whole{ending}")
    data, chance = (tmp_path / f"whole{ending}").read_bytes(), random.Random(ending)
    for _ in range(rounds):
        changed = damaged(data, chance)
        corpus = load_or_none(save(changed, ending))
        if corpus is not None and not data.startswith(changed):
            assert len(corpus) == len(whole) or corpus.audit[["rejected", "other"]].to_numpy().any()
