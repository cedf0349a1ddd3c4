"""Choose the posts to hold out. The choice depends on the seed, and never on the size of the batches."""

import math
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np

from tweetlab import parallel
from tweetlab.errors import TweetlabError, TweetlabWarning
from tweetlab.features.batches import BatchFiles
from tweetlab.features.saved import Features


def held_out(
    features: Features, files: BatchFiles, fraction: float, split_by: str, seed: int
) -> list[np.ndarray]:
    """For each batch, a packed bit for each post: set if it is a test post."""
    random, wanted = np.random.default_rng(seed), math.ceil(round(fraction * len(features), 6))
    if wanted >= len(features):
        raise TweetlabError(
            f"test_fraction={fraction} leaves none of the {len(features):,} posts to train on."
        )
    if wanted and split_by == "user":
        # Posts of unknown authors may all be by one, so they stay together, under the number 0 here.
        posts = np.zeros(len(features.table("users")) + 1, np.int64)
        for users in _users(features, files):
            np.add.at(posts, users, 1)
        if posts[0] < len(features):
            is_test = _choose_users(posts, wanted, random)
            return [np.packbits(is_test[users]) for users in _users(features, files)]
        warnings.warn(
            "These posts name no authors, so they are split by post.", TweetlabWarning, stacklevel=3
        )
    is_test = np.arange(len(features), dtype=np.int32) < wanted
    random.shuffle(is_test)
    return list(map(np.packbits, np.split(is_test, np.cumsum(features.batch_sizes)[:-1])))


def _users(features: Features, files: BatchFiles) -> Iterator[np.ndarray]:
    numbers = range(len(features.batch_sizes))
    return parallel.run(partial(_batch_users, files), numbers, scheduler=features.scheduler)


def _batch_users(files: BatchFiles, number: int) -> np.ndarray:
    return files.posts(number, ["user"]).to_series().to_numpy() + 1


def _choose_users(posts: np.ndarray, wanted: int, random: np.random.Generator) -> np.ndarray:
    """Take users in random order, passing over any whose posts would overshoot more than they help."""
    order = random.permutation(np.flatnonzero(posts))
    if len(order) < 2:
        raise TweetlabError(
            "All the posts are by one user, who cannot be on both sides. Use split_by='post'."
        )
    is_test, missing = np.zeros(len(posts), bool), wanted
    for user, count in zip(order.tolist(), posts[order].tolist(), strict=True):
        if count < 2 * missing:
            is_test[user], missing = True, missing - count
    if is_test[order].all() or not is_test.any():  # each side needs a user
        is_test[order[posts[order].argmin()]] ^= True
    return is_test
