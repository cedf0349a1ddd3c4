"""The words that a browser would show for a piece of HTML."""

import re

import turbohtml

# A browser takes "</3" or "a<b" for the start of a tag, and hides the words up to the next ">".
_NOT_A_TAG = re.compile(r"<(?![/!?]?[a-zA-Z\[][^<>]*+>|!--)")


def html_to_text(html: str) -> str:
    r"""Drop tags, scripts and styles, and undo escapes. A "<" that opens no tag stays.

    >>> html_to_text("<p>Fish &amp; chips <3</p><p>to<b>night</b><br>at 8</p>")
    'Fish & chips <3\n\ntonight\nat 8'
    """
    return _parse(html).to_text()


def text_and_links(html: str) -> tuple[str, list[tuple[str, str]]]:
    """The text, and each link's label and target.

    >>> text_and_links('See <a href="https://example.com/?a=1&amp;b=2">this</a>')
    ('See this', [('this', 'https://example.com/?a=1&b=2')])
    """
    tree = _parse(html)
    return tree.to_text(), [(link.text, link.attr("href") or "") for link in tree.select("a[href]")]


def _parse(html: str) -> turbohtml.Element:
    return turbohtml.parse_fragment(_NOT_A_TAG.sub("&lt;", html))
