"""The arguments of `load` that say how tables are read."""

from collections.abc import Mapping
from typing import Any

from tweetlab.errors import TweetlabError, check_choice
from tweetlab.readers.schema import SCHEMA


def table_options(columns: Mapping[str, str | int | None] | None, dayfirst: bool | None) -> dict[str, Any]:
    """Check them, and put them in the one form that readers and the cache's key expect.

    >>> table_options({"Message": "text"}, None)
    {'columns': {'text': 'Message'}}
    """
    check_choice("dayfirst", dayfirst, [True, False, None])
    options: dict[str, Any] = {} if dayfirst is None else {"dayfirst": bool(dayfirst)}
    if columns is None:
        return options
    if not isinstance(columns, Mapping) or not all(isinstance(n, str | int | None) for n in columns.values()):
        raise TweetlabError(f"columns={columns!r:.60} is not like {{'text': 'Message', 'author': 'Who'}}.")
    if columns.keys() - SCHEMA and SCHEMA.keys() >= set(columns.values()):  # the order of pandas' rename
        columns = {str(role): name for name, role in columns.items()}
    for role in columns:
        check_choice("a key of columns", role, SCHEMA)
    return options | ({"columns": dict(sorted(columns.items()))} if columns else {})


def chosen(role: str, name: str | int | None) -> str:
    """How the audit says that a table was read as `columns=` asked."""
    return f"{role} from {name!r}"
