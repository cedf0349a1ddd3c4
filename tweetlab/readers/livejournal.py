"""LiveJournal XML: per-user files, ljdump entries, monthly exports, and any of those joined end to end.

Joined files have many roots, and some are torn, so no XML parser can take one whole. They are cut before
each post. A piece never holds a DOCTYPE, so parsing it alone can define no entity and fetch nothing.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers.expat import ErrorString

from tweetlab.readers.batch import AuditNote, Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.html_text import html_to_text, text_and_links
from tweetlab.readers.moods import MOOD_IDS, MOOD_NAMES
from tweetlab.readers.schema import Post
from tweetlab.text.rules import scan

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
_JOURNAL_URL = re.compile(
    r"https?://(?:(?:users|community|www)\.[\w.]+/(?:users/|community/|~)?([\w-]+)"
    r"|([\w-]+)\.(?:livejournal\.com|dreamwidth\.org|insanejournal\.com))/"
)
_TYPES = {"string", "int", "base64"}
_NUMBER = re.compile(r"-?[0-9]{1,18}")
_LINE_BREAK = "\x1f"  # a stand-in that HTML does not collapse, and that XML cannot hold
FORMAT_NAMES = {b"post": "livejournal", b"event": "livejournal ljdump", b"entry": "livejournal export"}

_START = re.compile(
    r"\ufeff?(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+"
    r"<(?:(?:posts|livejournal)[\s/>]|(?:post|event)>\s*<)",
    re.DOTALL,
)
# A declaration that can be read as plain bytes is not in UTF-16, whatever it says.
_ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["'](?!(?i:utf))([\w.-]+)""")
_USER = re.compile(rb"<user>\s*(?:<string>)?([\w-]+)\s*</")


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


def journal_of(entry: Element) -> str | None:
    """The journal that an entry names, by its user or else by its address."""
    if user := _value(entry.find("user")):
        return user
    address = _JOURNAL_URL.match(_value(entry.find("url")) or "")
    return (address[1] or address[2]).replace("-", "_") if address else None


def has_base64_body(entry: Element) -> bool:
    body = entry.find("event")
    return body is not None and body.find("base64") is not None


def post_of(entry: Element, journal: str | None) -> Post:
    """Item numbers start again in each journal, so an id also holds the journal, or failing that the time."""
    fields = {field.tag: _value(field) for field in entry if field.tag != "props"}
    if "event" not in fields and "itemid" not in fields:
        raise ValueError(f"<{entry.tag}> holds neither <event> nor <itemid>")
    item, time = fields.get("itemid"), fields.get("eventtime") or fields.get("event_timestamp")
    scope = journal or fields.get("logtime") or time
    text, urls = _text_and_urls(fields.get("event") or "")
    extra = _mood(entry)
    for name in "subject", "security":
        if value := fields.get(name):
            extra[name] = html_to_text(value) if "<" in value or "&" in value else value
    return Post(
        id=f"{scope}/{item}" if scope and item else None,
        platform="livejournal",
        created_at=f"{time}:00" if time and time.count(":") == 1 else time,
        author=fields.get("poster") or journal,
        text=text,
        urls=urls,
        extra=extra,
    )


def _value(field: Element | None) -> str | None:
    if field is None:
        return None
    if len(field) == 1 and field[0].tag in _TYPES:
        field = field[0]
    if field.tag == "base64":
        return None
    return (" ".join(field.itertext()) if len(field) else field.text or "").strip()


def _text_and_urls(body: str) -> tuple[str, list[str]]:
    """The links are those that LiveJournal shows: anchors, and addresses written out with their scheme."""
    text, urls = body, []
    if "<" in body or "&" in body:
        html = body.replace("\n", f" {_LINE_BREAK} ")  # LiveJournal shows a new line as a line break
        text, links = text_and_links(html) if "=" in html else (html_to_text(html), [])
        lines = text.replace(_LINE_BREAK, "\n").split("\n")
        text = "\n".join(filter(None, map(str.strip, lines)))
        urls = [target for _, target in links if target.startswith(("http://", "https://"))]
    if "://" in text:
        written = " ".join(chunk for chunk in text.split() if "://" in chunk)
        urls += [url for kind, url in scan(written) if kind == "url"]
    return text, list(dict.fromkeys(urls))


def _mood(entry: Element) -> dict[str, Any]:
    """A writer picks a mood from the list, types one, or does both; then the one picked counts."""
    picked = {_value(field) or "" for field in entry.iter("current_moodid")}
    numbers = sorted({int(value) for value in picked if _NUMBER.fullmatch(value)} - {0})
    typed = _value(next(entry.iter("current_mood"), None))
    mood: dict[str, Any] = {"mood_text": typed} if typed else {}
    if numbers:
        mood["mood"] = ", ".join(MOOD_NAMES.get(number, f"mood {number}") for number in numbers)
    elif typed:
        mood["mood"] = typed.lower()
        numbers = [MOOD_IDS[typed.lower()]] if typed.lower() in MOOD_IDS else []
    if len(numbers) == 1:
        mood["mood_id"] = numbers[0]
    return mood


class _Reader:
    """Keeps track of the journal that is being read."""

    def __init__(self, document: Document, batch: Batch, known_utf8: bool) -> None:
        self.batch, self.known_utf8 = batch, known_utf8
        self.file_stem = posixpath.basename(document.name.replace("\\", "/")).partition(".")[0]
        self.encoding = self.declared = "utf-8"
        self.line = 1
        self.journal: str | None = None
        self.roots = 0
        self.unnamed_roots: list[int] = []  # the <posts> blocks in which no user has been seen
        self.named: set[str] = set()

    def take(self, name: bytes, piece: bytes) -> None:
        self.batch.line = self.line
        if name in CLOSERS:
            self._take_entry(name, piece)
        else:
            self._take_boundary(name, piece)
        self.line += piece.count(b"\n")

    def finish(self) -> None:
        """An empty journal does not say whose it is, so it is named after its file."""
        for number in self.unnamed_roots:
            self.batch.add_author(self.file_stem if self.roots == 1 else f"{self.file_stem}#{number}")

    def _take_boundary(self, name: bytes, piece: bytes) -> None:
        self.journal = None
        if name == DECLARATION:
            stated = None if self.known_utf8 else _ENCODING.match(piece)
            self.encoding = self.declared = stated[1].decode() if stated else "utf-8"
        elif name in ROOTS:
            self.encoding, self.declared = self.declared, "utf-8"
            self.roots += 1
            if name == b"posts":
                self.unnamed_roots.append(self.roots)
            self.batch.name_format(FORMAT_NAMES[b"post" if name == b"posts" else b"entry"])
        if name:
            self._reject_headless(piece)

    def _take_entry(self, name: bytes, piece: bytes) -> None:
        self.batch.name_format(FORMAT_NAMES[name])
        try:
            entry, rest = self._parse(name, piece)
            journal = self.journal = journal_of(entry) or (self.journal if name == b"post" else None)
            if has_base64_body(entry):
                self.batch.skip()
                skipped = "posts with a base64 body, which are skipped and counted under other"
                self.batch.note(AuditNote(skipped, "posts skipped", "base64 body", 1))
                self._name(journal)
            else:
                self.batch.add(post_of(entry, journal))
        except (ValueError, LookupError) as error:
            self.batch.reject(self.line, str(error))
            self.journal, rest = None, b""  # the damage may hide the start of another journal
            user = _USER.search(piece)
            self._name(journal := user[1].decode() if user else None)
        if journal and self.unnamed_roots and self.unnamed_roots[-1] == self.roots:
            self.unnamed_roots.pop()
        if b"<" in rest:
            self.journal = None
            self._reject_headless(rest)

    def _parse(self, name: bytes, piece: bytes) -> tuple[Element, bytes]:
        """The entry that a piece begins with, and what follows it."""
        if len(piece) > MAX_POST_BYTES:
            raise ValueError(f"a post is over the limit of {MAX_POST_BYTES >> 20} MB")
        closer = CLOSERS[name]
        fault = f"<{name.decode()}> is cut short"
        # The last closing tag, in case the body quotes one; else the first, in case the next post is torn.
        for end in dict.fromkeys([piece.rfind(closer), piece.find(closer)]):
            if end >= 0:
                end += len(closer)
                try:
                    return fromstring(piece[:end].decode(self.encoding)), piece[end:]
                except ParseError as error:
                    fault = f"broken XML: {ErrorString(error.code)}"
                except UnicodeError:
                    fault = f"a post is not in {self.encoding}; name its encoding in the XML declaration"
        raise ValueError(fault)

    def _reject_headless(self, stray: bytes) -> None:
        stray = stray.partition(b"<!--")[0]
        if count := stray.count(b"</post>") + stray.count(b"</entry>"):
            self.batch.reject(self.line, "a post has lost its opening tag", count)

    def _name(self, journal: str | None) -> None:
        if journal and journal not in self.named:
            self.named.add(journal)
            self.batch.add_author(journal)


def _matches(document: Document) -> bool:
    return bool(_START.match(document.opening()))


def _read(document: Document, batch: Batch) -> None:
    stream, reader = document.as_utf8(), _Reader(document, batch, known_utf8=document.encoding != "utf-8")

    def more(size: int) -> bytes:
        batch.checkpoint()
        return stream.read(size)

    for name, piece in pieces(more):
        reader.take(name, piece)
    reader.finish()


FORMAT = FileFormat(_matches, _read)
