"""Grow real v1.1 tweets into a large benchmark corpus: python -m benchmarks.grow POSTS OUT [SEED [FILE...]].

Repeating the same lines would flatter any cache, so ids, authors, times and links are
fresh and the vocabulary keeps growing. Retweets of one original share its text for a
while, and one line in fifty repeats the line before it, as overlapping searches do.
Entities keep the source tweet's values, so they are good for timing only.
The files are gzipped when the folder OUT is named like `corpus.gz`.
"""

import gzip
import json
import random
import string
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

from isal import igzip

from benchmarks.measure import DATA, SHARED

FILES = 8
START = 1_433_116_800  # 2015-06-01 UTC
SPAN = 30 * 86_400
RETWEET_LIFETIME = 20_000  # posts for which an original keeps one text and id
NLTK = SHARED / "posts/nltk"


def read(paths: list[Path]) -> list[dict]:
    tweets = []
    for path in paths:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
            tweets += [json.loads(line) for line in lines if line.strip()]
    return [tweet for tweet in tweets if "user" in tweet]


def full_text(tweet: dict) -> str:
    return tweet.get("extended_tweet", tweet).get("full_text") or tweet["text"]


class Grower:
    def __init__(self, tweets: list[dict], seed: int) -> None:
        self.tweets = tweets
        self.random = random.Random(seed)
        self.words = [word for tweet in tweets for word in full_text(tweet).split()]
        self.counts = Counter(self.words)
        self.originals: dict[str, dict] = {}

    def infix(self) -> str:
        number, letters = int(self.random.paretovariate(0.35)), ""
        while number > 1:
            number, digit = divmod(number, 26)
            letters += string.ascii_lowercase[digit]
        return letters[:6]

    def vary(self, word: str) -> str:
        if self.random.random() < 0.15:
            word = self.random.choice(self.words)
        if word.startswith("http"):
            return "https://t.co/" + "".join(self.random.choices(string.ascii_letters, k=10))
        if word[0] == "@" or (self.counts[word] < 3 and word.isalpha()):
            return word[:2] + self.infix() + word[2:]
        return word

    def renew(self, tweet: dict, tweet_id: int) -> dict:
        author = int(self.random.paretovariate(0.12)) % 10**9 + 1
        user = {**tweet["user"], "id": author, "id_str": str(author), "screen_name": f"u{author}"}
        fresh = {**tweet, "id": tweet_id, "id_str": str(tweet_id), "user": user}
        text = " ".join(map(self.vary, full_text(tweet).split()))
        if "extended_tweet" in tweet:
            fresh["extended_tweet"] = {**tweet["extended_tweet"], "full_text": text}
        else:
            fresh["full_text" if "full_text" in tweet else "text"] = text
        return fresh

    def post(self, number: int, total: int) -> dict:
        if number % RETWEET_LIFETIME == 0:
            self.originals.clear()
        tweet = self.renew(self.random.choice(self.tweets), 6 * 10**17 + number * 4096)
        moment = time.gmtime(START + SPAN * number // total)
        tweet["created_at"] = time.strftime("%a %b %d %H:%M:%S +0000 %Y", moment)
        if original := tweet.get("retweeted_status"):
            if original["id_str"] not in self.originals:
                self.originals[original["id_str"]] = self.renew(original, tweet["id"] - 1)
            tweet["retweeted_status"] = self.originals[original["id_str"]]
        return tweet


def corpus(posts: int, gzipped: bool = False, modern: bool = False) -> Path:
    """A grown corpus's folder, made on first use. `modern` grows the multilingual tweets of 2017-2020."""
    out = DATA / f"{'modern' if modern else 'nltk'}-{posts}{'.gz' if gzipped else ''}"
    if not out.exists():
        sources = sorted((SHARED / "posts/v1_jsonl").iterdir()) if modern else []
        draft = out.with_name(f"draft-{out.name}")
        grow(posts, draft, 7 if modern else 1, sources)
        draft.rename(out)
    return out


def grow(total: int, out: Path, seed: int, sources: list[Path]) -> None:
    grower = Grower(read(sources or sorted(NLTK.glob("*.gz"))), seed)
    pack = partial(igzip.open, compresslevel=2) if total > 10**6 else partial(gzip.open, compresslevel=4)
    out.mkdir(parents=True, exist_ok=True)
    for part in range(FILES):
        path = out / f"part{part}.jsonl"
        with pack(f"{path}.gz", "wt") if out.suffix == ".gz" else open(path, "w") as file:
            for number in range(total * part // FILES, total * (part + 1) // FILES):
                line = json.dumps(grower.post(number, total), separators=(",", ":")) + "\n"
                file.write(line * 2 if number % 50 == 0 else line)


if __name__ == "__main__":
    grow(int(sys.argv[1]), Path(sys.argv[2]), int((sys.argv[3:] or [1])[0]), [*map(Path, sys.argv[4:])])
