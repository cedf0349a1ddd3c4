"""A seeded run of cut and mutated inputs: nothing crashes, and nothing is lost in silence."""

import bz2
import gzip
import json
import os
import random

import pytest

from tests.readers.samples import FAMILIES, archived, lines, read, script, tarred, v1, zipped

ROUNDS = int(os.environ.get("TWEETLAB_MUTATIONS", 25))
ODD_VALUES = [None, True, -1, 2**70, 1.5, "", "x", "\ud83d", [], [None], [[]], {}, {"a": 1}, [{}]]
REAL_FILES = [
    "v1_jsonl/tweetparser-original.json",
    "v2_flat/twarccsv-flat.jsonl",
    "v2_stream/twarccsv-stream-error.jsonl",
    "zeeschuimer/afp-2026.ndjson",
    "gnip/tweetparser-activity.json",
    "reworded/snscrape.jsonl",
    "bluesky/jetstream-production.jsonl",
    "mastodon/rtoot-stream.json",
]
REAL_PAGES = [
    "v1_search/tweepy-search.json",
    "v2_pages/twitwi-payload.json",
    "graphql/twscrape-search-2023.json",
    "bluesky/bskyr-authorfeed.json",
]


def damaged(data, chance):
    """Cut short, or with a run of bytes dropped, doubled or overwritten."""
    start = chance.randrange(1, len(data))
    end = min(len(data), start + chance.choice([1, 5, 60]))
    middle = chance.choice([None, b"", data[start:end] * 2, chance.randbytes(end - start)])
    return data[:start] if middle is None else data[:start] + middle + data[end:]


def retyped(record, chance):
    """With one value, at any depth, replaced by another of any type."""
    holder = copy = json.loads(json.dumps(record))
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.25:
            holder[key] = chance.choice(ODD_VALUES)
            return copy
        holder = holder[key]


def check_between_sound_lines(records, chance):
    """Each mutated line is in the audit, and each sound line between them is read."""
    mutated = [
        damaged(lines(record)[:-1], chance) + b"\n" if turn % 2 else lines(retyped(record, chance))
        for turn, record in enumerate(chance.choices(records, k=8 * ROUNDS))
    ]
    for start in range(0, len(mutated), 20):
        some, sound = mutated[start : start + 20], lines(records[0])
        batch = read(sound + b"".join(line + sound + lines(v1(text="Sound")) + sound for line in some))
        tally, each = batch.tally, read(sound).tally
        assert batch.posts()["text"].to_list().count("Sound") == len(some)
        sound_records = (2 * len(some) + 1) * (each.posts + each.other) + len(some)
        assert tally.posts + tally.other + tally.rejected - sound_records >= len(some)


@pytest.mark.parametrize("family", FAMILIES)
def test_invented_records(family):
    check_between_sound_lines([FAMILIES[family](0, "Rain #a")], random.Random(family))


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_records(shared, name):
    found = (shared / "posts" / name).read_bytes().splitlines()[: 7 if "error" in name else None]
    check_between_sound_lines([json.loads(line) for line in found if line.strip()], random.Random(name))


@pytest.mark.parametrize("name", REAL_PAGES)
def test_real_pages(shared, name):
    content, chance = (shared / "posts" / name).read_bytes(), random.Random(name)
    whole = read(content).tally.posts
    for _ in range(ROUNDS):
        tally = read(damaged(content, chance)).tally
        assert tally.posts + tally.other >= whole or tally.rejected
        assert read(lines(retyped(json.loads(content), chance))).tally.posts <= whole


TWEETS = [v1(number, f"Post {number**9}") for number in range(30)]
FILES = {
    "array": json.dumps(TWEETS).encode(),
    "pretty array": json.dumps(TWEETS, indent=1).encode(),
    "archive": script("tweets", [archived(number) for number in range(30)]),
    "gzip": gzip.compress(lines(*TWEETS), mtime=0),
    "zip": zipped({"a": lines(*TWEETS[:15]), "b": lines(*TWEETS[15:])}),
    "tar": tarred({str(n): bz2.compress(lines(*TWEETS[n::3])) for n in range(3)}).rstrip(b"\0") + bytes(1500),
}


@pytest.mark.parametrize("kind", FILES)
def test_whole_files(kind):
    chance = random.Random(kind)
    for _ in range(2 * ROUNDS):
        content = damaged(FILES[kind], chance)
        tally = read(content).tally
        is_unrecognised = not tally.formats and content[:265] != FILES[kind][:265]  # listed as "not posts"
        has_stray_member = any(note.text.startswith("members that are not posts") for note in tally.notes)
        assert tally.posts + tally.other >= 30 or tally.rejected or is_unrecognised or has_stray_member
