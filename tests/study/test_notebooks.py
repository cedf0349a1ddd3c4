import json

import pandas as pd
import pytest

import tweetlab as tl
from tweetlab.base.bundled import NOTEBOOKS


def shown(source, capsys):
    """What the two notebooks print when their cells run here, without a kernel."""
    for name in "compare", "coordination":
        scope = {}
        for cell in json.loads((NOTEBOOKS / f"{name}.ipynb").read_text())["cells"]:
            if cell["cell_type"] == "code":
                exec("".join(cell["source"]), scope)
                scope["source"] = [source]
    return capsys.readouterr().out


def test_the_sample_s_planted_stories_are_told(capsys):
    text = shown(tl.SAMPLE, capsys)
    assert "From 14:00 to 17:00 on 16 January, **#flood** surged" in text
    assert "**5 accounts** in 1 group repeatedly posted nearly the same text" in text
    assert "separate audiences" not in text and "Skipped" not in text


def test_the_election_s_stories_are_told(shared, capsys):
    text = shown(shared / "posts/nltk/tweets.20150430-223406.json.gz", capsys)
    for story in (
        "one post by **@NicolaSturgeon**",
        "**#asknigelfarage** surged",
        "one around @UKIP and @Nigel_Farage",
    ):
        assert story in text


@pytest.mark.parametrize(
    "table",
    [
        {"text": ["only some words", "#a", "#b 😂"]},
        {"text": ["..."], "author": ["ann"], "created_at": ["2020-01-01 10:00"]},
        {
            "text": ["the"] * 9,
            "author": ["ann"] * 9,
            "created_at": [f"2020-0{i + 1}-01 10:00" for i in range(9)],
        },
    ],
)
def test_what_the_posts_cannot_support_is_skipped_with_a_reason(table, capsys):
    assert "*Skipped.* No post has two hashtags." in shown(pd.DataFrame(table), capsys)
