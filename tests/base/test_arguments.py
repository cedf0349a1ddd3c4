import datetime as dt
import os

import joblib
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.samples import corpus_of, tweet
from tweetlab.base.arguments import as_names, as_whole
from tweetlab.base.executor import HERE
from tweetlab.collectors.sinks.layout import FileLayout


@pytest.fixture
def corpus(tmp_path):
    return corpus_of(tmp_path, [tweet(1), tweet(2, author=2)])


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        ("1.5h", 5400),
        ("1w", 604_800),
        (dt.timedelta(minutes=2), 120),
        (90, 90),
        ("90", 90),
        ("2 Days", 172_800),
    ],
)
def test_a_length_of_time_means_the_same_everywhere(corpus, typed, seconds):
    assert tl.timeline(corpus, typed).attrs["seconds"] == seconds
    assert tl.coordination(corpus, window=typed).attrs["seconds"] == seconds
    assert FileLayout.of(roll_age=typed).seconds == seconds


@pytest.mark.parametrize(
    ("typed", "cause"), [("1M", "minutes or months"), ("-1h", "not a length"), (True, "not a")]
)
def test_an_unclear_length_of_time_is_refused_everywhere(corpus, typed, cause):
    for use in (
        lambda: tl.timeline(corpus, typed),
        lambda: tl.coordination(corpus, window=typed),
        lambda: FileLayout.of(roll_age=typed),
    ):
        with pytest.raises(tl.TweetlabError, match=cause):
            use()


@given(st.lists(st.text(min_size=1).map(str.strip).filter(bool), unique=True))
def test_the_items_of_a_list_are_taken_whole(names):
    assert as_names(names) == as_names(names, spaces=True) == names


@given(st.integers(1, 10**20))
def test_whole_numbers_in_any_spelling(number):
    assert {as_whole("n", typed) for typed in (number, str(number), f"{number:,}", f"{number:_}")} == {number}


@pytest.mark.parametrize("typed", [True, 1.5, "1,5", "nan", "inf", None, 0])
def test_what_is_no_whole_number_is_refused(typed):
    with pytest.raises(tl.TweetlabError, match="n=.* is not a whole number"):
        as_whole("n", typed)


def test_a_switch_may_be_typed_as_text():
    plain = tl.Tokenizer(stem="false", stopwords="No", emoticons="0")
    assert plain("The Tories :)") == ["the", "tories"] and plain == tl.Tokenizer(None, False, False, False)
    with pytest.raises(tl.TweetlabError, match="stem='porter' is not one of"):
        tl.Tokenizer(stem="porter")


def test_settings_come_from_dot_env_and_its_paths_from_its_folder(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("TWEETLAB_CACHE=kept\nTWEETLAB_WORKERS=7\nTWEETLAB_KEY_FILE=my.key\n")
    (tmp_path / "deep").mkdir()
    monkeypatch.chdir(tmp_path / "deep")
    for name in "TWEETLAB_CACHE", "TWEETLAB_KEY_FILE":
        monkeypatch.delenv(name)
    corpus_of(tmp_path / "posts", [tweet(1)]).pseudonymized()
    assert (
        list(tmp_path.glob("kept/parts/*.parquet")) and (tmp_path / "my.key").exists() and HERE.workers == 7
    )


def test_joblib_s_configuration_is_followed():
    def process(_):
        return os.getpid()

    with joblib.parallel_config("threading", n_jobs=3):
        assert HERE.workers == 3 and set(HERE.map(process, range(4), seconds=99)) == {os.getpid()}
    with joblib.parallel_config(n_jobs=2):
        assert os.getpid() not in set(HERE.map(process, range(4), seconds=99))


@pytest.mark.parametrize("place", ["gs://bucket/top.csv", "https://example.org/top.csv", " "])
def test_a_place_that_cannot_be_written_is_not_taken_for_a_folder(corpus, tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tl.TweetlabError, match="a path on this machine or an s3:// URL"):
        tl.write_csv(corpus.audit, place)
    assert os.listdir() == ["posts.jsonl"]
