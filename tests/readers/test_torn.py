"""What is whole in a torn page or zip is kept."""

import json

import pytest

from tests.readers.samples import counts, lines, page, read, v1, v2, zipped

POSTS = [v2(n, f"Rain {n}") for n in range(3)]
USERS = [{"id": POSTS[0]["author_id"], "username": "ann"}]
PAGE = {"data": POSTS, "includes": {"users": USERS, "tweets": [v2(8, "Context"), v2(9, "More context")]}}


@pytest.mark.parametrize("after", [b"", b"\n" + lines(page(v2(5, "Next")))])
def test_a_page_torn_anywhere_keeps_the_posts_before_the_tear(after):
    whole = json.dumps(PAGE)
    for end in range(9, len(whole), 7):
        batch = read(whole[:end].encode() + after)
        kept = [post["text"] for post in POSTS if json.dumps(post) in whole[:end]]
        assert batch.posts()["text"].to_list() == kept + ["Next"] * bool(after)
        assert batch.tally.rejected == 1


@pytest.mark.parametrize("indent", [None, 2])
def test_a_page_torn_in_its_context_keeps_the_authors(indent):
    whole = json.dumps(PAGE, indent=indent)
    assert read(whole[: whole.index("More context")].encode()).posts()["author"].to_list() == ["ann"] * 3


def test_a_zip_without_its_index_keeps_every_member():
    whole = zipped({"a": lines(v1(0)), ".hidden": b"junk", "b": lines(v1(1))})
    batch = read(whole[:-30])
    assert counts(batch) == (2, 0, 1) and "cut short" in batch.tally.notes[0].text


def test_a_zip_cut_inside_a_member_keeps_the_lines_before_the_cut():
    texts = [f"Post {n**9}" for n in range(2_000)]
    whole = zipped({"a": lines(*(v1(n, text) for n, text in enumerate(texts)))})
    batch = read(whole[: len(whole) // 2])
    kept = batch.posts()["text"].to_list()
    assert len(kept) > 800 and kept == texts[: len(kept)] and batch.tally.rejected == 1
