"""The first records of a JSON file, which show what it holds."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tweetlab.readers.document import Document
from tweetlab.readers.record import mend

_NEXT = re.compile(r"[\s\[\],\0\ufeff]*+")
_FIRST_KEY = re.compile(r'\{\s*"[^"\n]{0,64}"')
_LINE = r'[\n\0](?=(?:\[\s*)?\{\s*")'
_decode = json.JSONDecoder().raw_decode
_MAX_DAMAGE = 100  # each costs a pass over the head


def first_records(document: Document) -> Iterator[tuple[bytes, dict[str, Any]]]:
    """Each sound object in the head, as written and decoded. The pieces of a broken one are passed over."""
    text, at, damage = document.head.decode(document.encoding, "replace"), 0, 0
    while damage < _MAX_DAMAGE and (at := _NEXT.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            fields, end = _decode(text, at)
        except (ValueError, RecursionError):
            fields = None
        if isinstance(fields, dict):
            raw, at = text[at:end].encode(), end
            yield raw, fields if (mended := mend(raw)) == raw else json.loads(mended)
            continue
        # The next record has a line of its own, or begins as this one did, to the depth of its indent.
        key = _FIRST_KEY.match(text, at)
        found = re.compile(f"{_LINE}|(?={re.escape(key[0])})" if key else _LINE).search(text, at + 1)
        at, damage = found.end() if found else len(text), damage + 1
