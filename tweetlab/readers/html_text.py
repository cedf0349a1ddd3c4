"""The words that a browser would show for a piece of HTML."""

import re

from selectolax.lexbor import LexborHTMLParser

# A browser takes "</3" or "a<b" for the start of a tag, and hides the words up to the next ">".
_NOT_A_TAG = re.compile(r"<(?![/!?]?[a-zA-Z\[][^<>]*+>|!--)")
_LINE, _PARAGRAPH = "\x1d", "\x1e"  # stand-ins for breaks, since white space in the text collapses
_BLOCKS = (
    "p|div|h[1-6]|hr|blockquote|pre|ul|ol|dl|table|center|section|article|header|footer|figure|figcaption"
    "|aside|address|nav|main|details|summary|fieldset|legend|form|caption|menu"
)
_ITEMS = "li|td|th|dt|dd|option"
# Marking breaks in the source is quicker than visiting each element.
_BREAKING_TAG = re.compile(
    rf"</?(?:({_BLOCKS})|br|(?<!/)(?:{_ITEMS})|(?:{_ITEMS})(?!>\s*+<(?:/|{_ITEMS}|tr)))(?:[\s/][^<>]*+)?>",
    re.IGNORECASE,
)
_PREFORMATTED = re.compile(r"<pre[\s>](?:[^<]|<(?!/pre))*+", re.IGNORECASE)
_NEW_LINE = re.compile(r"(<[^<>]*+>)|\n")
_UNSHOWN = ["script", "style", "title", "template"]
_UNSHOWN_TAG = re.compile(f"<(?:{'|'.join(_UNSHOWN)})", re.IGNORECASE)
_SPACES = re.compile(r"[\t\n\f\r ]{2,}|[\t\n\f\r]")
_BREAKS = re.compile(f"[{_LINE}{_PARAGRAPH}][ {_LINE}{_PARAGRAPH}]*")


def html_to_text(html: str) -> str:
    r"""Drop tags, scripts and styles, and undo escapes. A "<" that opens no tag stays.

    >>> html_to_text("<p>Fish &amp; chips <3</p><p>to<b>night</b><br>at 8</p>")
    'Fish & chips <3\n\ntonight\nat 8'
    >>> html_to_text("<li>figs</li> <li>apples</li>pears<summary>code</summary><pre>a\nb</pre>")
    'figs\napples\npears\n\ncode\n\na\nb'
    """
    return text_and_links(html)[0]


def text_and_links(html: str) -> tuple[str, list[tuple[str, str]]]:
    """The text, and each link's label and target.

    >>> text_and_links('See <a href="https://example.com/?a=1&amp;b=2">this</a>')
    ('See this', [('this', 'https://example.com/?a=1&b=2')])
    """
    html = _PREFORMATTED.sub(_with_breaks, _NOT_A_TAG.sub("&lt;", html))
    html = _BREAKING_TAG.sub(_marked, html)
    tree = LexborHTMLParser("<body>" + html)
    if _UNSHOWN_TAG.search(html):
        tree.strip_tags(_UNSHOWN)
    links = [(link.text(), found["href"] or "") for link in tree.tags("a") if "href" in (found := link.attrs)]
    text = tree.body.text() if tree.body else ""
    if any(space in text for space in ("  ", "\t", "\n", "\f", "\r")):
        text = _SPACES.sub(" ", text)
    return _BREAKS.sub(_new_lines, text.strip(f" {_LINE}{_PARAGRAPH}")).replace(" \n", "\n"), links


def _with_breaks(block: re.Match[str]) -> str:
    return _NEW_LINE.sub(lambda found: found[1] or _LINE, block[0])


def _marked(tag: re.Match[str]) -> str:
    return tag[0] + (_PARAGRAPH if tag[1] else _LINE)


def _new_lines(breaks: re.Match[str]) -> str:
    return "\n\n" if _PARAGRAPH in breaks[0] else "\n" * breaks[0].count(_LINE)
