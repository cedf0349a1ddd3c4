"""Settings from the environment, or else the nearest `.env` file."""

import os
from collections.abc import Mapping

from dotenv import dotenv_values, find_dotenv


def setting(name: str) -> str | None:
    return value_in(os.environ, name) or value_in(
        dotenv_values(find_dotenv(usecwd=True), interpolate=False, encoding="utf-8-sig"), name
    )


def value_in(settings: Mapping[str, str | None], name: str) -> str | None:
    """The value under an upper-case name, in whatever case that was typed. A blank one is none."""
    values = ((value or "").strip() for key, value in settings.items() if key.upper() == name)
    return next(filter(None, values), None)
