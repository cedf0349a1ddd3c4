"""LiveJournal XML: per-user files, ljdump entries, monthly exports, and any of those joined end to end."""

import codecs
import json
import posixpath
import re
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers.expat import ErrorString

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.livejournal_post import has_base64_body, journal_of, post_of
from tweetlab.readers.livejournal_scan import CLOSERS, DECLARATION, MAX_POST_BYTES, ROOTS, pieces

FORMAT_NAMES = {b"post": "livejournal", b"event": "livejournal ljdump", b"entry": "livejournal export"}

_START = re.compile(
    r"\ufeff?(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+"
    r"<(?:(?:posts|livejournal)[\s/>]|(?:post|event)>\s*<)",
    re.DOTALL,
)
# A declaration that can be read as plain bytes is not in UTF-16, whatever it says.
_ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["'](?!(?i:utf))([\w.-]+)""")
_USER = re.compile(rb"<user>\s*(?:<string>)?([\w-]+)\s*</")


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
                self.batch.note("posts with a base64 body are skipped, and counted under other")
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
    return bool(_START.match(document.head[:8192].decode(json.detect_encoding(document.head), "replace")))


def _read(document: Document, batch: Batch) -> None:
    encoding = json.detect_encoding(document.head)  # it tells UTF-16 from UTF-8 for XML as well
    recoded = not encoding.startswith("utf-8")
    stream = codecs.EncodedFile(document.stream, "utf-8", encoding, "replace") if recoded else document.stream
    reader = _Reader(document, batch, known_utf8=encoding != "utf-8")

    def more(size: int) -> bytes:
        batch.checkpoint()
        return stream.read(size)

    for name, piece in pieces(more):
        reader.take(name, piece)
    reader.finish()


FORMAT = FileFormat(_matches, _read)
