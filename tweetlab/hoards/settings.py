"""Settings from the environment or a `.env` file."""

import os

from dotenv import dotenv_values, find_dotenv


def setting(name: str) -> str | None:
    in_file = dotenv_values(find_dotenv(usecwd=True), interpolate=False, encoding="utf-8-sig")
    return (os.environ.get(name) or in_file.get(name) or "").strip() or None
