"""A report's first page, with the findings, the audit and the manifest; and the whole as one HTML file."""

import base64
import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from tweetlab.base.markdown import TextRenderer, fill, table, to_html

if TYPE_CHECKING:
    from tweetlab.cache.audit import Audit
    from tweetlab.report.export import Export

_COUNTS = ["records", "posts", "duplicates", "other", "rejected"]
_TYPES = {
    "png": "image/png",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "csv": "text/csv",
    "json": "application/json",
    "py": "text/x-python",
}
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>tweetlab report</title>
<style>
body {{ font: 16px/1.55 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem }}
section + section {{ border-top: 1px solid #ccc; margin-top: 3rem }}
img {{ max-width: 100% }} pre {{ white-space: pre-wrap; background: #f4f4f4; padding: .7rem }}
table {{ border-collapse: collapse; font-size: .85rem; display: block; overflow-x: auto }}
th, td {{ border-bottom: 1px solid #ddd; padding: .25rem .6rem }}
</style>
{}
</html>
"""


def index_page(exports: Sequence["Export"], audit: "Audit", manifest: Mapping[str, Any]) -> str:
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
        *_audit(audit),
        *_manifest(manifest),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _audit(audit: "Audit") -> list[str]:
    files, rejects = audit.files, audit.rejects
    folder = os.path.commonprefix(files["file"].to_list()).rpartition("/")[0] + "/"
    short = pl.col("file").str.strip_prefix(folder)
    notes = pl.Series("note", audit.describe_notes(with_reading=False))
    shown = files.select(short, "format", *_COUNTS, *([notes] if any(notes) else []))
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
        *filter(None, [audit.describe_readings()]),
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


def single_page(files: Mapping[str, bytes], pages: Sequence[str]) -> str:
    """The Markdown `pages` in order, with the figures and tables that they link to inside."""
    sections = (
        f'<section id="{page}">\n{to_html(files[f"{page}.md"].decode(), _Embedding(files))}</section>'
        for page in pages
    )
    return _PAGE.format("\n".join(sections))


class _Embedding(TextRenderer):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(escape=True)
        self.files = files

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return f'<img alt="{text.replace(chr(34), "&quot;")}" src="{self._embedded(url)}">'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        name, _, kind = url.rpartition(".")
        if url not in self.files:
            return super().link(text, url, title) if "://" in url else text
        if kind == "md":
            return f'<a href="#{name}">{text}</a>'
        if kind not in _TYPES:
            return text
        return f'<a download="{url.rpartition("/")[2]}" href="{self._embedded(url)}">{text}</a>'

    def _embedded(self, path: str) -> str:
        return f"data:{_TYPES[path.rpartition('.')[2]]};base64,{base64.b64encode(self.files[path]).decode()}"
