"""Workers that take turns at one stream read between them what one reads alone."""

import gzip
import io
import json

import pytest

from tests.readers.samples import counts, lines, read, tarred, v1, zipped
from tweetlab.readers import containers
from tweetlab.readers.batch import Batch
from tweetlab.readers.files import layout, read_file
from tweetlab.readers.json import files

TWEETS = [v1(number, f"Post {number**9} \ud83d") for number in range(200)]
MEMBERS = {f"{n}.json": lines(*TWEETS[n::10]) for n in range(10)} | {"5.json": b"\x1f\x8b junk"}
FILES = {
    "gzip cut short": gzip.compress(lines(*TWEETS[:100]) + b"torn\n" + lines(*TWEETS[100:]))[:-40],
    "damaged array": json.dumps(TWEETS).replace('"Post 1 ', "Post 1").encode()[:-9],
    "zip": zipped(MEMBERS),
    "tar cut short": tarred(MEMBERS)[:40_000],
}


class Worker(Batch):
    def __init__(self, turn):
        super().__init__()
        self.turn, self.claimed = turn, turn == 0

    def claims(self, stripe):
        self.claimed = stripe % 3 == self.turn
        return self.claimed


@pytest.mark.parametrize("kind", FILES)
def test_shares_add_up_to_the_whole(kind, monkeypatch):
    monkeypatch.setattr(files, "STRIPE_BYTES", 3000)
    monkeypatch.setattr(files, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(files, "_READ_BYTES", 1000)
    monkeypatch.setattr(containers, "_MEMBER_STRIPE_BYTES", 1000)
    assert layout("a", io.BytesIO(FILES[kind])) == "stream"
    whole, workers = read(FILES[kind]), [Worker(turn) for turn in range(3)]
    for worker in workers:
        read_file("a", io.BytesIO(FILES[kind]), worker)
    assert all(len(worker) for worker in workers)
    assert sorted(found for worker in workers for found in worker.posts()["id"]) == sorted(
        whole.posts()["id"]
    )
    assert tuple(map(sum, zip(*map(counts, workers), strict=True))) == counts(whole)
