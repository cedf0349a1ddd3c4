"""The secret behind pseudonyms. Whoever holds it can test a guess at who one stands for."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

from tweetlab import storage
from tweetlab.errors import TweetlabError

SETTING = "TWEETLAB_KEY_FILE"
_SHORTEST = 16


def key_path(key_file: str | os.PathLike[str] | None = None, outside: Path | None = None) -> Path:
    """The file named, or by `TWEETLAB_KEY_FILE`, or the user's own. It may not lie inside `outside`."""
    default = platformdirs.user_config_path("tweetlab") / "pseudonyms.key"
    path = Path(storage.real(key_file or os.environ.get(SETTING) or default))
    if outside and path.is_relative_to(outside.resolve()):
        raise TweetlabError(f"The key {path} would be shared with the results. Keep it outside {outside}.")
    return path


def read_key(path: Path) -> bytes:
    """A key is made on first use, readable by its owner alone."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
            print(secrets.token_hex(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            os.link(draft.name, path)  # of two processes, one wins and both read its key
    if len(key := path.read_bytes().strip()) < _SHORTEST:
        raise TweetlabError(f"The key in {path} is under {_SHORTEST} characters, so it could be guessed.")
    return key
