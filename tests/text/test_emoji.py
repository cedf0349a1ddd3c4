import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.text.strategies import texts
from tweetlab.text.emoji import emoji
from tweetlab.text.rules import scan
from tweetlab.text.tokenizer import Tokenizer

TONE = re.compile("[\U0001f3fb-\U0001f3ff]")


def find(posts):
    return pl.DataFrame({"x": posts}, {"x": pl.String}).select(emoji(pl.col("x"))).to_series().to_list()


@pytest.fixture(scope="module")
def listed(shared):
    """Unicode's list: each emoji, its status and its name."""
    text = (shared / "reference/emoji-test-17.0.txt").read_text("utf-8")
    lines = re.findall(r"^[0-9A-F ]+; (\S+) +# (\S+) E[\d.]+ (.*)$", text, re.MULTILINE)
    return [(glyph, status, name) for status, glyph, name in lines if status != "component"]


def test_every_listed_emoji_is_one_untoned_fully_qualified_emoji(listed):
    untoned = {name: g for g, status, name in listed if status == "fully-qualified" and not TONE.search(g)}
    assert len(listed) > 5000
    for (glyph, _, name), found in zip(listed, find([glyph for glyph, _, _ in listed]), strict=True):
        base = re.sub(r"[:,] [a-z-]+ skin tone|: person, person", "", name)
        base = base if base in untoned else base.replace(",", ":", 1)
        assert found == Tokenizer()(glyph) == [untoned[base]], name


def test_neighbours_do_not_merge(listed):
    glyphs = [glyph for glyph, _, _ in listed]
    each = [found for (found,) in find(glyphs)]
    assert find(["".join(glyphs)]) == [each] == [Tokenizer()("".join(glyphs))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("👩🏽‍🚒🇳🇴🇸🇪👍🏿#drill", "👩‍🚒 🇳🇴 🇸🇪 👍"),
        ("🫱🏻‍🫲🏿🤝🏽", "🤝 🤝"),
        ("❤ ❤️ ❤︎ ✌️🏿 ✌🏿️", "❤️ ❤️ ❤️ ✌️ ✌️"),
        ("1 #2 * 10️⃣ #⃣", "0️⃣ #️⃣"),
        ("🇦🇦🇺🇸 🇺 🏿 ★", "🇺🇸"),
        ("😂‍😂", "😂 😂"),
        (None, ""),
    ],
)
def test_emoji(text, expected):
    assert find([text]) == [expected.split()]


@given(st.lists(texts, max_size=40))
def test_the_tokenizer_finds_the_same(posts):
    assert find(posts) == [[form for kind, form in scan(post) if kind == "emoji"] for post in posts]
