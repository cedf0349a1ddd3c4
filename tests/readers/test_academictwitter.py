import gzip
import json

import pytest

import tweetlab as tl
from tests.readers.samples import ID, counts, lines, page, read, tarred, v2, zipped


def tweet(*post, **fields):
    blanks = {
        "entities": {"hashtags": {}, "urls": {}},
        "referenced_tweets": {},
        "attachments": {"media_keys": {}},
    }
    return v2(*post, conversation_id="1", public_metrics={"like_count": 1}, **blanks) | fields


REPOST = tweet(0, "RT @bo: Rain a…", referenced_tweets=[{"type": "retweeted", "id": str(ID + 9)}])
DATA = json.dumps([REPOST, tweet(1, "Snow #b", "bo")]).encode()
USERS = json.dumps(page(tweets=[tweet(9, "Rain again #a", "bo")])["includes"]).encode()
FOLDER = {"q/data_17.json": DATA, "q/users_17.json": USERS}


@pytest.mark.parametrize(
    "files",
    [
        FOLDER,
        {"a.zip": zipped(FOLDER)},
        {"a.tgz": gzip.compress(tarred(FOLDER))},
        {f"{name}.gz": gzip.compress(content) for name, content in FOLDER.items()},
    ],
)
def test_the_users_file_only_completes_the_posts(load, files):
    corpus = load(named=files)
    assert corpus.posts()[["author", "text", "kind"]].values.tolist() == [
        ["ann", "Rain again #a", "repost"],
        ["bo", "Snow #b", "post"],
    ]
    assert len(corpus.filter(tags="b")) == 1
    assert not corpus.audit["note"].str.contains("unexpected").any()


def test_a_users_file_that_comes_later_is_seen(tmp_path):
    (tmp_path / "data_17.json").write_bytes(DATA)
    assert "users_ file is missing" in tl.load(tmp_path).audit["note"][0]
    (tmp_path / "users_17.json").write_bytes(USERS)
    assert tl.load(tmp_path).posts()["author"].tolist() == ["ann", "bo"]


def test_a_damaged_users_file_costs_no_post(load):
    with pytest.warns(tl.TweetlabWarning, match="users_17.json is damaged"):
        assert len(load(named=FOLDER | {"q/users_17.json": USERS[:-9]})) == 2


def test_other_files_with_such_names_read_as_ever():
    batch = read(zipped({"data_1.json": lines(page(v2())), "users_1.json": lines(v2(1))}))
    assert counts(batch) == (2, 0, 0)
