"""Where a table's header is and what its columns mean, by the names that tools give them or by `columns=`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple, TypeAlias

from tweetlab.base.arguments import as_switch, check_choice
from tweetlab.base.errors import TweetlabError
from tweetlab.base.frames import distinct_names
from tweetlab.readers.exported import MARK
from tweetlab.readers.schema import SCHEMA
from tweetlab.readers.tables.evidence import guess_roles
from tweetlab.readers.tables.layouts import LAYOUTS, NAMES, Layout

_PRIVATE = {"senderid", "recipientid", "senderscreenname", "recipientscreenname"}
_OWN = {"platform", "kind", "original_id", "reply_to_id", "truncated"}
_OWN_LAYOUT = Layout("tweetlab", "")
FLAGS = ("is_repost", "is_quote", "is_reply")
# A post that begins with a mention has an addressee too, so one shows a reply only if nothing else can.
ADDRESSEES, REPLY_SIGNS = ("reply_to_author_id", "reply_to_author"), {"reply_to_id", "is_reply", "thread"}
# What `columns=` says of a role holds against these other sources of it.
_YIELDING = {"text": ("long_text", "repost_text"), "kind": (*FLAGS, "thread"), "id": ("permalink",)}
HEADER_ZONE = re.compile(
    r"[ (]+((?:GMT|UTC)(?:[+-][\d:]+)?|[ECMPBIJ][SD]T|CES?T|[A-Z][a-z]{3,}/[A-Z]\w+"
    r"|(?<=\()(?:[A-Z]{1,3}T|[A-Z][a-z]+(?: \w+)? Time))\)?$"
)
SEARCHED_ROWS = 30
MAX_COLUMNS = 5_000
_SENTIMENT140 = ["sentiment", "tweet_id", "date", "query", "user", "text"]
_SENTIMENT140_ROW = re.compile(r"[024]\t\d+\t\w{3} \w{3} \d\d [\d:]{8} \w{3} \d{4}\t")


@dataclass(frozen=True)
class Columns:
    """How one table is to be read."""

    roles: Mapping[str, str]  # the column for each role that the table has
    chosen: frozenset[str]  # the roles that `columns=` settled
    guessed: frozenset[str]  # those that rest on a weak name, or on the values alone
    layout: Layout | None
    own: bool  # tweetlab made it, so that its columns hold what the schema does
    mark: str | None
    speaks_of_tweets: bool


@lru_cache(maxsize=1 << 14)
def fold(name: str) -> str:
    """A column's name without its case, spaces and punctuation.

    >>> fold("Tweet ID") == fold("tweet_id")
    True
    """
    return re.sub(r"[\W_]+", "", name.casefold())


Given: TypeAlias = Mapping[str, str | int | None]
_FOLDED = {role: [(fold(name), "?" in name) for name in names.split()] for role, names in NAMES.items()}
_TEXT_NAMES = {
    fold(name)
    for names in (NAMES, *(one.roles for one in LAYOUTS))
    for name in (names.get("text") or "").split()
}
_SIGNATURES = [
    (set(map(fold, names.split())), layout) for layout in LAYOUTS for names in layout.signature.split("|")
]


def recognise(
    header: Sequence[str],
    given: Given,
    believes: Callable[[str, str, str | None], bool] = lambda *_: True,
    guesses: Given | None = None,
) -> Columns:
    """Give each role its column. `given` is the user's `columns=`, and counts where the table has them.

    `believes(role, column, text column)` judges a weak name. `guesses` stand in for a header.
    """
    # Of "username" and "user_name", the shorter is the handle.
    names = {fold(HEADER_ZONE.sub("", name)): name for name in header if len(name) < 60}
    names |= {fold(name): name for name in sorted(header, key=len)[::-1]}
    mark = next((name for name in header if name.lower().startswith(MARK)), None)
    own = bool(mark) or _OWN.issubset(header)
    layout = next((one for signature, one in _SIGNATURES if not own and names.keys() >= signature), None)
    usual = {role: [(fold(role), False)] for role in SCHEMA} if own else _FOLDED
    if layout:
        usual = usual | {
            role: [(fold(name), False) for name in (listed or "").split()]
            for role, listed in layout.roles.items()
        }
    chosen = {role: _column(name, header, names) for role, name in given.items()}
    chosen = {role: name for role, name in chosen.items() if name or given[role] is None}
    found = chosen | {
        other: None for role in chosen for other in _YIELDING.get(role, ()) if other not in chosen
    }
    guessed = set()
    for role, candidates in usual.items():
        if role in (guesses or {}):
            candidates = [(str(guesses[role]), False)]  # type: ignore[index]
        for folded, is_weak in candidates if role not in found else ():
            name = names.get(folded)
            is_free = name not in chosen.values() or role == "date"
            if name and is_free and (not is_weak or believes(role, name, found.get("text"))):
                found[role] = name
                # A known tool's names are no guesses, unless a user may have added the column.
                if role in (guesses or {}) or (is_weak and (not layout or folded == "name")):
                    guessed.add(role)
                break
    if not own and _PRIVATE & names.keys() and "text" not in chosen:  # direct messages
        found["text"] = None
    if "created_at" in chosen and chosen["created_at"] != found.get("date"):
        found["date"] = None
    if found.get("kind") and "kind" in chosen and (flag := _flag_named(str(found["kind"]))):
        found[flag] = found["kind"]
    return Columns(
        {role: name for role, name in found.items() if name},
        frozenset(chosen),
        frozenset(guessed),
        _OWN_LAYOUT if own else layout,
        own,
        mark,
        any(re.search("tweet|twitter|screenname|idstr|statusid", name) for name in names),
    )


def _flag_named(name: str) -> str | None:
    """A column of 0 and 1 that is given as the kind says by its name which kind."""
    words = {"is_quote": "quot", "is_reply": "repl", "is_repost": "retw|repost|reblog|boost|^(?:is)?rt$"}
    flags = [flag for flag, word in words.items() if re.search(word, fold(name))]
    return flags[0] if len(flags) == 1 else None


def _column(wanted: str | int | None, header: Sequence[str], names: Mapping[str, str]) -> str | None:
    if wanted is None or wanted in header:
        return wanted  # type: ignore[return-value]
    if isinstance(wanted, int):
        return str(wanted) if str(wanted) in header else None
    return names.get(fold(wanted)) if fold(wanted) else None


class Header(NamedTuple):
    names: list[str]
    rows: int  # that come before the data, the header included
    known: int  # how many of its columns have a role
    guesses: Given | None = None  # for a table that has no header


def find_header(rows: Sequence[Sequence[str]], given: Given) -> Header | None:
    """The row that names a text column and the most others. Titles and notes may stand above it."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    first = next((place for place, count in enumerate(filled) if count), None)
    if first is None:
        return None
    found = []
    for place, row in enumerate(rows[:SEARCHED_ROWS]):
        names = column_names(row)
        if "text" not in given and not any(len(name) < 60 and fold(name) in _TEXT_NAMES for name in names):
            continue  # most rows are data, and this is the quick way to see it
        known = _known(names, given)
        # One known name proves little: a codebook has a row that begins with "text".
        under_title = filled[place] > max(filled[:place], default=0) or not any(filled[place - 1 : place])
        is_figure = place > first and any(cell.strip().isdigit() for cell in row)  # as in a sheet of totals
        if known > 1 or (known and under_title and not is_figure):
            found.append(Header(names, place + 1, known))
    if found and not any(isinstance(name, int) for name in given.values()):  # numbers mean no header
        return max(found, key=lambda header: (header.known, filled[header.rows - 1]))
    width = usual_width(rows)
    if width > 1:  # a title is narrower
        first = next(place for place, row in enumerate(rows) if len(row) >= width and filled[place])
    names = [str(place) for place in range(width or len(rows[first]))]
    if not _known(names, given) and len(names) == 6 and _SENTIMENT140_ROW.match("\t".join(rows[first])):
        names = _SENTIMENT140
    guesses = None
    if names is not _SENTIMENT140:
        cells = [row[:width] for row, count in zip(rows, filled, strict=True) if count and len(row) >= width]
        guesses = guess_roles(cells)
    known = _known(names, given, guesses)
    return Header(names, first, known, guesses) if known else None


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """How many cells nearly all the rows have, apart from empty ones and a title. 0 if they differ."""
    used = max((place for row in rows for place, cell in enumerate(row, 1) if cell.strip()), default=0)
    widths = [min(len(row), used) for row in rows if "".join(row).strip()]
    usual = max(widths, key=lambda width: (widths.count(width), width), default=0)
    title = len(list(takewhile(lambda width: width < usual, widths)))
    is_usual = widths.count(usual) >= max(0.8 * (len(widths) - title), title + 1)
    return usual if is_usual else 0


def column_names(row: Sequence[str]) -> list[str]:
    """A name for each column, distinct and never empty."""
    if len(row) > MAX_COLUMNS:
        raise ValueError(f"a row is over the limit of {MAX_COLUMNS:,} columns")
    return distinct_names(cell.strip() or f"column_{place}" for place, cell in enumerate(row, 1))


def describe_lack(names: Sequence[str]) -> str:
    """Why a table holds no posts."""
    listed = ", ".join(name.strip()[:30] for name in names[:12]) + ", ..." * (len(names) > 12)
    longest = max(range(len(names)), key=lambda place: sum(map(str.isalpha, names[place])), default=0)
    return (
        f"a table with no column of posts' text among {listed}; name one with columns={{'text': 'its name'}},"
        f" or if that is no header, count from 0 as in columns={{'text': {longest}}}"
    )


def _known(names: Sequence[str], given: Given, guesses: Given | None = None) -> int:
    roles = recognise(names, given, guesses=guesses).roles
    return len(set(roles.values())) if "text" in roles else 0


def table_options(columns: Mapping[str, str | int | None] | None, dayfirst: bool | None) -> dict[str, Any]:
    """Check them, and put them in the one form that readers and the cache's key expect.

    >>> table_options({"Message": "text"}, None)
    {'columns': {'text': 'Message'}}
    """
    options: dict[str, Any] = {} if dayfirst is None else {"dayfirst": as_switch("dayfirst", dayfirst)}
    if columns is None:
        return options
    if not isinstance(columns, Mapping) or not all(isinstance(n, str | int | None) for n in columns.values()):
        raise TweetlabError(f"columns={columns!r:.60} is not like {{'text': 'Message', 'author': 'Who'}}.")
    if columns.keys() - SCHEMA and SCHEMA.keys() >= set(columns.values()):  # the order of pandas' rename
        columns = {str(role): name for name, role in columns.items()}
    for role in columns:
        check_choice("a key of columns", role, [*SCHEMA, *FLAGS, "zone"])
    return options | ({"columns": dict(sorted(columns.items()))} if columns else {})
