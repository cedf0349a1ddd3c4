"""One worker's share of an import."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tweetlab import storage
from tweetlab.corpus import cache
from tweetlab.corpus.catalog import Receipt
from tweetlab.corpus.meter import Meter
from tweetlab.corpus.part_writer import PartWriter
from tweetlab.readers.files import read_file
from tweetlab.readers.rows import rare_collections
from tweetlab.storage import File


@dataclass(frozen=True)
class Task:
    """Several whole files; or a range of one file's bytes; or every `turns`-th stripe of its stream."""

    files: tuple[File, ...]
    span: tuple[int, int] | None = None
    turn: int = 0
    turns: int = 1

    @property
    def size(self) -> float:
        return self.span[1] - self.span[0] if self.span else sum(f.size for f in self.files) / self.turns

    @property
    def ends_file(self) -> bool:
        return self.span[1] >= self.files[0].size if self.span else self.turn == self.turns - 1

    @property
    def name(self) -> str:
        return cache.digest(self)


class _MeteredWriter(PartWriter):
    on_checkpoint: Callable[[], None]

    def checkpoint(self) -> None:
        super().checkpoint()
        self.on_checkpoint()


def run_task(
    task: Task, root: str, settings: str, options: Mapping[str, Any], meter: Meter
) -> dict[str, Receipt]:
    """Read the task's files into parts. A part's name follows from its input, so a rerun writes the same."""
    name, size = task.name, task.size
    writer = _MeteredWriter(root, cache.digest(name, settings), task.turn, task.turns)
    behind = -task.span[0] if task.span else 0
    writer.on_checkpoint = lambda: meter.report(name, min(size, (behind + raw.tell()) / task.turns))
    with rare_collections():
        for file in task.files:
            writer.begin(file.path)
            with storage.open_file(file.path) as raw:
                read_file(file.path, raw, writer, options, task.span)
            behind += file.size
    writer.store()
    return writer.receipts
