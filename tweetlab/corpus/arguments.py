"""Tags, names and moments as people type them, on a command line, in YAML or in Python."""

import datetime as dt
import re
import zoneinfo
from collections.abc import Iterable
from typing import TypeAlias

from tweetlab.errors import TweetlabError, check_choice
from tweetlab.text.entities import normalize_tag

Names: TypeAlias = str | int | Iterable[str | int] | None
Moment: TypeAlias = str | int | dt.date | None


def as_names(value: Names) -> list[str]:
    """A list from "a,b", "a b", "[a, b]", a number or a list.

    >>> as_names("rain, snow"), as_names(2015), as_names(None)
    (['rain', 'snow'], ['2015'], [])
    """
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if any(isinstance(item, bool | float) for item in items):
        raise TweetlabError(f"{value!r} is not a list of names. In YAML, put quotes around no, on and 1.10.")
    names = (
        name for item in items if item is not None for name in re.findall(r"""[^\s,;\[\]'"]+""", str(item))
    )
    return list(dict.fromkeys(names))


def as_tags(value: Names) -> list[str]:
    """Tags in one case, each with its "#".

    >>> as_tags("Rain,#SNOW")
    ['#rain', '#snow']
    """
    return list(dict.fromkeys(map(normalize_tag, as_names(value))))


def as_zone(name: str | dt.tzinfo | None) -> zoneinfo.ZoneInfo:
    """A time zone by its IANA name, in any case. None is UTC, never the machine's zone."""
    wanted = str(name or "UTC").strip().lower()
    if wanted == "utc":
        return zoneinfo.ZoneInfo("UTC")
    for known in zoneinfo.available_timezones() - {"localtime"}:
        if known.lower() == wanted:
            return zoneinfo.ZoneInfo(known)
    raise TweetlabError(f"tz={name!r} is not a time zone. Use a name such as 'Europe/London' or 'UTC'.")


def as_moment(value: Moment, tz: str | dt.tzinfo | None = None) -> dt.datetime | None:
    """A time in UTC. One that names no zone is in `tz`; a year, month or day means its start.

    >>> as_moment("14 June 2015", "America/New_York").isoformat()
    '2015-06-14T04:00:00+00:00'
    """
    if value is None or value == "":
        return None
    if value != value:  # pandas' NaT, as from the min() of no times
        raise TweetlabError(f"{value!r} is not a time. Give None for no limit.")
    if isinstance(value, dt.date):
        moment = value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
    else:
        moment = _parse_moment(str(value).strip())
    return (moment if moment.tzinfo else moment.replace(tzinfo=as_zone(tz))).astimezone(dt.UTC)


def _parse_moment(text: str) -> dt.datetime:
    from dateutil import parser

    if not re.search(r"\d{4}", text) or re.fullmatch(r"\d{6}", text):
        raise TweetlabError(f"{text!r} has no four-digit year. Write it as 2015-06-14 or 2015-06-14 09:30.")

    def zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:  # dateutil would try the machine's own zone
            raise ValueError(f"{name} can mean several zones; give an offset, or tz=")
        return offset

    # dateutil takes "UTC+2" to be behind UTC, as POSIX does, and "2015.06" for a year and a fraction.
    plain = re.sub(r"(?i)(?:GMT|UTC) ?(?=[+-]\d)", "", re.sub(r"^(\d{4})\.(\d\d)$", r"\1-\2", text))
    orders = [False] if re.match(r"\d{4}", text) else [False, True]
    try:
        readings = {
            parser.parse(plain, dayfirst=first, default=dt.datetime(1, 1, 1), tzinfos=zone)
            for first in orders
        }
    except (ValueError, OverflowError) as error:
        raise TweetlabError(f"{text!r} is not a time ({error}). Write it as 2015-06-14 09:30.") from None
    if len(readings) > 1:
        either = " or ".join(sorted(str(reading.date()) for reading in readings))
        raise TweetlabError(f"{text!r} could be {either}. Write the year first.")
    return readings.pop()


def as_switch(name: str, value: object, *others: str) -> bool | str:
    """True or False, however it is typed, or one of the `others`.

    >>> as_switch("reposts", "false"), as_switch("reposts", "Only", "only")
    (False, 'only')
    """
    word = str(value).strip().lower()
    switch = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(word, word)
    check_choice(name, switch, [True, False, *others])
    return switch


def as_count(n: int | None) -> int | None:
    """How many rows to keep. None is all of them."""
    if n is not None and (isinstance(n, bool) or not str(n).isdecimal()):
        raise TweetlabError(f"n={n!r} is not a number of rows. Give a whole number, or None for all.")
    return None if n is None else int(n)
