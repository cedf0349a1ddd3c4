"""The NLTK tweets, recounted with nothing but json and Counter."""

import gzip
import html
import json
import re
from collections import Counter

import pytest
from nltk.stem.snowball import EnglishStemmer

import tweetlab as tl


@pytest.fixture(scope="module")
def tweets(shared):
    files = sorted((shared / "posts/nltk").glob("*.gz"))
    lines = [line for file in files for line in gzip.decompress(file.read_bytes()).splitlines()]
    return list({tweet["id_str"]: tweet for tweet in map(json.loads, lines)}.values())


@pytest.fixture(scope="module")
def corpus(shared):
    return tl.load(shared / "posts/nltk")


def whole_text(tweet):
    body = tweet.get("retweeted_status", tweet)
    text = html.unescape(body["text"])
    for link in body["entities"]["urls"] + body["entities"].get("media", []):
        text = text.replace(link["url"], link["expanded_url"])
    return text


def test_authors(tweets, corpus):
    table = tl.top_authors(corpus, None)
    expected = Counter(tweet["user"]["id_str"] for tweet in tweets)
    assert dict(zip(table["author_id"], table["posts"], strict=True)) == expected


def test_every_term_under_a_tag(tweets, corpus):
    def tags(tweet):
        return {tag["text"].lower() for tag in tweet.get("retweeted_status", tweet)["entities"]["hashtags"]}

    counts, tokenize = tl.word_counts(corpus, "SNP"), tl.Tokenizer()
    for tag, chosen in {"all": tweets, "#snp": [tweet for tweet in tweets if "snp" in tags(tweet)]}.items():
        expected = Counter(term for tweet in chosen for term in tokenize(whole_text(tweet), tweet["lang"]))
        assert tl.to_freqdist(counts, tag) == expected


@pytest.mark.parametrize("term", ["tori", "vote", "govern", "thank", "scotland"])
def test_common_words_without_our_tokenizer(tweets, corpus, term):
    english = (whole_text(tweet).lower().replace("’", "'") for tweet in tweets if tweet["lang"] == "en")
    texts = (re.sub(r"https?://\S+|[#@]\w+", " ", text) for text in english)
    words = Counter(word for text in texts for word in re.findall(r"\w+(?:'\w+)*", text))
    stem = EnglishStemmer().stem
    expected = sum(count for word, count in words.items() if word[:3] == term[:3] and stem(word) == term)
    # The two differ on a handful of odd spellings, such as a word joined to a tag.
    counted = tl.to_freqdist(tl.word_counts(corpus.filter(lang="en")))
    assert counted[term] == pytest.approx(expected, abs=3)
