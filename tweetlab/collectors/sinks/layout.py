"""How a collection is cut into files, and what those are called."""

import hashlib
import re
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from tweetlab.base import storage
from tweetlab.base.arguments import Length, as_bytes, as_duration, as_limit, check_choice
from tweetlab.base.compression import COMPRESSIONS
from tweetlab.base.errors import TweetlabError

PLAIN = ".jsonl"
FRAMINGS = {"lines": PLAIN, "array": ".json"}
PACKINGS = {"none": ""} | {name: each.ending for name, each in COMPRESSIONS.items()}
MAX_FILE_BYTES = 4 * 10**9  # S3 takes 5 GiB in one request
_MAX_KEY_BYTES = 100
_MAX_NAME_BYTES = 220  # of the usual 255, leaving room for the number and the ending
_UNSAFE = ' %./\\:*?"<>|[]'
_ENDINGS = re.compile(rf"(.*?)(\.jsonl?)?({'|'.join(map(re.escape, PACKINGS.values()))})", re.DOTALL)
_TIMES = {
    "time": "%Y-%m-%dT%H%M%SZ",
    "date": "%Y-%m-%d",
    "year": "%Y",
    "month": "%m",
    "day": "%d",
    "hour": "%H",
}


@dataclass(frozen=True)
class FileLayout:
    """A file is closed when it reaches `records` or `size`, and whenever a period of `seconds` ends."""

    path: str = "{key}/{time}"
    ending: str = PLAIN
    records: int | None = None
    size: int = 100 * 10**6  # in bytes, before compression
    seconds: float = 3600

    @classmethod
    def of(
        cls,
        path: str | None = None,
        framing: str | None = None,
        compression: str | None = None,
        roll_records: int | None = None,
        roll_bytes: int | str | None = None,
        roll_age: Length | None = None,
    ) -> Self:
        """Read the arguments as people type them. The path's ending may name the framing and compression.

        >>> layout = FileLayout.of("{date}/{key}.json.gz", roll_bytes="20 MB", roll_age="15min")
        >>> layout.stem("#rain", 0, 7) + layout.ending, layout.size, layout.seconds
        ('1970-01-01/#rain-000007.json.gz', 20000000, 900.0)
        """
        pattern, framed, packed = _ENDINGS.fullmatch(path or cls.path).groups()  # type: ignore[union-attr]
        framed = _ending("framing", framing, FRAMINGS) if framing else framed
        packed = _ending("compression", compression, PACKINGS) if compression else packed
        layout = cls(
            pattern,
            (framed or PLAIN) + (packed or ""),
            as_limit("roll_records", roll_records),
            cls.size if roll_bytes is None else as_bytes("roll_bytes", roll_bytes),
            cls.seconds if roll_age is None else as_duration("roll_age", roll_age).seconds,
        )
        if layout.size > MAX_FILE_BYTES:
            raise TweetlabError(f"roll_bytes is over the limit of {MAX_FILE_BYTES // 10**9} GB.")
        layout._check_path()
        return layout

    def stem(self, key: str, now: float, number: int) -> str:
        """The path of a file inside the target, without its ending."""
        moment = datetime.fromtimestamp(now, UTC)
        times = {name: moment.strftime(spelling) for name, spelling in _TIMES.items()}
        return f"{self.path.format(key=safe_name(key), **times)}-{number:06}"

    def _check_path(self) -> None:
        try:
            stem = self.stem("k" * _MAX_KEY_BYTES, 0, 1)
        except (LookupError, ValueError, AttributeError):
            fields = ", ".join(f"{{{name}}}" for name in ("key", *_TIMES))
            raise TweetlabError(f"The path {self.path!r} may hold only these fields: {fields}.") from None
        names = re.split(r"[/\\]", self.path)
        if storage.is_hidden("/".join(names)) or not all(name.strip(".") for name in names) or ":" in stem:
            raise TweetlabError(
                f"The path {self.path!r} must stay inside the target, and name no hidden file."
            )
        if any(len(name.encode()) > _MAX_NAME_BYTES for name in stem.split("/")):
            raise TweetlabError(f"The path {self.path!r} would make a file name too long.")


def safe_name(key: str) -> str:
    """A key as one short, visible file name. Different keys keep different names.

    >>> safe_name("#rain_#雨"), safe_name("../a b")
    ('#rain_#雨', '%2E%2E%2Fa%20b')
    """
    name = "".join(sign if _is_safe(sign) else "%" + sign.encode().hex("%").upper() for sign in key).encode()
    if len(name) > _MAX_KEY_BYTES:
        name = name[: _MAX_KEY_BYTES - 17] + b"~" + hashlib.blake2b(name, digest_size=8).hexdigest().encode()
    return name.decode(errors="ignore")


def _is_safe(sign: str) -> bool:
    is_writable = sign.isascii() or sys.getfilesystemencoding() == "utf-8"
    return is_writable and sign.isprintable() and sign not in _UNSAFE


def _ending(name: str, choice: str, endings: dict[str, str]) -> str:
    wanted = choice.strip().lower().removeprefix(".")
    if f".{wanted}" in endings.values():
        return f".{wanted}"
    check_choice(name, wanted, endings)
    return endings[wanted]
