"""The stored form of a record: the service's own JSON object, plus one `__tweetlab` key."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec

from tweetlab.readers.batch import Gap
from tweetlab.readers.record import COLLECTED_VERSION, Deletion

STAMP_KEY = b'"__tweetlab":'


def iso(seconds: float) -> str:
    """Seconds since 1970 in ISO 8601.

    >>> iso(86400.5)
    '1970-01-02T00:00:00.500000Z'
    """
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def seconds_of(written: str | None) -> float | None:
    """The inverse of `iso`, or None for anything that is not such a time."""
    try:
        moment = datetime.fromisoformat(written or "")
    except (TypeError, ValueError):
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def to_line(record: Any) -> bytes:
    """One line of JSON. Half a surrogate pair, which UTF-8 cannot hold, stays an escape."""
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def one_line(raw: bytes) -> bytes:
    """The same JSON without line breaks, which in JSON are only ever spacing."""
    return raw.strip().replace(b"\n", b"").replace(b"\r", b"")


def stamped(lines: Iterable[bytes], now: float) -> list[bytes]:
    """Add the time of receipt to JSON objects, leaving every other byte alone."""
    ending = b"," + _stamp(received_at=iso(now)) + b"}"
    return [line[:-1] + ending for line in lines]


def gap_record(gap: Gap) -> bytes:
    return b"{" + _stamp(gap=gap) + b"}"


def deletion_record(platform: str, post_id: str, now: float) -> bytes:
    return b"{" + _stamp(received_at=iso(now), deleted=Deletion(platform, post_id)) + b"}"


def split_gaps(lines: list[bytes]) -> tuple[list[bytes], list[Gap]]:
    """Tell the entries of a gap log from the other stored records."""
    start = b"{" + _stamp().removesuffix(b"}") + b',"gap":'
    gaps = [Gap(**json.loads(line)["__tweetlab"]["gap"]) for line in lines if line.startswith(start)]
    return [line for line in lines if not line.startswith(start)] if gaps else lines, gaps


def _stamp(**fields: object) -> bytes:
    return STAMP_KEY + msgspec.json.encode({"version": COLLECTED_VERSION, **fields})
