import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import MultinomialNB

import tweetlab as tl
from tests.features.writing import write_tweets
from tweetlab.features import preprocessing
from tweetlab.readers.moods import top_mood


def counts_of(side, features):
    """The dense counts of one side's posts, over all the first terms."""
    rows = {name: row for row, name in enumerate(features.ids)}
    return features.matrix()[[rows[name] for name in side.ids]].toarray()


@pytest.mark.parametrize("workers, first_size, size", [(1, 100_000, None), (2, 97, None), (3, 400, 70)])
def test_tfidf_is_fitted_on_the_training_side(
    journals, features, tmp_path, monkeypatch, workers, first_size, size
):
    usual = tl.preprocess(features, tmp_path / "usual")
    monkeypatch.setenv("TWEETLAB_WORKERS", str(workers))
    source = tl.featurize(journals, tmp_path / "counts", batch_size=first_size)
    split = tl.preprocess(source, tmp_path / "out", transformation="tf-idf", sort=False, batch_size=size)
    documents = (counts_of(split.train, source) > 0).sum(axis=0)
    idf = [math.log(len(split.train)) - math.log(n) if n else 0 for n in documents]
    assert 0 in documents and split.test.ids.tolist() == usual.test.ids.tolist()
    for side in split:
        np.testing.assert_allclose(side.matrix().toarray(), counts_of(side, source) * idf, rtol=1e-6)
        assert set(side.batch_sizes[:-1]) <= {size or first_size}


@pytest.mark.parametrize(
    "name, function",
    [(None, lambda x: x), ("sqrt", np.sqrt), ("log", lambda x: np.log(1 + x)), ("Binary", lambda x: x > 0)],
)
def test_the_commonest_training_words_are_kept_and_transformed(features, tmp_path, name, function):
    train, test = tl.preprocess(features, tmp_path, n_words=400, transformation=name)
    totals, terms = counts_of(train, features).sum(axis=0), list(features.vocabulary)
    columns = sorted(range(len(terms)), key=lambda column: (-totals[column], terms[column]))[:400]
    assert list(train.vocabulary) == list(test.vocabulary) == [terms[column] for column in columns]
    assert train.vocabulary.counts.tolist() == train.word_counts["count"].tolist() == totals[columns].tolist()
    for side in train, test:
        np.testing.assert_allclose(
            side.matrix().toarray(), function(counts_of(side, features)[:, columns]), 1e-6
        )


def test_unsorted_keeps_the_first_columns(features, tmp_path):
    train, test = tl.preprocess(features.path, tmp_path, n_words=50, sort=False, test_fraction=0)
    assert list(train.vocabulary) == features.vocabulary[:50]
    assert (train.matrix() != features.matrix()[:, :50]).nnz == 0
    assert test.matrix().shape == (0, 50) and len(test.labels) == len(test.label_counts) == 0


def test_new_texts_get_the_training_weights(journals, features, tmp_path):
    test = tl.preprocess(features, tmp_path, n_words=300, transformation="tfidf").test
    texts = journals.posts().set_index("id")["text"][test.ids]
    assert (tl.load_features(tmp_path).train.transform(texts) != test.matrix()).nnz == 0


def test_no_author_is_on_both_sides_and_the_seed_decides(features, tmp_path):
    held = []
    for seed in 0, 1, 0:
        train, test = tl.preprocess(features, tmp_path, test_fraction=0.25, seed=seed)
        assert not set(train.users) & set(test.users)
        assert sorted([*train.ids, *test.ids]) == sorted(features.ids)
        assert abs(len(test) - len(features) / 4) < 5
        held.append(test.ids.tolist())
    assert held[0] == held[2] != held[1]
    train, test = tl.preprocess(features, tmp_path, test_fraction=0.25, split_by="post")
    assert len(test) == math.ceil(len(features) / 4) and set(train.users) & set(test.users)


@given(st.lists(st.integers(1, 500), min_size=2), st.floats(0.001, 0.999), st.integers(0, 9))
def test_both_sides_get_a_user_and_the_share_is_near(posts, fraction, seed):
    posts = np.array([0, *posts])
    wanted = math.ceil(fraction * posts.sum())
    held = posts[preprocessing._choose_users(posts, wanted, np.random.default_rng(seed))].sum()
    assert 0 < held < posts.sum() and abs(held - wanted) <= posts.max()


def test_one_author_or_none(tmp_path):
    tweets = write_tweets(tmp_path / "a.jsonl", ["rain"] * 10, author=lambda _: 1)
    with pytest.raises(tl.TweetlabError, match="split_by='post'"):
        tl.preprocess(tl.featurize(tl.load(tweets), tmp_path / "one", None), tmp_path / "out")
    nameless = tl.featurize(tl.load(pd.DataFrame({"text": list("bcefghjklm")})), tmp_path / "none", None)
    with pytest.warns(tl.TweetlabWarning, match="no authors"):
        assert len(tl.preprocess(nameless, tmp_path / "out").test) == 2


def test_moods_regroup(journals, features, tmp_path):
    train = tl.preprocess(features, tmp_path / "names", test_fraction=0, group_moods=True).train
    assert train.labels.tolist() == list(map(top_mood, features.labels)) and len(train.classes) == 15
    by_id = tl.featurize(journals, tmp_path / "counts", "mood_id")
    ids = tl.preprocess(by_id, tmp_path / "ids", test_fraction=0, group_moods=True).train.labels
    assert set(ids[features.labels == "sleepy"]) == {25}


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"transformation": "square"}, "none, sqrt, log, binary, tfidf"),
        ({"split_by": "author"}, "user, post"),
        ({"sort": "count"}, "True, False"),
        ({"test_fraction": 20}, "at most 1"),
        ({"test_fraction": 0.99999}, "leaves none"),
        ({"n_words": -1}, "n_words=-1"),
        ({"seed": None}, "seed=None"),
    ],
)
def test_bad_options_are_named(features, tmp_path, arguments, message):
    with pytest.raises(tl.TweetlabError, match=message):
        tl.preprocess(features, tmp_path / "out", **arguments)
    assert not list(tmp_path.iterdir())


def test_counts_are_never_replaced_or_transformed_twice(features, tmp_path):
    (tmp_path / "link").symlink_to(features.path)
    for same_folder in features.path + "/", tmp_path / "link":
        with pytest.raises(tl.TweetlabError, match="another folder"):
            tl.preprocess(features, same_folder)
    with pytest.raises(tl.TweetlabError, match="already preprocessed"):
        tl.preprocess(tl.preprocess(features, tmp_path / "a", transformation="log").train, tmp_path / "b")


def test_the_streamed_baseline_equals_a_whole_fit(features, tmp_path):
    train, test = split = tl.preprocess(features, tmp_path, n_words=300, group_moods=True)
    whole = MultinomialNB().fit(train.matrix(), train.labels).score(test.matrix(), test.labels)
    majority = np.mean(test.labels == pd.Series(train.labels).mode()[0])
    assert tl.baseline(split)["accuracy"].tolist() == pytest.approx([whole, majority])
    assert tl.baseline(split, SGDClassifier(random_state=0), epochs=3)["accuracy"][0] > majority


def test_nltks_tweets_train_a_classifier_without_their_emoticons(shared, tmp_path):
    from benchmarks.features_accuracy import sentiment_features

    features = sentiment_features(shared, tmp_path / "counts")
    assert not {":)", ":(", ":-)", ":-(", ":D"} & set(features.vocabulary)
    model, majority = tl.baseline(tl.preprocess(features, tmp_path / "split"))["accuracy"]
    assert 0.7 < model < 0.85 and majority < 0.55


def test_a_loaded_split_has_the_vocabulary_and_points_to_its_sides(features, tmp_path):
    tl.preprocess(features, tmp_path, n_words=20, sort=False)
    split = tl.load_features(tmp_path)
    assert list(split.vocabulary) == features.vocabulary[:20]
    with pytest.raises(AttributeError, match=r"\.train or \.test"):
        split.matrix()
