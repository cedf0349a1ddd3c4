"""Find a table's header among its first rows."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tweetlab.readers.dataframes import distinct_names
from tweetlab.readers.tables.names import recognise

SEARCHED_ROWS = 30
MAX_COLUMNS = 5_000
_SENTIMENT140 = ["sentiment", "tweet_id", "date", "query", "user", "text"]
_SENTIMENT140_ROW = re.compile(r"[024]\t\d+\t\w{3} \w{3} \d\d [\d:]{8} \w{3} \d{4}\t")


class Header(NamedTuple):
    names: list[str]
    rows: int  # that come before the data, the header included
    known: int  # how many of its columns have a role


def find_header(rows: Sequence[Sequence[str]], given: Mapping[str, str | int | None]) -> Header | None:
    """The row that names a text column and the most others. Titles and notes may stand above it."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    first = next((place for place, count in enumerate(filled) if count), None)
    if first is None:
        return None
    found = []
    for place, row in enumerate(rows[:SEARCHED_ROWS]):
        known = _known(names := column_names(row), given)
        # One known name proves little: a codebook has a row that begins with "text".
        under_title = filled[place] > max(filled[:place], default=0) or not any(filled[place - 1 : place])
        if known > 1 or (known and under_title):
            found.append(Header(names, place + 1, known))
    if found and not any(isinstance(name, int) for name in given.values()):  # numbers mean no header
        return max(found, key=lambda header: (header.known, filled[header.rows - 1]))
    names = [str(place) for place in range(len(rows[first]))]
    if not _known(names, given) and len(names) == 6 and _SENTIMENT140_ROW.match("\t".join(rows[first])):
        names = _SENTIMENT140
    return Header(names, first, known) if (known := _known(names, given)) else None


def column_names(row: Sequence[str]) -> list[str]:
    """A name for each column, distinct and never empty."""
    if len(row) > MAX_COLUMNS:
        raise ValueError(f"a row is over the limit of {MAX_COLUMNS:,} columns")
    return distinct_names(cell.strip() or f"column_{place}" for place, cell in enumerate(row, 1))


def describe_lack(names: Sequence[str]) -> str:
    """Why a table holds no posts."""
    listed = ", ".join(name.strip()[:30] for name in names[:12]) + ", ..." * (len(names) > 12)
    return (
        f"a table with no column of posts' text among {listed}; name one with columns={{'text': 'its name'}}"
    )


def _known(names: Sequence[str], given: Mapping[str, str | int | None]) -> int:
    roles = recognise(names, given).roles
    return len(set(roles.values())) if "text" in roles else 0
