"""Machine-written times, one at a time."""

from datetime import UTC, datetime


def iso(seconds: float) -> str:
    """Seconds since 1970 in ISO 8601.

    >>> iso(86400.5)
    '1970-01-02T00:00:00.500000Z'
    """
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def seconds_of(written: str | None) -> float | None:
    """The inverse of `iso`, or None for anything that is not such a time."""
    try:
        moment = datetime.fromisoformat(written or "")
    except (TypeError, ValueError):
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
