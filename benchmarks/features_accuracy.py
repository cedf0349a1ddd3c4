"""Held-out accuracy on NLTK's positive and negative tweets, without the emoticons that label them."""

import tempfile
from pathlib import Path

import pandas as pd

import tweetlab as tl
from benchmarks.measure import SHARED, print_table
from tweetlab.features.reading import Features

SEEDS = range(5)
# The tokenizer alone would leave the letter of an emoticon that touches a word, as in ":Dgood".
EMOTICON = r"[:;=]-?[()DPp]"


def sentiment_features(shared: Path, out: Path) -> Features:
    posts = pd.concat(
        tl.load(shared / f"posts/nltk/{name}_tweets.json.gz").posts(["author", "text"]).assign(sentiment=name)
        for name in ("positive", "negative")
    )
    corpus = tl.load(posts.assign(text=posts["text"].str.replace(EMOTICON, " ", regex=True)))
    return tl.featurize(corpus, out, "sentiment", tokenizer=tl.Tokenizer(emoticons=False))


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        features = sentiment_features(SHARED, Path(folder, "counts"))
        for name in "none", "binary", "tfidf":
            splits = (tl.preprocess(features, f"{folder}/split", transformation=name, seed=s) for s in SEEDS)
            model, majority = pd.DataFrame([tl.baseline(split)["accuracy"] for split in splits]).T.values
            rows.append([name, model.mean(), f"{model.min():.3f} to {model.max():.3f}", majority.mean()])
    print_table(["Transformation", "Naive Bayes, mean", "Range", "Majority class"], rows)


if __name__ == "__main__":
    main()
