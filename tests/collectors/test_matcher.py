import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.collectors.fake_x import message
from tweetlab.collectors.matcher import Matcher, Selection
from tweetlab.collectors.sinks.layout import FileLayout, safe_name
from tweetlab.readers.json.files import read_lines
from tweetlab.text.queries import parse_query


def key_of(text, **selection):
    return next(
        iter(Matcher(Selection.of(**selection)).match(read_lines([message(1, text)]).posts())["key"]), None
    )


@pytest.mark.parametrize(
    ("text", "selection", "key"),
    [
        ("#Snow then #RAIN, #rain", {"tags": "rain, #SNOW"}, "#rain_#snow"),
        ("rain, #rainbow, example.com/#rain", {"tags": "rain"}, None),
        ("＃STRASSE", {"tags": "Straße"}, "#strasse"),
        ("今日は #雨", {"tags": ["雨"]}, "#雨"),
        ("Floods and a FLOOD", {"pattern": r"flood(s)?"}, "flood_floods"),
        ("Fish &amp; chips", {"pattern": r"(?<=fish )& \w+"}, "& chips"),
        ("Cafe\u0301 open", {"pattern": "café", "query": "CAFÉ"}, "café"),
        ("Nothing", {"pattern": "x*"}, None),
        ("Hail and #rain", {"tags": "rain", "pattern": "hail"}, "#rain_hail"),
        ("Anything", {}, "all"),
        ("Cold #rain", {"tags": "rain", "query": "warm"}, None),
        ("Anything", {"lang": "DE, fr"}, None),
        ("Anything", {"lang": "EN", "since": 2020}, "all"),
        ("Anything", {"until": "14 June 2015"}, None),
    ],
)
def test_keys(text, selection, key):
    assert key_of(text, **selection) == key


@given(st.lists(st.sampled_from(["#rain", "#Rain", "#snow", "#rainy", "#HAIL", "rain", "wet"]), min_size=1))
def test_a_key_is_the_sorted_set_of_matches(words):
    found = sorted({word.lower() for word in words} & {"#rain", "#snow", "#hail"})
    assert key_of(" ".join(words), tags="snow rain hail") == ("_".join(found) or None)


@pytest.mark.parametrize(
    ("query", "places"),
    [
        ("rain", [0, 2, 3]),
        ("#rain", [2]),
        ("heavy rain", [0, 3]),
        ("“heavy rain”", [0]),
        ("rain -heavy OR rainbow", [1, 2]),
        ("(snow OR rainbow) AND NOT c++", [1]),
        ("c++", [4]),
        ("雨", [5]),
        ("iphone", [5]),
    ],
)
def test_queries(query, places):
    texts = ["Heavy\nRAIN!", "a rainbow", "#rain", "rain, heavy", "snow in C++", "大雨でiPhoneが"]
    assert (
        pl.DataFrame({"text": texts}).with_row_index().filter(parse_query(query))["index"].to_list() == places
    )


@pytest.mark.parametrize("query", ["(rain", "rain)", "rain OR", '"rain', "from:someone", "(" * 600])
def test_a_query_that_cannot_be_followed_is_refused(query):
    with pytest.raises(tl.TweetlabError, match="cannot be used here"):
        parse_query(query)


@given(st.text(min_size=1, max_size=400), st.text(min_size=1, max_size=3))
def test_any_key_is_one_short_visible_name_of_its_own(key, more):
    name = safe_name(key)
    assert 0 < len(name.encode()) <= 100
    assert not set(name) & set("./\\\0\n")
    assert name != safe_name(key + more)


@pytest.mark.parametrize(
    "options",
    [
        {"path": "../{key}"},
        {"path": "/tmp/{key}"},
        {"path": ".hidden/{key}"},
        {"path": "{tag}"},
        {"path": "{key}{key}{key}"},
        {"roll_bytes": "lots"},
        {"roll_bytes": "6GB"},
        {"roll_age": "0"},
        {"roll_age": "5ms"},
        {"roll_records": "1.5"},
        {"compression": "rar"},
    ],
)
def test_a_layout_that_cannot_work_is_refused(options):
    with pytest.raises(tl.TweetlabError):
        FileLayout.of(**options)


def test_a_key_is_escaped_where_file_names_are_not_utf8(monkeypatch):
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "ascii")
    assert safe_name("#café") == "#caf%C3%A9"


def test_amounts_are_read_as_people_type_them():
    layout = FileLayout.of(compression="GZ", roll_records="10,000", roll_bytes="1.5 MiB", roll_age="2 Hours")
    assert layout == FileLayout(ending=".jsonl.gz", records=10_000, size=1_572_864, seconds=7200)
