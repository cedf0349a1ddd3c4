"""Every public function at one and ten million posts: python -m benchmarks.scaling [POSTS...].

Each is a whole process. The cache is empty for the imports, and then holds what earlier rows left in it.
"""

import itertools
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from isal import igzip

from benchmarks import grow
from benchmarks.measure import DATA, Run, print_table, run_process

SIZES = (1_000_000, 10_000_000)
SMALL_FILES = 50_000
JOBS = {
    "load again": "len(c)",
    "word_counts, first": "tl.word_counts(c, 'bbcqt')",
    "word_counts, again": "tl.word_counts(c.filter(reposts=False))",
    "top_authors, top, timeline, sql": "tl.top_authors(c); tl.top(c, 'urls'); tl.timeline(c);"
    " c.sql('select lang, count(*) from posts group by 1')",
    "summarize": "tl.summarize(c).to_dict()",
    "compare": "tl.compare(c.filter(until='2015-06-16'), c.filter(since='2015-06-16'))",
    "bursts": "tl.bursts(c)",
    "collocations, keyword_in_context": "tl.collocations(c); tl.keyword_in_context(c, 'tory')",
    "coordination: text, repost, link": "[tl.coordination(c, by) for by in ('text', 'repost', 'link')]",
    "coordination: similar": "tl.coordination(c, 'similar')",
    "network": "tl.network(c, 'repost'); tl.network(c, 'mention')",
    "glossary": "tl.glossary(c)",
    "featurize, preprocess": "tl.preprocess(tl.featurize(c, out + '/f', label=None),"
    " out + '/p', n_words=10_000)",
    "export": "c.export(out + '/posts.csv')",
    "share": "c.share(out)",
    "pseudonymized": "c.pseudonymized(out + '/key')",
    "the whole report": "tl.write_report(source, out)",
}


def timed(source: object, code: str, cache: str | None) -> Run:
    with tempfile.TemporaryDirectory(dir=DATA) as out:
        start = f"import tweetlab as tl; source, out = {source!r}, {out!r}; c = tl.load(source)"
        return run_process([sys.executable, "-c", f"{start}; {code}"], cache)


def as_one_file(folder: Path, out: Path) -> None:
    with (out / "all.jsonl.gz").open("wb") as whole:
        for path in sorted(folder.iterdir()):
            with path.open("rb") as piece:
                shutil.copyfileobj(piece, whole)


def as_small_files(folder: Path, out: Path, posts: int) -> None:
    lines = itertools.chain.from_iterable(map(igzip.open, sorted(folder.iterdir())))
    each = -(-posts * 51 // 50 // SMALL_FILES)  # one line in fifty is a repeat
    for number, block in enumerate(iter(lambda: b"".join(itertools.islice(lines, each)), b"")):
        (out / f"{number:05}.jsonl.gz").write_bytes(igzip.compress(block, 1))


def runs(posts: int) -> Iterator[tuple[str, Run]]:
    folder = grow.corpus(posts, gzipped=True)
    with tempfile.TemporaryDirectory(dir=DATA) as copy:
        as_one_file(folder, Path(copy))
        yield "import one file", timed(copy, "pass", None)
    with tempfile.TemporaryDirectory(dir=DATA) as copy, tempfile.TemporaryDirectory(dir=DATA) as cache:
        as_small_files(folder, Path(copy), posts)
        yield f"import about {SMALL_FILES:,} files", timed(copy, "pass", cache)
        yield "load those again", timed(copy, "pass", cache)
    with tempfile.TemporaryDirectory(dir=DATA) as cache:
        yield "import 8 files", timed(str(folder), "pass", cache)
        extra = str(next(grow.corpus(1_000_000, gzipped=True, modern=True).iterdir()))
        yield "add a file of 125,000", timed([str(folder), extra], "pass", cache)
        yield "that file alone", timed(extra, "pass", None)
        for name, code in JOBS.items():
            yield name, timed(str(folder), code, cache)
        print(f"The cache of {posts:,} posts:", file=sys.stderr)
        run_process(["sh", "-c", f"du -sm {cache}/* >&2"])


def main(*sizes: int) -> None:
    table: dict[str, list[object]] = {}
    for posts in sizes or SIZES:
        for name, run in runs(posts):
            print(posts, name, run, file=sys.stderr)
            table.setdefault(name, [name]).extend([run.seconds, f"{run.peak_mb:,.0f}"])
    header = [f"{posts / 1e6:g} million, {unit}" for posts in sizes or SIZES for unit in ("s", "MB")]
    print_table(["Job", *header], list(table.values()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
