import warnings

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

import tweetlab as tl
from tweetlab.base import markdown
from tweetlab.report.index import single_page

PIECES = [
    *"\\`*_{}[]()<>#+-=.!|~$&:;\"'a1é \n",
    "www.a.com",
    "http://a.b/c_d_",
    "&amp;",
    "<b>",
    "123. ",
    "1) ",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)
RENDERERS = [MarkdownIt("commonmark").enable(["table", "strikethrough"]).render]
RENDERERS += [lambda text: single_page({"a.md": text.encode()}, ["a"])]


@pytest.mark.parametrize("render", RENDERERS)
@given(st.lists(TEXTS, min_size=1, max_size=8))
def test_text_stays_text(render, texts):
    lines = [" ".join(text.split()) for text in texts]
    cells = html.fromstring(render(markdown.table(pd.DataFrame({"text": texts})))).xpath("//td")
    assert [(cell.text, len(cell)) for cell in cells] == [(line, 0) for line in lines]
    paragraphs = html.fromstring(render("\n\n".join(map(markdown.escape, texts)))).xpath("//p")
    assert [(paragraph.text, len(paragraph)) for paragraph in paragraphs] == [(line, 0) for line in lines]


def test_no_label_is_an_empty_box():
    labels = [
        "😂",
        "🥶",
        "👩‍🚒",
        "🇳🇴",
        "1️⃣",
        "#東京",
        "नदी",
        "ฝน",
        "مطر",
        "한국",
        "$a^$",
        "\ue000",
        "a\x07\u202eb",
        "𓀀",
    ]
    plot = tl.plot_top(pd.DataFrame({"value": labels, "count": range(len(labels))}), title="雨 🥶 $x^$")
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing glyph
        plot.render()
    shown = [label.get_text() for label in plot.axes[0].get_yticklabels()]
    assert shown[:4] == [
        "😂 (face with tears of joy)",
        "(cold face)",
        "(woman firefighter)",
        "(flag: Norway)",
    ]
    assert len(set(shown)) == len(labels) and "$a^$" in shown


def test_bars_show_the_table():
    counts = tl.word_counts(tl.load(tl.SAMPLE), "rain,snow")
    (axes,) = tl.plot_top(counts, n=3, tag="SNOW").axes
    expected = counts[counts["tag"] == "#snow"].head(3)
    assert [bar.get_width() for bar in axes.patches] == expected["count"].tolist()
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("Word", "Uses")


def test_empty_results_still_plot():
    nothing = tl.load(tl.SAMPLE).filter(tags="absent")
    plots = [
        tl.plot_top(table) for table in (tl.word_counts(nothing), tl.top_authors(nothing), tl.top(nothing))
    ]
    for plot in [*plots, tl.plot_timeline(tl.timeline(nothing))]:
        assert plot.render().startswith(b"\x89PNG") and not plot.axes[0].axison
