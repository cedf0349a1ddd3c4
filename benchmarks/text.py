"""Term counts and emoji beside the usual tools, on texts already in memory."""

from collections.abc import Callable

import emoji as emoji_package
import polars as pl
from nltk.stem.snowball import EnglishStemmer
from nltk.tokenize import TweetTokenizer
from sklearn.feature_extraction.text import CountVectorizer

import tweetlab as tl
from benchmarks import grow, peers
from benchmarks.measure import best_of, print_table
from tweetlab.text.emoji import emoji
from tweetlab.text.terms import count_terms

POSTS = 100_000
POSTS_A_BLOG_ENTRY = 50


def with_nltk(texts: list[str]) -> object:
    split, stem = TweetTokenizer(preserve_case=False).tokenize, EnglishStemmer().stem
    return [[stem(token) for token in split(text) if token not in peers.STOPWORDS] for text in texts]


def compare(name: str, posts: pl.DataFrame) -> list[list[object]]:
    texts, tokenizer = posts["text"].to_list(), tl.Tokenizer()
    counting = best_of(3, lambda: count_terms(posts["text"], posts["lang"], tokenizer).matrix)
    finding = best_of(3, lambda: posts.select(emoji(pl.col("text"))))
    others: list[tuple[str, str, float, Callable[[], object]]] = [
        ("terms", "`CountVectorizer`, no stemming", counting, lambda: CountVectorizer().fit_transform(texts)),
        ("terms", "NLTK `TweetTokenizer` and Snowball", counting, lambda: with_nltk(texts)),
        ("terms", "`Tokenizer`, a text at a time", counting, lambda: [tokenizer(*p) for p in posts.rows()]),
        ("emoji", "`emoji.emoji_list`", finding, lambda: [emoji_package.emoji_list(text) for text in texts]),
    ]
    timed = [(job, other, ours, best_of(1, work)) for job, other, ours, work in others]
    return [[name, job, ours, other, theirs, f"{theirs / ours:.0f}x"] for job, other, ours, theirs in timed]


def grown_posts(modern: bool) -> pl.DataFrame:
    return pl.from_pandas(tl.load(grow.corpus(POSTS, modern=modern)).posts()[["text", "lang"]])


def main() -> None:
    english = grown_posts(modern=False)
    entries = english.group_by(pl.row_index() // POSTS_A_BLOG_ENTRY, maintain_order=True)
    inputs = {
        "tweets of 2015": english,
        "multilingual tweets": grown_posts(modern=True),
        "long posts": entries.agg(pl.col("text").str.join("\n")).select("text", lang=pl.lit("en")),
    }
    rows = [row for name, posts in inputs.items() for row in compare(name, posts)]
    print_table(["Texts", "Job", "tweetlab, s", "Other", "Other, s", "Ratio"], rows)


if __name__ == "__main__":
    main()
