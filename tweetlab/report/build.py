"""Run the report's notebooks on some posts, and gather what they give into one folder."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from tweetlab import storage
from tweetlab.analysis.timeline import time_span
from tweetlab.bundled import NOTEBOOKS
from tweetlab.corpus.arguments import (
    Moment,
    Names,
    as_count,
    as_moment,
    as_names,
    as_switch,
    as_tags,
    as_zone,
)
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import load
from tweetlab.corpus.spreadsheets import csv_bytes
from tweetlab.errors import TweetlabError, check_choice
from tweetlab.output_folder import OutputFolder
from tweetlab.progress import progress_bar
from tweetlab.report import manifest
from tweetlab.report.display import FIGURES_SETTING
from tweetlab.report.index import index_page
from tweetlab.report.kernel import shared_kernel

PARTS = ["words", "authors"]
Place = str | os.PathLike[str]


def write_report(
    source: Place | Sequence[Place],
    out: Place,
    *,
    tags: Names = None,
    since: Moment = None,
    until: Moment = None,
    tz: str = "UTC",
    lang: Names = None,
    reposts: bool | str = True,
    n: int = 20,
    only: Names = None,
    figures: Names = None,
) -> Path:
    """Write a report to the folder `out`, as `tweetlab report` does, and return its index page.

    `tags` get their own tables, and the commonest are taken if none are given. `since`, `until`, `tz`,
    `lang` and `reposts` filter the posts. `only` names some of the parts; `figures` adds "svg" or "pdf".

    >>> import tempfile, tweetlab as tl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tl.write_report(tl.SAMPLE, folder, only="authors").name
    'index.md'
    """
    sources = [
        storage.absolute(one) for one in ([source] if isinstance(source, str | os.PathLike) else source)
    ]
    zone, parts, formats = (
        as_zone(tz),
        _chosen("only", only, PARTS) or PARTS,
        _chosen("figures", figures, ["png", "svg", "pdf"]),
    )
    start, end = (
        moment and moment.astimezone(zone).isoformat()
        for moment in (as_moment(since, zone), as_moment(until, zone))
    )
    filters: dict[str, Any] = {"since": start, "until": end, "tz": zone.key, "lang": as_names(lang)}
    filters["reposts"] = as_switch("reposts", reposts, "only")
    parameters = {"source": sources, "tags": as_tags(tags), **filters, "n": as_count(n)}
    folder = OutputFolder(out, "report")
    folder.check(["index.md", *(f"{part}.{kind}" for part in parts for kind in ("ipynb", "py", "md"))])
    if str(folder.path) in sources:
        raise TweetlabError(f"{out} holds the posts. Write the report to another folder, or one inside it.")

    with shared_kernel({FIGURES_SETTING: ",".join(formats)}) as run, ThreadPoolExecutor(1) as aside:
        corpus = load(sources)
        _require_posts(corpus, filters)
        # This process would only wait while the kernel works.
        inputs = aside.submit(manifest.describe_inputs, list(corpus.account.receipts))
        exporter = aside.submit(import_module, "tweetlab.report.export")
        pending = []
        with progress_bar("Running notebooks", len(parts), "notebook") as bar:
            for part in parts:
                notebook = run(NOTEBOOKS / f"{part}.ipynb", parameters)
                pending.append(aside.submit(exporter.result().export_notebook, notebook, part))
                bar.update()
        exports = [export.result() for export in pending]

    record = {
        "format": manifest.VERSION,
        "command": manifest.command({**parameters, "only": as_names(only), "figures": formats}),
        "parameters": parameters,
        "versions": manifest.versions(),
        "inputs": inputs.result(),
    }
    files = {name: content for export in exports for name, content in export.files.items()}
    files["tables/audit.csv"] = csv_bytes(corpus.account.files)
    files["manifest.json"] = json.dumps(record, indent=1).encode() + b"\n"
    files["index.md"] = index_page(exports, corpus.account.files, corpus.account.rejects, record).encode()
    from tweetlab.report.single_page import single_page

    files["report.html"] = single_page(files, ["index", *parts]).encode()
    folder.write(files)
    return folder.path / "index.md"


def _chosen(name: str, given: Names, choices: Sequence[str]) -> list[str]:
    wanted = [value.lower() for value in as_names(given)]
    for value in wanted:
        check_choice(name, value, choices)
    return [choice for choice in choices if choice in wanted]


def _require_posts(corpus: Corpus, filters: dict[str, Any]) -> None:
    if not len(corpus.filter(**filters)):
        span = time_span(corpus) if corpus.has("created_at") else None
        when = f", from {span[0]:%Y-%m-%d %H:%M} to {span[1]:%Y-%m-%d %H:%M} UTC" if span else ""
        raise TweetlabError(f"The filters leave no posts. The source has {len(corpus):,}{when}.")
