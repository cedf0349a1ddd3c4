"""A copy of a corpus in which no account is named, so that nothing made from it names one either."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from tweetlab import parallel, storage
from tweetlab.corpus import cache
from tweetlab.corpus.audit import Audit
from tweetlab.corpus.catalog import Catalog, Receipt
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.part import Part
from tweetlab.corpus.part_writer import write_part
from tweetlab.readers.schema import SCHEMA
from tweetlab.text.masking import Masker

_AUTHORS = ["author_id", "author", "original_author_id", "original_author"]
_ACCOUNTS = [*_AUTHORS, "reply_to_author_id", "reply_to_author"]
_POSTS = ["id", "original_id", "reply_to_id"]
_POOL_ROWS = 200_000


def pseudonymized(corpus: Corpus, key: bytes) -> Corpus:
    # Authors outside the filters may be named in the posts inside them.
    unfiltered = replace(corpus, parts=[replace(part, conditions=()) for part in corpus.parts])
    known = unfiltered.reduce(_names, _all_names, _AUTHORS).sort()
    ingredients = key + Path(__file__).read_bytes() + known.str.join("\n").item().encode()
    work = partial(_mask_part, key, known, hashlib.sha256(ingredients).hexdigest())
    rows = sum(part.stored.rows for part in corpus.parts)
    parts = list(
        parallel.run(work, corpus.parts, "processes" if rows > _POOL_ROWS else "here", corpus.scheduler)
    )
    Catalog(parts[0].root).touch(part.stored.name for part in parts)
    return replace(corpus, parts=parts, account=_nameless(corpus.account), memo={})


def _names(posts: pl.DataFrame) -> pl.Series:
    """With "ann" for "ann@host.example" and "ann.bsky.social", since people use it elsewhere too."""
    names = _all_names(*posts)
    return _all_names(names, names.str.replace_all(r"^@|\b@.+|\.bsky\.social$", ""))


def _all_names(*columns: pl.Series) -> pl.Series:
    return pl.concat([column.alias("name") for column in columns]).drop_nulls().str.to_lowercase().unique()


def _mask_part(key: bytes, known: pl.Series, version: str, part: Part) -> Part:
    stored = msgspec.structs.replace(part.stored, name=f"{cache.digest(part.stored.name, version)}-0")
    masked = Part(part.root, stored, np.packbits(part.mask()).tobytes())
    if not storage.find(masked.path()):
        posts = part.scan().select(*SCHEMA, "_file").collect()
        write_part(_mask(posts, key, known), part.root, stored.name)
    return masked


def _mask(posts: pl.DataFrame, key: bytes, known: pl.Series) -> pl.DataFrame:
    masker = Masker(key, frozenset(known))

    def each(change: Callable[[str], str], *names: str) -> list[pl.Expr]:
        values = pl.concat(
            [posts[name].explode() if posts[name].dtype == pl.List else posts[name] for name in names]
        )
        old = values.drop_nulls().unique()
        new = pl.Series([change(value) for value in old], dtype=pl.String)
        if posts[names[0]].dtype == pl.List:
            return [pl.col(names).list.eval(pl.element().replace(old, new))]
        return [pl.col(names).replace(old, new)]

    return posts.with_columns(
        *each(masker.account, *_ACCOUNTS),
        *each(masker.post, *_POSTS),
        *each(masker.text, "text"),
        *each(masker.link, "urls"),
        *each(lambda mention: "@" + masker.account(mention), "mentions"),
    )


def _nameless(audit: Audit) -> Audit:
    """Files are often named after an account, and a reject or a format's own columns may quote one."""
    receipts = {
        f"file {number}": Receipt(
            msgspec.structs.replace(receipt.tally, rejects=[], notes=[], authors=[]),
            columns=[name for name in receipt.columns if name in SCHEMA],
        )
        for number, receipt in enumerate(audit.receipts.values(), 1)
    }
    return Audit(receipts, audit.losses)
