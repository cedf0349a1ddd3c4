"""A folder to deposit or send: id lists and aggregates, or a pseudonymised table."""

import os
import re
import tempfile
from pathlib import Path

import polars as pl

from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.pseudonym_key import key_path
from tweetlab.corpus.spreadsheets import csv_bytes
from tweetlab.errors import TweetlabError
from tweetlab.output_folder import OutputFolder
from tweetlab.sharing.aggregates import aggregates

_X_ID_LIMIT = 1_500_000
_ABOUT_IDS = """`ids/` lists the posts by id, a file for each platform. Fetch them again from there, so that
deleted posts stay deleted. An id leads to its post, and so still identifies the author."""
_ABOUT_TABLE = """`posts.csv` has the posts with keyed pseudonyms in place of accounts and post ids. It is not
anonymous: a search for a post's text finds its author. Check the platform's terms before passing it on."""


def share(
    corpus: Corpus,
    folder: str | os.PathLike[str],
    table: bool,
    least: int,
    key_file: str | os.PathLike[str] | None,
) -> Path:
    if type(least) is not int or least < 1:
        raise TweetlabError(f"least={least!r} is not a whole number of accounts, from 1.")
    output = OutputFolder(folder, "share")
    output.check(["README.md"])
    output.check_apart_from(corpus.account.files_with_posts)
    with tempfile.TemporaryDirectory() as drafts:
        if table:
            corpus = corpus.pseudonymized(key_path(key_file, outside=output.path))
            corpus.export(posts := Path(drafts, "posts.csv"))
            files: dict[str, bytes | Path] = {"posts.csv": posts}
            notes = [_ABOUT_TABLE]
        else:
            files, notes = _id_lists(corpus, Path(drafts))
        counts = aggregates(corpus, least)
        files |= {f"aggregates/{name}.csv": csv_bytes(found.table) for name, found in counts.items()}
        left_out = ", ".join(f"{name} {found.suppressed:,}" for name, found in counts.items())
        notes.append(
            f"`aggregates/` has counts. Values used by fewer than {least} accounts are left out, so a missing"
            f" row is not a zero. Rows left out: {left_out}."
        )
        files["README.md"] = "\n\n".join([f"# A corpus of {len(corpus):,} posts", *notes]).encode() + b"\n"
        output.write(files)
    return output.path


def _id_lists(corpus: Corpus, drafts: Path) -> tuple[dict[str, bytes | Path], list[str]]:
    files: dict[str, bytes | Path] = {}
    listed = from_x = 0
    # Only an id of a known shape is listed: a table's own "id" could be anything.
    is_id = pl.col("id").str.contains(r"^(?:\d+|(?:at|https?)://\S+)$")
    for posts in corpus.frames(["platform", "id"]):
        for (platform,), ids in (
            posts.drop_nulls().filter(is_id).partition_by("platform", as_dict=True).items()
        ):
            name = re.sub(r"\W+", "-", platform)[:40] + ".txt"
            files[f"ids/{name}"] = drafts / name
            with (drafts / name).open("a", encoding="utf-8") as file:
                file.write(ids["id"].str.join("\n").item() + "\n")
            listed, from_x = listed + len(ids), from_x + len(ids) * (platform == "twitter")
    notes = [_ABOUT_IDS]
    if unlisted := len(corpus) - listed:
        notes.append(f"Posts without an exact id from a known platform, and so not listed: {unlisted:,}.")
    if from_x > _X_ID_LIMIT:
        notes.append(f"X's terms allow one recipient {_X_ID_LIMIT:,} ids in 30 days. This has {from_x:,}.")
    return files, notes
