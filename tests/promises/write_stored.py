"""Write one of everything that users store: `python -m tests.promises.write_stored FOLDER`.

`v1/` was written by release a235237, in the folder /study. A new format gets a folder beside it.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd

import tweetlab as tl
from tests.collectors.fake_bluesky import FakeJetstream
from tests.collectors.loopback import wait_for
from tests.promises import study
from tests.samples import write_lines


def write_collections():
    with FakeJetstream() as stream:
        study.play_stream(stream, 10)
        tl.collect("bluesky", "collected", "rain", endpoint=stream.v2, limit=11, compression="gzip")
    with FakeJetstream() as stream:
        study.play_stream(stream, 10)
        words = ["collect", "bluesky", "--to", "killed", "--endpoint", stream.v2, "--framing", "array"]
        with subprocess.Popen([sys.executable, "-m", "tweetlab", *words]) as collector:
            wait_for(
                lambda: any(b'"deleted"' in file.read_bytes() for file in Path("killed").glob("*/*.jsonl"))
            )
            collector.kill()
    with closing(sqlite3.connect("killed/.tweetlab/checkpoint.sqlite")) as checkpoint:
        checkpoint.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    tl.collect(write_lines(Path("nameless.jsonl"), study.NAMELESS), "replayed")
    Path("nameless.jsonl").unlink()


def write_results():
    corpus = tl.load(write_lines(Path("posts.jsonl"), study.POSTS))
    coded = corpus.posts().assign(score=range(len(corpus)), mood=study.MOODS * 8)
    for ending in "csv", "xlsx", "parquet", "jsonl":
        tl.load(pd.DataFrame(coded)).export(f"exports/posts.{ending}")
    features = tl.featurize(
        corpus, "features", "#rain,#snow", tokenizer=tl.Tokenizer(stem=False), batch_size=10
    )
    tl.preprocess(features, "split", n_words=12, transformation="tfidf", test_fraction=0.34)
    tl.to_bidmat(features, "bidmat")
    Path("notes").mkdir()
    for name, text in study.NOTES.items():
        Path("notes", name).write_text(text)
    tl.Hoards("hoards.sqlite").update("notes")
    tl.write_report("posts.jsonl", "report", tags="rain", only="authors")
    Path("pseudonyms.key").write_text(study.KEY + "\n")
    corpus.share("deposit-of-ids")
    corpus.share("deposit", table=True, key_file="pseudonyms.key")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    write_collections()
    write_results()
    for lock in Path().glob("*/.tweetlab/lock"):
        lock.unlink()
    for spool in Path().glob("*/.tweetlab/spool"):
        shutil.rmtree(spool)
