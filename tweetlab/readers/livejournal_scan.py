"""Cut a stream of LiveJournal XML at the start of each post and journal.

Concatenated files have many roots, and some are torn, so no XML parser can take one whole. A piece never
holds a DOCTYPE, so parsing it alone can define no entity and fetch nothing.
"""

import re
from collections.abc import Callable, Iterator

MAX_POST_BYTES = 16 << 20  # LiveJournal's own limit is 64 KB
CLOSERS = {b"post": b"</post>", b"entry": b"</entry>", b"event": b"</event>"}
ROOTS = (b"posts", b"livejournal")
DECLARATION = b"?xml"

_BLOCK_BYTES = 1 << 20
_MARKER = re.compile(
    rb"<(posts?(?=[\s/>])|entry(?=[\s/>])|livejournal(?=[\s/>])|\?xml(?=\s)|!\[CDATA\[|!--"
    rb"|event(?=>\s*<(?!string|base64)[a-z]\w*[\s/>]))"
)
_QUOTE_ENDS = {b"![CDATA[": b"]]>", b"!--": b"-->"}
# XML forbids control characters, but old posts hold them.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_CONTROLS_TO_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))


def pieces(read: Callable[[int], bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The name of each opening tag, and the bytes from there to the next one.

    Bytes that follow no tag have the name b"". So do the later parts of a piece that is over the limit.

    >>> import io
    >>> list(pieces(io.BytesIO(b"<posts><post>torn<post>whole</post>").read))[1:]
    [(b'posts', b'<posts>'), (b'post', b'<post>torn'), (b'post', b'<post>whole</post>')]
    """
    held, name, ended = b"", b"", False
    while not ended:
        block = read(max(_BLOCK_BYTES, len(held)))
        held, ended = held + block.translate(_CONTROLS_TO_SPACES), not block
        start, position = 0, 1 if name else 0
        while marker := _MARKER.search(held, position):
            found, position = marker[1], marker.end()
            if found in _QUOTE_ENDS:
                # Between posts, a comment hides what it holds. Inside one, it may be what tore the post.
                if found == b"!--" and _is_open(name, held, start, position):
                    continue
                after = _after_quote(held, marker)
                if after is None and not ended and len(held) - position < MAX_POST_BYTES // 2:
                    break
                position = after or position
            elif found != b"event" or not _is_open(name, held, start, position):
                yield name, held[start : marker.start()]
                name, start = found, marker.start()
        held = held[start:]
        if len(held) > MAX_POST_BYTES + _BLOCK_BYTES:
            yield name, held[:-_BLOCK_BYTES]
            held, name = held[-_BLOCK_BYTES:], b""
    yield name, held


def _is_open(name: bytes, held: bytes, start: int, position: int) -> bool:
    return name in CLOSERS and held.find(CLOSERS[name], start, position) < 0


def _after_quote(held: bytes, marker: re.Match[bytes]) -> int | None:
    """Where to go on after a CDATA section or a comment. None if its end has not been read yet.

    One that runs into another of its kind was torn, and must not hide the posts between the two.
    """
    another, closer = held.find(marker[0], marker.end()), _QUOTE_ENDS[marker[1]]
    end = held.find(closer, marker.end(), len(held) if another < 0 else another)
    if end >= 0:
        return end + len(closer)
    return None if another < 0 else marker.end()
