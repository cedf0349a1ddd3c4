"""A first model, scored on held-out posts beside always guessing the commonest label."""

from typing import TYPE_CHECKING, Any

import polars as pl

from tweetlab.base.arguments import Place, as_whole
from tweetlab.base.errors import MissingData, TweetlabError
from tweetlab.base.frames import to_pandas
from tweetlab.features.reading import Split, opened

if TYPE_CHECKING:
    import pandas as pd


def baseline(split: Split | Place, model: Any = None, epochs: int = 1) -> "pd.DataFrame":
    """Train a model a batch at a time, and score it: model, accuracy, posts.

    `model` is any scikit-learn classifier with `partial_fit`, and is trained in place. The default is naive
    Bayes, which learns the same whatever the order of the posts.

    >>> import tweetlab as tl
    >>> features = tl.featurize(tl.load(tl.JOURNALS), "counts")
    >>> tl.baseline(tl.preprocess(features, "more", group_moods=True))["model"].tolist()
    ['MultinomialNB', 'majority class']
    """
    from sklearn.naive_bayes import MultinomialNB

    sides = opened(split)
    if not isinstance(sides, Split) or not len(sides.test) or sides.train.manifest.label is None:
        raise MissingData("A baseline needs labelled posts, split by tl.preprocess with some held out.")
    model = MultinomialNB() if model is None else model
    if not hasattr(model, "partial_fit"):
        raise TweetlabError(f"{model!r:.60} has no partial_fit. Fit it to train.matrix() and train.labels.")
    train, test = sides
    if train.classes.dtype.kind == "f" and (train.classes % 1).any():
        raise MissingData(f"The labels are measurements such as {train.classes[-1]}, and not classes.")
    for epoch in range(as_whole("epochs", epochs)):
        for batch in train.batches(shuffle=epoch):
            model.partial_fit(batch.matrix, batch.labels, classes=train.classes)
    commonest, right, guessed = train.label_counts["label"][0], 0, 0
    for batch in test.batches():
        right += int((model.predict(batch.matrix) == batch.labels).sum())
        guessed += int((batch.labels == commonest).sum())
    names, scores = [type(model).__name__, "majority class"], [right / len(test), guessed / len(test)]
    return to_pandas(pl.DataFrame({"model": names, "accuracy": scores, "posts": len(test)}))
