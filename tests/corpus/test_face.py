"""What a user meets: the corpus's display, its loop, its tokens, and the types that an editor sees."""

import inspect
import json
import pickle
import shutil
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.samples import corpus_of, tweet, write_lines
from tests.study.corpora import load, post
from tweetlab.base.bundled import NOTEBOOKS
from tweetlab.cli.main import main
from tweetlab.report.sentences import about_corpus

LONG = "<b>$5 and $6</b> " + "all day long " * 20


def test_tab_shows_only_what_is_meant_for_users(tmp_path):
    names = {name for name in dir(corpus_of(tmp_path, [tweet(1)])) if name[0] != "_"}
    verbs = {
        "filter",
        "where",
        "sql",
        "posts",
        "head",
        "tokens",
        "parquet",
        "export",
        "pseudonymized",
        "share",
    }
    assert names == verbs | {"audit", "rejects", "gaps", "columns"}


def test_head_and_the_loop_follow_the_order_of_the_files(tmp_path):
    for name, numbers in ("a", [1, 2]), ("c", [5, 6]), ("b", [3, 4]):  # b comes to lie in a later part
        write_lines(tmp_path / name, [tweet(n, LONG) for n in numbers])
        corpus = tl.load(tmp_path) if name != "a" else None
    assert [one["id"] for one in corpus] == corpus.posts()["id"].tolist() == list("123456")
    for n in 0, 3, 9:
        pd.testing.assert_frame_equal(pd.DataFrame(corpus.head(n)), corpus.posts().head(n), check_dtype=False)
    assert (
        LONG.strip() in repr(corpus.head()[["text"]]) and len(pickle.loads(pickle.dumps(corpus.head()))) == 5
    )
    assert LONG[17:].strip() in corpus.head()._repr_html_() and "<b>" not in corpus.head()._repr_html_()
    assert list(corpus.filter(tags="none")) == [] and corpus.filter(tags="none").head().empty


def test_a_corpus_shows_itself(tmp_path):
    corpus = corpus_of(tmp_path, [tweet(n, LONG, second=3600 * n) for n in range(1, 9)])
    page = corpus._repr_html_()
    assert "8 posts</strong>, from 2020-01-01 01:00 to 2020-01-01 08:00 UTC, in 1 file: posts.jsonl" in page
    assert page.count("&lt;b&gt;$5 and $6") == 5 and "mathjax_ignore" in page
    assert "0 posts" in corpus.filter(tags="none")._repr_html_()


WORDS = ["rain", "rains", "Snow", "the", "#a", "@b", "zoo", *(f"https://t.co/{name}" for name in "abcAB")]


@given(
    st.lists(st.lists(st.sampled_from(WORDS), min_size=1).map(" ".join), min_size=1),
    st.integers(1, 3),
    st.integers(0, 6),
)
def test_tokens_equal_a_plain_count_with_links_among_the_words(texts, parts, n):
    corpus, tokenize = load([post(1, text) for text in texts], parts), tl.Tokenizer()
    assert list(corpus.tokens()) == [tokenize(one["text"]) for one in corpus]
    counts = Counter(term for text in texts for term in tokenize(text))
    ranked = sorted(map(list, counts.items()), key=lambda pair: (-pair[1], pair[0]))
    assert corpus.tokens().counts()[["term", "count"]].values.tolist() == ranked
    assert corpus.tokens().counts(n)[["term", "count"]].values.tolist() == ranked[:n]
    link = WORDS[-1]
    assert tl.term_timeline(corpus, [link])["posts"].sum() == sum(link in text.split() for text in texts)


def test_the_lexicon_holds_no_links():
    corpus = load([post(1, f"rain https://t.co/{n}") for n in range(50)], 2)
    assert corpus.tokens().lexicon.words["term"].to_list() == ["rain"] and len(corpus.tokens().counts()) == 51


ANALYSES = {
    name: {"keyword_in_context": ["rain"], "term_timeline": [["#rain"]], "top_authors_by_tag": ["rain"]}.get(
        name, []
    )
    for name in tl.__all__
    if inspect.isfunction(thing := getattr(tl, name))
    and next(iter(inspect.signature(thing).parameters), "") == "corpus"
    and name not in ("featurize", "plot_bursts")
}


@pytest.mark.parametrize("name", ANALYSES)
def test_an_analysis_given_a_path_loads_it(name):
    analyse = getattr(tl, name)
    by_path, by_corpus = analyse(tl.SAMPLE, *ANALYSES[name]), analyse(tl.load(tl.SAMPLE), *ANALYSES[name])
    assert (
        by_path.equals(by_corpus) if isinstance(by_path, pd.DataFrame) else repr(by_path) == repr(by_corpus)
    )


def test_only_the_shipped_sample_is_called_synthetic(tmp_path, monkeypatch):
    for name in "tweets", "tweets_2020":
        shutil.copytree(tl.SAMPLE, tmp_path / name)
    monkeypatch.setattr("tweetlab.report.sentences.SAMPLE", str(tmp_path / "tweets"))

    def is_called_so(name):
        return "synthetic" in about_corpus(tl.load(tmp_path / name))

    assert is_called_so("tweets") and not is_called_so("tweets_2020")
    write_lines(tmp_path / "tweets" / "mine.jsonl", [tweet(1)])
    assert not is_called_so("tweets")


def test_an_editor_sees_real_types():
    import jedi

    for code, kind in [
        ("tl.load('a').filter().tokens()", "Tokens"),
        ("tl.featurize('a', 'b')", "Features"),
        ("tl.watch('a').stats()", "Stats"),
        ("tl.plot_top(None)", "Plot"),
    ]:
        assert [found.name for found in jedi.Script(f"import tweetlab as tl\nx = {code}\nx").infer()] == [
            kind
        ]


def test_loading_changes_no_other_library_s_settings(tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,"' + "long " * 40_000 + '"\n2,torn,row\n')
    code = (
        "import csv, sys, tweetlab as tl; usual = csv.field_size_limit(); posts = len(tl.load(sys.argv[1]))"
    )
    check = "; assert (posts, csv.field_size_limit(), 'icu4py' in sys.modules) == (1, usual, False)"
    subprocess.run([sys.executable, "-W", "ignore", "-c", code + check, tmp_path], check=True)


@pytest.mark.parametrize("notebook", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_s_parameters_are_spelled_as_in_the_library(notebook):
    (cell,) = [
        c for c in json.loads(notebook.read_text())["cells"] if "parameters" in c["metadata"].get("tags", [])
    ]
    exec("".join(cell["source"]), {}, declared := {})
    calls = [
        tl.write_report,
        tl.collect,
        tl.watch,
        tl.featurize,
        tl.preprocess,
        tl.word_counts,
        tl.coordination,
    ]
    known = {name for call in calls for name in inspect.signature(call).parameters}
    assert declared.keys() - known <= {"stored"}  # the live notebook's second source


@pytest.mark.parametrize(
    "words",
    [
        ["SOURCE", "--tags", "rain", "snow"],
        ["SOURCE", "--tags", "rain,snow"],
        ["--tags", "rain", "SOURCE", "--tags=snow"],
        ["--tags", "rain", "--tags", "snow", "SOURCE"],
    ],
)
@pytest.mark.parametrize(("command", "target"), [("collect", "--to"), ("export", "--out")])
def test_commands_read_a_list_alike(tmp_path, command, target, words):
    source = write_lines(
        tmp_path / "a", [tweet(n, f"#{tag}") for n, tag in enumerate(["rain", "snow", "hail"], 1)]
    )
    words = [str(source) if word == "SOURCE" else word for word in words]
    assert main([command, *words, target, str(tmp_path / "out.csv")]) == 0
    assert tl.load(tmp_path / "out.csv").posts()["id"].tolist() == ["1", "2"]


def test_the_command_exports_chosen_posts(tmp_path, capsys):
    source, out = (
        str(write_lines(tmp_path / "a", [tweet(n, author=n) for n in (1, 2, 3)])),
        tmp_path / "b.jsonl",
    )
    assert main(["export", source, "--authors", "user1,user3", "--columns", "id", "--out", str(out)]) == 0
    assert [json.loads(line)["id"] for line in out.read_text().splitlines()] == ["1", "3"]
    assert (
        main(["export", source, "--pseudonymize", "--out", str(out)]) == 0 and "user1" not in out.read_text()
    )
    assert main(["export", source]) == 1 and "--out posts.csv" in capsys.readouterr().err
