"""Featurizing beside scikit-learn and gensim. Each job has its own process, and is timed after imports."""

import html
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import grow
from benchmarks.measure import ROOT, Run, print_table, run_process

# The nearest that one pattern comes to tweetlab's tokens: links, tags, mentions, words, emoticons and emoji.
TOKEN = r"https?://\S+|[@#]?\w+(?:'\w+)?|[:;]-?[()dp]|[\U0001f300-\U0001faff]"
STOP_WORDS = (ROOT / "tweetlab/text/stopwords/english.txt").read_text().split()
Work = Callable[[], object]


def texts_of(source: str) -> list[str]:
    import tweetlab as tl

    return tl.load(source).posts("text")["text"].tolist()


def vectorizer(like_tokens: bool = True) -> Callable[[list[str]], object]:
    from sklearn.feature_extraction.text import CountVectorizer

    settings = {"token_pattern": TOKEN, "stop_words": STOP_WORDS} if like_tokens else {}
    return CountVectorizer(**settings).fit_transform


def with_sklearn(source: str, out: str) -> Work:
    texts, fit = texts_of(source), vectorizer()
    return lambda: fit(texts)


def with_sklearn_defaults(source: str, out: str) -> Work:
    texts, fit = texts_of(source), vectorizer(like_tokens=False)
    return lambda: fit(texts)


def with_gensim(source: str, out: str) -> Work:
    from gensim.corpora import Dictionary

    texts, find, stops, words = texts_of(source), re.compile(TOKEN).findall, set(STOP_WORDS), Dictionary()

    def work() -> None:
        for text in texts:  # one pass, keeping nothing, which is gensim at its fastest
            words.doc2bow([token for token in find(text.lower()) if token not in stops], allow_update=True)

    return work


def with_lxml(source: str, out: str) -> Work:
    from lxml.etree import iterparse

    fit, tag = vectorizer(), re.compile("<[a-z/][^<>]*>")

    def work() -> object:
        texts, labels = [], []
        for path in sorted(Path(source).iterdir()):
            for _, post in iterparse(path, tag="post", resolve_entities=False):
                body, mood = post.findtext("event/string"), post.findtext(".//current_moodid/int")
                if body and mood:
                    texts.append(html.unescape(tag.sub(" ", body)))
                    labels.append((post.findtext("user"), int(mood)))
                post.clear()
        return fit(texts), labels

    return work


def from_raw(source: str, out: str) -> Work:
    import pandas  # noqa: F401 - as with the others, imports are not timed
    import scipy.sparse  # noqa: F401

    from tweetlab import featurize, load

    return lambda: featurize(corpus := load(source), out, "mood" if corpus.has("mood") else None)


def from_imported(source: str, out: str) -> Work:
    from tweetlab import load
    from tweetlab.cache import folder

    load(source)
    for made in ("tokens.npy", "vocabulary.arrow"):  # so that tokenising is timed
        for path in Path(folder.root()).glob(f"derived/*.{made}"):
            path.unlink()
    return from_raw(source, out)


def import_only(source: str, out: str) -> Work:
    from tweetlab import load

    return lambda: load(source)


def timed(job: Callable[[str, str], Work], source: Path, cache: str | None = None, times: int = 1) -> Run:
    runs = []
    for _ in range(times):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "benchmarks.features", job.__name__, source, folder]
            peak = run_process(command, cache).peak_mb
            runs.append(Run(float(Path(folder, "seconds").read_text()), peak))
    return min(runs)


def compared(name: str, ours: Run, other: str, theirs: Run) -> list[object]:
    ratio = f"{theirs.seconds / ours.seconds:.1f}x"
    return [name, ours.seconds, round(ours.peak_mb), other, theirs.seconds, round(theirs.peak_mb), ratio]


def main() -> None:
    from benchmarks.journals import journals

    others = {
        "`CountVectorizer`, like tokens": with_sklearn,
        "`CountVectorizer`, its defaults": with_sklearn_defaults,
        "gensim, like tokens": with_gensim,
    }
    long_posts, rows = journals(200_000), []
    for name, source in {
        "1,000,000 tweets": grow.corpus(1_000_000),
        "200,000 long posts": long_posts,
    }.items():
        with tempfile.TemporaryDirectory() as cache:
            timed(import_only, source, cache)
            ours = timed(from_imported, source, cache, times=2)
            rows += [compared(name, ours, other, timed(job, source, cache)) for other, job in others.items()]
    raw = timed(from_raw, long_posts, times=2)
    rows.append(compared("the same, from XML", raw, "lxml, `CountVectorizer`", timed(with_lxml, long_posts)))
    print_table(["Input", "tweetlab, s", "MB", "Other", "Other, s", "MB", "Ratio"], rows)
    print()
    runs = {
        "100,000 long posts, XML to batches": timed(from_raw, journals(100_000)),
        "1,000,000 long posts, XML to batches": timed(from_raw, journals(1_000_000)),
        "100,000 files of one post, loaded": timed(import_only, journals(100_000, per_file=1)),
    }
    print_table(
        ["Job", "Seconds", "MB"], [[job, run.seconds, round(run.peak_mb)] for job, run in runs.items()]
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        work = globals()[sys.argv[1]](sys.argv[2], f"{sys.argv[3]}/features")
        start = time.perf_counter()
        work()
        Path(sys.argv[3], "seconds").write_text(str(time.perf_counter() - start))
    else:
        main()
