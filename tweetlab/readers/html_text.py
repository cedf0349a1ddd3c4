"""The words that a browser would show for a piece of HTML."""

import re

from selectolax.lexbor import LexborHTMLParser

# A browser takes "</3" or "a<b" for the start of a tag, and hides the words up to the next ">".
_NOT_A_TAG = re.compile(r"<(?![/!?]?[a-zA-Z\[][^<>]*+>|!--)")
_UNSHOWN = ["script", "style", "title", "template"]
_LINE, _PARAGRAPH = "\x1d", "\x1e"  # stand-ins for breaks, since white space in the text collapses
_BLOCKS = "p div h1 h2 h3 h4 h5 h6 blockquote pre ul ol dl table center section article header footer figure"
_AROUND = dict.fromkeys(_BLOCKS.split(), (_PARAGRAPH, _PARAGRAPH)) | {"hr": (_PARAGRAPH, "")}
_AROUND |= dict.fromkeys(["br", "li", "tr", "dt", "dd"], (_LINE, "")) | dict.fromkeys(["td", "th"], (" ", ""))
_BREAKING = ",".join(_AROUND)
_SPACES = re.compile(r"[\t\n\f\r ]{2,}|[\t\n\f\r]")
_BREAKS = re.compile(f" ?[{_LINE}{_PARAGRAPH}][ {_LINE}{_PARAGRAPH}]*")


def html_to_text(html: str) -> str:
    r"""Drop tags, scripts and styles, and undo escapes. A "<" that opens no tag stays.

    >>> html_to_text("<p>Fish &amp; chips <3</p><p>to<b>night</b><br>at 8</p>")
    'Fish & chips <3\n\ntonight\nat 8'
    """
    return text_and_links(html)[0]


def text_and_links(html: str) -> tuple[str, list[tuple[str, str]]]:
    """The text, and each link's label and target.

    >>> text_and_links('See <a href="https://example.com/?a=1&amp;b=2">this</a>')
    ('See this', [('this', 'https://example.com/?a=1&b=2')])
    """
    tree = LexborHTMLParser("<body>" + _NOT_A_TAG.sub("&lt;", html))
    tree.strip_tags(_UNSHOWN)
    anchors = (link for link in tree.tags("a") if "href" in link.attrs)
    links = [(link.text(), link.attrs["href"] or "") for link in anchors]
    for element in tree.css(_BREAKING):
        before, after = _AROUND[element.tag or ""]
        element.insert_before(before)
        if after:
            element.insert_after(after)
    text = _SPACES.sub(" ", tree.body.text() if tree.body else "")
    return _BREAKS.sub(_new_lines, text).strip(" \n"), links


def _new_lines(breaks: re.Match[str]) -> str:
    return "\n\n" if _PARAGRAPH in breaks[0] else "\n" * breaks[0].count(_LINE)
