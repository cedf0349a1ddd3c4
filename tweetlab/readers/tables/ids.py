"""Ids in tables, where a spreadsheet or a column of floats may have rounded them."""

import polars as pl

_PROTECTED = r"""^(?:[x']|ID:|=")([0-9]+)"?$"""
_POINTED = r"^([0-9]+)[.,]0+$"
_SCIENTIFIC = r"^[0-9](?:[.,][0-9]+)?[Ee]\+?[0-9]{1,2}$"
_KEPT_DIGITS = 15  # by a spreadsheet


def exact_ids(written: pl.Series, texts: pl.Series | None = None, own: bool = False) -> pl.Series:
    """Ids without the marks that protect them from spreadsheets, and null where digits have been lost.

    In tweetlab's `own` tables, an id is as it was written unless it is plainly damaged.

    >>> exact_ids(pl.Series(["x123", "45.0", "5.40E+17", "1298279565932900352.0"])).to_list()
    ['123', '45', None, None]
    """
    ids, numbers = written, written.cast(pl.Int64, strict=False)
    if numbers.null_count() > ids.null_count():
        ids = ids if own else ids.str.replace(_PROTECTED, "$1")
        pointed, ids = ids.str.contains(_POINTED), ids.str.replace(_POINTED, "$1")
        whole = ids.cast(pl.Int64, strict=False)
        # A long number with a point has been a float, unless no float is written that way.
        fits_float = (whole.cast(pl.Float64).cast(pl.Int64, strict=False) == whole) | (whole % 10 == 0)
        was_float = (pointed & (whole >= 10**_KEPT_DIGITS) & fits_float).fill_null(False)
        ids = _without(ids, ids.str.contains(_SCIENTIFIC) | was_float)
        numbers = ids.cast(pl.Int64, strict=False)
    number = pl.col("number")
    ends = [
        number.is_between(10**power, min(10 ** (power + 1), 2**63) - 1)
        & (number % 10 ** (power + 1 - _KEPT_DIGITS) == 0)
        for power in range(_KEPT_DIGITS, 19)
    ]
    is_round = numbers.to_frame("number").select(pl.any_horizontal(ends)).to_series()
    if is_round.sum() < 2:
        return ids
    # One true id in a hundred ends in zeros by chance, so it takes many such, or one shared by two texts.
    telling = is_round.filter(numbers >= 10**17)
    if not own and telling.sum() >= max(2, len(telling) / 4):
        return _without(ids, is_round)
    if texts is None:
        return ids
    rows = pl.DataFrame({"id": ids, "text": texts}).filter(is_round)
    shared = rows.filter(pl.col("text").n_unique().over("id") > 1)["id"]
    return _without(ids, ids.is_in(shared.implode()))


def most_texts(ids: pl.Series, texts: pl.Series) -> int:
    """The most texts that one id has. Texts that begin alike count once, since one may be clipped."""
    rows = pl.DataFrame({"id": ids, "text": texts}).filter(ids.is_duplicated() & ids.is_not_null())
    return max(rows.group_by("id").agg(pl.col("text").str.head(30).n_unique())["text"], default=1)


def _without(ids: pl.Series, lost: pl.Series) -> pl.Series:
    return pl.select(pl.when(~lost).then(ids)).to_series().alias(ids.name)
