"""A term in the posts that use it, with the text on either side."""

import re
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import polars as pl
import regex

from tweetlab.base.arguments import as_count, as_whole
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import to_pandas
from tweetlab.cache.tokens import Lexicon
from tweetlab.corpus.loading import Posts, as_corpus, parts_of
from tweetlab.text.rules import UNSPACED
from tweetlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

_ORDER = ["created_at", "id", "text"]
_LETTER = rf"[\w--[{UNSPACED}\ufe0f]]"  # of a script that parts its words with spaces


def keyword_in_context(
    corpus: Posts, term: str, n: int | None = 20, tokenizer: Tokenizer | None = None, *, width: int = 50
) -> "pd.DataFrame":
    """The first `n` uses of a word, tag or phrase: left, keyword, right, author, created_at, id.

    A word is found in all the forms that count as its term, and stop words are found too. A text that was
    reposted or copied is shown once. `width` is the most characters on each side.

    >>> import tweetlab as tl
    >>> lines = tl.keyword_in_context(tl.load(tl.SAMPLE), "sandbag", n=1, width=6)
    >>> lines[["keyword", "right"]].values.tolist()
    [['Sandbags', 'needed']]
    """
    if not isinstance(term, str) or not term.strip():
        raise TweetlabError(f"term={term!r} is not a word or a phrase.")
    width = as_whole("width", width)
    limit, corpus = as_count(n), as_corpus(corpus)
    lexicon = corpus.tokens(tokenizer).lexicon
    phrase = r"\s+".join(_any_form(word, lexicon) for word in term.split())
    posts = parts_of(corpus).reduce(
        partial(_first_uses, phrase, limit),
        lambda left, right: _earliest(pl.concat([left, right])).slice(0, limit),
        [*_ORDER, "author"],
    )
    pattern = _whole(phrase)
    lines = [
        (row, _tidy(text[: use.start()])[-width:], use[0], _tidy(text[use.end() :])[:width])
        for row, text in enumerate(posts["text"])
        for use in islice(pattern.finditer(text), limit)
    ]
    schema = {"row": pl.UInt32, **dict.fromkeys(["left", "keyword", "right"], pl.String)}
    table = pl.DataFrame(lines[:limit], schema, orient="row")
    return to_pandas(table.hstack(posts[table["row"]].select("author", "created_at", "id")).drop("row"))


def terms_of_word(word: str, lexicon: Lexicon) -> list[str]:
    """What a word counts as in these posts: one term, or one for each language that uses it."""
    spellings = [word, word.lower().replace("’", "'")]
    seen = lexicon.words.filter(pl.col("word").is_in(spellings))["term"].to_list()
    own = lexicon.tokenizer(word)
    return sorted({*seen, *(own if len(own) == 1 else [])})


def _any_form(word: str, lexicon: Lexicon) -> str:
    forms = {word, *lexicon.words.filter(pl.col("term").is_in(terms_of_word(word, lexicon)))["word"]}
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    return "(?:{})".format("|".join(re.sub("['’]", "['’]", re.escape(form)) for form in longest_first))


def _whole(phrase: str) -> regex.Pattern:
    """The phrase, where it is not a piece of a longer word, a tag, a mention or a link."""
    start = rf"(?:(?<!{_LETTER}|[#@$]|{_LETTER}['’])|(?!{_LETTER}))"
    end = rf"(?:(?!['’]?{_LETTER})|(?<!{_LETTER}))"
    return regex.compile(rf"{start}({phrase}){end}|https?://\S+(*SKIP)(*FAIL)", regex.I | regex.V1)


def _first_uses(phrase: str, limit: int | None, posts: pl.DataFrame) -> pl.DataFrame:
    likely, pattern = _earliest(posts.filter(pl.col("text").str.contains(f"(?i){phrase}"))), _whole(phrase)
    rows = (row for row, text in enumerate(likely["text"]) if pattern.search(text))
    return likely[pl.Series(list(islice(rows, limit)), dtype=pl.UInt32)]


def _earliest(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.sort(_ORDER, nulls_last=True).unique("text", keep="first", maintain_order=True)


def _tidy(text: str) -> str:
    return " ".join(text.split())
