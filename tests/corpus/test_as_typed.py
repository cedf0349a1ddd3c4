import joblib
import pytest

import tweetlab as tl
from tweetlab.base.executor import _in_processes
from tweetlab.cli.main import main


@pytest.mark.parametrize("name", ["tags", "lang", "authors"])
def test_a_blank_is_no_condition(name):
    corpus = tl.load(tl.SAMPLE)
    assert len(corpus.filter(**{name: ""})) == len(corpus) > len(corpus.filter(**{name: []})) == 0


@pytest.mark.parametrize(
    "words",
    [
        ["--tags", "rain", "snow", "--lang", "", "SOURCE"],
        ["--tags", "rain", "snow", "SOURCE"],
        ["--pseudonymize", "SOURCE", "--tags", "rain", "snow"],
    ],
)
def test_a_list_may_stand_anywhere_in_a_command(tmp_path, words):
    words = [str(tl.SAMPLE) if word == "SOURCE" else word for word in words]
    assert main(["export", "--out", str(tmp_path / "a.csv"), *words]) == 0
    assert len(tl.load(tmp_path / "a.csv")) == len(tl.load(tl.SAMPLE).filter(tags="rain,snow"))


def test_a_corpus_is_no_source():
    with pytest.raises(tl.TweetlabError, match="Corpus"):
        tl.load(tl.load(tl.SAMPLE))


def test_work_goes_on_under_a_backend_that_cannot_stream():
    with joblib.parallel_config(backend="multiprocessing"):
        assert list(_in_processes(abs, [-1, -2], 2)) == [1, 2]
