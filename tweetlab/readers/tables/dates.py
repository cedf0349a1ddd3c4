"""Times as people and spreadsheets spell them. Day and month are told apart by evidence, never by a guess."""

import datetime as dt
import re
from functools import lru_cache
from zoneinfo import ZoneInfo

import polars as pl

from tweetlab.readers.schema import TIME

_MINUTE, _HOUR, _DAY = 60 * 10**6, 3_600 * 10**6, 86_400 * 10**6
_ZONE_STEP = 15 * _MINUTE
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?"
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)?$"
_NUMERIC_DATE = re.compile(r"(?<![\d/.:-])\d\d?([/.-]) ?\d\d?\1 ?(?:\d{4}|\d\d)(?![\d/])")
_SHORT_DATE = r"^(?<first>\d\d)[/.-](?<middle>\d\d?)[/.-](?<last>\d\d?)(?:$|[ T,])"
_RESPELLINGS = {  # of clocks, as spreadsheets write them in the Nordic countries, Indonesia and East Asia
    r"(\d[/.-]\d+[/.-]\d+)[ T,]+(?:klo? |kl\. )?(\d\d?)\.(\d\d)\b": "${1} ${2}:${3}",
    r"( \d\d?:\d\d)\.(\d\d)\b": "${1}:${2}",
    rf"(?:오전|上午|午前) ?({_CLOCK})": "${1} AM",
    rf"(?:오후|下午|午後) ?({_CLOCK})": "${1} PM",
}
_HALF_DAY = re.compile(r"1:00\s*[ap]\.?m\b", re.IGNORECASE)
# A zone's name in brackets adds nothing to an offset before it.
_NOISE = re.compile(r"(?<=[+-]\d{4}) ?\(.*\)|(?<=[+-]\d\d:\d\d) ?\(.*\)|[()·@]| - |\b(?:GMT|UTC)(?=[+-]\d)")
_PLACE = re.compile(r"\[?\b([A-Z][a-z]{3,}(?:/[A-Z][\w-]+)+)]?\s*$")  # as Europe/Berlin
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "WET": 0}
_ZONES |= {
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "WIB": 7,
    "JST": 9,
    "KST": 9,
}
_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
_READINGS = {"month_first": pl.Int64, "day_first": pl.Int64, "half_day": pl.Boolean}


class AmbiguousDates(ValueError):
    """Nothing so far tells whether the day or the month comes first."""


def id_times(ids: pl.Series) -> pl.Series:
    """When each tweet was made, in microseconds since 1970. Ids from before November 2010 don't say."""
    number = pl.col("id").cast(pl.Int64, strict=False)
    moment = pl.when(number > 3 * 10**10).then((number // 2**22 + _SNOWFLAKE_EPOCH_MS) * 1_000)
    return ids.to_frame("id").select(moment).to_series()


def as_offset(zone: pl.Expr) -> pl.Expr:
    """A column of zones, in which a spreadsheet may have made the number 530 of +0530.

    >>> pl.select(as_offset(pl.lit(pl.Series(["530", "-500.0", "2", "+01:00", "IST"])))).to_series().to_list()
    ['+0530', '-0500', '+0200', '+01:00', 'IST']
    """
    number = zone.str.extract(r"^([+-]?\d{1,4})(?:\.0)?$").cast(pl.Int64)
    digits = (
        pl.when(number.abs() <= 14).then(number * 100).otherwise(number).abs().cast(pl.String).str.zfill(4)
    )
    return pl.coalesce(pl.when(number < 0).then(pl.lit("-")).otherwise(pl.lit("+")) + digits, zone)


def is_date_only(written: pl.Series, times: pl.Series) -> pl.Series:
    """Which cells had no time of day. pandas and spreadsheets give all such dates a 00:00:00."""
    is_midnight = times.cast(pl.Int64) % _DAY == 0
    if is_midnight.any() and not (is_midnight.all() and times.count() > 1):
        is_midnight &= ~written.str.contains(r":|^\d{9}")
    return is_midnight.fill_null(False)


def near(times: pl.Series, by_id: pl.Series) -> pl.Series:
    """Could these be one moment, given that a date may lack its time and its zone?"""
    return ((times.cast(pl.Int64) - by_id).abs() < _DAY + 14 * _HOUR).fill_null(False)


def without_zone_error(times: pl.Series, by_id: pl.Series) -> pl.Series:
    """Many tools write local time and don't say so. If the ids show that, take the zone's offset off."""
    written = times.cast(pl.Int64)
    slack = 2 * 10**6
    precision = slack if (written % _MINUTE != 0).any() else _MINUTE + slack
    gap = written - by_id + precision
    offset = gap // _ZONE_STEP * _ZONE_STEP
    fits = (gap - offset <= precision + slack) & (offset.abs() <= 14 * _HOUR)
    if fits.sum() <= 0.9 * fits.count() or not (written % _DAY != 0).any():
        return times
    return (written - (offset * fits).fill_null(0)).cast(TIME)


class DateReader:
    """Reads one column, a block at a time, and remembers which order its dates have shown."""

    def __init__(self, dayfirst: bool | None = None) -> None:
        self.dayfirst = dayfirst
        self.orders: set[str] = set()

    def read(self, written: pl.Series, by_id: pl.Series | None = None, last: bool = True) -> pl.Series:
        """UTC times, null where unreadable. `dayfirst` counts only at the `last` try, after all evidence.

        >>> DateReader().read(pl.Series(["1/2/2020 3:04 PM", "13/2/2020"])).dt.to_string("%F %R").to_list()
        ['2020-02-01 15:04', '2020-02-13 00:00']
        """
        times = pl.repeat(None, len(written), dtype=TIME, eager=True).alias(written.name)
        for read in _iso_times, _counted_times:
            times = times.fill_null(read(written))
            if times.null_count() == written.null_count():
                return times
        frame = _both_readings(written).with_columns(
            by_id=by_id if by_id is not None else pl.lit(None, pl.Int64)
        )
        month, day = frame["month_first"], frame["day_first"]
        is_open = (month != day).fill_null(False)
        fits = {name: near(frame[name], frame["by_id"]) for name in ("month_first", "day_first")}
        trusted = (fits["month_first"] | fits["day_first"]).sum() > frame["by_id"].count() / 2
        if not trusted and self.dayfirst is None:
            _check_year_is_last(written)
        only = {
            name: (frame[name].is_not_null() & other.is_null()) | (is_open & fits[name] & trusted)
            for name, other in (("month_first", day), ("day_first", month))
        }
        self.orders |= {name for name, rows in only.items() if rows.any()}
        undecided = is_open & ~only["month_first"] & ~only["day_first"]
        usual = frame[self._order(written.filter(undecided), last)]
        chosen = month.zip_with(only["month_first"], day.zip_with(only["day_first"], usual))
        return times.fill_null(chosen.cast(TIME))

    def _order(self, undecided: pl.Series, last: bool) -> str:
        if len(self.orders) == 1 or undecided.is_empty():
            return next(iter(self.orders), "day_first")
        if last and self.dayfirst is not None:
            return "day_first" if self.dayfirst else "month_first"
        cause = "the file has dates of both orders" if self.orders else "nothing in the file says which"
        raise AmbiguousDates(
            f"the date {undecided[0]!r} could have the day or the month first, and {cause};"
            " load it with dayfirst=True or dayfirst=False"
        )


def _check_year_is_last(written: pl.Series) -> None:
    """In 20-02-03, 20-02-04 and 20-02-15, what would be the year changes more often than the day."""
    cells = written.filter(written.str.contains(_SHORT_DATE))
    first, middle, last = cells.str.extract_groups(_SHORT_DATE).struct.unnest().cast(pl.Int64)
    if last.n_unique() > first.n_unique() and (middle <= 12).all() and last.is_between(1, 31).all():
        raise AmbiguousDates(
            f"the date {cells[0]!r} could have the year first; if so, save it with four-digit years,"
            " and if not, load it with dayfirst=True or dayfirst=False"
        )


def _iso_times(written: pl.Series) -> pl.Series:
    """Those in UTC that are spelled as the first is. This is only quicker than the general way."""
    first = str(written.drop_nulls().first())
    if not (iso := re.match(_ISO, first)):
        return written.clear(len(written)).cast(TIME)
    spelling = f"%Y-%m-%d{first[10]}%H:%M:%S{'%.f' if iso[1] else ''}{iso[2] or ''}"
    times = written.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    return times.cast(TIME).set(~written.str.contains(r"^\d{4}").fill_null(False), None)


def _counted_times(written: pl.Series) -> pl.Series:
    """Seconds or their fractions since 1970, and a spreadsheet's days since 1900."""
    number = pl.col("cell").cast(pl.Float64, strict=False)
    micros = pl.coalesce(
        pl.when(number.is_between(35_000, 75_000)).then(((number - 25_569) * 86_400).round() * 1e6),
        *(
            pl.when((number / unit).is_between(5e8, 5e9)).then(number * (1e6 / unit))
            for unit in (1, 1e3, 1e6, 1e9)
        ),
    )
    return written.to_frame("cell").select(micros.round().cast(pl.Int64).cast(TIME)).to_series()


def _both_readings(written: pl.Series) -> pl.DataFrame:
    """Times are nearly all distinct, but their days and their clocks are few, so each is read apart."""
    cell = pl.col("cell")
    if written.str.contains(r"[ T]\d\d?\.\d|[오午]").any():
        for pattern, respelled in _RESPELLINGS.items():
            written = written.str.replace(pattern, respelled)
    parts = written.to_frame("cell").select(
        day=cell.str.replace(_CLOCK, "1:00"), clock=cell.str.extract(_CLOCK, 0)
    )
    days = parts["day"].drop_nulls().unique()
    readings = pl.DataFrame([_read_day(day) for day in days], _READINGS, orient="row").with_columns(day=days)
    hour, minute, second = (
        pl.col("clock")
        .str.replace(",", ".")
        .str.split(":")
        .list.get(place, null_on_oob=True)
        .cast(pl.Float64)
        for place in range(3)
    )
    clocks = parts.select(pl.col("clock").drop_nulls().unique()).with_columns(
        hour=pl.when(hour < 24, minute < 60, second.fill_null(0) < 61).then(hour).cast(pl.Int64),
        rest=((minute * 60 + second.fill_null(0)) * 1e6).round().cast(pl.Int64),
    )
    hours = pl.when("half_day").then(pl.col("hour") % 12).otherwise("hour") - 1
    shift = pl.when(pl.col("clock").is_null()).then(0).otherwise(hours * _HOUR + pl.col("rest"))
    return (
        parts.join(readings, on="day", how="left", maintain_order="left")
        .join(clocks, on="clock", how="left", maintain_order="left")
        .select(pl.col("month_first", "day_first") + shift)
    )


@lru_cache(maxsize=1 << 15)
def _read_day(day: str) -> tuple[int | None, int | None, bool]:
    """A date whose clock has been set to 1:00, read with the month first and with the day first."""
    if len(day) > 80 or not re.search(r"\d\d", day):
        return None, None, False
    plain = re.sub(r"(\d)[年月]", r"\1-", _NOISE.sub(" ", day)).replace("日", " ")
    numeric = _NUMERIC_DATE.search(plain)
    if not numeric:
        moment = _parse(plain)
        return moment, moment, bool(_HALF_DAY.search(plain))
    one, other, year = map(int, re.findall(r"\d+", numeric[0]))
    year += 0 if year >= 100 else 2000 if year < 70 else 1900
    month_first, day_first = (
        _parse(plain.replace(numeric[0], f"{year:04}-{month:02}-{date:02}")) if month <= 12 else None
        for month, date in ((one, other), (other, one))
    )
    return month_first, day_first, bool(_HALF_DAY.search(plain))


def _parse(text: str) -> int | None:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int | None:
        return offset if offset is not None else _ZONES[name] * 3_600 if name else None

    try:
        place = _PLACE.search(text)
        text, local = (text[: place.start()], ZoneInfo(place[1])) if place else (text, None)
        # A date that lacks its year, month or day would come out differently under the two defaults.
        one, other = (
            parser.parse(text, default=default, tzinfos=zone)
            for default in (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 2))
        )
        moment = one if one.tzinfo else one.replace(tzinfo=local or dt.UTC)
        return int(moment.timestamp()) * 10**6 if one == other else None
    except (ValueError, ArithmeticError, KeyError):
        return None
