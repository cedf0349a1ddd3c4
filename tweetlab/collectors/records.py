"""The stored form of a record: the service's own JSON object, plus one `__tweetlab` key."""

import json
from collections.abc import Iterable

import msgspec

from tweetlab.base.times import iso
from tweetlab.readers.batch import Gap
from tweetlab.readers.record import COLLECTED_VERSION, Deletion

STAMP_KEY = b'"__tweetlab":'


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
