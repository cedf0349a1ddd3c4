"""The spellings of time that services write."""

import polars as pl

from tweetlab.readers.schema import TIME

_TWITTER = "%a %b %d %H:%M:%S %z %Y"
_TWITTER_IN_UTC = "%b %d %H:%M:%S +0000 %Y"  # with no weekday or zone to read, Polars is seven times as fast
_RFC_3339 = "%+"
_WITHOUT_ZONE = ("%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f")
_OTHERS = ("%Y-%m-%d %H:%M:%S %z", "%a, %d %b %Y %H:%M:%S %z")  # old archives; the first search API


def parse_times(written: pl.Series) -> pl.Series:
    """Read machine-written times as UTC. One without a zone is UTC; one that fits no spelling is null."""
    times = pl.repeat(None, len(written), dtype=TIME, eager=True).alias(written.name)
    first = written.drop_nulls().first()
    likeliest = (_RFC_3339, _TWITTER_IN_UTC)[:: 1 if str(first)[:1].isdigit() else -1]
    for spelling in (*likeliest, _TWITTER, *_WITHOUT_ZONE, *_OTHERS, "%s"):
        if times.null_count() == written.null_count():
            break
        unread = pl.select(pl.when(times.is_null()).then(written)).to_series()
        times = times.fill_null(_parse(unread, spelling))
    return times


def _parse(written: pl.Series, spelling: str) -> pl.Series:
    if spelling == _TWITTER_IN_UTC:
        written = written.str.slice(4)
    if spelling != "%s":
        return written.str.to_datetime(spelling, time_unit="us", time_zone="UTC", strict=False, cache=False)
    # Since 1970 in seconds, or in milliseconds as pandas writes them. Eight digits would be a date.
    digits = written.str.extract(r"^(\d{9,10}|\d{12,13})(?:\.\d*)?$").cast(pl.Int64, strict=False)
    return pl.select(digits * pl.when(digits < 10**10).then(10**6).otherwise(10**3)).to_series().cast(TIME)
