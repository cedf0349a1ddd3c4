import csv
from collections import defaultdict

import pandas as pd
import pytest

import tweetlab as tl
from tests.samples import corpus_of, tweet


@pytest.fixture
def corpus(tmp_path):
    crowd = [tweet(n, "Rain @mayor #Wet https://news.example/a", author=n) for n in range(1, 6)]
    loner = [tweet(n, "secret #wet #mine", author=9, second=9000) for n in range(10, 30)]
    return corpus_of(tmp_path / "in", crowd + loner + crowd)


def rows(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1:]


def test_by_default_only_ids_and_what_many_accounts_used(corpus, tmp_path):
    out = corpus.share(tmp_path / "out")
    assert (out / "ids/twitter.txt").read_text().split() == [*map(str, [*range(1, 6), *range(10, 30)])]
    assert rows(out / "aggregates/hashtags.csv") == [["#wet", "25"]]
    assert rows(out / "aggregates/words.csv") == [["rain", "5"]]
    assert rows(out / "aggregates/domains.csv") == [["news.example", "5"]]
    assert rows(out / "aggregates/timeline.csv") == [["2020-01-01T00:00:00Z", "5"]]
    everything = "".join(file.read_text() for file in out.rglob("*.*"))
    assert not [word for word in ("secret", "mine", "mayor", "user") if word in everything]
    assert rows(corpus.share(out, least=1) / "aggregates/words.csv") == [["secret", "20"], ["rain", "5"]]


def test_a_table_replaces_the_ids_that_would_undo_it(corpus, tmp_path):
    corpus.share(tmp_path / "out")
    out = corpus.share(tmp_path / "out", table=True)
    assert not list(out.glob("ids/*"))
    posts = tl.load(out / "posts.csv").posts()
    assert posts["author"].value_counts().tolist() == [20, 1, 1, 1, 1, 1]
    assert not any(word in (out / "posts.csv").read_text() for word in ("user", "mayor"))


def test_the_folder_of_the_raw_posts_is_refused(corpus, tmp_path):
    with pytest.raises(tl.TweetlabError, match="holds the posts"):
        corpus.share(tmp_path)
    with pytest.raises(tl.TweetlabError, match="holds the posts"):
        tl.write_report(tmp_path / "in", tmp_path)


def test_posts_without_ids_are_counted(tmp_path):
    out = tl.load(pd.DataFrame({"text": ["a", "b"]})).share(tmp_path)
    assert "not listed: 2." in (out / "README.md").read_text()


@pytest.mark.parametrize("original_id", [None, "0"])
def test_reposters_are_no_writers(tmp_path, original_id):
    posts = [(str(n), f"#rare by {n}" if n < 4 else "plain", None) for n in range(5)]
    posts += [(str(n), "RT @zero: #rare by 0", original_id) for n in range(10, 20)]
    posts += [("30", f"RT @writer{n}: #common", None) for n in range(5)]
    table = pd.DataFrame(posts, columns=["user_id", "text", "retweeted_user_id"])
    aggregates = tl.load(table).share(tmp_path / "deposit") / "aggregates"
    assert pd.read_csv(aggregates / "hashtags.csv").values.tolist() == [["#common", 5]]
    assert pd.read_csv(aggregates / "kinds.csv").values.tolist() == [["repost", 15], ["post", 5]]


def test_the_shared_tags_of_real_tweets_are_those_with_five_writers(shared, tmp_path):
    corpus, writers = tl.load(shared / "posts/nltk"), defaultdict(set)
    for post in corpus:
        for tag in post["hashtags"]:
            writers[tag.lower()].add(post["original_author_id" if post["kind"] == "repost" else "author_id"])
    listed = set(pd.read_csv(corpus.share(tmp_path / "deposit") / "aggregates/hashtags.csv")["value"])
    assert listed == {tag for tag, some in writers.items() if len(some - {None}) >= 5}


def test_the_columns_that_are_named_are_kept(tmp_path):
    table = pd.DataFrame(
        {
            "username": ["ann", "bo"],
            "text": "fog",
            "my label": ["ann", "ask @bo"],
            "to": ["Bo", None],
            "n": [1, 2],
            "town": "Ely",
        }
    )
    (tmp_path / "other.csv").write_text("text\ncalm\n")
    tl.load(table)  # so that the two are stored apart
    corpus, key = tl.load([table, tmp_path / "other.csv"]), tmp_path / "key"
    folder = corpus.share(tmp_path / "deposit", table=True, keep="my label,to,n", key_file=key)
    posts = tl.load(folder / "posts.csv").posts().query("text == 'fog'")
    bo = posts["author"].iloc[1]
    assert (posts["my label"].tolist(), posts["to"].iloc[0], posts["n"].tolist()) == (
        ["ann", f"ask @{bo}"],
        bo,
        [1, 2],
    )
    assert "town" not in posts and "n" not in corpus.pseudonymized(key).columns
    for options in {"keep": "n"}, {"keep": "absent", "table": True, "key_file": key}:
        with pytest.raises(tl.TweetlabError, match="keep|absent"):
            corpus.share(tmp_path / "refused", **options)
