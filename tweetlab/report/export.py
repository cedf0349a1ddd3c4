"""A notebook that has been run, as .ipynb, .py and .md, with its figures and their tables."""

import base64
import copy
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
from anyascii import anyascii
from nbconvert import MarkdownExporter, PythonExporter
from nbformat import NotebookNode

from tweetlab.base.errors import TweetlabError
from tweetlab.base.markdown import fill
from tweetlab.base.output import OutputFolder

_KINDS = {"png": "PNG", "csv": "Table (CSV)", "svg": "SVG", "pdf": "PDF"}


@dataclass
class Export:
    name: str
    title: str = ""
    files: dict[str, bytes] = field(default_factory=dict)  # by path within the output folder
    findings: list[str] = field(default_factory=list)  # Markdown
    key_figures: list[str] = field(default_factory=list)  # Markdown


def export_notebook(notebook: NotebookNode, name: str) -> Export:
    """The Markdown has the prose and the results: no code, progress bars or warnings."""
    export, page = Export(name), copy.deepcopy(notebook)
    for cell in page.cells:
        if cell.cell_type == "code":
            shown = [output for output in cell.outputs if "data" in output]
            cell.outputs = [_as_markdown(output, export) for output in shown]
    markdown, script = _exporters()
    text = re.sub(r"\n{3,}", "\n\n", markdown.from_notebook_node(page)[0]).strip() + "\n"
    export.title = text.partition("\n")[0].lstrip("# ")
    export.files |= {
        f"{name}.ipynb": (nbformat.writes(notebook) + "\n").encode(),
        f"{name}.py": script.from_notebook_node(notebook)[0].encode(),
        f"{name}.md": text.encode(),
    }
    return export


def hide_source(notebook: NotebookNode, parameters: dict[str, Any]) -> None:
    """Record `parameters` in place of the real ones, and drop warnings, which may name files."""
    del notebook.metadata["papermill"]
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = "# Parameters\n" + "\n".join(
                f"{name} = {value!r}" for name, value in parameters.items()
            )
        elif cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if "data" in output]


def export_file(path: Path, out: str) -> Path:
    """Export a notebook on disk into the folder `out`, and return the Markdown's path."""
    try:
        notebook = nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise TweetlabError(f"{path} is not a notebook.") from None
    if not any(cell.get("outputs") for cell in notebook.cells):
        raise TweetlabError(f"{path} has no outputs. Run it first, in Jupyter or with papermill.")
    name = _slug(path.stem)
    folder, files = OutputFolder(out, f"notebook {name}"), export_notebook(notebook, name).files
    del files[f"{name}.ipynb"]
    folder.write(files)
    return Path(folder.path, f"{name}.md")


def _slug(title: str) -> str:
    return "-".join(re.findall(r"\w+", anyascii(title).lower()))[:80]


@cache
def _exporters() -> tuple[MarkdownExporter, PythonExporter]:
    return MarkdownExporter(exclude_input=True), PythonExporter(exclude_input_prompt=True)


def _as_markdown(output: NotebookNode, export: Export) -> NotebookNode:
    own = output.metadata.get("tweetlab", {})
    if "image/png" in output.data:
        text = _store_figure(
            own.get("title", "Figure"), {"png": output.data["image/png"]} | own.get("files", {}), export
        )
    elif "text/markdown" in output.data:
        text = output.data["text/markdown"]
    else:
        return output
    if own.get("finding"):
        (export.key_figures if "image/png" in output.data else export.findings).append(text)
    return nbformat.v4.new_output("display_data", {"text/markdown": f"\n{text}\n"})


def _store_figure(title: str, contents: dict[str, str], export: Export) -> str:
    stem = base = f"{export.name}-{_slug(title)}"
    copies = 1
    while f"figures/{stem}.png" in export.files:
        stem = f"{base}-{(copies := copies + 1)}"
    paths = {
        kind: f"{'tables' if kind == 'csv' else 'figures'}/{stem}.{kind}"
        for kind in _KINDS
        if kind in contents
    }
    export.files |= {path: base64.b64decode(contents[kind]) for kind, path in paths.items()}
    links = " · ".join(f"[{_KINDS[kind]}]({path})" for kind, path in paths.items() if kind != "png")
    return fill("![{}]", title) + f"({paths['png']})\n\n{links}"
