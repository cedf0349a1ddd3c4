"""Import the files that the cache lacks, shared out evenly among the workers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from tweetlab import parallel, storage
from tweetlab.corpus import cache, part_keys, upkeep
from tweetlab.corpus.catalog import Catalog, Receipt
from tweetlab.corpus.import_task import Task, run_task
from tweetlab.corpus.meter import metered
from tweetlab.readers.batch import NAMED_REJECTS
from tweetlab.readers.containers import beside
from tweetlab.readers.files import layout
from tweetlab.readers.formats import companions
from tweetlab.storage import File

POOL_BYTES = 200 << 20  # with less to read, starting workers costs more than it saves
TASK_BYTES = 512 << 20
_COMPRESSION_RATIO = 6
_FILE_OVERHEAD_BYTES = 20_000  # opening a file takes as long as reading this much
_COMPRESSED_NAMES = (".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".tgz", ".tar", ".xlsx", ".parquet")


def import_files(
    files: Sequence[File],
    root: str,
    options: Mapping[str, Any],
    progress: bool,
    scheduler: parallel.Scheduler,
) -> dict[str, Receipt]:
    """Every file's receipt, in the order given."""
    files = [_with_companions(file) for file in files]
    settings = cache.digest(cache.code_version(), sorted(options.items()))
    catalog = Catalog(root)
    receipts = _intact(catalog.find(files, settings), root)
    catalog.touch({name for receipt in receipts.values() for name in receipt.part_names})
    if fresh := [file for file in files if file.path not in receipts]:
        tasks = list(plan(fresh, parallel.workers(scheduler)))
        mode: parallel.Mode = "processes" if sum(map(_work, fresh)) > POOL_BYTES else "here"
        with metered(sum(file.size for file in fresh), progress) as meter:
            work = partial(run_task, root=root, settings=settings, options=options, meter=meter)
            for task, shares in zip(tasks, parallel.run(work, tasks, mode, scheduler), strict=True):
                meter.report(task.name, task.size, final=True)
                for path, share in shares.items():
                    receipts[path] = _join(receipts[path], share, task) if path in receipts else share
                if task.ends_file:
                    catalog.record([(file, receipts[file.path]) for file in task.files], settings)
        catalog.touch({name for file in fresh for name in receipts[file.path].part_names})
        upkeep.tidy(root)
    return {file.path: receipts[file.path] for file in files}


def plan(files: Sequence[File], workers: int) -> Iterator[Task]:
    """Pack small files together and cut large ones, into about a whole number of tasks for each worker."""
    total = sum(map(_work, files))
    count = workers * math.ceil(total / workers / TASK_BYTES) if total > POOL_BYTES else 1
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
    ratio = _COMPRESSION_RATIO if file.path.lower().endswith(_COMPRESSED_NAMES) else 1
    return file.size * ratio + _FILE_OVERHEAD_BYTES


def _with_companions(file: File) -> File:
    others = [storage.find(beside(file.path, name)) for name in companions(file.path)]
    return file._replace(stamp=cache.digest(file.stamp, others)) if others else file


def _intact(receipts: dict[str, Receipt], root: str) -> dict[str, Receipt]:
    """Those whose parts have not been deleted."""
    names = {name for receipt in receipts.values() for name in receipt.part_names}
    endings = ("parquet", part_keys.ENDING)
    lost = {name for name in names if not all(storage.find(cache.part_path(root, name, e)) for e in endings)}
    return {path: receipt for path, receipt in receipts.items() if lost.isdisjoint(receipt.part_names)}


def _join(earlier: Receipt, later: Receipt, task: Task) -> Receipt:
    """Add one task's share of a file to those before it."""
    total, more = earlier.tally, later.tally
    for reject in more.rejects if task.span else ():
        reject.line += total.lines if reject.line else 0
    total.rejects = sorted(total.rejects + more.rejects, key=lambda r: (not r.line, r.member, r.line))
    del total.rejects[NAMED_REJECTS:]
    total.formats = list(dict.fromkeys(total.formats + more.formats))
    total.notes = list(dict.fromkeys(total.notes + more.notes))
    total.gaps += more.gaps
    total.authors += more.authors
    total.posts += more.posts
    total.other += more.other
    total.rejected += more.rejected
    total.lines += more.lines
    shares = sorted(earlier.shares + later.shares, key=lambda share: share.part.stripe)
    return Receipt(total, shares, list(dict.fromkeys(earlier.columns + later.columns)))
