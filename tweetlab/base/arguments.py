"""Arguments as people type them: in Python, on a command line or in YAML. Each kind is read in one place."""

import datetime as dt
import math
import os
import re
import zoneinfo
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from tweetlab.base.errors import TweetlabError

Names: TypeAlias = str | int | Iterable[str | int] | None
Moment: TypeAlias = str | int | dt.date | None
Length: TypeAlias = str | float | dt.timedelta
Place: TypeAlias = str | os.PathLike[str]

_SWITCHES = dict.fromkeys(["true", "yes", "1"], True) | dict.fromkeys(["false", "no", "0"], False)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_629_800, "y": 31_557_600}
_UNIT_NAMES = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
_UNITS = {name: unit for unit, name in _UNIT_NAMES.items()} | {"": "s", "sec": "s", "min": "m", "hr": "h"}
_LONGEST_SECONDS = 100 * _SECONDS["y"]
_BYTES = {"": 1, "b": 1} | {
    f"{prefix}{unit}": base**power
    for power, prefix in enumerate("kmg", 1)
    for unit, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
_QUANTITY = re.compile(r"\s*(\d+(?:\.\d+)?|\.\d+)?\s*([a-zA-Z]*)\s*")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse an argument that is not one of `choices`, and list them."""
    if value not in list(choices):
        raise TweetlabError(f"{name}={value!r} is not one of: {', '.join(map(str, choices))}")


def as_names(value: Names, spaces: bool = False) -> list[str]:
    """A list from "a,b", "a b", "[a, b]", a number or a list, whose items are taken whole.

    With `spaces`, a name in a string may hold some.

    >>> as_names("rain snow"), as_names(["a, b", 2015]), as_names("Jane Doe, O'Brien @bo", spaces=True)
    (['rain', 'snow'], ['a, b', '2015'], ['Jane Doe', "O'Brien", '@bo'])
    """
    if isinstance(value, str):
        words = re.split(r"[,;]|\s(?=@)" if spaces else r"[,;\s]", re.sub(r"^\s*\[(.*)\]\s*$", r"\1", value))
        items: list[Any] = [re.sub(r"""^(['"])(.*)\1$""", r"\2", word.strip()) for word in words]
    else:
        items = list(value) if isinstance(value, Iterable) else [value]
    if any(isinstance(item, bool | float) for item in items):
        raise TweetlabError(f"{value!r} is not a list of names. In YAML, put quotes around no, on and 1.10.")
    return list(dict.fromkeys(filter(None, (str(item).strip() for item in items if item is not None))))


def is_given(value: Names) -> bool:
    """Is this a condition? A blank, as from a form or an unset variable, is none. An empty list is one.

    >>> [is_given(value) for value in (None, " ", [], "en")]
    [False, False, True, True]
    """
    return bool(value.strip()) if isinstance(value, str) else value is not None


def as_switch(name: str, value: object) -> bool:
    """True or False, however it is typed.

    >>> as_switch("stem", "False")
    False
    """
    word = str(value).strip().lower()
    check_choice(name, _SWITCHES.get(word, value), [True, False])
    return _SWITCHES.get(word, bool(value))


def as_reposts(value: object) -> bool | str:
    """Whether to keep reposts: True, False or "only"."""
    word = str(value).strip().lower()
    check_choice("reposts", _SWITCHES.get(word, word), [True, False, "only"])
    return _SWITCHES.get(word, word)


def as_whole(name: str, value: object, least: int = 1) -> int:
    """A whole number, typed as 100000, 1e5 or "100,000"."""
    written = str(value).strip()
    if re.fullmatch(r"[1-9]\d{0,2}([,_ ]\d{3})+", written):
        written = re.sub(r"\D", "", written)
    number = _number(written)
    if not number.is_integer() or number < least:
        raise TweetlabError(f"{name}={value!r} is not a whole number of at least {least}.")
    return int(written if written.isdecimal() else number)


def as_limit(name: str, value: object, least: int = 1) -> int | None:
    """A whole number, or None for no limit."""
    return None if value is None else as_whole(name, value, least)


def as_count(n: object) -> int | None:
    """How many rows to keep. None is all of them."""
    return as_limit("n", n, least=0)


def as_number(name: str, value: object, most: float = math.inf, zero: bool = False) -> float:
    """A number above 0, or with `zero` from 0, and up to `most`."""
    number = _number(str(value))
    if not (0 <= number <= most and (number or zero)):
        upper = f" and at most {most:,g}" if most < math.inf else ""
        raise TweetlabError(f"{name}={value!r} is not a number {'from' if zero else 'above'} 0{upper}.")
    return number


def _number(written: str) -> float:
    try:
        return float(written)
    except ValueError:
        return math.nan


def as_bytes(name: str, value: object) -> int:
    """A size, such as 5000, "20 MB" or "1GiB"."""
    found = _QUANTITY.fullmatch(str(value))
    size = found and int(float(found[1] or 0) * _BYTES.get(found[2].lower(), 0))
    if not size:
        raise TweetlabError(f"{name}={value!r} is not a size above 0. Write it like '100MB'.")
    return size


class Duration(NamedTuple):
    """A length of time in the unit that it was given in, since calendars' days and months are uneven."""

    number: float
    unit: str = "s"

    @property
    def seconds(self) -> float:
        return self.number * _SECONDS[self.unit]

    @property
    def code(self) -> str:
        """As Polars spells it."""
        return f"{self.number:.0f}{self.unit}"

    def __str__(self) -> str:
        name = _UNIT_NAMES[self.unit]
        return name if self.number == 1 else f"{self.number:.10g} {name}s"


def as_duration(name: str, value: object, zero: bool = False) -> Duration:
    """Seconds, a timedelta, or the like of "90s", "15min", "1.5h", "2 days", "1w" and "1mo".

    >>> [as_duration("every", value).code for value in ("15 minutes", "D", "1.5h", dt.timedelta(days=2), 30)]
    ['15m', '1d', '90m', '2d', '30s']
    """
    number, unit = math.nan, None
    if isinstance(value, Duration):
        return value
    if isinstance(value, dt.timedelta):
        number, unit = value.total_seconds(), "s"
    elif isinstance(value, Real) and not isinstance(value, bool):
        number, unit = float(value), "s"
    elif isinstance(value, str) and value.strip() and (found := _QUANTITY.fullmatch(value)):
        if found[2] in ("M", "MS"):
            raise TweetlabError(f"{name}={value!r} could mean minutes or months. Write 'min' or 'mo'.")
        word = found[2].lower()
        number, unit = float(found[1] or 1), word if word in _SECONDS else _UNITS.get(word.removesuffix("s"))
    if not unit or not 0 <= number * _SECONDS[unit] <= _LONGEST_SECONDS or not (number or zero):
        raise TweetlabError(
            f"{name}={value!r} is not a length of time such as '30s', '5min', '1.5h', '1d', '1w' or '1mo'."
        )
    if number.is_integer() and isinstance(value, str):
        return Duration(number, unit)
    seconds = round(number * _SECONDS[unit], 6)
    unit = next((unit for unit in "dhm" if seconds % _SECONDS[unit] == 0), "s")
    return Duration(seconds / _SECONDS[unit], unit)


def as_period(every: object) -> Duration:
    """A length of time to count by."""
    period = as_duration("every", every)
    if period.number % 1:
        raise TweetlabError(f"every={every!r} is not a whole number of seconds.")
    return period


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


def as_time_frame(
    since: Moment, until: Moment, tz: str | None
) -> tuple[dt.datetime | None, dt.datetime | None]:
    """The start and the exclusive end, in UTC. Either may be open."""
    zone = as_zone(tz)
    start, end = as_moment(since, zone), as_moment(until, zone)
    if start and end and start >= end:
        raise TweetlabError(f"since={since} is not before until={until}. Note that until is exclusive.")
    return start, end
