import math
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import tweetlab as tl
from benchmarks import study_rates
from tests.study.corpora import chatter, load, post, repost
from tweetlab.analysis import writers
from tweetlab.analysis.significance import q_values

LONG = "seven marmots crossed nine frozen rivers yesterday"


def crowd(seed, extra="", count=300):
    texts = chatter(count, seed, length=4)
    return [post(f"{seed}-{i % 200}", f"{text} {extra * (i % 4 == 0)}") for i, text in enumerate(texts)]


def against_crowd(rows):
    return tl.compare(load(crowd(1) + rows), load(crowd(2), first_id=10**6)).set_index("word")


def test_counts_and_statistics_equal_a_plain_computation_and_scipy():
    sides = crowd(1, "zebra"), crowd(2, "okapi", 450)
    table = tl.compare(load(sides[0], 3), load(sides[1], 2, first_id=10**6))
    uses = [Counter(word for row in rows for word in row["text"].split()) for rows in sides]
    said = [{(word, row["author_id"]) for row in rows for word in row["text"].split()} for rows in sides]
    authors, totals = [Counter(word for word, _ in pairs) for pairs in said], [len(pairs) for pairs in said]
    assert [table.attrs["total_a"], table.attrs["total_b"]] == totals
    assert set(table["term"][:2]) == {"zebra", "okapi"} and table["g2"].is_monotonic_decreasing
    for row in table.itertuples():
        counts = [side[row.term] for side in authors]
        assert [row.count_a, row.count_b, row.authors_a, row.authors_b] == [
            u[row.term] for u in uses
        ] + counts
        cells = [counts, np.subtract(totals, counts)]
        test = stats.chi2_contingency(cells, correction=False, lambda_="log-likelihood")
        assert (row.g2, row.p) == pytest.approx((test.statistic, test.pvalue), rel=1e-6, abs=1e-9)
        prior = 500 * sum(counts) / sum(totals)
        odds = [math.log((y + prior) / (n + 500 - y - prior)) for y, n in zip(counts, totals, strict=True)]
        z = (odds[0] - odds[1]) / math.sqrt(sum(1 / (y + prior) for y in counts))
        assert (row.log_odds, row.z) == pytest.approx((odds[0] - odds[1], z), abs=1e-3)
        assert (row.side == "a") == (row.log_ratio >= 0)
    assert table["q"].tolist() == pytest.approx(stats.false_discovery_control(table["p"]))
    assert all(row.word in row.example.split() for row in table.head(20).itertuples())


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.integers(0, 20))
def test_q_values_equal_scipys(p, unseen):
    expected = stats.false_discovery_control(p + [1] * unseen)[: len(p)]
    assert q_values(np.array(p), len(p) + unseen) == pytest.approx(expected)


@pytest.mark.parametrize(
    "rows",
    [
        [post("star", "marmots"), *(repost(f"fan{i}", 7, text="marmots") for i in range(500))],
        [post(f"fan{i}", "marmots", kind="repost") for i in range(500)],
        [post("tireless", f"marmots {text}") for text in chatter(500)],
        [post(f"copier{i}", f"@friend{i} {LONG} #tag{i} https://t.co/x{i}") for i in range(500)],
    ],
    ids=["viral post", "viral post of unknown origin", "prolific account", "copied text"],
)
def test_one_voice_is_not_a_difference(rows):
    assert "marmots" not in against_crowd(rows).index


def test_many_people_writing_one_short_text_are_a_difference():
    assert against_crowd([post(f"fan{i}", "Goal!") for i in range(50)]).loc["goal", "q"] < 1e-6


def test_posts_in_both_are_left_out_unless_one_corpus_holds_the_other():
    texts = ["#a apple"] * 10 + ["#b berry"] * 12 + ["#a #b both"] * 7
    corpus = load([post(i, text) for i, text in enumerate(texts)])
    a, b = corpus.filter(tags="a"), corpus.filter(tags="b")
    table = tl.compare(a, b)
    assert [table.attrs[name] for name in ("posts_a", "posts_b", "posts_in_both")] == [10, 12, 7]
    inner = tl.compare(a, corpus).set_index("term")
    assert inner.loc["#a", ["count_a", "count_b"]].tolist() == [17, 0]
    assert inner.loc["#b", ["count_a", "count_b"]].tolist() == [7, 12]
    with pytest.raises(tl.MissingData, match="same posts"):
        tl.compare(a, a)
    with pytest.raises(tl.MissingData, match="second corpus has no posts"):
        tl.compare(a, corpus.filter(tags="absent"))
    with pytest.raises(tl.TweetlabError, match="#a was not found"):
        tl.compare("#a", "#b")


def test_posts_with_only_text_each_count_as_a_voice():
    a, b = (
        tl.load(pd.DataFrame({"text": [f"{word} {text}" for text in chatter(40, length=2)]}))
        for word in ("cat", "dog")
    )
    assert tl.compare(a, b).set_index("term").loc["cat", ["authors_a", "authors_b"]].tolist() == [40, 0]


def test_results_do_not_depend_on_the_cut(monkeypatch):
    rows = [{**row, "lang": "en" if i % 3 else "en-gb"} for i, row in enumerate(crowd(1, LONG) * 2)]

    def results(corpus):
        return (
            tl.compare(corpus.filter(lang="en-gb"), corpus),
            tl.collocations(corpus),
            tl.keyword_in_context(corpus, "w3"),
        )

    whole = results(load(rows))
    monkeypatch.setattr(writers, "BUCKET_POSTS", 50)
    for one, other in zip(whole, results(load(rows, 4)), strict=True):
        pd.testing.assert_frame_equal(one, other)


def test_collocations_equal_a_plain_computation_and_scipy():
    rows = [
        post(i % 200, text + " okapi of zebra" * (i % 4 == 0))
        for i, text in enumerate(chatter(400, length=3))
    ]
    said = defaultdict(set)
    for row in rows:
        words = [word for word in row["text"].split() if word != "of"]
        for pair in zip(words, words[1:], strict=False):
            said[pair].add(row["author_id"])
    counts = pd.Series({pair: len(authors) for pair, authors in said.items()})
    table = tl.collocations(load(rows, 2), n=None)
    assert table["phrase"][0] == "okapi zebra"
    for row in table.itertuples():
        first, second = (
            counts.index.get_level_values(i) == word for i, word in enumerate([row.first, row.second])
        )
        cells = [[counts[a & b].sum() for b in (second, ~second)] for a in (first, ~first)]
        test = stats.chi2_contingency(cells, correction=False, lambda_="log-likelihood")
        assert (row.authors, row.expected, row.g2) == pytest.approx(
            (cells[0][0], test.expected_freq[0, 0], test.statistic)
        )
    assert set(tl.collocations(load(rows), "Zebras")["second"]) == {"zebra"}
    assert tl.collocations(load(rows), "absent").empty


@pytest.mark.parametrize(
    ("term", "text", "keywords"),
    [
        ("tory", "The Tories, a TORY, #tory @tory history https://a.example/tory", ["Tories", "TORY"]),
        ("#Rain", "rain #rainbow #RAIN!", ["#RAIN"]),
        ("not", "Not a knot, not notable", ["Not", "not"]),
        ("food bank", "Food\nbanks and a food van", ["Food\nbanks"]),
        ("don't", "I don’t", ["don’t"]),
        ("雪", "今日は雪が降る", ["雪"]),
        ("😂", "ha😂😂", ["😂", "😂"]),
        (":(", "oh :(", [":("]),
        ("c++ (a)", "c++ (a) c", ["c++ (a)"]),
        ("<b>&~", "a <b>&~", ["<b>&~"]),
        ("https://t.co/Ab", "see https://t.co/Ab and https://t.co/Abc", ["https://t.co/Ab"]),
        ("absent", "here", []),
    ],
)
def test_keyword_in_context(term, text, keywords):
    corpus = load([post(1, text), post(2, text, 5)])
    assert tl.keyword_in_context(corpus, term)["keyword"].tolist() == keywords


def test_context_is_in_time_order_and_cut_to_width():
    corpus = load([post(i, f"long before {i} rain {i} long after", -i) for i in range(9)], 3)
    lines = tl.keyword_in_context(corpus, "rain", n=2, width=6)
    assert lines[["left", "right", "author"]].values.tolist() == [
        ["fore 8", "8 long", "user8"],
        ["fore 7", "7 long", "user7"],
    ]


def test_planted_differences_are_found_in_real_tweets_and_chance_ones_are_not(election):
    rng = np.random.default_rng(0)
    assert study_rates.planted_differences(election, rng, 50) >= 0.9
    assert study_rates.false_differences(election, rng)[0] <= 2
