"""A report's first page: the findings, the way to each part, the audit and the manifest."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from tweetlab.report.markdown import fill, table

if TYPE_CHECKING:
    from tweetlab.report.export import Export

_COUNTS = ["records", "posts", "duplicates", "other", "rejected"]


def index_page(
    exports: Sequence["Export"], files: pl.DataFrame, rejects: pl.DataFrame, manifest: Mapping[str, Any]
) -> str:
    findings = [finding for export in exports for finding in export.findings]
    overview = [figure for export in exports for figure in export.key_figures][-1:]
    parts = [
        f"- [{e.title}]({e.name}.md) ([notebook]({e.name}.ipynb), [script]({e.name}.py))" for e in exports
    ]
    sections = [
        "# Report",
        *findings[:1],
        "\n".join(f"- {finding}" for finding in findings[1:]),
        *overview,
        "## Contents",
        "\n".join(parts),
        "The whole report is also [one HTML file](report.html).",
        *_audit(files, rejects),
        *_manifest(manifest),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _audit(files: pl.DataFrame, rejects: pl.DataFrame) -> list[str]:
    folder = os.path.commonprefix(files["file"].to_list()).rpartition("/")[0] + "/"
    short = pl.col("file").str.strip_prefix(folder)
    shown = files.select(short, "format", *_COUNTS, *(["note"] if any(files["note"]) else []))
    sections: list[str] = [
        "## Audit",
        fill(
            "Every record is accounted for, before any filter. Records read: {records}. Posts: {posts}."
            " Duplicates: {duplicates}. Other records, such as delete notices: {other}."
            " Rejected: {rejected}.",
            **files.select(_COUNTS).sum().row(0, named=True),
        ),
        table(shown.sort(pl.col("rejected") == 0, maintain_order=True)),
        "[Table (CSV)](tables/audit.csv)",
    ]
    return sections + (
        ["The first rejected records:", table(rejects.with_columns(short), 20)] if len(rejects) else []
    )


def _manifest(manifest: Mapping[str, Any]) -> list[str]:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", manifest["command"])))
    parameters = [
        fill("- {}: {}", name, value)
        for name, value in manifest["parameters"].items()
        if value not in (None, [])
    ]
    return [
        "## Manifest",
        "[manifest.json](manifest.json) has each input's size and checksum. To make this report again:",
        f"{fence}sh\n{manifest['command']}\n{fence}",
        "\n".join(parameters),
        fill("Versions: {}.", [f"{name} {version}" for name, version in manifest["versions"].items()]),
    ]
