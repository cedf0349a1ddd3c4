"""Posts as scripts and spreadsheets around the world save them. All are invented."""

import json
import pickle

import pandas as pd
import pytest

import tweetlab as tl
from tests.readers.samples import v1
from tests.tables.test_layouts import written

TEXTS = ["Grüße aus München, schön", "it’s déjà vu"]
TWEET_ID, TIME = "1212121212121212121", "Tue Dec 31 21:19:00 +0000 2019"


def column(name, cells):
    return written([[name, "text"], *([cell, f"post {n}"] for n, cell in enumerate(cells))])


@pytest.mark.parametrize(
    ("encoding", "start", "ending"),
    [("mac_roman", "", ".csv"), ("utf-16-le", "", ".csv"), ("utf-16-be", "\ufeff", ".txt")],
)
def test_encodings(read, encoding, start, ending):
    content = start + written([["id", "text"], *enumerate(TEXTS)])
    assert read(content.encode(encoding), ending)["text"] == TEXTS


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (str("café 😀 &amp; #rain\n".encode()), "café 😀 & #rain\n"),
        (str(b"it's"), "it's"),
        ("caf<U+00E9> <U+0001F600> <U+D83D><U+DE00>", "café 😀 😀"),
        ("R prints &lt;U+00E9&gt;", "R prints <U+00E9>"),
        ("b'day of 'mine'", "b'day of 'mine'"),
        (r"b'\x'", r"b'\x'"),
    ],
)
def test_escapes_of_python_and_r(read, cell, text):
    assert read(written([["id", "text"], [1, cell]]))["text"] == [text]


@pytest.mark.parametrize(
    "cell",
    [
        "2020-02-13 15.04.00",
        "13.2.2020 15.04",
        "13.2.2020 klo 15.04",
        "13/02/2020 15.04.00",
        "2020-02-13 오후 3:04",
        "2020/2/13 下午 03:04:00",
    ],
)
def test_clocks_of_other_countries(read, cell):
    assert read(column("date", [cell]))["created_at"] == [pd.Timestamp("2020-02-13 15:04Z")]


def test_a_short_year_that_may_come_first_is_not_taken_for_the_day(read):
    content = column("date", ["20-02-03", "20-02-04", "20-02-15"])
    with pytest.raises(tl.TweetlabError, match="could have the year first"):
        read(content)
    assert [time.year for time in read(content, dayfirst=True)["created_at"]] == [2003, 2004, 2015]


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("orient", ["columns", "split", "records"])
def test_json_from_pandas(read, orient, indent):
    table = pd.DataFrame({"text": TEXTS, "user": ["ann", "bob"]}, index=[7, 3])
    posts = read(table.to_json(orient=orient, indent=indent), ".json")
    assert (posts["text"], posts["author"]) == (TEXTS, ["ann", "bob"])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda tweets: pd.DataFrame(tweets).to_json(),
        lambda tweets: json.dumps({tweet["id_str"]: tweet for tweet in tweets}),
        lambda tweets: json.dumps({"took": 1, "hits": {"hits": [{"_source": tweet} for tweet in tweets]}}),
    ],
)
def test_tweets_in_other_wrappers(read, wrap):
    posts = read(wrap([v1(n, text) for n, text in enumerate(TEXTS)]), ".json")
    assert (posts["text"], posts["author"]) == (TEXTS, ["ann", "ann"])


def test_a_scraper_s_records_with_an_author_object(read):
    record = {"type": "tweet", "id": TWEET_ID, "text": "Rain", "createdAt": TIME, "likeCount": 2}
    posts = read(json.dumps([record | {"author": {"userName": "ann", "id": "12"}}]), ".json")
    assert [posts[name] for name in ("id", "author", "author_id", "likes")] == [
        [TWEET_ID],
        ["ann"],
        ["12"],
        [2],
    ]


def test_rows_with_the_api_s_names_keep_their_flag_for_a_repost(read):
    record = {"id_str": TWEET_ID, "text": "RT @ann: Rain", "created_at": TIME, "is_retweet": True}
    posts = read(json.dumps([record]), ".json")
    assert (posts["kind"], posts["text"]) == (["repost"], ["Rain"])


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "as .xlsx"),
        (b"7z\xbc\xaf\x27\x1c" + bytes(99), "unpack it"),
        (b"X\n\0\0\0\3" + bytes(99), "write_csv"),
        (pickle.dumps(TEXTS), "pickle"),
        (repr(v1()), "json.dump"),
        ("tweet_id\n" + f"{TWEET_ID}\r\n" * 99, "list of ids"),
    ],
)
def test_a_file_that_cannot_be_read_is_told_what_to_become(read, content, advice):
    with pytest.raises(tl.TweetlabError, match=advice):
        read(content, ".dat")
