import json
from pathlib import Path

import polars as pl
import pytest
import Stemmer
from babel import Locale

import tweetlab as tl
from tests.samples import write_lines
from tweetlab.collectors.matcher import Matcher, Selection
from tweetlab.collectors.sources.x import build_query
from tweetlab.readers.json.files import read_lines
from tweetlab.text import languages
from tweetlab.text.languages import language_name, normalized, normalized_column

SPELLINGS = {
    "en": ["EN", "eng", "English", " ENGLISH ", "English (UK)"],
    "id": ["in", "ind", "Indonesian"],
    "he": ["iw", "heb", "Hebrew"],
    "yi": ["ji"],
    "de": ["ger", "deu"],
    "no": ["Norwegian", "nor"],
    "pt-br": ["pt_BR", "por-BR", "Brazilian Portuguese"],
    "he-il": ["iw_IL"],
    "fa": ["Farsi (Persian)", "Persian"],
    "ps": ["Pushto"],
    "lo": ["Lao"],
    "zh-hans": ["Simplified Chinese", "Chinese (Simplified)", "zh-Hans"],
    "tl": ["Tagalog (Filipino)", "Filipino", "fil", "tgl"],
    "und": ["LANGUAGE UNDEFINED"],
    "qme": ["QME"],
    "zxx": [],
    "select language...": ["Select Language..."],
    "": [" "],
}


@pytest.mark.parametrize("code", SPELLINGS)
def test_spellings_of_a_language(code):
    written = [code, *SPELLINGS[code]]
    assert {*map(normalized, written)} == {code}
    assert normalized_column(pl.Series([*written, None])).to_list() == [code] * len(written) + [None]


def test_normalizing_twice_changes_nothing():
    codes = [normalized(value) for pair in Locale("en").languages.items() for value in pair]
    assert [*map(normalized, codes)] == codes


def test_every_stemmer_and_stop_list_is_reached_by_its_name():
    lists = {path.stem for path in Path(languages.__file__).with_name("stopwords").glob("*.txt")}
    names = sorted(lists | {name for name in Stemmer.algorithms() if "porter" not in name})
    assert [language_name(normalized(name)) for name in names] == names


@pytest.mark.parametrize("name", ["japanese", "sorani", "dhivehi", "gaelic", "haitian", "filipino", "lao"])
def test_a_language_without_a_stemmer_can_be_chosen(name):
    tokenizer = tl.Tokenizer(name)
    assert tokenizer("the houses") == ["the", "houses"]
    assert tl.Tokenizer(**tokenizer.settings()) == tokenizer


@pytest.mark.parametrize(
    ("asked", "ids", "sent"),
    [("id", "01", "in"), ("in", "01", "in"), ("Hebrew", "2", "iw"), ("eng", "3", "en")],
)
def test_a_language_is_found_under_any_spelling(tmp_path, asked, ids, sent):
    tweets = [
        {"data": {"id": str(n), "text": "rain", "lang": lang}}
        for n, lang in enumerate(["in", "id", "iw", "en-GB", None])
    ]
    corpus = tl.load(write_lines(tmp_path / "posts.jsonl", tweets))
    assert sorted(corpus.filter(lang=asked).posts()["id"]) == [*ids]
    selection = Selection.of(query="rain", lang=asked)
    posts = read_lines([json.dumps(tweet).encode() for tweet in tweets]).posts()
    assert Matcher(selection).match(posts)["id"].to_list() == [*ids]
    assert build_query(selection) == f"rain lang:{sent}"
