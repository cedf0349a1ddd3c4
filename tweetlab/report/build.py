"""Run the report's notebooks on some posts, and gather what they give into one folder."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tweetlab.base.arguments import Place
from tweetlab.base.bundled import NOTEBOOKS
from tweetlab.base.errors import TweetlabError
from tweetlab.base.output import OutputFolder
from tweetlab.base.progress import progress_bar
from tweetlab.cache.periods import time_span
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import load, parts_of
from tweetlab.report import manifest
from tweetlab.report.index import index_page, single_page
from tweetlab.report.kernel import Runner
from tweetlab.sharing.pseudonyms import key_path
from tweetlab.sharing.spreadsheets import csv_bytes
from tweetlab.text.rules import as_tags

if TYPE_CHECKING:
    from nbformat import NotebookNode

    from tweetlab.report.export import Export

_FILTERS = ("since", "until", "tz", "lang", "reposts")


def build_report(
    run: Runner,
    out: Place,
    parameters: dict[str, Any],
    parts: Sequence[str],
    choices: dict[str, list[str]],
    key_file: Place | None,
) -> Path:
    """`parameters` go to each notebook of `parts`. `choices` are the command's other options."""
    folder, hidden = OutputFolder(out, "report"), parameters["pseudonymize"]
    folder.check(["index.md", *(f"{part}.{kind}" for part in parts for kind in ("ipynb", "py", "md"))])
    if hidden and any((copies := Path(folder.path, ".ipynb_checkpoints")).glob("*")):
        raise TweetlabError(f"{copies} has Jupyter's copies of earlier notebooks. Delete it first.")
    key = key_path(key_file, outside=folder.path if hidden else None)
    parameters = parameters | {"tags": as_tags(parameters["tags"]) or None}

    # A thread does what it can while this process would only wait for the kernel.
    with ThreadPoolExecutor(1) as aside:
        corpus = load(parameters["source"], scheduler=parameters["scheduler"])
        folder.check_apart_from(parts_of(corpus).audit.files_with_posts)
        _require_posts(corpus, {name: parameters[name] for name in _FILTERS})
        inputs = aside.submit(manifest.describe_inputs, list(parts_of(corpus).audit.receipts))
        audit = parts_of(corpus.pseudonymized(key) if hidden else corpus).audit
        exports = _run_parts(parts, parameters, run, aside)
    options = parameters | choices | ({"source": [manifest.HIDDEN_SOURCE]} if hidden else {})
    record = manifest.record(options, dict(zip(audit.receipts, inputs.result(), strict=True)))
    files = {name: content for export in exports for name, content in export.files.items()}
    files["tables/audit.csv"] = csv_bytes(audit.files)
    files["manifest.json"] = json.dumps(record, indent=1).encode() + b"\n"
    files["index.md"] = index_page(exports, audit, record).encode()
    files["report.html"] = single_page(files, ["index", *parts]).encode()
    folder.write(files)
    return Path(folder.path, "index.md")


def _run_parts(
    parts: Sequence[str], parameters: Mapping[str, Any], run: Runner, aside: Executor
) -> list["Export"]:
    pending = []
    with progress_bar("Running notebooks", len(parts), "notebook") as bar:
        for part in parts:
            pending.append(
                aside.submit(_export, run(NOTEBOOKS / f"{part}.ipynb", parameters), part, parameters)
            )
            bar.update()
    return [export.result() for export in pending]


def _export(notebook: "NotebookNode", part: str, parameters: Mapping[str, Any]) -> "Export":
    from tweetlab.report.export import export_notebook, hide_source  # nbconvert loads while notebooks run

    if parameters["pseudonymize"]:
        hide_source(notebook, {**parameters, "source": manifest.HIDDEN_SOURCE})
    return export_notebook(notebook, part)


def _require_posts(corpus: Corpus, filters: dict[str, Any]) -> None:
    if not len(corpus.filter(**filters)):
        span = time_span(parts, strays=True) if (parts := parts_of(corpus)).has("created_at") else None
        when = f", from {span[0]:%Y-%m-%d %H:%M} to {span[1]:%Y-%m-%d %H:%M} UTC" if span else ""
        raise TweetlabError(f"The filters leave no posts. The source has {len(corpus):,}{when}.")
