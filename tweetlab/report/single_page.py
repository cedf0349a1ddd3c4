"""A whole report as one HTML file that needs nothing else."""

import base64
import html
from collections.abc import Mapping, Sequence

import mistune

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


def single_page(files: Mapping[str, bytes], pages: Sequence[str]) -> str:
    """The Markdown `pages` in order, with the figures and tables that they link to inside."""
    sections = (
        f'<section id="{page}">\n{to_html(files[f"{page}.md"].decode(), files)}</section>' for page in pages
    )
    return _PAGE.format("\n".join(sections))


def to_html(markdown: str, files: Mapping[str, bytes]) -> str:
    return str(mistune.create_markdown(renderer=_Embedding(files), plugins=["table"])(markdown))


class _Embedding(mistune.HTMLRenderer):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(escape=True)
        self.files = files

    def text(self, text: str) -> str:
        return html.escape(html.unescape(text), quote=False)  # mistune leaves "&lt;" unread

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
