from collections import Counter
from itertools import product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.samples import corpus_of, tweet, write_lines

WORDS = ["Tories", "tory", "tories", "the", "rain", "raining", "#a", "#A", "#b", "#ab", "@bo", "😀", ":)"]
POSTS = st.lists(st.tuples(st.lists(st.sampled_from(WORDS), max_size=6), st.integers(1, 5)), min_size=1)


def as_counter(counts, tag):
    rows = counts[counts["tag"] == tag]
    return Counter(dict(zip(rows["term"], rows["count"], strict=True)))


@given(POSTS, st.integers(1, 3))
def test_counts_equal_a_plain_recount(tmp_path_factory, posts, files):
    folder = tmp_path_factory.mktemp("posts")
    tweets = [tweet(n, " ".join(words), author) for n, (words, author) in enumerate(posts, 1)]
    for file in range(files):  # every file repeats the first post
        write_lines(folder / str(file), tweets[file::files] + tweets[:1])
        corpus = tl.load(folder)
    counts, tokenize = tl.word_counts(corpus, "a,b"), tl.Tokenizer()
    for tag in ["all", "#a", "#b"]:
        chosen = [words for words, _ in posts if tag == "all" or tag in map(str.lower, words)]
        assert as_counter(counts, tag) == Counter(
            term for words in chosen for term in tokenize(" ".join(words))
        )
    by_author = Counter(str(author) for _, author in posts)
    ranked = tl.top_authors(corpus, None)
    expected = sorted(by_author.items(), key=lambda pair: (-pair[1], pair[0]))
    assert list(zip(ranked["author_id"], ranked["posts"], strict=True)) == expected
    gaps = sum(abs(a - b) for a, b in product(by_author.values(), repeat=2))
    assert tl.concentration(corpus)["gini"][0] == pytest.approx(gaps / (2 * len(by_author) * len(posts)))


def test_a_term_shows_its_commonest_spelling_under_each_tag(tmp_path):
    corpus = corpus_of(tmp_path, [tweet(1, "Tories tories tories"), tweet(2, "Tory #a tory")])
    assert tl.word_counts(corpus, "a").values.tolist() == [
        ["all", "tori", "tories", 5],
        ["all", "#a", "#a", 1],
        ["#a", "tori", "tory", 2],
        ["#a", "#a", "#a", 1],
    ]


def test_tag_sets_put_each_post_in_one_group(tmp_path):
    texts = ["cat #a", "cat #b #c", "cat cat #B #a #a", "cat"]
    counts = tl.word_counts(
        corpus_of(tmp_path, [tweet(*p) for p in enumerate(texts, 1)]), "a,b", tag_sets=True
    )
    cats = counts[counts["term"] == "cat"]
    assert dict(zip(cats["tag"], cats["count"], strict=True)) == {"all": 5, "#a": 1, "#b": 1, "#a_#b": 2}
    assert tl.to_conditional_freqdist(counts)["#a_#b"].most_common(1) == [("#a", 2)]
    assert tl.to_freqdist(counts, "B").N() == 3


def test_each_post_is_read_in_its_own_language(tmp_path):
    corpus = corpus_of(tmp_path, [tweet(1, "die Häuser", lang="de"), tweet(2, "die houses", lang="und")])
    assert as_counter(tl.word_counts(corpus), "all") == {"haus": 1, "die": 1, "hous": 1}
    plain = tl.word_counts(corpus, tokenizer=tl.Tokenizer(stem=False, stopwords=False))
    assert as_counter(plain, "all") == {"häuser": 1, "die": 2, "houses": 1}


def test_an_author_keeps_one_row_under_the_latest_handle(tmp_path):
    tweets = [
        tweet(1, second=9, handle="new"),
        tweet(2, second=3, handle="old"),
        tweet(3, author=2, handle="old"),
    ]
    corpus = corpus_of(tmp_path, tweets)
    assert tl.top_authors(corpus).values.tolist() == [["1", "new", 2], ["2", "old", 1]]
    assert tl.concentration(corpus)["top_1_percent_share"][0] == 2 / 3


def test_timeline_has_empty_periods_and_local_days(tmp_path):
    days = 87 * 86_400  # clocks in London go forward on the 29th of March
    hours = [0, 47, 47.5, 95]
    corpus = corpus_of(tmp_path, [tweet(n, second=days + hour * 3600) for n, hour in enumerate(hours, 1)])
    table = tl.timeline(corpus, "1d", "Europe/London")
    assert table["posts"].tolist() == [1, 0, 2, 0, 1]
    assert table["time"].tolist() == list(pd.date_range("2020-03-28", periods=5, tz="Europe/London"))
    assert tl.timeline(corpus, "1d")["posts"].tolist() == [1, 2, 0, 1]


@pytest.mark.parametrize(
    ("every", "cause"), [("1M", "minutes or months"), ("soon", "not a length of time"), ("1s", "limit")]
)
def test_unclear_periods_name_the_cause(tmp_path, every, cause):
    with pytest.raises(tl.TweetlabError, match=cause):
        tl.timeline(corpus_of(tmp_path, [tweet(1), tweet(2, second=10**8)]), every)
