"""The errors and warnings that users are meant to read."""

import importlib
from types import ModuleType


class TweetlabError(ValueError):
    """A problem with the input or the arguments. The command line prints it without a traceback."""


class MissingData(TweetlabError):
    """The posts lack what an analysis needs. A report skips that analysis, and says why."""


class TweetlabWarning(UserWarning):
    """Something was left out of a result, and the message says what."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an optional extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise TweetlabError(
            f"This needs {error.name}. In tweetlab's folder, run: pip install '.[{extra}]'"
        ) from error
