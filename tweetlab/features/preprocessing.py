"""From counts to a training and a test set. Whatever is fitted sees only the training side."""

import operator
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from tweetlab import parallel, storage
from tweetlab.corpus.arguments import as_switch
from tweetlab.errors import TweetlabError, check_choice
from tweetlab.features.batches import Batch, BatchFiles, batch_sizes, column_totals, plan, read_table, stack
from tweetlab.features.folder import place_of
from tweetlab.features.labels import top_moods
from tweetlab.features.manifest import Draft, new_features
from tweetlab.features.options import whole_number
from tweetlab.features.saved import Features, Split, load_features, opened
from tweetlab.features.splitting import held_out
from tweetlab.features.staging import within_reach
from tweetlab.features.vocabulary import Trimmed, Vocabulary, by_frequency
from tweetlab.features.weights import inverse_frequencies, transformation_name, weigh
from tweetlab.storage import Place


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

    >>> import tempfile, tweetlab as tl
    >>> features = tl.featurize(tl.load(tl.JOURNALS), tempfile.mkdtemp())
    >>> train, test = tl.preprocess(features, tempfile.mkdtemp(), n_words=200, transformation="tfidf")
    >>> train.matrix().shape[1], set(train.users) & set(test.users)
    (200, set())
    """
    source, path, name = _counts(features), place_of(out), transformation_name(transformation)
    check_choice("split_by", split_by, ["user", "post"])
    sort, group_moods = bool(as_switch("sort", sort)), bool(as_switch("group_moods", group_moods))
    if isinstance(test_fraction, bool) or not isinstance(test_fraction, Real) or not 0 <= test_fraction < 1:
        raise TweetlabError(
            f"test_fraction={test_fraction!r} is not a fraction from 0 to under 1, such as 0.2."
        )
    if storage.real(path) == storage.real(source.path):
        raise TweetlabError(f"{out} holds the features themselves. Give another folder.")
    width = None if n_words is None else whole_number("n_words", n_words)
    size = (
        max(source.batch_sizes, default=1) if batch_size is None else whole_number("batch_size", batch_size)
    )
    groups = top_moods(source.manifest.label) if group_moods else None
    settings = {"n_words": width, "test_fraction": float(test_fraction), "sort": sort}
    settings |= {"split_by": split_by, "seed": (seed := whole_number("seed", seed, least=0))}
    scheduler = source.scheduler
    with (
        new_features(path, scheduler) as draft,
        within_reach(source.files.folder, scheduler, False) as folder,
    ):
        files = replace(source.files, folder=folder)
        test_bits = held_out(source, files, float(test_fraction), split_by, seed)
        test = [_Share(files, n, bits, source.batch_sizes[n]) for n, bits in enumerate(test_bits)]
        sides = {"train": [replace(share, bits=~share.bits) for share in test], "test": test}
        vocabulary = _fit(source, sides["train"], draft, width, sort, name)
        draft.write("users", source.table("users"))
        batches = {}
        for side, shares in sides.items():
            job = _Job(BatchFiles(draft.folder, side), size, len(vocabulary), name, groups)
            batches[side] = _write_side(job, shares, draft, scheduler)
        draft.describe(
            vocabulary,
            label=source.manifest.label,
            dropped=source.manifest.dropped,
            batches=batches,
            transformation=name,
            preprocessing=settings | {"group_moods": group_moods},
        )
    return load_features(path)


def _counts(features: Features | Place) -> Features:
    source = opened(features)
    if isinstance(source, Split) or source.manifest.transformation != "none":
        raise TweetlabError("These features are already preprocessed. Start from those that featurize wrote.")
    return source


def _fit(
    source: Features, train: list[_Share], draft: Draft, width: int | None, sort: bool, transformation: str
) -> Vocabulary:
    """Choose the columns and their weights, and store them for the tasks."""
    counts, documents = parallel.reduce(_count_share, operator.add, train, scheduler=source.scheduler)
    terms = source.vocabulary.frame.with_columns(count=counts).with_row_index("source_column")
    terms = by_frequency(terms) if sort else terms
    draft.write("vocabulary", kept := terms[:width])
    if transformation == "tfidf":
        posts = sum(len(share.rows()) for share in train)
        draft.write(
            "idf", pl.DataFrame({"idf": inverse_frequencies(documents[kept["source_column"]], posts)})
        )
    trimmed = Trimmed.of(terms["count"].to_numpy()[len(kept) :])
    return Vocabulary(kept.select("term", "count"), source.vocabulary.tokenizer, trimmed)


def _write_side(job: _Job, shares: list[_Share], draft: Draft, scheduler: parallel.Scheduler) -> list[int]:
    """Write one side's batches and word counts, and give the batches' sizes."""
    lengths = [len(share.rows()) for share in shares]
    tasks = [
        (first, [(shares[number], rows) for number, rows in taken.items()])
        for first, taken in plan(range(len(shares)), lengths, job.batch_size)
    ]
    totals = parallel.run(partial(_write_batches, job), tasks, scheduler=scheduler)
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
    job.files.write_all(first, job.batch_size, Batch(weights, posts))
    return column_totals(counts)
