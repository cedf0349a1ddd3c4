"""Each JSON reader's speed and memory: python -m benchmarks.readers [core | load | memory [MEGABYTES]].

Real files are repeated with fresh ids. `core` times the reader alone, in CPU time, beside the least that a
script could do: `json.loads` on every record. `load` times a whole process. `memory` loads a 1 GB JSON array
and a gzip file that is itself 1 GB.
"""

import io
import json
import re
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from isal import igzip

from benchmarks.measure import SHARED, print_table, run_process
from tweetlab.base import storage
from tweetlab.readers.batch import Batch
from tweetlab.readers.files import read_file
from tweetlab.readers.json.files import read_lines

SOURCES = {
    "Twitter v1.1": "v1_jsonl/twut-500.jsonl",
    "X v2 pages": "v2_pages/twarccsv-brexit.jsonl",
    "X v2 flattened": "v2_flat/twarccsv-flat.jsonl",
    "Zeeschuimer": "zeeschuimer/afp-2026.ndjson",
    "GraphQL replies": "graphql/twscrape-raw_search.json",
    "snscrape": "reworded/snscrape.jsonl",
    "Gnip": "gnip/tweetparser-activity.json",
    "Jetstream": "bluesky/jetstream-production.jsonl",
    "Bluesky feeds": "bluesky/bskyr-authorfeed.json",
    "Mastodon": "mastodon/rtoot-stream.json",
}
ARCHIVE = SHARED / "posts/reworded/archive/data"
LOAD = (
    "import sys, tweetlab as tl; open(sys.argv[2], 'w').write(str(len(tl.load(sys.argv[1], progress=False))))"
)
# Six characters near the start of a Twitter or Mastodon id, or of a Bluesky record key.
ID_START = re.compile(rb'(?<![\d.])(\d)\d{6}(?=\d{11,12}\b)|(?<=["/])(3)[a-z2-7]{6}(?=[a-z2-7]{6}")')


def records(name: str) -> list[bytes]:
    content = (SHARED / "posts" / name).read_bytes()
    try:
        return [json.dumps(json.loads(content), separators=(",", ":")).encode()]
    except ValueError:
        return [line for line in content.splitlines() if line.strip()]


def copies(text: bytes, size: float) -> Iterator[bytes]:
    """The text again and again, to about `size` bytes in all, with other ids each time."""
    template = ID_START.sub(lambda found: (found[1] or found[2]) + b"\0", text)
    for number in range(max(1, round(size / len(text)))):
        yield template.replace(b"\0", b"%06d" % number)


def write_lines(path: Path, name: str, size: float) -> None:
    with path.open("wb") as file:
        file.writelines(copies(b"\n".join(records(name)) + b"\n", size))


def write_array(file: io.BufferedIOBase, items: bytes, size: float) -> None:
    for number, copy in enumerate(copies(items, size)):
        file.write((b"," if number else b"[") + copy)
    file.write(b"]")


def write_v1_array(path: Path, size: float) -> None:
    with path.open("wb") as file:
        write_array(file, b",".join(records(SOURCES["Twitter v1.1"])), size)


def write_archive(path: Path, size: float) -> None:
    assignment, _, array = (ARCHIVE / "tweets.js").read_bytes().partition(b"[")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in ("account.js", "note-tweet.js"):
            archive.write(ARCHIVE / name, f"data/{name}")
        with archive.open("data/tweets.js", "w") as file:
            file.write(assignment)
            write_array(file, array.rstrip(b"]\n"), size)


def measure(path: Path) -> tuple[int, float, int]:
    """Posts, seconds and peak megabytes of a whole process that loads the file into an empty cache."""
    count = path.with_name("count")
    run = run_process([sys.executable, "-c", LOAD, path, count])
    return int(count.read_text()), run.seconds, round(run.peak_mb)


def loads_seconds(path: Path, is_lines: bool) -> float:
    start = time.process_time()
    if is_lines:
        with path.open("rb") as lines:
            for line in lines:
                json.loads(line)
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            json.loads(archive.read("data/tweets.js").partition(b"=")[2])
    else:
        json.loads(path.read_bytes())
    return time.process_time() - start


def inputs(path: Path, megabytes: int) -> Iterator[str]:
    """Write each format to `path` in turn, and yield its name."""
    for label, name in SOURCES.items():
        write_lines(path, name, megabytes * 1e6)
        yield label
    for label, write in {"v1.1 array": write_v1_array, "X archive zip": write_archive}.items():
        write(path, megabytes * 1e6)
        yield label


def core(path: Path, megabytes: int = 30) -> None:
    read_lines(records(SOURCES["snscrape"])).posts()  # the first call imports the tokenizer
    rows = []
    for label in inputs(path, megabytes):
        batch, start = Batch(), time.process_time()
        with storage.open_file(str(path)) as raw:
            read_file(str(path), raw, batch)
        posts, seconds = len(batch.posts()), time.process_time() - start
        ratio = loads_seconds(path, label in SOURCES) / seconds
        rows.append(
            [label, round(megabytes / seconds), f"{round(posts / seconds, -3):,.0f}", f"{ratio:.1f}x"]
        )
    print_table([f"{megabytes} MB, one core", "MB/s", "posts/s", "speed to `json.loads`"], rows)


def load(path: Path, megabytes: int = 500) -> None:
    rows = [[label, *measure(path)] for label in inputs(path, megabytes)]
    print_table([f"{megabytes} MB, whole process", "posts", "seconds", "peak MB"], rows)


def memory(path: Path) -> None:
    write_v1_array(path, 1e9)
    rows = [["JSON array", *measure(path)]]
    with path.open("wb") as file:
        for copy in copies(b"\n".join(records(SOURCES["Twitter v1.1"])) + b"\n", 1e11):
            if file.write(igzip.compress(copy, 1)) and file.tell() > 1e9:
                break
    rows.append(["gzip", *measure(path.rename(path.with_suffix(".gz")))])
    print_table(["1 GB file", "posts", "seconds", "peak MB"], rows)


def main(which: str = "", *megabytes: str) -> None:
    benchmarks: dict[str, Callable[..., None]] = {"core": core, "load": load, "memory": memory}
    for name in [which] if which else benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder, "posts"), *map(int, megabytes))


if __name__ == "__main__":
    main(*sys.argv[1:])
