"""A whole study, import and then ten questions: ten_questions.py tweetlab|duckdb FOLDER."""

import sys
from pathlib import Path

from benchmarks import peers

# What is asked, tweetlab's filter, and the same filter in SQL.
QUESTIONS = [
    ("words", {}, "true"),
    ("words", {"until": "2015-06-16"}, "time < '2015-06-16'"),
    ("words", {"since": "2015-06-20", "until": "2015-06-27"}, "time >= '2015-06-20' and time < '2015-06-27'"),
    ("words", {"reposts": False}, "not repost"),
    ("words", {"lang": "en", "since": "2015-06-10"}, "lang = 'en' and time >= '2015-06-10'"),
    ("words", {"tags": "bbcqt,coronavirus"}, "list_has_any(tags, ['bbcqt', 'coronavirus'])"),
    ("authors", {}, "true"),
    ("authors", {"reposts": False, "since": "2015-06-16"}, "not repost and time >= '2015-06-16'"),
    ("hashtags", {"until": "2015-06-08"}, "time < '2015-06-08'"),
    ("timeline", {"lang": "en"}, "lang = 'en'"),
]
_SQL = {
    "words": "select w, count(*) from (select unnest(regexp_extract_all(text, $token)) w from posts where {})"
    " group by w",
    "authors": "select author, count(*) n from posts where {} group by 1 order by n desc limit 10",
    "hashtags": "select t, count(*) n from (select unnest(tags) t from posts where {})"
    " group by t order by n desc limit 10",
    "timeline": "select date_trunc('hour', time) h, count(*) from posts where {} group by h order by h",
}


def tweetlab_study(folder: str):
    """Import, and return a function that answers one question."""
    import tweetlab as tl

    corpus = tl.load(folder)
    asks = {"words": tl.word_counts, "authors": tl.top_authors, "hashtags": tl.top, "timeline": tl.timeline}
    return lambda what, conditions, _: asks[what](corpus.filter(**conditions))


def duckdb_study(folder: str, stem: bool = True):
    import duckdb

    entities = "STRUCT(hashtags STRUCT(text VARCHAR)[])"
    body = {"text": "VARCHAR", "full_text": "VARCHAR", "entities": entities}
    body["extended_tweet"] = f"STRUCT(full_text VARCHAR, entities {entities})"
    columns = {
        **body,
        "id": "BIGINT",
        "user": "STRUCT(id BIGINT)",
        "created_at": "VARCHAR",
        "lang": "VARCHAR",
    }
    columns["retweeted_status"] = f"STRUCT({', '.join(f'{name} {kind}' for name, kind in body.items())})"
    files = sorted(map(str, Path(folder).glob("*.jsonl*")))
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(f"""
        CREATE TABLE posts AS SELECT DISTINCT ON (id) "user".id AS author, lang,
            strptime(created_at[5:], '%b %d %H:%M:%S +0000 %Y') AS time,
            retweeted_status IS NOT NULL AS repost,
            lower(coalesce(retweeted_status.extended_tweet.full_text, retweeted_status.full_text,
                retweeted_status.text, extended_tweet.full_text, full_text, text)) AS text,
            [lower(tag.text) FOR tag IN coalesce(retweeted_status.extended_tweet.entities,
                retweeted_status.entities, extended_tweet.entities, entities).hashtags] AS tags
        FROM read_json({files}, format = 'newline_delimited', columns = {columns})""")

    def answer(what: str, _: dict, condition: str) -> object:
        if what != "words":
            return duckdb.execute(_SQL[what].format(condition)).fetchall()
        counts = duckdb.execute(_SQL[what].format(condition), {"token": peers.RE2_TOKEN})
        return peers.top_stems(counts.fetchall()) if stem else counts.to_arrow_table()

    return answer


if __name__ == "__main__":
    ask = {"tweetlab": tweetlab_study, "duckdb": duckdb_study}[sys.argv[1]](sys.argv[2])
    for question in QUESTIONS:
        print(len(ask(*question)))
