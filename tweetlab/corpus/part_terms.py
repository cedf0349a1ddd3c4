"""A part's tokens, made once for each tokenizer and kept beside the part."""

import io
from dataclasses import dataclass

import numpy as np
import polars as pl

from tweetlab import storage
from tweetlab.corpus import cache
from tweetlab.corpus.part import Part
from tweetlab.text.chunks import Rows
from tweetlab.text.entities import without_clipped_end
from tweetlab.text.terms import count_terms
from tweetlab.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class PartTerms:
    """The tokens of every stored row, whatever the filters. Choose rows with `part.mask()`."""

    part: Part
    tokenizer: Tokenizer

    def vocabulary(self) -> pl.DataFrame:
        """A row for each of this part's columns: term, word."""
        return pl.read_ipc(storage.read_bytes(self._file("vocabulary.arrow")))

    def tokens(self) -> Rows:
        """Each stored row's columns, one a token, in text order. The arrays are mapped from disk."""
        numbers = np.asarray(np.load(self._file("tokens.npy"), mmap_mode="r"))
        return Rows(*np.split(numbers, [self.part.stored.rows + 1]))

    def is_made(self) -> bool:
        return storage.find(self.part.path(self._ending("vocabulary.arrow"))) is not None

    def _ending(self, name: str) -> str:
        return f"{cache.digest(self.tokenizer.settings())}.{name}"

    def _file(self, name: str) -> str:
        if not storage.find(self.part.path(self._ending(name))):
            self._make()
        return self.part.local_path(self._ending(name))

    def _make(self) -> None:
        text = without_clipped_end(pl.col("text"), pl.col("truncated"))
        posts = self.part.scan().select("lang", text=text).collect()
        counts = count_terms(posts["text"], posts["lang"], self.tokenizer)
        tokens, vocabulary = io.BytesIO(), io.BytesIO()
        np.save(tokens, np.concatenate([counts.indptr, counts.indices], dtype=np.int32))
        counts.vocabulary.write_ipc(vocabulary, compression="lz4")
        storage.write_bytes(self.part.path(self._ending("tokens.npy")), tokens.getvalue())
        storage.write_bytes(self.part.path(self._ending("vocabulary.arrow")), vocabulary.getvalue())
