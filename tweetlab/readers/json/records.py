"""Give each JSON record to the reader of its format, and mend what can be mended."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from tweetlab.readers import bluesky, mastodon, outbox, reddit
from tweetlab.readers.batch import Batch
from tweetlab.readers.record import COLLECTED_VERSION, JsonFormat, Stamp, decode_leniently, decoder
from tweetlab.readers.twitter import archive, gnip, graphql, snscrape, v1, v2

FORMATS: list[JsonFormat] = [  # the first match wins
    *bluesky.FORMATS,
    *mastodon.FORMATS,
    *outbox.FORMATS,
    *reddit.FORMATS,
    *graphql.FORMATS,
    *gnip.FORMATS,
    *snscrape.FORMATS,
    *v2.FORMATS,
    *archive.FORMATS,
    *v1.FORMATS,
]
_WRAPPER_KEYS = ("tweets", "posts", "toots", "items", "data", "_source")
_RAW_SURROGATE = re.compile(rb"\xed[\xa0-\xbf]")
TOO_DEEP = "a record is nested too deeply; the limit is about 900 levels"


class RecordReader:
    """Reads one stream's records into a batch."""

    def __init__(self, batch: Batch, formats: Sequence[JsonFormat] = FORMATS) -> None:
        self.batch, self.formats = batch, formats
        self.format: JsonFormat | None = None

    def read_expected(self, raw: bytes | memoryview) -> bool:
        """The fast path: read a sound record of the same format as the last, or else return False."""
        if self.format is None:
            return False
        try:
            record = self._decode(raw)
            stamp = record.stamp
            if stamp and stamp.version > COLLECTED_VERSION:
                return False
            self.batch.received_at = stamp.received_at if stamp else None
            return self.format.read(record, self.batch)
        except (ValueError, RecursionError):
            return False

    def read(self, raw: bytes | memoryview, line: int) -> None:
        """Account for one well-formed JSON object, whatever it is."""
        self.batch.line = line
        if self.read_expected(raw):
            return
        try:
            self._read_any(_without_raw_surrogates(raw))
        except RecursionError:
            self.batch.reject(line, TOO_DEEP)
        except ValueError as error:
            self.batch.reject(line, str(error))

    def _read_any(self, raw: bytes | memoryview) -> None:
        fields = msgspec.json.decode(raw)
        stamp = msgspec.convert(fields.get("__tweetlab", {}), Stamp)
        if stamp.version > COLLECTED_VERSION:
            raise ValueError(f"collected in format {stamp.version} by a newer tweetlab; upgrade to read it")
        self.batch.received_at = stamp.received_at
        if stamp.deleted:
            self.batch.delete(stamp.deleted.platform, stamp.deleted.id)
        elif stamp.gap:
            self.batch.tally.gaps.append(stamp.gap)
            self.batch.name_format("gap log")
            self.batch.skip()
        elif found := self.recognise(fields):
            if not found.read(decode_leniently(raw, found.shape, self.batch), self.batch):
                raise ValueError(f"a {found.name} record without its id or text")
            self.format, self._decode = found, decoder(found.shape).decode
            self.batch.name_format(found.name)
        elif wrapped := self._wrapped_records(fields):
            for record in wrapped:
                self.read(msgspec.json.encode(record), self.batch.line)
        else:
            self.batch.skip()

    def _wrapped_records(self, fields: dict[str, Any]) -> list[dict[str, Any]]:
        """The records that a script or a database has put under a key of its own."""
        hits = fields.get("hits")
        if isinstance(hits, dict) and isinstance(found := hits.get("hits"), list):  # Elasticsearch's reply
            fields = {"items": [hit.get("_source") for hit in found if isinstance(hit, dict)]}
        elif all(map(str.isdecimal, fields)):  # each record under its id
            fields = {"items": list(fields.values())}
        for value in map(fields.get, _WRAPPER_KEYS):
            records = [
                item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)
            ]
            if any(map(self.recognise, records)):
                return records
        return []

    def recognise(self, fields: dict[str, Any]) -> JsonFormat | None:
        return next((candidate for candidate in self.formats if candidate.matches(fields)), None)


def _without_raw_surrogates(raw: bytes | memoryview) -> bytes | memoryview:
    """Java and R may write each half of a surrogate pair as if it were a character."""
    if not _RAW_SURROGATE.search(raw):
        return raw
    halves = str(raw, "utf-8", "surrogatepass").encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace").encode()
