"""Settings come from the environment, or else the nearest `.env` file. Secrets may also be in `~/.tweepy`."""

import configparser
import os
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values, find_dotenv

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError

FIGURES_SETTING = "TWEETLAB_FIGURES"  # the formats that figures are kept in besides PNG, such as "svg,pdf"
KEY_SETTING = "TWEETLAB_KEY_FILE"
CACHE_SETTING = "TWEETLAB_CACHE"


def setting(name: str) -> str | None:
    return _value_in(os.environ, name) or _value_in(
        dotenv_values(find_dotenv(usecwd=True), interpolate=False, encoding="utf-8-sig"), name
    )


def place_setting(name: str, default: Place) -> str:
    """A file, folder or s3:// URL. A path in `.env` is taken from that file's folder, wherever one works."""
    place = os.path.expanduser(setting(name) or default)
    if not _value_in(os.environ, name) and "://" not in place:
        place = os.path.join(os.path.dirname(find_dotenv(usecwd=True)), place)
    return storage.as_place(place)


def _value_in(settings: Mapping[str, str | None], name: str) -> str | None:
    """The value under an upper-case name, in whatever case that was typed. A blank one is none."""
    values = ((value or "").strip() for key, value in settings.items() if key.upper() == name)
    return next(filter(None, values), None)


def secret(*names: str) -> str | None:
    """The value of the first of these settings that has one anywhere.

    So X_BEARER_TOKEN in a file beats BEARER_TOKEN in the environment, which may be another service's.
    """
    for name in names:
        if value := setting(name) or _value_in(_tweepy_file(), name):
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
