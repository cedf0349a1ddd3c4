"""Tables of posts: CSV, TSV, xlsx, Parquet and flat JSON. docs/tables.md says how they are read."""

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.tables import delimited, parquet, workbooks

_FORMATS = [parquet.FORMAT, workbooks.FORMAT, delimited.FORMAT]


def _read(document: Document, batch: Batch) -> None:
    next(known for known in _FORMATS if known.matches(document)).read(document, batch)


FORMAT = FileFormat(lambda document: any(known.matches(document) for known in _FORMATS), _read)
