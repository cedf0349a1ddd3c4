"""What a column's values show it to be, where its name says little or it has none."""

import re
from collections.abc import Sequence

import polars as pl

from tweetlab.readers.tables import cells
from tweetlab.readers.tables.platforms import AT_ADDRESS, FEDERATED_ID, STATUS_ADDRESS

_HANDLE = r"^[\w+/=-]+(?:[.@][\w-]+)*$"
_ACCOUNT_ID = r"^(?:\d+(?:\.0)?|\d(?:\.\d+)?[Ee]\+?\d+|did:\w+:\S+)$"
_MOST, _FEW = 0.9, 0.2
_TWEET_ID = re.compile(r"""["']?(?:[1-9]\d{14,18}(?:\.0+)?|\d\.\d+[Ee]\+?1[4-8])["']?""")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+ ?[\w+:-]*)?|\w{3} \w{3} \d\d [\d:]{8} \S+ \d{4}")
_WORDS = re.compile(r"[^\W\d]\S*\s+\S|[\u0e00-\u0e7f\u3040-\u9fff]{4}")  # some scripts have no spaces


def bears_out(role: str, name: str, values: pl.Series, texts: pl.Series) -> bool:
    """Could these filled cells, beside the texts of their rows, be what the weak name suggests?

    >>> texts = pl.Series(["This is Biscuit.", "Say hello to Pickle"])
    >>> [bears_out("author", "name", pl.Series(v), texts) for v in (["Biscuit", "Pickle"], ["al_1", "bo"])]
    [False, True]
    """
    rows, cell = pl.DataFrame({"cell": values, "text": texts}), pl.col("cell")

    def share(test: pl.Expr) -> float:
        return rows.select(test.fill_null(False).mean()).item()

    is_address = cell.str.contains(f"{AT_ADDRESS}|{STATUS_ADDRESS}")
    match role:
        case "text":  # in a list of accounts, "tweets" is a count
            return share(cell.str.contains(r"[^\d\s.,KM]")) > 0
        case "id" if name.endswith("uri"):
            return share(cell.str.contains(f"{AT_ADDRESS}|{FEDERATED_ID}|^tag:")) >= 0.5
        case "id":  # many texts have the id of one account or thread
            return cells.most_texts(cells.exact_ids(values, texts), texts) <= (2 if name == "id" else 1)
        case "author_id":
            return share(cell.str.contains(_ACCOUNT_ID)) >= _MOST
        case "author":
            handle = cells.handle(cell)
            words = pl.col("text").str.extract_all(r"[@\w]+")
            is_subject = words.list.contains(handle) & (handle.str.len_chars() > 2)
            is_value = cells.flag(cell).is_not_null() | cell.str.contains(_ACCOUNT_ID)
            is_name = handle.str.contains(_HANDLE) if name == "name" else handle.str.len_chars() <= 100
            return share(is_name | cells.is_placeholder(cell)) >= _MOST > share(is_value) and (
                share(is_subject) <= (_FEW if name == "name" else _MOST)
            )
        case "kind":
            return share(cells.kind(cell).is_not_null()) >= 0.5
        case "is_repost":  # a count of reposts may be all 0 and 1 too
            is_rt, flag = pl.col("text").str.starts_with("RT @"), cells.flag(cell)
            return share(flag.is_not_null()) == 1 and share(is_rt & ~flag) <= share(is_rt & flag)
        case "created_at":
            return share(cell.str.contains(r"\d{4}|\d[/.-]\d+[/.-]\d")) >= _MOST
        case "permalink":  # or else they are links that the posts share
            return share(is_address | cell.str.contains(cells.PERMALINK)) == 1
        case _:
            return share(is_address) >= _MOST


def guess_roles(rows: Sequence[Sequence[str]]) -> dict[str, int]:
    """For rows with no header, the places of the text, the tweet ids and the times, where each is plain.

    >>> guess_roles([["627388293436297223", "sad", "ferry late again"]])
    {'id': 0, 'text': 2}
    >>> guess_roles([["Nummer", "Der Beitrag"], ["1", "Die Fähre ist spät"]])
    {}
    """
    columns = [
        [one for cell in column if (one := cell.strip()) not in cells.BLANKS]
        for column in zip(*rows, strict=True)
    ]

    def is_all(pattern: re.Pattern[str], column: list[str]) -> bool:
        return bool(column) and sum(map(bool, map(pattern.fullmatch, column))) >= _MOST * len(column)

    found = {
        role: places[0]
        for role, pattern in (("id", _TWEET_ID), ("created_at", _DATE))
        if len(places := [at for at, column in enumerate(columns) if is_all(pattern, column)]) == 1
    }
    prose = [
        at
        for at, column in enumerate(columns)
        if not is_all(_DATE, column)
        and sum(map(bool, map(_WORDS.search, column))) >= 0.7 * len(column)
        and len(set(column)) > len(column) / 2
    ]
    # A header differs from what it heads: it has words over numbers, and a short name over prose.
    numbered = [column for column in columns if column[1:] and all(cell[:1].isdigit() for cell in column[1:])]
    if len(prose) != 1 or not all(column[0][:1].isdigit() for column in numbered):
        return found if all(column[0][:1].isdigit() for column in numbered) else {}
    first = columns[prose[0]][0]
    has_labels = any(column[0] in column[1:] for column in columns if column and column[0] != first)
    is_data = found or numbered or has_labels or (len(columns) == 1 and len(first.split()) > 3)
    return found | {"text": prose[0]} if is_data else {}
