"""From a corpus to batches of counts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.part import Part
from tweetlab.corpus.part_terms import PartTerms
from tweetlab.errors import TweetlabError
from tweetlab.features.batches import Batch, BatchFiles, batch_sizes, column_totals, plan, read_table, stack
from tweetlab.features.counting import count_matrix
from tweetlab.features.dictionary import build_dictionary
from tweetlab.features.folder import place_of
from tweetlab.features.labels import Label, Labelling
from tweetlab.features.manifest import new_features
from tweetlab.features.options import BATCH_SIZE, MAX_WORDS, checked_tokenizer, whole_number
from tweetlab.features.saved import Features, Split, load_features, opened
from tweetlab.features.selection import select
from tweetlab.features.vocabulary import Vocabulary, columns_of
from tweetlab.progress import progress_bar
from tweetlab.storage import Place
from tweetlab.text.chunks import Rows
from tweetlab.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class _Job:
    files: BatchFiles
    batch_size: int
    tokenizer: Tokenizer
    labelling: Labelling
    label_type: pl.DataType


def featurize(
    corpus: Corpus,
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

    >>> import tempfile, tweetlab as tl
    >>> features = tl.featurize(tl.load(tl.JOURNALS), tempfile.mkdtemp())
    >>> features.dropped["reason"].tolist()
    ['no mood', 'not one of the 132 moods', 'base64 body', 'no text']
    """
    chosen = checked_tokenizer(corpus, tokenizer)
    labelling, size, path = Labelling.of(corpus, label), whole_number("batch_size", batch_size), place_of(out)
    given = None if vocabulary is None else _given_vocabulary(vocabulary, tokenizer)
    with new_features(path, corpus.scheduler) as draft:
        terms = (
            build_dictionary(corpus, max_words, chosen, labelling.gives_away()) if given is None else given
        )
        selection = select(corpus, labelling, terms.own_tokenizer())
        if not (posts := int(selection.runs["len"].sum())):
            reasons = ", ".join(f"{reason}: {count:,}" for reason, count in selection.dropped.most_common())
            raise TweetlabError(f"No post is left to featurize ({reasons or 'the corpus is empty'}).")
        draft.write("vocabulary", terms.frame)
        draft.write("users", selection.users.to_frame("author_id"))
        files = BatchFiles(draft.folder, "all")
        job = _Job(files, size, terms.own_tokenizer(), labelling, selection.no_labels["label"].dtype)
        tasks = [
            (first, [(selection.parts[place], rows) for place, rows in sorted(shares.items())])
            for first, shares in plan(selection.runs["part"].to_list(), selection.runs["len"].to_list(), size)
        ]
        counts = np.zeros(len(terms), np.int64)
        with progress_bar("Writing batches", len(tasks), " tasks") as bar:
            for totals in parallel.run(partial(_write_batches, job), tasks, scheduler=corpus.scheduler):
                counts += totals
                bar.update()
        draft.write_counts("all", counts)
        batches = {"all": batch_sizes(posts, size)}
        draft.describe(terms, label=labelling.name, dropped=dict(selection.dropped), batches=batches)
    return load_features(path, corpus.scheduler)


def _given_vocabulary(
    given: Vocabulary | Features | Place | Iterable[str], tokenizer: Tokenizer | None
) -> Vocabulary:
    if isinstance(given, Features | Split | str) or not isinstance(given, Iterable):
        saved = opened(given)
        given = (saved.train if isinstance(saved, Split) else saved).vocabulary
    if isinstance(given, Vocabulary):
        if tokenizer not in (None, given.own_tokenizer()):
            raise TweetlabError(f"The vocabulary was made with {given.tokenizer}. Leave tokenizer out.")
        return given
    terms = list(given)
    is_table = isinstance(given, Mapping) or hasattr(given, "columns")
    if is_table or not all(isinstance(t, str) for t in terms) or len(set(terms)) < len(terms):
        raise TweetlabError(
            "vocabulary must be saved features, their vocabulary, or a list of distinct terms."
        )
    frame = pl.DataFrame({"term": terms, "count": [0] * len(terms)}, {"term": pl.String, "count": pl.Int64})
    return Vocabulary(frame, tokenizer or Tokenizer())


def _write_batches(job: _Job, task: tuple[int, list[tuple[Part, slice]]]) -> np.ndarray:
    first, shares = task
    terms = read_table(f"{job.files.folder}/vocabulary.parquet", ["term"]).to_series()
    rows = stack([_rows_of(job, part, share, terms) for part, share in shares])
    if not rows.posts["_file"].is_sorted():  # a file that was imported later lies between two of a part's
        rows = rows.take(rows.posts.with_row_index().sort("_file", "index")["index"].to_numpy())
    users = read_table(f"{job.files.folder}/users.parquet").to_series()
    posts = rows.posts.select("id", user=columns_of(rows.posts["author_id"], users), label="label")
    job.files.write_all(first, job.batch_size, Batch(rows.matrix, posts))
    return column_totals(rows.matrix)


def _rows_of(job: _Job, part: Part, share: slice, terms: pl.Series) -> Batch:
    own = PartTerms(part, job.tokenizer)
    tokens, rows = own.tokens(), np.flatnonzero(part.mask())[share]
    if rows[-1] - rows[0] + 1 == len(rows):
        tokens = Rows(tokens.offsets[rows[0] : rows[-1] + 2], tokens.values)
    else:
        tokens = tokens.take(rows)
    matrix = count_matrix(tokens, columns_of(own.vocabulary()["term"], terms), len(terms))
    labels = job.labelling.read(part)["label"].cast(job.label_type)
    return Batch(matrix, part.read(["id", "author_id", "_file"]).with_columns(labels)[share])
