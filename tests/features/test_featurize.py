import io
import json
from collections import Counter

import lz4.frame
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import load_npz
from sklearn.feature_extraction.text import CountVectorizer

import tweetlab as tl
from tests.features.writing import journal, load_xml, post, write_tweets
from tweetlab.base.arrays import Rows
from tweetlab.cache import writer
from tweetlab.corpus.loading import parts_of
from tweetlab.features import matrices
from tweetlab.readers import livejournal


def vectorized(texts, vocabulary):
    return CountVectorizer(analyzer=vocabulary.tokenizer, vocabulary=vocabulary).transform(texts)


def same(left, right):
    return left.shape == right.shape and (left != right).nnz == 0


@pytest.fixture(scope="module")
def many_parts(tmp_path_factory):
    """The sample again, cut into parts of 150 posts."""
    folder = tmp_path_factory.mktemp("copy")
    tl.combine(tl.JOURNALS, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "PART_ROWS", 150)
        patch.setattr(livejournal, "_BLOCK_BYTES", 1000)
        corpus = tl.load(folder)
    assert len(parts_of(corpus).members) > 10
    return corpus


@pytest.mark.parametrize("workers, batch_size", [(1, 100_000), (2, 97), (3, 150), (2, 1000)])
def test_the_matrix_is_count_vectorizers(many_parts, journals, tmp_path, monkeypatch, workers, batch_size):
    monkeypatch.setenv("TWEETLAB_WORKERS", str(workers))
    features = tl.featurize(many_parts, tmp_path, batch_size=batch_size, max_words=1500)
    posts = journals.posts().query("mood_id.notna() and text != ''")
    expected = vectorized(posts["text"], features.vocabulary)
    assert same(features.matrix(), expected) and features.matrix().has_canonical_format
    assert features.ids.tolist() == posts["id"].tolist()
    assert features.labels.tolist() == posts["mood"].tolist()
    assert features.user_names[features.users].tolist() == posts["author"].tolist()
    assert features.word_counts["count"].tolist() == expected.sum(axis=0).A1.tolist()
    assert {len(batch) for batch in list(features.batches())[:-1]} <= {batch_size}


def test_real_tweets_match_count_vectorizer(shared, tmp_path):
    corpus = tl.load(shared / "posts/v1_jsonl").where(~pl.col("truncated"))
    features = tl.featurize(corpus, tmp_path, None, tokenizer=tl.Tokenizer("english"), batch_size=500)
    assert same(features.matrix(), vectorized(corpus.posts()["text"], features.vocabulary))


def test_rows_follow_the_files_however_they_were_imported(tmp_path):
    (raw := tmp_path / "raw").mkdir()
    for names in "ace", "bd":
        for name in names:
            write_tweets(raw / f"{name}.jsonl", [f"{name}x{n}" for n in range(2)], first_id=ord(name) * 10)
        corpus = tl.load(raw)
    features = tl.featurize(corpus, raw / "features", None, batch_size=3)
    assert features.ids.tolist() == corpus.posts()["id"].tolist()
    assert same(features.matrix(), vectorized(corpus.posts()["text"], features.vocabulary))
    assert len(tl.load(raw).audit) == 5


@given(st.lists(st.lists(st.integers(0, 5), max_size=9)), st.sampled_from([5, 7, 8, 2**20, 2**30]))
def test_counting_equals_a_counter(rows, width):
    columns = np.array([width - 1, 0, -1, 2, 2, 3])
    tokens = Rows.of_lengths(np.array([*map(len, rows)], int), np.array(sum(rows, []), int))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrices, "_SLICE_TOKENS", 6)
        matrix = matrices.count_matrix(tokens, columns, width).tocoo()
    expected = Counter((n, columns[token]) for n, row in enumerate(rows) for token in row if token != 2)
    assert [*zip(zip(*matrix.coords, strict=True), matrix.data, strict=True)] == sorted(expected.items())


@pytest.mark.parametrize("cap", [None, 1, 40, 2000])
def test_the_dictionary_has_exact_counts(many_parts, journals, cap):
    counts = Counter(term for text in journals.posts()["text"] for term in tl.Tokenizer()(text))
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    lost = [count for _, count in ranked[cap or len(ranked) :]]
    for corpus in many_parts, journals:
        vocabulary = tl.master_dictionary(corpus, cap)
        assert list(zip(vocabulary, vocabulary.counts, strict=True)) == ranked[:cap]
        trimmed = vocabulary.trimmed
        assert (trimmed.words, trimmed.occurrences) == (len(lost), sum(lost))
        assert trimmed.highest_count == max(lost, default=0)


def test_every_post_is_kept_or_counted_and_every_user_numbered(tmp_path):
    base64 = "<post><user>di</user><event><base64>aGk=</base64></event></post>"
    ann = journal(post("ann", 1, "rain", 15), post("ann", 2, "the", 25), post("ann", 3, "<br>", 15))
    bo = journal(post("bo", 1, "snow"), post("bo", 2, "snow", 50), post("bo", 3, "snow", 94))
    corpus = load_xml(tmp_path, bo + journal() + ann + journal(base64))
    features = tl.featurize(corpus, tmp_path / "out")
    dropped = {"not one of the 132 moods": 2, "base64 body": 1, "no mood": 1, "no text": 1}
    assert dict(features.dropped.values) == dropped
    assert features.user_names.tolist() == ["ann", "bo", "di", "journal#2"]
    assert features.vocabulary.table().values.tolist() == [["snow", 3], ["rain", 1]]
    assert features.word_counts["count"].tolist() == [0, 1]
    assert tl.featurize(corpus, tmp_path / "out", "mood_id").labels.tolist() == [15, 25]
    assert tl.featurize(corpus, tmp_path / "out", None).labels.tolist() == [None] * 6
    only_ann = tl.featurize(corpus.filter(authors="ann"), tmp_path / "out")
    assert (only_ann.user_names.tolist(), list(only_ann.vocabulary)) == (["ann"], ["rain"])


@pytest.mark.parametrize("label", [["rain", "#Snow"], {"rain", "snow"}, "#rain, #snow", "rain,snow"])
def test_hashtags_are_labels_and_not_words(tmp_path, label):
    texts = ["wet #Rain #rain", "cold #snow #ski", "both #rain #snow", "dry #rainbow"]
    features = tl.featurize(tl.load(write_tweets(tmp_path / "a.jsonl", texts)), tmp_path / "out", label)
    assert features.labels.tolist() == ["#rain", "#snow"]
    assert dict(features.dropped.values) == {"no label": 1, "several labels": 1}
    assert sorted(features.vocabulary) == ["#rainbow", "#ski", "cold", "dri", "wet"]


@pytest.mark.parametrize(
    "values, labels",
    [
        ([" pos", "", None, "neg"], ["pos", "neg"]),
        ([1.5, np.nan, 0, 2], [1.5, 0, 2]),
        ([0, 4, 4, 0], [0, 4, 4, 0]),
    ],
)
def test_any_column_is_a_label(tmp_path, values, labels):
    corpus = tl.load(pd.DataFrame({"text": ["one", "two", "three", "four"], "stance": values}))
    features = tl.featurize(corpus, tmp_path, "stance")
    assert features.labels.tolist() == labels and features.classes.tolist() == sorted(set(labels))
    assert set(features.users) == {-1}


def test_a_saved_vocabulary_featurizes_new_posts(journals, tmp_path):
    first = tl.featurize(journals, tmp_path / "first", tokenizer=tl.Tokenizer(stem=False), max_words=300)
    texts = ["Dancing in the sunshine :)", "quite unheard-of"]
    corpus, expected = (
        tl.load(write_tweets(tmp_path / "new.jsonl", texts)),
        vectorized(texts, first.vocabulary),
    )
    assert expected.sum() == 3 and same(first.transform(texts), expected)
    for saved in first, first.vocabulary, tmp_path / "first":
        assert same(tl.featurize(corpus, tmp_path / "new", None, vocabulary=saved).matrix(), expected)
    own = tl.featurize(corpus, tmp_path / "new", None, vocabulary=["quit", ":)"])
    assert own.matrix().toarray().tolist() == [[0, 1], [1, 0]]
    assert own.vocabulary[own.matrix().indices[0]] == ":)"
    with pytest.raises(tl.TweetlabError, match="was made with"):
        tl.featurize(corpus, tmp_path / "new", None, vocabulary=first, tokenizer=tl.Tokenizer())


def test_the_folder_is_readable_without_tweetlab(features):
    with open(f"{features.path}/features.json") as file:
        manifest = json.load(file)
    data = f"{features.path}/{manifest['data']}"
    with lz4.frame.open(f"{data}/all-00001.npz.lz4") as file:
        assert same(load_npz(io.BytesIO(file.read())), features.matrix()[400:800])
    assert pd.read_parquet(f"{data}/all-00001.parquet")["id"].tolist() == features.ids[400:800].tolist()
    assert pd.read_parquet(f"{data}/vocabulary.parquet")["term"].tolist() == list(features.vocabulary)
    assert (manifest["version"], manifest["tokenizer"]) == (1, tl.Tokenizer().settings())


def test_shuffled_batches_keep_rows_with_their_labels(features):
    rows, matrix = {name: row for row, name in enumerate(features.ids)}, features.matrix()
    order = []
    for batch in features.batches(shuffle=0):
        order += (places := [rows[name] for name in batch.ids])
        assert same(batch.matrix, matrix[places]) and (batch.labels == features.labels[places]).all()
    assert order != sorted(order) == list(range(len(features)))


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"label": "moood"}, "one of: .*mood"),
        ({"label": ["nothing"]}, "No post is left.*no label"),
        ({"batch_size": 0}, "batch_size=0"),
        ({"max_words": 2.5}, "max_words=2.5"),
        ({"tokenizer": str.split}, "tl.Tokenizer"),
        ({"vocabulary": ["a", "a"]}, "distinct terms"),
    ],
)
def test_bad_arguments_are_named_and_leave_nothing(journals, tmp_path, arguments, message):
    with pytest.raises(tl.TweetlabError, match=message):
        tl.featurize(journals, tmp_path / "out", **arguments)
    assert not list(tmp_path.iterdir())
