"""What release a235237 stored opens whole, and work goes on from it."""

import csv
import json
import math
import shutil
from collections import Counter
from pathlib import Path

import pytest

import tweetlab as tl
from tests.collectors import stored
from tests.collectors.fake_bluesky import FakeJetstream, uri
from tests.promises import study
from tests.samples import START, write_lines
from tweetlab.text.tokenizer import VERSION

IDS = [post["id_str"] for post in study.POSTS]
TEXTS = [post["text"] for post in study.POSTS]
WORDS = [
    "rain says world health organization #rain",
    "snowmen sledges @user2 #snow https://example.org/a?b=1",
    "1 1 wet socks ☔ #rain",
    "häuser weiß #snow",
]
COUNTS = {
    name: Counter(word for word in [*WORDS[n % 4].split(), f"word{n // 4}"] if word[0] != "#")
    for n, name in enumerate(IDS)
}
NEW_COUNTS = [Counter(["wet", "socks", "rain", "☔"]), Counter(["sledges"])]
OLDER_TOKENIZER = f"version 1 of the tokenizer.* version {VERSION}"


@pytest.fixture(autouse=True)
def stored_files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1"))


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def cells(matrix, vocabulary):
    return [
        {term: value for term, value in zip(vocabulary, row, strict=True) if value}
        for row in matrix.toarray()
    ]


@pytest.mark.parametrize("folder", ["collected", "killed"])
def test_a_collection_opens_with_its_edit_and_its_deletion(folder):
    posts = tl.load(folder).posts().set_index("id")
    assert posts["text"].to_dict() == {
        uri(n): "Wetter #rain" if n == 1 else "Wet #rain" for n in range(10) if n != 2
    }
    assert posts["received_at"].notna().all() and tl.purge(folder).posts == 1


@pytest.mark.parametrize(
    ("folder", "options"),
    [("collected", {"tags": "rain", "compression": "gzip"}), ("killed", {"framing": "array"})],
)
def test_a_collection_resumes_without_repeats(folder, options):
    with FakeJetstream() as stream:
        study.play_stream(stream, 15)
        run = tl.collect("bluesky", folder, endpoint=stream.v2, limit=16, **options)
        assert int(stream.asked[0]["cursor"]) > 1_700_000_000 * 10**6
    assert (run.stored, run.gaps) == (5, []) and run.repeated
    assert stored.numbers(folder) == sorted([*range(15), 1]) and len(stored.notes(folder, "deleted")) == 1


def test_posts_without_ids_are_not_collected_again():
    fresh = {**study.NAMELESS[0], "text": "Another #rain"}
    run = tl.collect(write_lines(Path("again.jsonl"), [*study.NAMELESS, fresh]), "replayed")
    assert (run.stored, run.repeated, len(tl.load("replayed"))) == (1, 3, 4)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl"])
def test_an_export_opens_whole(ending):
    posts = tl.load(f"exports/posts.{ending}").posts()
    assert (posts["id"].tolist(), posts["text"].tolist()) == (IDS, TEXTS)
    assert posts["author"].tolist() == [f"user{n % 6}" for n in range(24)]
    assert [(time - START).total_seconds() for time in posts["created_at"]] == list(range(0, 14_400, 600))
    assert posts["hashtags"].tolist() == [["#rain"], ["#snow"]] * 12
    assert (posts["score"].tolist(), posts["mood"].tolist()) == (list(range(24)), study.MOODS * 8)


def test_features_open_and_transform_new_text():
    features = tl.load_features("features")
    assert cells(features.matrix(), features.vocabulary) == list(COUNTS.values())
    assert (features.ids.tolist(), features.labels.tolist()) == (IDS, ["#rain", "#snow"] * 12)
    assert features.user_names[features.users].tolist() == [str(n % 6) for n in range(24)]
    with pytest.warns(tl.TweetlabWarning, match=OLDER_TOKENIZER):
        assert cells(features.transform(study.NEW_TEXTS), features.vocabulary) == NEW_COUNTS
    assert (tl.from_bidmat("bidmat", "again").matrix() != features.matrix()).nnz == 0


def test_a_split_opens_and_weighs_new_text():
    train, test = tl.load_features("split")
    holding = Counter(term for name in train.ids for term in COUNTS[name])

    def weighed(counts):
        weights = {
            term: n * math.log(len(train) / holding[term])
            for term, n in counts.items()
            if term in train.vocabulary
        }
        return pytest.approx(weights)

    assert sorted([*train.ids, *test.ids]) == IDS and not set(train.users) & set(test.users)
    for side in train, test:
        assert cells(side.matrix(), side.vocabulary) == [weighed(COUNTS[name]) for name in side.ids]
    with pytest.warns(tl.TweetlabWarning, match=OLDER_TOKENIZER):
        assert cells(test.transform(study.NEW_TEXTS), test.vocabulary) == list(map(weighed, NEW_COUNTS))


def test_features_are_replaced_in_place_and_are_not_taken_for_posts():
    Path("features/mine.txt").write_text("mine")
    features = tl.featurize(tl.load("posts.jsonl"), "features", None)
    tl.to_bidmat(features, "bidmat")
    assert len(list(Path("features").glob("data-*"))) == 1 and Path("features/mine.txt").exists()
    assert [path.name for path in Path("bidmat").glob("data*.imat")] == ["data001.imat"]
    for name in "collected", "killed", "replayed", "exports", "notes", "hoards.sqlite.index-state":
        shutil.rmtree(name)
    read = {Path(file).name for file in tl.load(".").audit["file"]}
    assert read - {"mine.txt"} == {"posts.jsonl", "hoards.sqlite", "pseudonyms.key"}


def test_a_hoard_store_opens_and_takes_more():
    hoards = tl.Hoards("hoards.sqlite")
    meanings = {("IT", "ion trap"): ("a.txt", "b.txt"), ("HR", "heart rate"): ("a.txt",)}
    meanings["HR", "Human resources"] = ("b.txt",)
    assert {(topic.short, topic.long): topic.sources for topic in hoards.get().topics} == meanings
    Path("notes/c.txt").write_text("Another ion trap (IT).")
    assert hoards.new("notes") == ["c.txt"] and hoards.update("notes").counts == {"unchanged": 2, "added": 1}


def test_a_report_is_made_again_in_its_folder_with_the_same_tables():
    tables = {path: path.read_bytes() for path in Path("report/tables").glob("authors-*")}
    parameters = json.loads(Path("report/manifest.json").read_text())["parameters"]
    tl.write_report("posts.jsonl", "report", tags=parameters["tags"], only=parameters["only"])
    assert len(tables) == 2 and tables == {path: path.read_bytes() for path in tables}


def test_a_deposit_opens_and_its_key_gives_the_same_pseudonyms():
    deposited, corpus = rows("deposit/posts.csv"), tl.load("posts.jsonl")
    assert Path("deposit-of-ids/ids/twitter.txt").read_text().split() == IDS
    corpus.share("deposit", table=True, key_file="pseudonyms.key")
    corpus.share("deposit-of-ids")
    columns = ["id", "author_id", "author", "mentions"]
    assert len(deposited) == len(tl.load(Path(__file__).with_name("v1") / "deposit/posts.csv")) == 24
    for now, then in zip(rows("deposit/posts.csv"), deposited, strict=True):
        assert [now[name] for name in columns] == [then[name] for name in columns]


@pytest.mark.parametrize("folder", ["features", "split"])
def test_a_later_tokenizer_reads_new_text_under_the_stored_settings_and_says_so_once(folder):
    stored = tl.load_features(folder)
    sides = [stored] * 2 if folder == "features" else stored
    with pytest.warns(tl.TweetlabWarning, match=OLDER_TOKENIZER) as said:
        rows = [cells(side.transform("Sledges and socks"), side.vocabulary) for side in sides]
    assert len(said) == 1 and rows[0] == rows[1]
    assert set(rows[0][0]) == {"sledges", "socks"} & set(stored.vocabulary) != set()
