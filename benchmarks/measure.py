"""Timing and memory measurement shared by the benchmarks."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"
DATA = Path(os.environ.get("TWEETLAB_BENCH_DATA", ROOT / "benchmarks" / "data"))


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    peak_mb: float = 0.0


def run_process(command: Sequence[object], cache: str | None = None) -> Run:
    """Time a whole process, on an empty cache unless one is given. Memory is summed over its children."""
    with tempfile.TemporaryDirectory() as empty:
        environment = {**os.environ, "TWEETLAB_CACHE": cache or empty}
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen([*map(str, command)], env=environment, cwd=ROOT, stdout=subprocess.DEVNULL)
        root = psutil.Process(process.pid)
        while True:
            with contextlib.suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(0.1)
                break
        seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"{command} failed with status {status}")
    return Run(seconds, peak / 1e6)


def best_of(times: int, work: Callable[[], object]) -> float:
    """The shortest of several timings of a call, in seconds."""
    timings = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return min(timings)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table, ready to paste into docs/."""
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{c:.3g}" if isinstance(c, float) and c < 1000 else str(c) for c in row), "|")
