"""A folder of results. It replaces what tweetlab wrote there before, and never a file of the user's own."""

import glob
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tweetlab.base import storage
from tweetlab.base.arguments import Place
from tweetlab.base.errors import TweetlabError

VERSION = 1
_DRAFT = ".tweetlab-draft-"


class OutputFolder:
    """Results are written to a hidden draft, and then moved into place. The folder's mark has two forms.

    Files that people read and may edit share their folder: the mark lists each under its `owner`, with its
    checksum. A data set has a folder to itself, which may be in S3: its mark is empty, its `manifest` is
    written last, and `is_ours` knows its files by name. Raw posts have no owner, manifest or mark.
    """

    def __init__(
        self,
        path: Place,
        owner: str | None = None,
        manifest: str | None = None,
        is_ours: Callable[[str], bool] = lambda name: False,
    ) -> None:
        self.path, self.owner, self.manifest = storage.as_place(path), owner, manifest
        if owner and storage.is_remote(self.path):
            raise TweetlabError(
                f"{path} is not on this machine. These results are written to a local folder."
            )
        if os.path.isfile(self.path):
            raise TweetlabError(f"{path} is a file. Name a folder for the results.")
        self._owners = (storage.read_mark(self.path) or {}) if owner else {}
        self._is_ours = self._is_unedited if owner else is_ours
        self.kept: list[str] = []  # in S3, the writer lists here the files that it wrote under earlier names

    def check(self, names: Iterable[str]) -> None:
        """Refuse to write over a file that tweetlab did not write, or that has been edited since."""
        for name in sorted(names):
            if (file := Path(self.path, name)).exists() and not self._is_ours(name):
                raise TweetlabError(
                    f"{file} is your own, or has been edited. Move it, or choose another folder."
                )

    def check_apart_from(self, sources: Iterable[str]) -> None:
        """Refuse a folder with raw posts: they would be passed on with the results."""
        inside = os.path.join(storage.real(self.path), "")
        if any(source.startswith(inside) for source in sources):
            raise TweetlabError(f"{self.path} holds the posts. Write to another folder, or one inside it.")

    def write(self, files: Mapping[str, bytes]) -> None:
        """Store each name's content."""
        with self.writing() as draft:
            for name, content in files.items():
                storage.write_bytes(f"{draft}/{name}", content)

    @contextmanager
    def writing(self) -> Iterator[str]:
        """Give the place to write to, and publish what is written there if the block ends well."""
        before = set(self._owners.get(self.owner, {})) if self.owner else storage.names_in(self.path)
        earlier = set(filter(self._is_ours, before))
        if not self.owner and before - earlier and self.manifest not in earlier:
            raise TweetlabError(
                f"{self.path} already holds {min(before - earlier)}. Give a new or empty folder."
            )
        if storage.is_remote(self.path):  # S3 cannot rename, so there only the manifest says what is whole
            try:
                yield self.path
            except BaseException:
                storage.remove(self.path, storage.names_in(self.path) - before)
                raise
            self._mark(self.path, {})
            storage.remove(self.path, earlier - {self.manifest, *self.kept})
            return
        with _draft_for(self.path) as draft:
            yield draft
            self._publish(draft, earlier)

    def _publish(self, draft: str, earlier: set[str]) -> None:
        self.check(written := storage.names_in(draft))
        fresh = {name: [_checksum(Path(draft, name))] for name in sorted(written) if self.owner}
        if not os.path.exists(self.path):
            self._mark(draft, fresh)
            os.rename(draft, self.path)
            return
        # Until the last step either version of a file is ours, so a killed run blocks no later one.
        known = self._owners.get(self.owner or "", {})
        self._mark(self.path, {name: known.get(name, []) + fresh.get(name, []) for name in earlier | written})
        for name in sorted(written, key=lambda name: name == self.manifest):
            (target := Path(self.path, name)).parent.mkdir(exist_ok=True)
            if target.is_file():
                shutil.copymode(target, Path(draft, name))
            Path(draft, name).replace(target)
        storage.remove(self.path, earlier - written)
        self._mark(self.path, fresh)

    def _is_unedited(self, name: str) -> bool:
        file = Path(self.path, name)
        inside = file.is_file() and file.resolve().is_relative_to(Path(self.path).resolve())
        return inside and any(_checksum(file) in own.get(name, []) for own in self._owners.values())

    def _mark(self, folder: str, files: dict[str, list[str]]) -> None:
        if self.owner:
            self._owners[self.owner] = files
        if self.owner or self.manifest:
            listing = json.dumps({"version": VERSION, "owners": self._owners}) if self.owner else ""
            storage.write_bytes(f"{folder}/{storage.OUTPUT_MARK}", listing.encode())


@contextmanager
def _draft_for(out: str) -> Iterator[str]:
    """A hidden folder on the same disk as `out`. Those that killed runs left behind are cleared."""
    home = Path(out) if os.path.isdir(out) else Path(out).parent
    for lock in glob.glob(f"{glob.escape(str(home))}/{_DRAFT}*/lock"):
        with suppress(Timeout, OSError), FileLock(lock, blocking=False):
            shutil.rmtree(os.path.dirname(lock))
    own = home / f"{_DRAFT}{uuid.uuid4().hex}"
    try:
        (own / "folder").mkdir(parents=True)
    except OSError as error:
        raise TweetlabError(f"{out} could not be written: {error.strerror}.") from error
    try:
        with FileLock(own / "lock"):
            yield str(own / "folder")
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
