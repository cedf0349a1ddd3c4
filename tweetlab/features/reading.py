"""A folder of features, read a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.arrays import Rows
from tweetlab.base.executor import Executor
from tweetlab.base.frames import add_counts, to_pandas
from tweetlab.features.batches import BatchFiles, FeatureBatch, read_table, stack, values_of
from tweetlab.features.manifest import Manifest, read_manifest
from tweetlab.features.matrices import count_matrix, weigh
from tweetlab.features.vocabulary import Vocabulary, columns_of
from tweetlab.text.terms import count_terms
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """Posts as rows of a sparse matrix, on disk. `labels`, `users` and `ids` have a value for each row.

    >>> import tweetlab as tl
    >>> features = tl.featurize(tl.load(tl.JOURNALS), "counts", batch_size=500)
    >>> next(features.batches()).matrix.shape == (500, len(features.vocabulary))
    True
    """

    path: str
    manifest: Manifest
    side: str = "all"
    executor: Executor = Executor(None)  # where `preprocess` works on them

    def __len__(self) -> int:
        return sum(self.batch_sizes)

    def __repr__(self) -> str:
        count = len(self.batch_sizes)
        batches = f"{count:,} batch{'es' * (count != 1)}"
        return f"<Features of {len(self):,} posts x {self.manifest.terms:,} terms in {batches}>"

    @property
    def batch_sizes(self) -> list[int]:
        return self.manifest.batches[self.side]

    @property
    def files(self) -> BatchFiles:
        return BatchFiles(f"{self.path}/{self.manifest.data}", self.side)

    def batches(self, shuffle: int | None = None) -> Iterator[FeatureBatch]:
        """Read one batch at a time. A seed in `shuffle` mixes the batches' order, and the rows of each."""
        if shuffle is None or shuffle is False:
            yield from map(self.files.read, range(len(self.batch_sizes)))
            return
        random = np.random.default_rng(int(shuffle))
        for number in random.permutation(len(self.batch_sizes)):
            yield self.files.read(number).take(random.permutation(self.batch_sizes[number]))

    def matrix(self) -> "csr_array":
        """Every batch as one matrix in memory: posts x terms."""
        from scipy.sparse import csr_array

        if not self.batch_sizes:
            return csr_array((0, self.manifest.terms), dtype=np.int32)
        return stack(list(self.batches())).matrix

    @cached_property
    def vocabulary(self) -> Vocabulary:
        manifest, terms = self.manifest, self.table("vocabulary").select("term", "count")
        made_by = Tokenizer(**manifest.tokenizer) if manifest.tokenizer else None
        return Vocabulary(terms, made_by, manifest.trimmed, manifest.tokenizer_version)

    @property
    def labels(self) -> np.ndarray:
        return values_of(self._column("label"))

    @property
    def users(self) -> np.ndarray:
        """Each post's user number, which is a place in `user_names`; -1 where the author is unknown."""
        return self._column("user").to_numpy()

    @property
    def ids(self) -> np.ndarray:
        return self._column("id").to_numpy()

    @property
    def user_names(self) -> np.ndarray:
        """Every user's `author_id` in sorted order, whether or not a post of theirs was kept."""
        return self.table("users")["author_id"].to_numpy()

    @property
    def classes(self) -> np.ndarray:
        """The distinct labels of the whole folder in sorted order, as `partial_fit` wants them."""
        return self.distinct_labels.to_numpy()

    @cached_property
    def distinct_labels(self) -> pl.Series:
        sides = [Features(self.path, self.manifest, side) for side in self.manifest.batches]
        labels = pl.concat([side._label_counts for side in sides], how="vertical_relaxed")["label"]
        return labels.drop_nulls().unique().sort()

    @property
    def label_counts(self) -> "pd.DataFrame":
        """label, posts; largest first."""
        return to_pandas(self._label_counts.sort("posts", "label", descending=[True, False]))

    @property
    def word_counts(self) -> "pd.DataFrame":
        """A row a column: term, and its count in these posts before any transformation."""
        return to_pandas(self.table(f"{self.side}-counts").insert_column(0, self.vocabulary.frame["term"]))

    @property
    def dropped(self) -> "pd.DataFrame":
        """The posts that were left out: reason, posts."""
        rows = sorted(self.manifest.dropped.items(), key=lambda row: (-row[1], row[0]))
        return to_pandas(pl.DataFrame(rows, {"reason": pl.String, "posts": pl.Int64}, orient="row"))

    @cached_property
    def idf(self) -> np.ndarray | None:
        """Each column's weight, if the transformation is tf-idf."""
        return self.table("idf")["idf"].to_numpy() if self.manifest.transformation == "tfidf" else None

    def transform(self, texts: str | Iterable[str], lang: str | None = None) -> "csr_array":
        """New texts as rows with the same columns and weights, ready for a model's `predict`."""
        given = [texts] if isinstance(texts, str) else [t if isinstance(t, str) else None for t in texts]
        langs = pl.repeat(lang, len(given), dtype=pl.String, eager=True)
        found = count_terms(pl.Series(given, dtype=pl.String), langs, self.vocabulary.own_tokenizer())
        columns = columns_of(found.vocabulary["term"], self.vocabulary.frame["term"])
        counts = count_matrix(Rows(found.indptr, found.indices), columns, self.manifest.terms)
        return weigh(counts, self.manifest.transformation, self.idf)

    def table(self, name: str) -> pl.DataFrame:
        """One of the folder's Parquet files."""
        return read_table(f"{self.files.folder}/{name}.parquet")

    def _pieces(self, column: str) -> Iterator[pl.DataFrame]:
        return (self.files.posts(number, [column]) for number in range(len(self.batch_sizes)))

    def _column(self, name: str) -> pl.Series:
        return pl.concat(self._pieces(name)).to_series() if self.batch_sizes else pl.Series(name, [])

    @cached_property
    def _label_counts(self) -> pl.DataFrame:
        counts = pl.DataFrame(schema={"label": pl.Null, "posts": pl.Int64})
        for piece in self._pieces("label"):
            counts = add_counts(counts, piece.group_by("label").len("posts"))
        return counts


class Split(NamedTuple):
    """What `tl.preprocess` returns: two `Features` with the same columns.

    >>> import tweetlab as tl
    >>> split = tl.preprocess(tl.featurize(tl.JOURNALS, "counts"), "split", n_words=9)
    >>> len(split.vocabulary), len(split.train) > len(split.test)
    (9, True)
    """

    train: Features
    test: Features

    @property
    def vocabulary(self) -> Vocabulary:
        return self.train.vocabulary

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"A split has no {name}. Ask one of its sides: .train or .test.")


def load_features(folder: Place, scheduler: Any = None) -> Features | Split:
    """Open a folder: `Features` if `tl.featurize` wrote it, and a `Split` if `tl.preprocess` did.

    With `scheduler`, a Dask address or client, `tl.preprocess` works on them on that cluster.

    >>> import tweetlab as tl
    >>> written = tl.featurize(tl.load(tl.JOURNALS), folder := "counts")
    >>> tl.load_features(folder).matrix().shape == (len(written), len(written.vocabulary))
    True
    """
    manifest = read_manifest(path := storage.as_place(folder))
    if "all" in manifest.batches:
        return Features(path, manifest, executor=Executor.of(scheduler))
    train, test = Features(path, manifest, "train"), Features(path, manifest, "test")
    vars(test)["vocabulary"] = train.vocabulary  # one for both, which so says once if its tokenizer is old
    return Split(train, test)


def opened(features: Features | Split | Place) -> Features | Split:
    return features if isinstance(features, Features | Split) else load_features(features)
