"""Training data in words."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from tweetlab.features.reading import Features, Split
    from tweetlab.features.vocabulary import Vocabulary


def about_vocabulary(vocabulary: "Vocabulary") -> str:
    kept, lost = f"The dictionary has {len(vocabulary):,} terms", vocabulary.trimmed
    if not lost.words:
        return f"{kept}, and none was trimmed."
    share = lost.occurrences / (lost.occurrences + vocabulary.counts.sum())
    return (
        f"{kept}. Another {lost.words:,} were trimmed, none with a count above {lost.highest_count:,};"
        f" they make up {share:.1%} of the tokens."
    )


def about_features(features: "Features") -> str:
    batches, dropped = len(features.batch_sizes), sum(features.manifest.dropped.values())
    return (
        f"{len(features):,} posts were kept, in {batches:,} batch{'es' * (batches != 1)}, and {dropped:,}"
        f" were left out. {len(features.user_names):,} users have a number."
    )


def about_split(split: "Split") -> str:
    train, test = (set(np.unique(side.users)) - {-1} for side in split)
    return (
        f"{len(split.train):,} posts by {len(train):,} users are for training, and {len(split.test):,} by"
        f" {len(test):,} are held out. Users on both sides: {len(train & test):,}."
    )


def about_scores(scores: pd.DataFrame) -> str:
    (model, accuracy, posts), (_, majority, _) = scores.values
    return (
        f"{model} labels {accuracy:.1%} of {posts:,} held-out posts correctly."
        f" Always guessing the commonest training label gets {majority:.1%}."
    )
