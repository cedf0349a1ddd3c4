"""Which of a corpus's posts become rows, and whose they are."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from tweetlab import parallel
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.part import Part
from tweetlab.corpus.part_terms import PartTerms
from tweetlab.features.labels import Labelling
from tweetlab.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Selection:
    parts: list[Part]  # each with only its kept posts
    runs: pl.DataFrame  # _file, part, len: how many posts are kept from each file in each part
    users: pl.Series
    no_labels: pl.DataFrame  # empty, with the type that fits every part's labels
    dropped: Counter[str]

    def __add__(self, other: "Selection") -> "Selection":
        return Selection(
            self.parts + other.parts,
            pl.concat([self.runs, other.runs.with_columns(pl.col("part") + len(self.parts))]),
            pl.concat([self.users, other.users]).unique(),
            pl.concat([self.no_labels, other.no_labels], how="vertical_relaxed"),
            self.dropped + other.dropped,
        )


def select(corpus: Corpus, labelling: Labelling, tokenizer: Tokenizer) -> Selection:
    """Runs come in the order of `corpus.posts()`, and users in sorted order."""
    work = partial(_select_part, labelling, tokenizer)
    found = parallel.reduce(work, Selection.__add__, corpus.parts, scheduler=corpus.scheduler)
    users, dropped = found.users, found.dropped
    if not any(part.conditions for part in corpus.parts):  # no filter can be applied to what is not a post
        users = pl.concat([users, pl.Series(corpus.account.authors, dtype=pl.String)]).unique()
        dropped = dropped + Counter({"base64 body": _base64_bodies(corpus)})
    return replace(found, runs=found.runs.sort("_file", "part"), users=users.sort(), dropped=dropped)


def _base64_bodies(corpus: Corpus) -> int:
    """They are the only records that the LiveJournal reader skips."""
    tallies = (receipt.tally for receipt in corpus.account.receipts.values() if receipt.tally.formats)
    return sum(t.other for t in tallies if all(name.startswith("livejournal") for name in t.formats))


def _select_part(labelling: Labelling, tokenizer: Tokenizer, part: Part) -> Selection:
    mask = part.mask()
    part = _keeping(part, mask)
    posts = part.read(["_file", "author_id"]).hstack(labelling.read(part))
    # Only a post without tokens can be blank, so the texts seldom need to be read.
    if labelling.name and not PartTerms(part, tokenizer).tokens().lengths[mask].all():
        blank = part.scan().select(~pl.col("text").str.contains(r"\S")).collect().to_series().filter(mask)
        posts = posts.with_columns(reason=pl.when(blank).then(pl.lit("no text")).otherwise("reason"))
    kept = posts["reason"].is_null()
    mask[np.flatnonzero(mask)] = kept.to_numpy()
    return Selection(
        [_keeping(part, mask)],
        posts.filter(kept).group_by("_file").len().with_columns(part=0),
        posts["author_id"].drop_nulls().unique(),
        posts.select("label").clear(),
        Counter(dict(posts["reason"].drop_nulls().value_counts().iter_rows())),
    )


def _keeping(part: Part, mask: np.ndarray) -> Part:
    return replace(part, kept_bits=np.packbits(mask).tobytes(), conditions=())
