"""Secrets come from the environment, a `.env` file or `~/.tweepy`, in that order, and from nowhere else."""

import configparser
import os
from pathlib import Path

import dotenv

from tweetlab.errors import TweetlabError


def secret(name: str, *other_names: str) -> str | None:
    """The value of a setting such as X_BEARER_TOKEN, under the first name that has one, in any case."""
    for read_settings in (os.environ.copy, _dotenv, _tweepy_file):
        settings = {key.upper(): value for key, value in read_settings().items()}
        for candidate in (name, *other_names):
            if value := (settings.get(candidate) or "").strip():
                if not (value.isascii() and value.isprintable()):
                    # An HTTP library would refuse it too, in a message that quotes it.
                    raise TweetlabError(
                        f"{candidate} holds a line break or an odd character. Paste it again."
                    )
                return value
    return None


def _dotenv() -> dict[str, str | None]:
    return dotenv.dotenv_values(dotenv.find_dotenv(usecwd=True), interpolate=False, encoding="utf-8-sig")


def _tweepy_file() -> dict[str, str]:
    path = Path.home() / ".tweepy"
    if not path.is_file():
        return {}
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string("[top]\n" + path.read_text("utf-8-sig"))
    except (configparser.Error, UnicodeError):
        # The parser's own message quotes the line, which may be a secret.
        raise TweetlabError(f"{path} should hold lines such as: bearer_token = ...") from None
    return {key: value.strip("'\"") for section in parser.values() for key, value in section.items()}
