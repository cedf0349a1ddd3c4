import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.text.strategies import langs, texts
from tweetlab.text.chunks import plain_kind, plain_token
from tweetlab.text.rules import text_words
from tweetlab.text.terms import count_terms, token_lists, token_table
from tweetlab.text.tokenizer import Tokenizer

tokenizers = st.builds(
    Tokenizer,
    st.sampled_from([None, "tr", "en"]),
    st.booleans(),
    st.sampled_from([True, False, ("a", "#rain", ":)")]),
    st.booleans(),
)


def columns(posts):
    return pl.DataFrame(posts, {"text": pl.String, "lang": pl.String}, orient="row").get_columns()


@given(st.lists(st.tuples(st.none() | texts, langs), max_size=40), tokenizers)
def test_many_at_once_equal_one_at_a_time(posts, tokenizer):
    posts += [(text, "de") for text, _ in posts[:3]]
    expected = [tokenizer(text, lang) for text, lang in posts]
    assert token_lists(*columns(posts), tokenizer).to_list() == expected

    counts = count_terms(*columns(posts), tokenizer)
    terms = counts.vocabulary["term"].to_numpy()
    assert not counts.vocabulary.is_duplicated().any()
    found = [Counter(np.repeat(terms, row)) for row in counts.matrix.toarray()]
    assert found == [Counter(tokens) for tokens in expected]


def test_the_shortcut_agrees_with_the_rules_on_every_letter():
    letters = [chr(point) for point in [*range(0x21, 0x2100), *range(0xAC00, 0xAC40)]]
    shapes = ["{}", "a{}", "{}a", "#{}", "@a{}", "({}):", "a'{}", "न{}", "https://t.co/a{}"]
    chunks = pl.DataFrame({"chunk": [shape.format(letter) for letter in letters for shape in shapes]})
    token = plain_token(pl.col("chunk"))
    taken = chunks.with_columns(
        token=token, kind=plain_kind(token), lower=token.str.to_lowercase()
    ).drop_nulls()
    assert taken.height > 3000
    for chunk, token, kind, lower in taken.iter_rows():
        assert text_words(chunk) == [(kind, token if kind == "url" else lower)], chunk


def test_real_tweets_in_many_languages(shared):
    lines = (shared / "posts/v1_jsonl/twut-500.jsonl").read_bytes().splitlines()
    posts = [(tweet["text"], tweet["lang"]) for tweet in map(json.loads, lines) if "text" in tweet]
    assert len({lang for _, lang in posts}) > 10
    assert token_lists(*columns(posts), Tokenizer()).to_list() == [Tokenizer()(*post) for post in posts]


def test_a_column_is_a_term_and_its_spelling():
    counts = count_terms(
        *columns([("Tories tory TORIES", "en"), (None, None), ("tories", "he")]), Tokenizer()
    )
    assert counts.vocabulary.rows() == [("tori", "tories"), ("tori", "tory"), ("tories", "tories")]
    assert (counts.indptr.tolist(), counts.indices.tolist()) == ([0, 3, 3, 4], [0, 1, 0, 2])
    assert counts.indptr.dtype == counts.indices.dtype == counts.matrix.dtype == np.int32


@pytest.mark.parametrize("posts", [[], [None], ["", " the "]])
def test_no_tokens(posts):
    counts = count_terms(pl.Series(posts), pl.Series([None] * len(posts)), Tokenizer())
    assert counts.matrix.shape == (len(posts), 0)
    assert counts.vocabulary.schema == {"term": pl.String, "word": pl.String}


def test_sliced_and_chunked_columns():
    texts = pl.concat([pl.Series(["skipped", "rain"]), pl.Series(["snow falls"])], rechunk=False)[1:]
    codes = pl.Series(["en", "he"], dtype=pl.Categorical)
    assert token_lists(texts, codes, Tokenizer()).to_list() == [["rain"], ["snow", "falls"]]


def test_the_token_table_keeps_stop_words_in_place():
    table = token_table(*columns([("State of the-Unions", "en"), (None, None), ("die", "de")]), Tokenizer())
    assert table.rows() == [
        (0, "state", "state"),
        (0, None, "of"),
        (0, None, "the"),
        (0, "union", "unions"),
        (2, None, "die"),
    ]


def test_slices_and_shared_hashes_change_nothing(monkeypatch):
    texts = ["snow_day rain\r\nrain", "", "Tories\tand  #Tory", "rain " * 9, "snow_day"]
    monkeypatch.setattr("tweetlab.text.chunks._SLICE_BYTES", 7)
    monkeypatch.setattr("tweetlab.base.arrays._SLICE_VALUES", 2)
    monkeypatch.setattr(pl.Series, "hash", lambda values: values.str.len_bytes())
    found = token_lists(pl.Series(texts), pl.Series(["en"] * len(texts)), Tokenizer())
    assert found.to_list() == list(map(Tokenizer(), texts))
