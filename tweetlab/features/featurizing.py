"""From a corpus to batches of counts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place, as_whole
from tweetlab.base.errors import TweetlabError
from tweetlab.base.progress import progress_bar
from tweetlab.cache.parts import Part, Parts
from tweetlab.cache.tokens import PartTokens, Tokens
from tweetlab.corpus.loading import Posts, as_corpus, parts_of
from tweetlab.features.batches import (
    BatchFiles,
    FeatureBatch,
    batch_sizes,
    column_totals,
    plan,
    read_table,
    stack,
)
from tweetlab.features.labels import Label, Labelling
from tweetlab.features.manifest import new_features, read_manifest
from tweetlab.features.matrices import count_matrix
from tweetlab.features.reading import Features, Split, opened
from tweetlab.features.vocabulary import MAX_WORDS, Vocabulary, build_dictionary, columns_of
from tweetlab.text.tokenizer import Tokenizer, as_tokenizer

BATCH_SIZE = 100_000


@dataclass(frozen=True)
class _Job:
    files: BatchFiles
    batch_size: int
    labelling: Labelling
    label_type: pl.DataType


def featurize(
    corpus: Posts,
    out: Place,
    label: Label = "mood",
    *,
    tokenizer: Tokenizer | None = None,
    vocabulary: Vocabulary | Features | Place | Iterable[str] | None = None,
    max_words: int | None = MAX_WORDS,
    batch_size: int = BATCH_SIZE,
) -> Features:
    """Write a corpus to the folder `out` as batches of word counts, in the order of `corpus.posts()`.

    `label` is "mood", any other column, or some hashtags; posts with no text or no single label are left
    out, and counted in `.dropped`. None keeps every post. `vocabulary` gives new posts the columns and the
    tokenizer of saved features; without it, the columns are the corpus's `max_words` commonest terms.

    >>> import tweetlab as tl
    >>> features = tl.featurize(tl.load(tl.JOURNALS), "counts")
    >>> features.dropped["reason"].tolist()
    ['no mood', 'not one of the 132 moods', 'base64 body', 'no text']
    """
    corpus = as_corpus(corpus)
    parts = parts_of(corpus)
    labelling, size, path = (
        Labelling.of(parts, label),
        as_whole("batch_size", batch_size),
        storage.as_place(out),
    )
    given = None if vocabulary is None else _given_vocabulary(vocabulary, tokenizer)
    if given is not None and max_words != MAX_WORDS:
        raise TweetlabError("A vocabulary fixes the columns, so leave max_words out.")
    tokens = corpus.tokens(tokenizer if given is None else given.own_tokenizer())
    with new_features(path, parts.executor) as draft:
        terms = build_dictionary(tokens, max_words, labelling.gives_away()) if given is None else given
        selection = _select(parts, tokens, labelling)
        if not (posts := int(selection.runs["len"].sum())):
            reasons = ", ".join(f"{reason}: {count:,}" for reason, count in selection.dropped.most_common())
            raise TweetlabError(f"No post is left to featurize ({reasons or 'the corpus is empty'}).")
        draft.write("vocabulary", terms.frame)
        draft.write("users", selection.users.to_frame("author_id"))
        files = BatchFiles(draft.folder, "all")
        job = _Job(files, size, labelling, selection.no_labels["label"].dtype)
        kept = tokens.of_posts(selection.parts).parts
        tasks = [
            (first, [(kept[place], rows) for place, rows in sorted(shares.items())])
            for first, shares in plan(selection.runs["part"].to_list(), selection.runs["len"].to_list(), size)
        ]
        counts = np.zeros(len(terms), np.int64)
        with progress_bar("Writing batches", len(tasks), " tasks") as bar:
            for totals in parts.executor.map(partial(_write_batches, job), tasks):
                counts += totals
                bar.update()
        draft.write_counts("all", counts)
        batches = {"all": batch_sizes(posts, size)}
        draft.describe(terms, label=labelling.name, dropped=dict(selection.dropped), batches=batches)
    return Features(path, read_manifest(path), executor=parts.executor)


def _given_vocabulary(
    given: Vocabulary | Features | Place | Iterable[str], tokenizer: Tokenizer | None
) -> Vocabulary:
    if isinstance(given, Features | Split | str) or not isinstance(given, Iterable):
        saved = opened(given)
        given = (saved.train if isinstance(saved, Split) else saved).vocabulary
    if isinstance(given, Vocabulary):
        if tokenizer not in (None, given.tokenizer or tokenizer):
            raise TweetlabError(f"The vocabulary was made with {given.tokenizer}. Leave tokenizer out.")
        return given
    terms = list(given)
    is_table = isinstance(given, Mapping) or hasattr(given, "columns")
    if is_table or not all(isinstance(t, str) for t in terms) or len(set(terms)) < len(terms):
        raise TweetlabError(
            "vocabulary must be saved features, their vocabulary, or a list of distinct terms."
        )
    frame = pl.DataFrame({"term": terms, "count": [0] * len(terms)}, {"term": pl.String, "count": pl.Int64})
    return Vocabulary(frame, as_tokenizer(tokenizer))


def _write_batches(job: _Job, task: tuple[int, list[tuple[PartTokens, slice]]]) -> np.ndarray:
    first, shares = task
    terms = read_table(f"{job.files.folder}/vocabulary.parquet", ["term"]).to_series()
    rows = stack([_rows_of(job, part, share, terms) for part, share in shares])
    if not rows.posts["_file"].is_sorted():  # a file that was imported later lies between two of a part's
        rows = rows.take(rows.posts.with_row_index().sort("_file", "index")["index"].to_numpy())
    users = read_table(f"{job.files.folder}/users.parquet").to_series()
    posts = rows.posts.select("id", user=columns_of(rows.posts["author_id"], users), label="label")
    job.files.write_all(first, job.batch_size, FeatureBatch(rows.matrix, posts))
    return column_totals(rows.matrix)


def _rows_of(job: _Job, own: PartTokens, share: slice, terms: pl.Series) -> FeatureBatch:
    tokens = own.tokens(own.part.rows()[share])
    matrix = count_matrix(tokens, columns_of(own.vocabulary()["term"], terms), len(terms))
    labels = job.labelling.read(own.part)["label"].cast(job.label_type)
    return FeatureBatch(matrix, own.part.read("id", "author_id", "_file").with_columns(labels)[share])


@dataclass(frozen=True)
class _Kept:
    parts: list[Part]  # each with only its kept posts
    runs: pl.DataFrame  # _file, part, len: how many posts are kept from each file in each part
    users: pl.Series
    no_labels: pl.DataFrame  # empty, with the type that fits every part's labels
    dropped: Counter[str]

    def __add__(self, other: "_Kept") -> "_Kept":
        return _Kept(
            self.parts + other.parts,
            pl.concat([self.runs, other.runs.with_columns(pl.col("part") + len(self.parts))]),
            pl.concat([self.users, other.users]).unique(),
            pl.concat([self.no_labels, other.no_labels], how="vertical_relaxed"),
            self.dropped + other.dropped,
        )


def _select(parts: Parts, tokens: Tokens, labelling: Labelling) -> _Kept:
    """Which posts become rows. Runs come in the order of `corpus.posts()`, and users in sorted order."""
    found = parts.executor.reduce(partial(_select_part, labelling), _Kept.__add__, tokens.parts)
    users, dropped = found.users, found.dropped
    if not parts.is_filtered:  # no filter can be applied to what is not a post
        users = pl.concat([users, pl.Series(parts.audit.authors, dtype=pl.String)]).unique()
        for _, note in parts.audit.notes("posts skipped"):
            dropped[note.subject] += note.count
    return replace(found, runs=found.runs.sort("_file", "part"), users=users.sort(), dropped=dropped)


def _select_part(labelling: Labelling, own: PartTokens) -> _Kept:
    part = own.part
    posts = part.read("_file", "author_id", numbered=True).hstack(labelling.read(part))
    # Only a post without tokens can be blank, so the texts seldom need to be read.
    if labelling.name and not own.tokens().lengths.all():
        blank = part.read(~pl.col("text").str.contains(r"\S")).to_series()
        posts = posts.with_columns(reason=pl.when(blank).then(pl.lit("no text")).otherwise("reason"))
    kept = posts.filter(pl.col("reason").is_null())
    return _Kept(
        [part.only(kept["row"].to_numpy())],
        kept.group_by("_file").len().with_columns(part=0),
        posts["author_id"].drop_nulls().unique(),
        posts.select("label").clear(),
        Counter(dict(posts["reason"].drop_nulls().value_counts().iter_rows())),
    )
