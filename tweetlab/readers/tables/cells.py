"""Read text, ids, counts, flags and lists from cells, however a tool or a spreadsheet left them."""

import ast
import json
import warnings
from contextlib import suppress

import polars as pl

from tweetlab.readers.schema import WORDS
from tweetlab.readers.tables.layouts import KINDS
from tweetlab.readers.twitter.text import unescape

PERMALINK = r"^https?://(?:[a-z]+\.)?(?:twitter|x)\.com/(?:#!/)?([0-9A-Za-z_]+|i/web)/status(?:es)?/([0-9]+)"

BLANKS = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "None", "NULL", "null", r"\N", "[]"]
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"], True)
_FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"], False)
_KINDS = {word: kind for kind, words in KINDS.items() for word in words.split()}
_PLACEHOLDERS = ["[deleted]", "[removed]", "[unknown]", "[redacted]", "<deleted>", "handle.invalid", "-", "?"]
_OBJECT = r"^(?:\{|\w+\(\w+=|<tweepy)"  # as JSON or Python writes one
_ENTITY = r"&#?[0-9A-Za-z]+;"
_PROTECTED = r"""^(?:[x'"]|ID:|tw:|=")([0-9]+)"?$"""
_POINTED = r"^([0-9]+)[.,]0+$"
_SCIENTIFIC = r"^[0-9](?:[.,][0-9]+)?[Ee]\+?[0-9]{1,2}$"
_KEPT_DIGITS = 15  # by a spreadsheet


def filled(cell: pl.Expr) -> pl.Expr:
    """The cell without spaces around it, or null where it says that it has no value."""
    value = cell.str.strip_chars()
    return pl.when(~value.is_in(BLANKS)).then(value)


def counts(written: pl.Series) -> pl.Series:
    """Whole numbers, also as people and pages write them. A negative count means unknown.

    >>> counts(pl.Series(["7.0", "1,234", "1.234", "1.2K", "-1"])).to_list()
    [7, 1234, 1234, 1200, None]
    """
    numbers = written.cast(pl.Int64, strict=False)
    if numbers.null_count() > written.null_count():
        cell = pl.col("cell").str.normalize("NFKC").str.to_uppercase()
        grouped = cell.str.contains(r"^[1-9]\d{0,2}(?:[,. '’]\d{3})+$")
        digits = pl.when(grouped).then(cell.str.replace_all(r"\D", "")).otherwise(cell.str.replace(",", "."))
        scale = cell.str.tail(1).replace_strict({"K": 1e3, "M": 1e6}, default=1.0)
        value = (digits.str.strip_chars_end("KM ").cast(pl.Float64, strict=False) * scale).round()
        numbers = (
            written.to_frame("cell")
            .select(value.cast(pl.Int64, strict=False).alias(written.name))
            .to_series()
        )
    return numbers.set((numbers < 0).fill_null(False), None)


def flag(cell: pl.Expr) -> pl.Expr:
    return cell.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)


def handle(cell: pl.Expr) -> pl.Expr:
    """An account's name, from the name, its profile's link, or a user object. A placeholder has none."""
    is_object = cell.str.contains(_OBJECT)
    inside = pl.when(is_object | cell.str.starts_with("http")).then(cell)
    key = r"""\b(?:username|screen_name|acct|handle)["']?(?:: ?|=)u?["']"""
    named = inside.str.extract(rf"(?:{key}|^https?://(?:twitter|x)\.com/)([\w.@-]+)")
    name = pl.coalesce(named, pl.when(~is_object).then(cell.str.strip_prefix("@")))
    return pl.when(~is_placeholder(name)).then(name)


def account_id(cell: pl.Expr) -> pl.Expr:
    """The id in a whole user object."""
    return pl.when(cell.str.contains(_OBJECT)).then(cell).str.extract(r"""["']id["']: ?["']?(\d+)""")


def is_placeholder(name: pl.Expr) -> pl.Expr:
    return name.str.to_lowercase().is_in(_PLACEHOLDERS)


def kind(cell: pl.Expr) -> pl.Expr:
    """The kind of post that a tool's word stands for."""
    word = cell.str.to_lowercase().str.replace_all(r"[\W_]+", "")
    return word.replace_strict(_KINDS, default=None, return_dtype=pl.String)


def tags(cell: pl.Expr, sign: str) -> pl.Expr:
    """A list of hashtags or mentions, each with its sign. Null leaves them to be found in the text."""
    # Objects nest other accounts' tags, and escapes would need decoding; the text has the same tags.
    plain = pl.when(~cell.str.contains(r"[{\\]|^\[u'|^c\(")).then(cell)
    names = plain.str.extract_all(r"""[^\s,;|'"\[\]#＃@]+""")
    return pl.when(names.list.len() > 0).then(names.list.eval(sign + pl.element()))


def links(cell: pl.Expr) -> pl.Expr:
    """The links that a cell lists. Of link objects, the expanded ones."""
    is_objects = cell.str.contains("expanded_url", literal=True)
    expanded = pl.when(is_objects).then(cell).str.extract_all(r"""expanded_url["']: ?["'][^"]*?["'][,}]""")
    spaced = pl.coalesce(expanded.list.join(" "), cell).str.replace_all(r"""(?:[,;|] ?|["'])http""", " http")
    found = spaced.str.extract_all(r"""https?://[^\s"]*[^\s"',;\]}]""")
    return pl.when(found.list.len() > 0).then(found)


def media(cell: pl.Expr) -> pl.Expr:
    """The kind of each attachment, from its kind, its key or its link."""
    item = pl.element()
    medium = (
        pl.when(item.str.contains(r"^16_|gif$|/tweet_video"))
        .then(pl.lit("gif"))
        .when(item.str.contains(r"^(?:7|13)_|video"))
        .then(pl.lit("video"))
        .otherwise(pl.lit("photo"))
    )
    plain = pl.when(~cell.str.contains("{", literal=True)).then(cell)
    pattern = r"""https?://[^\s,;|'"]+|\b(?:photo|video|(?:animated_)?gif|\d\d?_\d+)\b"""
    return plain.str.extract_all(pattern).list.eval(medium)


def words(written: pl.Series) -> pl.Series:
    """Undo `as_text` for lists. A list that pandas has written is read too."""
    odd = written.str.starts_with("[").arg_true()
    lists = written.fill_null("").str.extract_all(r"\S+")
    if odd.is_empty():
        return lists
    parsed = pl.Series([_literal(cell) for cell in written.gather(odd)], dtype=WORDS)
    places = pl.int_range(len(lists), eager=True).scatter(
        odd, pl.int_range(len(odd), eager=True) + len(lists)
    )
    return pl.concat([lists, parsed.alias(lists.name)]).gather(places)


def _literal(cell: str) -> list[str | None]:
    for parse in json.loads, ast.literal_eval:
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            return [
                item if item is None else str(item).encode(errors="replace").decode() for item in parse(cell)
            ]
    return [*cell.split()]


def typed(written: pl.Series) -> pl.Series:
    """A column that the schema lacks: numbers if every cell is one that loses nothing, or else text."""
    written = written.replace("", None) if (written == "").any() else written
    first = None if written.name.lower().endswith(("id", "id_str")) else written.drop_nulls().first()
    if not (isinstance(first, str) and first[:1] in "-0123456789") or written.str.len_bytes().max() > 15:  # type: ignore[operator]
        return written
    for number, pattern in (pl.Int64, r"^(?:0|-?[1-9]\d*)$"), (pl.Float64, r"^-?(?:0|[1-9]\d*)(?:\.\d+)?$"):
        if written.str.contains(pattern).all():
            return written.cast(number, strict=False)
    return written


def unescaped(text: pl.Series) -> pl.Series:
    """Undo HTML's escapes.

    >>> unescaped(pl.Series(["fish &amp; chips"])).to_list()
    ['fish & chips']
    """
    places = text.str.contains(_ENTITY).arg_true()
    return text.scatter(places, pl.Series(map(unescape, text.gather(places)), dtype=pl.String))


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
