"""What a user would write instead of tweetlab: peers.py classic|polars|duckdb|scan FOLDER.

Each reads v1.1 JSON Lines, plain or .gz, and prints the top stemmed words and the top authors. `classic`
is the textbook json + NLTK + joblib script. `polars` and `duckdb` are tuned by hand to this
one format and drop duplicates. `scan` only validates plain JSON: the floor for any reader.
"""

import gzip
import json
import mmap
import re
import sys
from collections import Counter
from pathlib import Path

TOKEN = r"https?://\S+|[#@]?\w[\w']*"
RE2_TOKEN = r"https?://\S+|[#@]?[\pL\pN\pM_][\pL\pN\pM_']*"  # RE2's \w is ASCII only
UNSTEMMED = ("#", "@", "http")
STOPWORDS = set(
    (Path(__file__).resolve().parent.parent / "tweetlab/text/stopwords/english.txt").read_text().split()
)


def classic_file(path: str) -> tuple[Counter, Counter]:
    from nltk.stem.snowball import EnglishStemmer

    stem, find = EnglishStemmer().stem, re.compile(TOKEN).findall
    words, authors = Counter(), Counter()
    with (gzip.open if path.endswith(".gz") else open)(path, "rb") as lines:
        for tweet in map(json.loads, lines):
            authors[tweet["user"]["id_str"]] += 1
            body = tweet.get("retweeted_status", tweet)
            text = body.get("extended_tweet", body).get("full_text") or body["text"]
            tokens = (token for token in find(text.lower()) if token not in STOPWORDS)
            words.update(t if t.startswith(UNSTEMMED) else stem(t) for t in tokens)
    return words, authors


def classic(files: list[str]) -> tuple:
    from joblib import Parallel, delayed

    parts = Parallel(-1)(delayed(classic_file)(path) for path in files)
    return tuple(sum(counts, Counter()).most_common(5) for counts in zip(*parts, strict=True))


def top_stems(counts: list[tuple[str, int]]) -> list[tuple[str, int]]:
    import Stemmer

    stem, words = Stemmer.Stemmer("english", 0).stemWord, Counter()
    for word, count in counts:
        if word not in STOPWORDS:
            words[word if word.startswith(UNSTEMMED) else stem(word)] += count
    return words.most_common(5)


def with_polars(files: list[str]) -> tuple:
    import polars as pl

    body = {"text": pl.String, "full_text": pl.String, "extended_tweet": pl.Struct({"full_text": pl.String})}
    schema = {
        **body,
        "id": pl.Int64,
        "user": pl.Struct({"id": pl.Int64}),
        "retweeted_status": pl.Struct(body),
    }
    original = pl.col("retweeted_status").struct
    text = pl.coalesce(
        original["extended_tweet"].struct["full_text"],
        original["full_text"],
        original["text"],
        pl.col("extended_tweet").struct["full_text"],
        "full_text",
        "text",
    )
    posts = pl.scan_ndjson(files, schema=schema).select("id", text=text, author=pl.col("user").struct["id"])
    posts = posts.unique("id").collect(engine="streaming").lazy()
    words = (
        posts.select(pl.col("text").str.to_lowercase().str.extract_all(TOKEN)).explode("text").drop_nulls()
    )
    authors = posts.group_by("author").len().sort("len", descending=True).head(5)
    return top_stems(
        words.group_by("text").len().collect(engine="streaming").rows()
    ), authors.collect().rows()


def with_duckdb(files: list[str]) -> tuple:
    import duckdb

    extended = "STRUCT(full_text VARCHAR)"
    columns = {
        "id": "BIGINT",
        "user": "STRUCT(id BIGINT)",
        "text": "VARCHAR",
        "full_text": "VARCHAR",
        "extended_tweet": extended,
        "retweeted_status": f"STRUCT(text VARCHAR, full_text VARCHAR, extended_tweet {extended})",
    }
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(f"""
        CREATE TABLE posts AS SELECT DISTINCT ON (id) "user".id AS author, coalesce(
            retweeted_status.extended_tweet.full_text, retweeted_status.full_text, retweeted_status.text,
            extended_tweet.full_text, full_text, text) AS text
        FROM read_json({files}, format = 'newline_delimited', columns = {columns})""")
    words = duckdb.execute(
        "SELECT w, count(*) FROM (SELECT unnest(regexp_extract_all(lower(text), ?)) w FROM posts) GROUP BY w",
        [RE2_TOKEN],
    ).fetchall()
    authors = duckdb.execute("SELECT author, count(*) n FROM posts GROUP BY 1 ORDER BY n DESC LIMIT 5")
    return top_stems(words), authors.fetchall()


def scan_file(path: str) -> int:
    import msgspec

    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return len(msgspec.json.Decoder(msgspec.defstruct("Nothing", [], gc=False)).decode_lines(data))


def scan(files: list[str]) -> tuple:
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor() as pool:
        return (sum(pool.map(scan_file, files)),)


if __name__ == "__main__":
    peer = {"classic": classic, "polars": with_polars, "duckdb": with_duckdb, "scan": scan}[sys.argv[1]]
    print(*peer(sorted(map(str, Path(sys.argv[2]).glob("*.jsonl*")))), sep="\n")
