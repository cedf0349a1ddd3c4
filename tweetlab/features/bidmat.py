"""Whole folders in the layout of the destress pipeline for BIDMach, where a matrix is words x posts."""

import re
from contextlib import suppress
from functools import partial
from typing import Any, cast

import msgspec
import numpy as np
import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError
from tweetlab.base.executor import HERE
from tweetlab.base.output import OutputFolder
from tweetlab.features.batches import BatchFiles, FeatureBatch, column_totals
from tweetlab.features.bidmat_files import read_bidmat, write_bidmat
from tweetlab.features.labels import MOOD_COLUMNS, top_moods
from tweetlab.features.manifest import new_features
from tweetlab.features.reading import Features, Split, load_features, opened
from tweetlab.features.vocabulary import Vocabulary
from tweetlab.readers.moods import MOOD_IDS, MOOD_NAMES

MAX_ONE_HOT_CLASSES = 1000  # a batch's labels are a dense matrix
_MANIFEST = "bidmat-export.json"
_BATCH = re.compile(r"data(\d+)\.smat(?:\.lz4|\.gz)?")


class _Export(msgspec.Struct):
    version: int
    label: str | None
    classes: list[Any]  # in the order of their numbers, or of the one-hot rows
    files: list[str]


def to_bidmat(features: Features | Split | Place, out: Place) -> None:
    """Write `masterDict.sbmat` and `.dmat`, and each batch as `data001.smat.lz4` and `data001.imat`.

    A split is written as `trainData000.smat.lz4`, one-hot `trainLabels000.fmat.lz4`, and the same for test.

    >>> import tweetlab as tl
    >>> tl.to_bidmat(tl.featurize(tl.load(tl.JOURNALS), "counts"), out := "out")
    >>> tl.read_bidmat(f"{out}/data001.imat").shape[0]
    2
    """
    saved, path = opened(features), storage.as_place(out)
    first = saved.train if isinstance(saved, Split) else saved
    label, classes = first.manifest.label, _classes(first)
    if isinstance(saved, Split) and len(classes) > MAX_ONE_HOT_CLASSES:
        raise TweetlabError(
            f"{len(classes):,} labels are over the limit of {MAX_ONE_HOT_CLASSES:,} for one-hot."
        )
    earlier = _earlier_export(path)
    ours = {_MANIFEST, *earlier.files} if earlier else set()
    output = OutputFolder(path, manifest=_MANIFEST, is_ours=ours.__contains__)
    with output.writing() as draft:
        tables = {"masterDict.sbmat": first.vocabulary, "masterDict.dmat": first.word_counts["count"]}
        tables |= {"userDict.sbmat": first.user_names} | (
            {} if first.idf is None else {"idf.fmat": first.idf}
        )
        for name, value in tables.items():
            write_bidmat(f"{draft}/{name}", value)
        written = list(tables)
        for side in saved if isinstance(saved, Split) else [saved]:
            work = partial(_export_batch, side.files, draft, label, classes, isinstance(saved, Split))
            written += [name for names in HERE.map(work, range(len(side.batch_sizes))) for name in names]
        output.kept = written
        export = msgspec.json.encode(_Export(1, label, classes, written))
        storage.write_bytes(f"{draft}/{_MANIFEST}", msgspec.json.format(export))


def _classes(features: Features) -> list[Any]:
    label, settings = features.manifest.label, features.manifest.preprocessing or {}
    if label not in MOOD_COLUMNS:
        return features.distinct_labels.to_list()
    groups = set(top_moods(label).values())
    return [mood for mood in MOOD_COLUMNS[label] if mood in groups or not settings.get("group_moods")]


def _earlier_export(folder: str) -> _Export | None:
    with suppress(FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return msgspec.json.decode(storage.read_bytes(f"{folder}/{_MANIFEST}"), type=_Export)
    return None


def _export_batch(
    files: BatchFiles, out: str, label: str | None, classes: list[Any], one_hot: bool, number: int
) -> list[str]:
    batch = files.read(number)
    places = np.full(len(batch), -1)
    if classes:
        places = batch.posts["label"].replace_strict(classes, range(len(classes))).to_numpy()
    if one_hot:
        values = {f"{files.side}Data{number:03}.smat.lz4": batch.matrix.T}
        values[f"{files.side}Labels{number:03}.fmat.lz4"] = np.arange(len(classes))[:, None] == places
    else:
        if label in MOOD_COLUMNS:
            places = np.array([MOOD_IDS.get(mood, mood) for mood in classes])[places]
        values = {f"data{number + 1:03}.smat.lz4": batch.matrix.T}
        values[f"data{number + 1:03}.imat"] = np.array([batch.users, places])
    for name, value in values.items():
        write_bidmat(f"{out}/{name}", value)
    return list(values)


def from_bidmat(folder: Place, out: Place) -> Features:
    """Read a folder of `data001.smat.lz4`, `data001.imat` and `masterDict.sbmat`, and write it as features.

    >>> import tweetlab as tl
    >>> features = tl.featurize(tl.load(tl.JOURNALS), "counts")
    >>> tl.to_bidmat(features, exported := "bidmat")
    >>> tl.from_bidmat(exported, "more").labels.tolist() == features.labels.tolist()
    True
    """
    source, path = storage.as_place(folder), storage.as_place(out)
    names, export = storage.names_in(source), _earlier_export(source)
    matrices = sorted(filter(None, map(_BATCH.fullmatch, names)), key=lambda name: int(name[1]))
    if not matrices:
        raise TweetlabError(f"{folder} has no files named like data001.smat.lz4.")

    def stored(name: str) -> str:
        return f"{source}/" + next((name + end for end in (".lz4", ".gz") if name + end in names), name)

    terms = pl.Series("term", read_bidmat(stored("masterDict.sbmat")), pl.String)
    label, classes = "mood", MOOD_NAMES
    if export and export.label not in MOOD_COLUMNS:
        label, classes = export.label, dict(enumerate(export.classes))  # type: ignore[assignment]
    with new_features(path) as draft:
        work = partial(_import_batch, BatchFiles(draft.folder, "all"), len(terms), classes)
        tasks = [(n, stored(name[0]), stored(f"data{name[1]}.imat")) for n, name in enumerate(matrices)]
        counts, sizes, users = np.zeros(len(terms), np.int64), [], 0
        for totals, posts, highest_user in HERE.map(work, tasks):
            counts, users = counts + totals, max(users, highest_user + 1)
            sizes.append(posts)
        user_names = read_bidmat(stored("userDict.sbmat")) if export else map(str, range(users))
        vocabulary = Vocabulary(pl.DataFrame({"term": terms, "count": counts}), None)
        draft.write("vocabulary", vocabulary.frame)
        draft.write("users", pl.Series("author_id", list(user_names), pl.String).to_frame())
        draft.write_counts("all", counts)
        draft.describe(vocabulary, label=label, dropped={}, batches={"all": sizes})
    return cast(Features, load_features(path))


def _import_batch(
    files: BatchFiles, terms: int, classes: dict[int, Any], task: tuple[int, str, str]
) -> tuple[np.ndarray, int, int]:
    number, matrix_path, posts_path = task
    matrix, posts = read_bidmat(matrix_path).T, read_bidmat(posts_path)
    if matrix.shape[1] > terms or posts.shape != (2, matrix.shape[0]):
        raise TweetlabError(f"{matrix_path} does not fit masterDict.sbmat and {posts_path}.")
    if (matrix.data % 1).any():
        raise TweetlabError(f"{matrix_path} holds weights, not counts. Read it with tl.read_bidmat.")
    if classes and (unknown := set(posts[1].tolist()) - classes.keys()):
        raise TweetlabError(f"{posts_path} holds the label {min(unknown)}, which is no mood or known class.")
    matrix = matrix.astype(np.int32)
    matrix.resize((matrix.shape[0], terms))
    labels = pl.Series(posts[1]).replace_strict(classes) if classes else None
    table = pl.DataFrame({"user": posts[0]}).select(pl.lit(None, pl.String).alias("id"), "user", label=labels)
    files.write(number, FeatureBatch(matrix, table))
    return column_totals(matrix), len(table), int(posts[0].max(initial=-1))
