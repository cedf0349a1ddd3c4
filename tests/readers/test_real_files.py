"""Real files, against counts that were made without tweetlab."""

import csv

import pytest

import tweetlab as tl

pytestmark = pytest.mark.filterwarnings("ignore::tweetlab.TweetlabWarning")


@pytest.fixture(scope="module")
def manifest(shared):
    with open(shared / "posts/MANIFEST.tsv", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def count(path):
    try:
        return len(tl.load(path, progress=False))
    except tl.TweetlabError as error:
        return 0 if str(error).startswith("No posts found") else error


def test_every_file_gives_its_distinct_posts(shared, manifest):
    expected = {
        entry["file"]: int(entry["top_level_posts" if entry["distinct_ids"] == "NA" else "distinct_ids"])
        for entry in manifest
    }
    expected["zeeschuimer/afp-2026.ndjson"] -= 9  # adverts
    assert {name: count(shared / "posts" / name) for name in expected} == expected


def test_the_whole_folder_gives_a_balanced_audit(shared):
    corpus = tl.load(shared / "posts", progress=False)
    audit = corpus.audit
    assert audit["records"].equals(audit[["posts", "duplicates", "other", "rejected"]].sum(axis=1))
    assert (audit["posts"].sum(), audit["rejected"].sum()) == (len(corpus), 2)
    assert audit[audit["file"].str.contains("not_posts|MANIFEST")]["format"].tolist() == ["not posts"] * 4


@pytest.mark.parametrize(
    ("one", "other", "more"),
    [
        ("v1_jsonl/walsh-jest-search.jsonl", "csv/json2csv-jest.csv", []),
        ("v2_pages/walsh-dfw.jsonl", "csv/twarccsv-dfw.csv", []),
        (
            "v1_jsonl/tweetparser-original.json",
            "gnip/tweetparser-activity.json",
            ["text", "kind", "mentions", "urls", "media", "original_id", "reply_to_id", "reply_to_author_id"],
        ),
    ],
)
def test_the_same_posts_agree_across_formats(shared, one, other, more):
    query = (
        f"select {', '.join(['id, author_id, author, created_at, hashtags', *more])} from posts order by id"
    )
    first, second = (tl.load(shared / "posts" / name, progress=False).sql(query) for name in (one, other))
    assert first.to_json(date_format="iso", orient="records") == second.to_json(
        date_format="iso", orient="records"
    )
