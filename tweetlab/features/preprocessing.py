"""From counts to a training and a test set. Whatever is fitted sees only the training side."""

import math
import operator
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place, as_limit, as_number, as_switch, as_whole, check_choice
from tweetlab.base.errors import TweetlabError, TweetlabWarning
from tweetlab.base.executor import Executor
from tweetlab.base.frames import by_frequency
from tweetlab.features.batches import (
    BatchFiles,
    FeatureBatch,
    batch_sizes,
    column_totals,
    plan,
    read_table,
    stack,
)
from tweetlab.features.labels import top_moods
from tweetlab.features.manifest import Draft, new_features, within_reach
from tweetlab.features.matrices import inverse_frequencies, transformation_name, weigh
from tweetlab.features.reading import Features, Split, load_features, opened
from tweetlab.features.vocabulary import Trimmed, Vocabulary


@dataclass(frozen=True)
class _Share:
    """The posts of one batch that are on one side."""

    files: BatchFiles
    number: int
    bits: np.ndarray
    posts: int  # in the whole batch

    def rows(self) -> np.ndarray:
        return np.flatnonzero(np.unpackbits(self.bits, count=self.posts))


@dataclass(frozen=True)
class _Job:
    files: BatchFiles
    batch_size: int
    width: int
    transformation: str
    groups: dict[Any, Any] | None


def preprocess(
    features: Features | Place,
    out: Place,
    n_words: int | None = None,
    test_fraction: float = 0.2,
    sort: bool = True,
    transformation: str | None = "none",
    *,
    split_by: str = "user",
    seed: int = 0,
    group_moods: bool = False,
    batch_size: int | None = None,
) -> Split:
    """Write features to `out` as a training and a test set, and return them as `(train, test)`.

    `n_words` columns are kept: the commonest in the training posts if `sort`, or else the first.
    `test_fraction` of the posts are held out, whole users at a time unless `split_by="post"`.
    `transformation` is "none", "sqrt", "log", "binary" or "tfidf". `group_moods` keeps 15 top-level moods.

    >>> import tweetlab as tl
    >>> features = tl.featurize(tl.load(tl.JOURNALS), "counts")
    >>> train, test = tl.preprocess(features, "more", n_words=200, transformation="tfidf")
    >>> train.matrix().shape[1], set(train.users) & set(test.users)
    (200, set())
    """
    source, path, name = _counts(features), storage.as_place(out), transformation_name(transformation)
    check_choice("split_by", split_by, ["user", "post"])
    sort, group_moods = as_switch("sort", sort), as_switch("group_moods", group_moods)
    test_fraction = as_number("test_fraction", test_fraction, most=1, zero=True)
    if storage.real(path) == storage.real(source.path):
        raise TweetlabError(f"{out} holds the features themselves. Give another folder.")
    width = as_limit("n_words", n_words)
    size = max(source.batch_sizes, default=1) if batch_size is None else as_whole("batch_size", batch_size)
    groups = top_moods(source.manifest.label) if group_moods else None
    settings: dict[str, Any] = {"n_words": width, "test_fraction": test_fraction, "sort": sort}
    settings |= {"split_by": split_by, "seed": (seed := as_whole("seed", seed, least=0))}
    executor = source.executor
    with (
        new_features(path, executor) as draft,
        within_reach(source.files.folder, executor, False) as folder,
    ):
        files = replace(source.files, folder=folder)
        test_bits = _held_out(source, files, test_fraction, split_by, seed)
        test = [_Share(files, n, bits, source.batch_sizes[n]) for n, bits in enumerate(test_bits)]
        sides = {"train": [replace(share, bits=~share.bits) for share in test], "test": test}
        vocabulary = _fit(source, sides["train"], draft, width, sort, name)
        draft.write("users", source.table("users"))
        batches = {}
        for side, shares in sides.items():
            job = _Job(BatchFiles(draft.folder, side), size, len(vocabulary), name, groups)
            batches[side] = _write_side(job, shares, draft, executor)
        draft.describe(
            vocabulary,
            label=source.manifest.label,
            dropped=source.manifest.dropped,
            batches=batches,
            transformation=name,
            preprocessing=settings | {"group_moods": group_moods},
        )
    return cast(Split, load_features(path))


def _counts(features: Features | Place) -> Features:
    source = opened(features)
    if isinstance(source, Split) or source.manifest.transformation != "none":
        raise TweetlabError("These features are already preprocessed. Start from those that featurize wrote.")
    return source


def _fit(
    source: Features, train: list[_Share], draft: Draft, width: int | None, sort: bool, transformation: str
) -> Vocabulary:
    """Choose the columns and their weights, and store them for the tasks."""
    counts, documents = source.executor.reduce(_count_share, operator.add, train)
    terms = source.vocabulary.frame.with_columns(count=counts).with_row_index("source_column")
    terms = by_frequency(terms) if sort else terms
    draft.write("vocabulary", kept := terms[:width])
    if transformation == "tfidf":
        posts = sum(len(share.rows()) for share in train)
        draft.write(
            "idf", pl.DataFrame({"idf": inverse_frequencies(documents[kept["source_column"]], posts)})
        )
    trimmed = Trimmed.of(terms["count"].to_numpy()[len(kept) :])
    return replace(source.vocabulary, frame=kept.select("term", "count"), trimmed=trimmed)


def _write_side(job: _Job, shares: list[_Share], draft: Draft, executor: Executor) -> list[int]:
    """Write one side's batches and word counts, and give the batches' sizes."""
    lengths = [len(share.rows()) for share in shares]
    tasks = [
        (first, [(shares[number], rows) for number, rows in taken.items()])
        for first, taken in plan(range(len(shares)), lengths, job.batch_size)
    ]
    totals = executor.map(partial(_write_batches, job), tasks)
    draft.write_counts(job.files.side, sum(totals, np.zeros(job.width, np.int64)))
    return batch_sizes(sum(lengths), job.batch_size)


def _count_share(share: _Share) -> np.ndarray:
    """Each column's total, and the number of posts that hold it."""
    matrix = share.files.read(share.number).matrix[share.rows()]
    return np.array([column_totals(matrix), np.bincount(matrix.indices, minlength=matrix.shape[1])])


def _write_batches(job: _Job, task: tuple[int, list[tuple[_Share, slice]]]) -> np.ndarray:
    first, shares = task
    columns = read_table(f"{job.files.folder}/vocabulary.parquet", ["source_column"]).to_series().to_numpy()
    idf = read_table(f"{job.files.folder}/idf.parquet")["idf"] if job.transformation == "tfidf" else None
    rows = stack([share.files.read(share.number).take(share.rows()[taken]) for share, taken in shares])
    counts = rows.matrix[:, columns]
    counts.sort_indices()
    posts = rows.posts.with_columns(pl.col("label").replace_strict(job.groups)) if job.groups else rows.posts
    weights = weigh(counts, job.transformation, None if idf is None else idf.to_numpy())
    job.files.write_all(first, job.batch_size, FeatureBatch(weights, posts))
    return column_totals(counts)


def _held_out(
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
    return features.executor.map(partial(_batch_users, files), numbers)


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
