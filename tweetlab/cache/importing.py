"""Import the files that the cache lacks, shared out evenly among the workers."""

import contextlib
import math
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tweetlab.base import storage
from tweetlab.base.compression import PACKED_ENDINGS
from tweetlab.base.executor import WORTH_PROCESSES, Executor
from tweetlab.base.progress import is_watched, progress_bar
from tweetlab.base.storage import File
from tweetlab.cache.catalog import Catalog, Receipt
from tweetlab.cache.eviction import tidy
from tweetlab.cache.folder import Cache, code_version, digest
from tweetlab.cache.writer import PartWriter
from tweetlab.readers.batch import NAMED_REJECTS, rare_collections
from tweetlab.readers.containers import beside
from tweetlab.readers.files import companions, layout, read_file

_INTERVAL = 0.25
BYTES_A_SECOND = 140 << 20  # of plain JSON, on one core
TASK_BYTES = 512 << 20
_COMPRESSION_RATIO = 6
_FILE_OVERHEAD_BYTES = 20_000  # opening a file takes as long as reading this much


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
        return digest(self)


class ImportProgress:
    """Tasks note the bytes they have read in a folder, which the bar polls. It pickles as that path."""

    def __init__(self, folder: str | None) -> None:
        self.folder, self._due = folder, 0.0

    def report(self, task: str, done: float, final: bool = False) -> None:
        if self.folder and (final or time.monotonic() > self._due):
            self._due = time.monotonic() + _INTERVAL
            with contextlib.suppress(OSError):  # a worker on another machine has no such folder
                Path(self.folder, task).write_text(str(int(done)))


@contextlib.contextmanager
def showing_progress(total: int, shown: bool) -> Iterator[ImportProgress]:
    if not (shown and is_watched()):
        yield ImportProgress(None)
        return
    finished, done = threading.Event(), dict[str, int]()

    def poll() -> None:
        while not finished.wait(_INTERVAL):
            done.update(
                (file.name, int(text)) for file in Path(folder).iterdir() if (text := file.read_text())
            )
            bar.update(min(total, sum(done.values())) - bar.n)

    with tempfile.TemporaryDirectory() as folder, progress_bar("Importing", total) as bar:
        poller = threading.Thread(target=poll, daemon=True)
        poller.start()
        try:
            yield ImportProgress(folder)
        finally:
            finished.set()
            poller.join()
        bar.update(total - bar.n)


class _ReportingWriter(PartWriter):
    on_checkpoint: Callable[[], None]

    def checkpoint(self) -> None:
        super().checkpoint()
        self.on_checkpoint()


def run_task(
    task: Task, cache: Cache, settings: str, options: Mapping[str, Any], progress: ImportProgress
) -> dict[str, Receipt]:
    """Read the task's files into parts. A part's name follows from its input, so a rerun writes the same."""
    name, size = task.name, task.size
    writer = _ReportingWriter(cache, digest(name, settings), task.turn, task.turns)
    behind = -task.span[0] if task.span else 0
    writer.on_checkpoint = lambda: progress.report(name, min(size, (behind + raw.tell()) / task.turns))
    with rare_collections():
        for file in task.files:
            writer.begin(storage.legible(file.path))
            with storage.open_file(file.path) as raw:
                read_file(file.path, raw, writer, options, task.span, file.is_named)
            behind += file.size
    writer.store()
    return dict(zip((file.path for file in task.files), writer.receipts.values(), strict=True))


def import_files(
    files: Sequence[File], cache: Cache, options: Mapping[str, Any], shown: bool, executor: Executor
) -> dict[str, Receipt]:
    """Every file's receipt, in the order given."""
    files = [_with_companions(file) for file in files]
    settings, catalog = digest(code_version(), sorted(options.items())), Catalog(cache)
    found = catalog.find(files, settings)
    receipts = {file.path: one for file in files if (one := found.get(file.path)) and _holds_for(file, one)}
    catalog.touch({name for receipt in receipts.values() for name in receipt.part_names})
    if fresh := [file for file in files if file.path not in receipts]:
        tasks, seconds = list(plan(fresh, executor.workers)), sum(map(_work, fresh)) / BYTES_A_SECOND
        with showing_progress(sum(file.size for file in fresh), shown) as progress:
            work = partial(run_task, cache=cache, settings=settings, options=options, progress=progress)
            for task, shares in zip(tasks, executor.map(work, tasks, seconds), strict=True):
                progress.report(task.name, task.size, final=True)
                for path, share in shares.items():
                    receipts[path] = _join(receipts[path], share, task) if path in receipts else share
                if task.ends_file:
                    catalog.record([(file, receipts[file.path]) for file in task.files], settings)
        tidy(cache)
    return {file.path: receipts[file.path] for file in files}


def plan(files: Sequence[File], workers: int) -> Iterator[Task]:
    """Pack small files together and cut large ones, into about a whole number of tasks for each worker."""
    total = sum(map(_work, files))
    count = (
        workers * math.ceil(total / workers / TASK_BYTES) if total / BYTES_A_SECOND > WORTH_PROCESSES else 1
    )
    target = total / count
    pack: list[File] = []
    packed = 0
    for file in files:
        work = _work(file)
        if pack and packed + work / 2 > target:
            yield Task(tuple(pack))
            pack, packed = [], 0
        if work > 1.25 * target:
            yield from _cut(file, round(work / target + 0.25), min(workers, round(workers * work / total)))
        else:
            pack.append(file)
            packed += work
    if pack:
        yield Task(tuple(pack))


def _cut(file: File, pieces: int, turns: int) -> list[Task]:
    with storage.open_file(file.path) as raw:
        found = layout(file.path, raw)
    if found == "lines":
        edges = [file.size * piece // pieces for piece in range(pieces + 1)]
        return [Task((file,), span) for span in zip(edges, edges[1:], strict=False)]
    # A stream cannot be entered midway. Each worker unpacks it all, which is cheap, and parses its stripes.
    turns = max(1, turns) if found == "stream" else 1
    return [Task((file,), None, turn, turns) for turn in range(turns)]


def _work(file: File) -> int:
    """A guess at the effort, in bytes of plain JSON. The name sways only how the work is shared out."""
    ratio = _COMPRESSION_RATIO if file.path.lower().endswith((*PACKED_ENDINGS, ".xlsx", ".parquet")) else 1
    return file.size * ratio + _FILE_OVERHEAD_BYTES


def _with_companions(file: File) -> File:
    others = [storage.find(beside(file.path, name)) for name in companions(file.path)]
    return file._replace(stamp=digest(file.stamp, others)) if others else file


def _holds_for(file: File, receipt: Receipt) -> bool:
    """Text with no header may be posts only in a file that is named by its own path."""
    tally = receipt.tally
    return bool(tally.posts or tally.other or tally.rejected) if file.is_named else not tally.needs_naming


def _join(earlier: Receipt, later: Receipt, task: Task) -> Receipt:
    """Add one task's share of a file to those before it."""
    total, more = earlier.tally, later.tally
    for reject in more.rejects if task.span else ():
        reject.line += total.lines if reject.line else 0
    total.rejects = sorted(total.rejects + more.rejects, key=lambda r: (not r.line, r.member, r.line))
    del total.rejects[NAMED_REJECTS:]
    total.formats = list(dict.fromkeys(total.formats + more.formats))
    for note in more.notes:
        total.add_note(note)
    total.gaps += more.gaps
    total.authors += more.authors
    total.posts += more.posts
    total.other += more.other
    total.rejected += more.rejected
    total.lines += more.lines
    total.is_export |= more.is_export
    total.needs_naming |= more.needs_naming
    shares = sorted(earlier.shares + later.shares, key=lambda share: share.part.stripe)
    return Receipt(total, shares, list(dict.fromkeys(earlier.columns + later.columns)))
