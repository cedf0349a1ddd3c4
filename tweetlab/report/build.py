"""Run the report's notebooks on some posts, and gather what they give into one folder."""

import json
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tweetlab import cluster, storage
from tweetlab.analysis.timeline import time_span
from tweetlab.bundled import NOTEBOOKS
from tweetlab.corpus import arguments, cache, pseudonym_key
from tweetlab.corpus.arguments import Moment, Names
from tweetlab.corpus.corpus import Corpus
from tweetlab.corpus.loading import load
from tweetlab.corpus.spreadsheets import csv_bytes
from tweetlab.errors import TweetlabError, check_choice
from tweetlab.output_folder import OutputFolder
from tweetlab.progress import progress_bar
from tweetlab.report import manifest
from tweetlab.report.display import FIGURES_SETTING
from tweetlab.report.index import index_page
from tweetlab.report.kernel import Runner, shared_kernel
from tweetlab.report.single_page import single_page
from tweetlab.storage import Place

if TYPE_CHECKING:
    from tweetlab.report.export import Export

PARTS = ["words", "authors", "statistics", "compare", "coordination", "abbreviations"]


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
    pseudonymize: bool = False,
    key_file: Place | None = None,
    scheduler: Any = None,
) -> Path:
    """Write a report to the folder `out`, as `tweetlab report` does, and return its index page.

    `tags` get their own tables, and the commonest are taken if none are given. `since`, `until`, `tz`,
    `lang` and `reposts` filter the posts. `only` names some of the parts; `figures` adds "svg" or "pdf".
    With `pseudonymize`, the notebooks see only `corpus.pseudonymized(key_file)`.

    >>> import tempfile, tweetlab as tl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tl.write_report(tl.SAMPLE, folder, only="authors").name
    'index.md'
    """
    sources, filters = _places(source), _filters(since, until, tz, lang, reposts)
    parts, formats = _chosen("only", only, PARTS) or PARTS, _chosen("figures", figures, ["png", "svg", "pdf"])
    hidden = arguments.as_switch("pseudonymize", pseudonymize) or key_file is not None
    # The kernel is another process, so it needs the address of a client that is active in this one.
    address = cluster.address_of(scheduler or cluster.client_for(None))
    parameters = {"source": sources, "tags": arguments.as_tags(tags), **filters, "n": arguments.as_count(n)}
    parameters |= {"pseudonymize": hidden, "scheduler": address}
    folder = OutputFolder(out, "report")
    folder.check(["index.md", *(f"{part}.{kind}" for part in parts for kind in ("ipynb", "py", "md"))])
    if hidden and any((copies := folder.path / ".ipynb_checkpoints").glob("*")):
        raise TweetlabError(f"{copies} has Jupyter's copies of earlier notebooks. Delete it first.")
    key = pseudonym_key.key_path(key_file, outside=folder.path if hidden else None)
    settings = {
        FIGURES_SETTING: ",".join(formats),
        pseudonym_key.SETTING: str(key),
        "TWEETLAB_CACHE": cache.root(),
    }

    # A thread does what it can while this process would only wait for the kernel.
    with shared_kernel(settings) as run, ThreadPoolExecutor(1) as aside:
        corpus = load(sources, scheduler=address)
        folder.check_apart_from(corpus.account.files_with_posts)
        _require_posts(corpus, filters)
        inputs = aside.submit(manifest.describe_inputs, list(corpus.account.receipts))
        audit = (corpus.pseudonymized(key) if hidden else corpus).account
        exports = _run_parts(parts, parameters, run, aside)

    options = {**parameters, "only": arguments.as_names(only), "figures": formats}
    if hidden:
        options["source"] = [manifest.HIDDEN_SOURCE]
    record = manifest.record(options, dict(zip(audit.receipts, inputs.result(), strict=True)))
    files = {name: content for export in exports for name, content in export.files.items()}
    files["tables/audit.csv"] = csv_bytes(audit.files)
    files["manifest.json"] = json.dumps(record, indent=1).encode() + b"\n"
    files["index.md"] = index_page(exports, audit.files, audit.rejects, record).encode()
    files["report.html"] = single_page(files, ["index", *parts]).encode()
    folder.write(files)
    return folder.path / "index.md"


def _run_parts(
    parts: Sequence[str], parameters: Mapping[str, Any], run: Runner, aside: Executor
) -> list["Export"]:
    exporter, pending = import_module("tweetlab.report.export"), []
    with progress_bar("Running notebooks", len(parts), "notebook") as bar:
        for part in parts:
            notebook = run(NOTEBOOKS / f"{part}.ipynb", parameters)
            if parameters["pseudonymize"]:
                exporter.hide_source(notebook, {**parameters, "source": manifest.HIDDEN_SOURCE})
            pending.append(aside.submit(exporter.export_notebook, notebook, part))
            bar.update()
    return [export.result() for export in pending]


def _places(source: Place | Sequence[Place]) -> list[str]:
    places = list(source) if isinstance(source, list | tuple) else [source]
    if not all(isinstance(place, str | os.PathLike) and str(place).strip() for place in places):
        raise TweetlabError(
            "A report is made from files. Save a table or a corpus first, with corpus.export."
        )
    return [storage.absolute(place) for place in places]  # type: ignore[arg-type]


def _filters(since: Moment, until: Moment, tz: str, lang: Names, reposts: bool | str) -> dict[str, Any]:
    """The filters in one plain spelling, for the notebooks and the manifest."""
    zone = arguments.as_zone(tz)
    moments = {"since": arguments.as_moment(since, zone), "until": arguments.as_moment(until, zone)}
    return {
        **{name: moment and moment.astimezone(zone).isoformat() for name, moment in moments.items()},
        "tz": zone.key,
        "lang": arguments.as_names(lang),
        "reposts": arguments.as_switch("reposts", reposts, "only"),
    }


def _chosen(name: str, given: Names, choices: Sequence[str]) -> list[str]:
    wanted = [value.lower() for value in arguments.as_names(given)]
    for value in wanted:
        check_choice(name, value, choices)
    return [choice for choice in choices if choice in wanted]


def _require_posts(corpus: Corpus, filters: dict[str, Any]) -> None:
    if not len(corpus.filter(**filters)):
        span = time_span(corpus) if corpus.has("created_at") else None
        when = f", from {span[0]:%Y-%m-%d %H:%M} to {span[1]:%Y-%m-%d %H:%M} UTC" if span else ""
        raise TweetlabError(f"The filters leave no posts. The source has {len(corpus):,}{when}.")
