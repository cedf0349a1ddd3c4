"""Give each JSON record to the reader of its format, and mend what can be mended."""

import re
from functools import cache
from typing import Any

import msgspec

from tweetlab.readers import twitter_v1, twitter_v2
from tweetlab.readers.batch import Batch
from tweetlab.readers.record import COLLECTED_VERSION, JsonFormat, Record, Stamp

FORMATS: list[JsonFormat] = [*twitter_v2.FORMATS, *twitter_v1.FORMATS]  # the first match wins

_MAX_REPAIRS = 10_000
_PATH_STEP = re.compile(r"\.([^.\[`]+)|\[(\d+)\]")


class RecordReader:
    """Reads one stream's records into a batch."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.format: JsonFormat | None = None

    def read_expected(self, raw: bytes | memoryview) -> bool:
        """The fast path: read a sound record of the same format as the last, or else return False."""
        if self.format is None:
            return False
        try:
            record = self._decode(raw)
        except (ValueError, RecursionError):
            return False
        stamp = record.stamp
        if stamp and stamp.version > COLLECTED_VERSION:
            return False
        self.batch.received_at = stamp.received_at if stamp else None
        return self.format.read(record, self.batch)

    def read(self, raw: bytes | memoryview, line: int) -> None:
        """Account for one well-formed JSON object, whatever it is."""
        self.batch.line = line
        if self.read_expected(raw):
            return
        try:
            self._read_any(msgspec.json.decode(raw))
        except UnicodeDecodeError:
            self.batch.reject(line, "not UTF-8, as JSON must be")
        except (ValueError, RecursionError) as error:
            self.batch.reject(line, str(error))

    def _read_any(self, fields: dict[str, Any]) -> None:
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
        elif found := recognise(fields):
            if not found.read(convert_leniently(fields, found.shape), self.batch):
                raise ValueError(f"a {found.name} record without its id or text")
            self.format, self._decode = found, _decoder(found.shape).decode
            self.batch.name_format(found.name)
        else:
            self.batch.skip()


def recognise(fields: dict[str, Any]) -> JsonFormat | None:
    return next((candidate for candidate in FORMATS if candidate.matches(fields)), None)


def convert_leniently(fields: dict[str, Any], shape: type[Record]) -> Record:
    """Convert to `shape`, dropping each field whose type has changed rather than the whole record."""
    for _ in range(_MAX_REPAIRS):
        try:
            return msgspec.convert(fields, shape, strict=False)
        except msgspec.ValidationError as error:
            path = [key or int(index) for key, index in _PATH_STEP.findall(str(error).partition("`$")[2])]
            if not path:
                raise
            holder: Any = fields
            try:
                for step in path[:-1]:
                    holder = holder[step]
                del holder[path[-1]]
            except (LookupError, TypeError):  # msgspec does not name a mapping's keys
                raise error from None
    raise ValueError(f"over {_MAX_REPAIRS:,} fields of the wrong type")


@cache
def _decoder(shape: type[Record]) -> msgspec.json.Decoder:
    return msgspec.json.Decoder(shape, strict=False)
