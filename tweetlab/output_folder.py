"""A folder of results. It replaces what tweetlab wrote there before, and never a file of the user's own."""

import hashlib
import io
import json
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from tweetlab import storage
from tweetlab.errors import TweetlabError

VERSION = 1


class OutputFolder:
    """The folder's mark lists, under each `owner`, the files that it wrote and their checksums."""

    def __init__(self, path: str | os.PathLike[str], owner: str) -> None:
        if storage.is_remote(str(path)):
            raise TweetlabError(f"{path} is not on this machine. Results are written to a local folder.")
        self.path, self.owner = Path(storage.absolute(path)), owner
        if self.path.exists() and not self.path.is_dir():
            raise TweetlabError(f"{path} is a file. Name a folder for the results.")
        self.mark = self.path / storage.OUTPUT_MARK
        self.owners = self._read_mark()

    def check(self, names: Iterable[str]) -> None:
        """Refuse to write over a file that tweetlab did not write, or that has been edited since."""
        if taken := [name for name in names if (self.path / name).exists() and not self._is_ours(name)]:
            raise TweetlabError(
                f"{self.path / taken[0]} is your own, or has been edited. Move it, or choose another folder."
            )

    def check_apart_from(self, sources: Iterable[str]) -> None:
        """Refuse a folder with raw posts: they would be passed on with the results."""
        inside = os.path.join(storage.real(self.path), "")
        if any(source.startswith(inside) for source in sources):
            raise TweetlabError(f"{self.path} holds the posts. Write to another folder, or one inside it.")

    def write(self, files: Mapping[str, bytes | Path]) -> None:
        """Store each name's content, given as bytes or as a file to copy."""
        self.check(files)
        earlier = {
            name: sums for name, sums in self.owners.get(self.owner, {}).items() if self._is_ours(name)
        }
        fresh = {name: [_checksum(content)] for name, content in files.items()}
        # Until the last step either version of a file is ours, so a killed run blocks no later one.
        self._write_mark({name: earlier.get(name, []) + fresh.get(name, []) for name in earlier | fresh})
        for name, content in files.items():
            with storage.replacing(str(self.path / name)) as file:
                if isinstance(content, Path):
                    with content.open("rb") as original:
                        shutil.copyfileobj(original, file)
                else:
                    file.write(content)
        for name in earlier.keys() - fresh.keys():
            (self.path / name).unlink()
        self._write_mark(fresh)

    def _is_ours(self, name: str) -> bool:
        file = self.path / name
        inside = file.is_file() and file.resolve().is_relative_to(self.path.resolve())
        return inside and any(_checksum(file) in own.get(name, []) for own in self.owners.values())

    def _read_mark(self) -> dict[str, dict[str, list[str]]]:
        try:
            return json.loads(self.mark.read_bytes())["owners"]
        except (FileNotFoundError, ValueError, KeyError):
            return {}

    def _write_mark(self, files: dict[str, list[str]]) -> None:
        self.owners[self.owner] = files
        storage.write_bytes(str(self.mark), json.dumps({"version": VERSION, "owners": self.owners}).encode())


def _checksum(content: bytes | Path) -> str:
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
