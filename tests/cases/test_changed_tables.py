"""A tool's table, after a user has had it in pandas or a spreadsheet."""

import io
import re
import warnings
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tweetlab as tl

FILES = Path(__file__).with_name("files")
TABLES = sorted(path.name for path in FILES.glob("*.csv"))
COMPARED = ["id", "created_at", "author", "author_id", "text", "lang", "kind", "likes", "reposts"]
COMPARED += ["reply_to_id", "original_id"]


def values(corpus):
    posts = corpus.posts()[COMPARED]
    return posts.astype(object).where(posts.notna(), None).to_dict("list")


@cache
def known(name):
    data = (FILES / name).read_bytes()
    text = data.decode("utf-8" if "\ufffd" not in data.decode(errors="replace") else "cp1252")
    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False, header=int("nodexl" in name))
    corpus = tl.load(FILES / name)
    return table, values(corpus), corpus.audit["note"][0]


SAVES = {
    "semicolons": lambda table, path: table.to_csv(path, sep=";", index=False, encoding="utf-8-sig"),
    "utf-16 tabs": lambda table, path: table.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "upper case": lambda table, path: table.rename(columns=str.upper).to_csv(path, index=False),
    "as R names them": lambda table, path: table.rename(columns=lambda n: re.sub(r"\W", ".", n)).to_csv(path),
    "a title": lambda table, path: path.write_text("My posts\n\n" + table.to_csv(index=False) + "\n\n"),
    "parquet": lambda table, path: table.to_parquet(path),
    "json": lambda table, path: table.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("save", SAVES)
def test_each_layout_reads_alike_however_it_is_saved(tmp_path, save):
    for name in TABLES:
        table, expected, _ = known(name)
        SAVES[save](table, tmp_path / name)
        assert values(tl.load(tmp_path / name)) == expected, name


@settings(max_examples=120, deadline=None)
@given(st.sampled_from(TABLES), st.data())
def test_lost_columns_change_no_value_that_the_audit_does_not_name(name, data):
    table, expected, before = known(name)
    order = data.draw(st.permutations(list(table)))
    lost = data.draw(st.lists(st.sampled_from(order), max_size=3, unique=True))
    renamed = {one: f"field {place}" for place, one in enumerate(lost) if data.draw(st.booleans())}
    changed = table[order].drop(columns=[one for one in lost if one not in renamed]).rename(columns=renamed)
    try:
        with warnings.catch_warnings(action="ignore"):
            corpus = tl.load(changed)
    except tl.TweetlabError as error:
        assert lost and re.search(r"columns=|dayfirst=", str(error))
        return
    found, note = values(corpus), corpus.audit["note"][0]

    def said(note, column):
        return re.findall(rf"(?:^|; )({column} from [^;]*)", note)

    missing = "".join(re.findall(r"no column for [^(]*", note))
    for column in COMPARED:
        if found[column] != expected[column]:
            assert lost, column
            # Ids decide which rows are one post, and a repost has another text and no likes.
            causes = [column, "id", "kind", *(["author"] if column == "author_id" else [])]
            is_named = any(said(note, one) != said(before, one) for one in causes)
            assert is_named or re.search(rf"\b{column}\b", missing), (column, lost, note)
