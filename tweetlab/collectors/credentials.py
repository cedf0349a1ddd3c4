"""Secrets come from the environment, a `.env` file or `~/.tweepy`, in that order, and from nowhere else."""

import configparser
from pathlib import Path

from tweetlab.errors import TweetlabError
from tweetlab.settings import setting, value_in


def secret(*names: str) -> str | None:
    """The value of the first of these settings that has one anywhere.

    So X_BEARER_TOKEN in a file beats BEARER_TOKEN in the environment, which may be another service's.
    """
    for name in names:
        if value := setting(name) or value_in(_tweepy_file(), name):
            if not (value.isascii() and value.isprintable()):
                # An HTTP library would refuse it too, in a message that quotes it.
                raise TweetlabError(f"{name} holds a line break or an odd character. Paste it again.")
            return value
    return None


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
