"""The tokenizer: which tokens are kept, and the term that each counts as."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

from tweetlab.base.arguments import as_switch
from tweetlab.base.errors import TweetlabError
from tweetlab.text import languages
from tweetlab.text.rules import lower, normalize_tag, rejoined, text_words

VERSION = 2
"""Goes up whenever some text gets other tokens, so that stored features can say that theirs differ."""

_SHORT_CHUNK = 60  # longer ones seldom come twice


@dataclass(frozen=True)
class Tokenizer:
    """Splits a text into links, mentions, hashtags, cashtags, stemmed words, emoji and emoticons.

    `language` is a code or a name; None takes each post's own, and English where that is unknown.
    `stopwords` is True for the language's list, False for none, or your own words in place of the list.

    >>> Tokenizer()("The Tories aren’t winning :( #GE2015 https://t.co/AbC.")
    ['tori', 'win', ':(', '#ge2015', 'https://t.co/AbC']
    >>> Tokenizer()("Die Häuser", lang="de")
    ['haus']
    """

    language: str | None = None
    stem: bool = True
    stopwords: bool | Collection[str] = True
    emoticons: bool = True

    def __post_init__(self) -> None:
        for name in "stem", "emoticons":
            object.__setattr__(self, name, as_switch(name, getattr(self, name)))
        if self.language is not None:
            if not isinstance(self.language, str) or not languages.is_known(self.language):
                raise TweetlabError(
                    f"language={self.language!r} is not a language that tweetlab knows. Give None for each "
                    "post's own, a code such as 'de', or a name such as 'German'."
                )
            object.__setattr__(self, "language", languages.language_name(self.language))
        if isinstance(self.stopwords, str | Integral):
            try:
                object.__setattr__(self, "stopwords", as_switch("stopwords", self.stopwords))
            except TweetlabError:
                raise TweetlabError(
                    f"stopwords={self.stopwords!r} is one string. Give True, False or a list of words; "
                    "language= chooses among the built-in lists."
                ) from None
        if not isinstance(self.stopwords, bool):
            words = () if self.stopwords is None else self.stopwords
            object.__setattr__(self, "stopwords", frozenset(lower(str(word).strip()) for word in words))

    def __call__(self, text: str | None, lang: str | None = None) -> list[str]:
        """The terms of one text, in order. `lang` is the post's own language."""
        if text is None:
            return []
        if not isinstance(text, str):
            raise TweetlabError(f"A tokenizer takes one text as a str, not a {type(text).__name__}.")
        language = self.language_of(lang)
        terms: list[str] = []
        for chunk in rejoined(text).split():
            terms += (_remembered_terms if len(chunk) <= _SHORT_CHUNK else _chunk_terms)(
                self, chunk, language
            )
        return terms

    def settings(self) -> dict[str, Any]:
        """The settings as plain JSON values; `Tokenizer(**settings)` is the same tokenizer.

        >>> Tokenizer("de", stopwords={"RT"}).settings()
        {'language': 'german', 'stem': True, 'stopwords': ['rt'], 'emoticons': True}
        """
        stopwords = self.stopwords if isinstance(self.stopwords, bool) else sorted(self.stopwords)
        return {**vars(self), "stopwords": stopwords}

    def language_of(self, lang: str | None) -> str:
        """The name of the language in which a post marked `lang` is read."""
        return self.language or languages.language_name(lang)

    def words(self, text: str, language: str) -> list[tuple[str, str]]:
        """The kind and the word of each token in a text, stop words included."""
        words = text_words(text, language in languages.DOTLESS_I)
        return words if self.emoticons else [pair for pair in words if pair[0] != "emoticon"]

    def terms(self, words: list[str], kind: str, language: str) -> list[str]:
        """What each of some words of one kind counts as; "" for a stop word."""
        terms = words
        if kind == "hashtag":
            terms = [normalize_tag(word) for word in words]
        elif kind == "word" and self.stem:
            terms = languages.stem_words(words, language)
        if not isinstance(self.stopwords, bool):
            own = self.stopwords
            return ["" if w.lower() in own else term for w, term in zip(words, terms, strict=True)]
        if not self.stopwords or kind != "word":
            return terms
        stops = languages.stop_list(language)
        # The lists hold "i" and "m", "c" and "est", but not every contraction of them.
        return [
            "" if word in stops or ("'" in word and stops.issuperset(word.split("'"))) else term
            for word, term in zip(words, terms, strict=True)
        ]


def as_tokenizer(tokenizer: object) -> Tokenizer:
    """A user's `tokenizer=`, where None is the default one."""
    if not isinstance(tokenizer, Tokenizer | None):
        raise TweetlabError(f"tokenizer must be a tl.Tokenizer(...), not {tokenizer!r:.60}.")
    return tokenizer or Tokenizer()


def _chunk_terms(tokenizer: Tokenizer, chunk: str, language: str) -> list[str]:
    terms = (tokenizer.terms([word], kind, language)[0] for kind, word in tokenizer.words(chunk, language))
    return [term for term in terms if term]


_remembered_terms = lru_cache(maxsize=2**16)(_chunk_terms)
