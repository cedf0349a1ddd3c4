import csv
import hashlib
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import nbformat
import pytest
from lxml import html

import tweetlab as tl
from tests.samples import tweet, write_lines
from tweetlab.base.bundled import NOTEBOOKS
from tweetlab.cli.main import main
from tweetlab.report.writing import PARTS


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    assert (
        main(["report", tl.SAMPLE, "--out", str(out), "--until", "2024-01-17", "--figures", "svg,pdf"]) == 0
    )
    return out


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_the_numbers_are_right(report):
    tweets = tl.load(tl.SAMPLE).posts().query("created_at < '2024-01-17 00:00Z'")
    handle, posts = Counter(tweets["author"]).most_common(1)[0]
    assert rows(report / "tables/authors-most-active-accounts.csv")[0]["posts"] == str(posts)
    index = (report / "index.md").read_text()
    assert f"**{len(tweets):,} posts**" in index and f"**@{handle}**, with {posts} posts" in index
    snow = sum("#snow" in text.lower() for text in tweets["text"])
    first = rows(report / "tables/words-commonest-words-in-posts-tagged-snow.csv")[0]
    assert (first["word"], first["count"]) == ("#snow", str(snow))


def test_pages_are_clean_and_their_links_work(report):
    for page in ["index", *PARTS]:
        text = (report / f"{page}.md").read_text()
        assert not re.search(r"import tweetlab|Warning|it/s|<Figure|<div|Skipped", text)
        assert all((report / target).is_file() for target in re.findall(r"[^\\]\]\((.+?)\)", text))
    for figure in (report / "figures").glob("*.png"):
        assert figure.read_bytes().startswith(b"\x89PNG")
        assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert "<svg" in figure.with_suffix(".svg").read_text()
        assert rows(report / "tables" / f"{figure.stem}.csv")


def test_the_html_file_needs_nothing_else(report):
    page = html.parse(report / "report.html")
    assert len(page.xpath("//img")) > len(list((report / "figures").glob("*.png"))) > 4
    assert all(target.startswith(("data:", "#")) for target in page.xpath("//@src | //@href"))


def test_jupyter_is_told_that_text_holds_no_formulas(report):
    outputs = [
        out for cell in nbformat.read(report / "words.ipynb", 4).cells for out in cell.get("outputs", [])
    ]
    texts = [out.data for out in outputs if "text/markdown" in out.get("data", {})]
    assert texts and all("mathjax_ignore" in data["text/html"] for data in texts)


def test_the_exported_script_draws_the_report_s_figures(report, monkeypatch):
    drawn, render = [], tl.Plot.render
    monkeypatch.setattr(tl.Plot, "render", lambda *given: drawn.append(render(*given)) or drawn[-1])
    runpy.run_path(str(report / "authors.py"))
    assert len(drawn) == 2 and set(drawn) == {
        path.read_bytes() for path in report.glob("figures/authors-*.png")
    }


def test_the_manifest_makes_the_same_report(report, tmp_path, monkeypatch):
    manifest = json.loads((report / "manifest.json").read_text())
    for entry in manifest["inputs"]:
        assert entry["sha256"] == hashlib.sha256(Path(entry["file"]).read_bytes()).hexdigest()
    monkeypatch.chdir(tmp_path)
    assert main([*shlex.split(manifest["command"])[1:], "--only", "words"]) == 0
    for file in [report / "words.md", *report.glob("*/words-*")]:
        assert (tmp_path / "report" / file.relative_to(report)).read_bytes() == file.read_bytes()


def test_a_rerun_inside_the_source_replaces_only_its_own_files(tmp_path):
    write_lines(tmp_path / "a.jsonl", [tweet(1, "wet #rain"), tweet(2, "cold #snow")])
    out = tmp_path / "{out}"
    tl.write_report(tmp_path, out, tags="rain", only="words")
    (out / "figures" / "mine.png").write_text("mine")
    tl.write_report(tmp_path, out, tags="snow", only="words")
    assert sorted(path.stem[-4:] for path in out.glob("figures/*")) == ["mine", "osts", "snow"]
    assert [row["posts"] for row in rows(out / "tables/audit.csv")] == ["2", "0"]
    write_lines(out / "raw" / "b.jsonl", [tweet(3)])
    assert sorted(tl.load(tmp_path).posts()["id"]) == ["1", "2", "3"]
    (out / "words.md").write_text("my notes")
    with pytest.raises(tl.TweetlabError, match="words.md is your own, or has been edited"):
        tl.write_report(tmp_path, out)
    assert (out / "words.md").read_text() == "my notes"


def test_hostile_text_without_authors_or_times(tmp_path):
    texts = [
        f"<script>alert({n})</script> ![x](http://evil.example/{n}) | $a$ =cmd @bo #雨 🥶" for n in range(9)
    ]
    write_lines(tmp_path / "<i>*a*.jsonl", [{"id_str": str(n + 1), "text": t} for n, t in enumerate(texts)])
    out = tl.write_report(tmp_path, tmp_path / "out").parent
    page = html.parse(out / "report.html")
    assert not page.xpath("//script | //i | //*[contains(@src, 'evil') or contains(@href, 'evil')]")
    assert texts[0] in page.getroot().text_content() and "<i>*a*.jsonl" in page.getroot().text_content()
    assert "*Skipped.* This needs the column author" in (out / "authors.md").read_text()
    assert "'@bo" in [row["word"] for row in rows(out / "tables/words-commonest-words-in-all-posts.csv")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "was not found"),
        ([tl.SAMPLE, "--since", "2030"], "The filters leave no posts. The source has 2,980, from 2024-01-15"),
        ([tl.SAMPLE, "--until", "03/04/2024"], "could be"),
        ([tl.SAMPLE, "--only", "verbs"], "is not one of: words"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(tmp_path, capsys, arguments, cause):
    assert main(["report", *arguments, "--out", str(tmp_path / "out")]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        (
            ["-p", "tags", "rain,snow", "-p", "until", "2020-01-02"],
            "**#rain** is on 1 post and **#snow** is on 0",
        ),
        (
            ["-y", "{tags: [rain, 2015], since: 2020-01-02}"],
            "**#rain** is on 0 posts and **#2015** is on 1 post",
        ),
        (["-p", "tags", "2015", "-p", "reposts", "false"], "**#2015** is on 1 post."),
    ],
)
def test_plain_papermill(tmp_path, parameters, expected):
    numeric = tweet(
        2, "#snow #2015", second=90_000, entities={"hashtags": [{"text": "snow"}, {"text": "2015"}]}
    )
    source = write_lines(tmp_path / "a.jsonl", [tweet(1, "#rain"), numeric])
    assert main(["notebooks", str(tmp_path)]) == 0
    papermill = shutil.which("papermill", path=Path(sys.executable).parent)
    command = [
        papermill,
        tmp_path / "words.ipynb",
        tmp_path / "ran.ipynb",
        "-p",
        "source",
        source,
        *parameters,
    ]
    subprocess.run(command, check=True, capture_output=True)
    assert main(["export", str(tmp_path / "ran.ipynb"), "--out", str(tmp_path / "out")]) == 0
    assert expected in (tmp_path / "out/ran.md").read_text()


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_are_stored_clean_with_parameters(path):
    cells = nbformat.read(path, 4).cells
    assert sum("parameters" in cell.metadata.get("tags", []) for cell in cells) == 1
    assert not any(cell.get("outputs") for cell in cells)


def test_exporting_a_notebook_called_report_leaves_the_report(tmp_path):
    index = tl.write_report(tl.SAMPLE, tmp_path / "out", only="authors")
    notebook = shutil.copy(index.with_name("authors.ipynb"), tmp_path / "report.ipynb")
    assert main(["export", str(notebook), "--out", str(index.parent)]) == 0
    assert index.with_name("report.md").exists() and index.exists()
