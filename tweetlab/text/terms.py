"""Tokenising many posts at once. Each distinct text, chunk and word is worked on once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tweetlab.base.arrays import Integers, Rows, distinct, distinct_pairs
from tweetlab.text.chunks import plain_kind, plain_token, split_chunks
from tweetlab.text.languages import DOTLESS_I
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class TermCounts:
    """The tokens of some posts. Post `i` holds the columns `indices[indptr[i]:indptr[i + 1]]`.

    Those are in text order, one for each token, so a column repeats where a word does. Both arrays are int32.
    `vocabulary` has a row for each column: a distinct pair of `term` and unstemmed `word`.
    """

    indptr: Integers
    indices: Integers
    vocabulary: pl.DataFrame

    @cached_property
    def matrix(self) -> csr_array:
        """Posts x columns. Entries are ones, unsorted and repeated; `sum_duplicates()` merges them."""
        from scipy.sparse import csr_array

        arrays = np.ones(len(self.indices), np.int32), self.indices.copy(), self.indptr.copy()
        return csr_array(arrays, shape=(len(self.indptr) - 1, self.vocabulary.height))


def count_terms(texts: pl.Series, langs: pl.Series, tokenizer: Tokenizer) -> TermCounts:
    """The same terms as `tokenizer(text, lang)` gives for each post. A null text has none.

    >>> counts = count_terms(pl.Series(["Tories, tories!", "the Tory"]), pl.Series(["en", None]), Tokenizer())
    >>> counts.vocabulary.rows(), counts.matrix.toarray().tolist()
    ([('tori', 'tories'), ('tori', 'tory')], [[2, 0], [0, 1]])
    """
    posts, vocabulary = _tokenize(texts, langs, tokenizer, keep_stop_words=False)
    return TermCounts(posts.offsets, posts.values, vocabulary)


def token_lists(texts: pl.Series, langs: pl.Series, tokenizer: Tokenizer) -> pl.Series:
    """Each post's terms as a list, in text order.

    >>> token_lists(pl.Series(["Rain in Spain", None]), pl.Series(["en", "en"]), Tokenizer()).to_list()
    [['rain', 'spain'], []]
    """
    posts, vocabulary = _tokenize(texts, langs, tokenizer, keep_stop_words=False)
    return posts.to_lists(vocabulary["term"]).alias("terms")


def token_table(texts: pl.Series, langs: pl.Series, tokenizer: Tokenizer) -> pl.DataFrame:
    """A row for each token in text order: `post` (its row in `texts`), `term` (null for a stop word), `word`.

    >>> token_table(pl.Series(["The Tories"]), pl.Series(["en"]), Tokenizer()).rows()
    [(0, None, 'the'), (0, 'tori', 'tories')]
    """
    posts, vocabulary = _tokenize(texts, langs, tokenizer, keep_stop_words=True)
    post = pl.Series("post", np.repeat(np.arange(len(texts), dtype=np.uint32), posts.lengths))
    return vocabulary.with_columns(pl.col("term").replace("", None))[posts.values].insert_column(0, post)


def _tokenize(
    texts: pl.Series, langs: pl.Series, tokenizer: Tokenizer, keep_stop_words: bool
) -> tuple[Rows, pl.DataFrame]:
    """Each post as a row of places in a vocabulary, and that vocabulary."""
    codes, code_of_post = distinct(langs.cast(pl.String).fill_null(""))
    languages, language_of_code = distinct(
        pl.Series([tokenizer.language_of(c) for c in codes], dtype=pl.String)
    )
    unique_texts, text_of_post = distinct(texts.cast(pl.String).fill_null(""))

    # A document is a text in a language, and a unit is a chunk in a language.
    text, language, document_of_post = distinct_pairs(text_of_post, language_of_code[code_of_post])
    chunks, documents = split_chunks(unique_texts.gather(text))
    chunk, language, unit_of_chunk = _units(documents, language, len(chunks))
    units = pl.DataFrame({"chunk": chunks.gather(chunk), "language": languages.gather(language)})

    tokens = _with_terms(_words(units, tokenizer), tokenizer)
    if not keep_stop_words:
        tokens = tokens.filter(pl.col("term") != "")
    (terms, term_of_token), (words, word_of_token) = distinct(tokens["term"]), distinct(tokens["word"])
    term, word, column_of_token = distinct_pairs(term_of_token, word_of_token)
    unit_columns = Rows.of_lengths(np.bincount(tokens["unit"], minlength=units.height), column_of_token)
    posts = Rows(documents.offsets, unit_of_chunk).expand(unit_columns)
    if len(text) < len(texts):
        posts = posts.take(document_of_post)
    return posts, pl.DataFrame({"term": terms.gather(term), "word": words.gather(word)})


def _units(documents: Rows, languages: Integers, chunks: int) -> tuple[Integers, Integers, Integers]:
    """The distinct pairs of a chunk and its document's language, and each chunk's place among them."""
    if not languages.any():  # there is only one
        return np.arange(chunks), np.zeros(chunks, int), documents.values
    return distinct_pairs(documents.values, np.repeat(languages, documents.lengths))


def _words(units: pl.DataFrame, tokenizer: Tokenizer) -> pl.DataFrame:
    """A row for each token of each unit, in order: unit, language, kind, word."""
    chunk, token = pl.col("chunk"), pl.col("token")
    has_dotless_i = pl.col("language").is_in(DOTLESS_I) & chunk.str.contains("I", literal=True)
    units = units.with_row_index("unit").with_columns(token=pl.when(~has_dotless_i).then(plain_token(chunk)))
    plain = units.drop_nulls("token").select("unit", "language", kind=plain_kind(token), word=token)
    plain = plain.with_columns(
        word=pl.when(kind="url").then("word").otherwise(pl.col("word").str.to_lowercase())
    )
    others = [
        (unit, language, kind, word)
        for unit, text, language in units.filter(token.is_null()).drop("token").iter_rows()
        for kind, word in tokenizer.words(text, language)
    ]
    return pl.concat([plain, pl.DataFrame(others, plain.schema, orient="row")]).sort(
        "unit", maintain_order=True
    )


def _with_terms(tokens: pl.DataFrame, tokenizer: Tokenizer) -> pl.DataFrame:
    """The tokens with their terms, "" for a stop word."""
    groups = tokens.with_row_index().group_by("kind", "language").agg("index", "word")
    terms: list[str] = []
    for kind, language, words in groups.drop("index").iter_rows():
        terms += tokenizer.terms(words, kind, language)
    order = np.argsort(groups["index"].explode().to_numpy())
    return tokens.with_columns(term=pl.Series(terms, dtype=pl.String).gather(order))
