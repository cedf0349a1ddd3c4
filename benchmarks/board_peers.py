"""The best that a user could write for each row of the board: board_peers.py FEATURE PARQUET OUT.

Each starts from one Parquet file of distinct posts, and gives only the numbers: no plots, no examples.
"""

import sys

from benchmarks import peers

_TOKENS = f"(select *, unnest(regexp_extract_all(lower(text), $${peers.RE2_TOKEN}$$)) as word from posts)"


def words(database, out: str) -> object:
    return peers.top_stems(database.execute(f"select word, count(*) from {_TOKENS} group by 1").fetchall())


def authors(database, out: str) -> object:
    query = "select author_id, arg_max(author, created_at), count(*) n from posts group by 1 order by n desc"
    return database.execute(f"{query} limit 10").df()


def statistics(database, out: str) -> object:
    from benchmarks.stats_queries import QUERIES

    return [database.execute(query).fetchall() for query in QUERIES]


def compare(database, out: str) -> object:
    """The counts that a comparison and a search for bursts begin from; the statistics are left out."""
    sides = "created_at < '2015-06-16' as early, word, count(*), count(distinct author_id)"
    days = "date_trunc('day', created_at), word, count(*)"
    queries = [f"select {what} from {_TOKENS} group by all" for what in (sides, days)]
    return [database.execute(query).to_arrow_table() for query in queries]


def coordination(database, out: str) -> object:
    pairs = """with own as (select id, author_id, created_at, hash(lower(text)) as h
        from posts where kind != 'repost')
        select a.author_id, b.author_id, count(distinct a.id) n from own a join own b on a.h = b.h
        and a.author_id < b.author_id and abs(epoch(a.created_at) - epoch(b.created_at)) <= 60
        group by all having n > 1"""
    edges = "select author_id, original_author_id, count(*) n from posts where kind = 'repost' group by all"
    return [database.execute(query).df() for query in (pairs, f"{edges} order by n desc")]


def abbreviations(database, out: str) -> object:
    import logging

    from abbreviations.schwartz_hearst import extract_abbreviation_definition_pairs

    logging.disable()
    texts = database.execute("select distinct text from posts where contains(text, '(')").fetchall()
    return [extract_abbreviation_definition_pairs(doc_text=text) for (text,) in texts]


def features(database, out: str) -> object:
    from scipy.sparse import save_npz
    from sklearn.feature_extraction.text import CountVectorizer

    texts = [text for (text,) in database.execute("select text from posts").fetchall()]
    vectorizer = CountVectorizer(token_pattern=peers.TOKEN, stop_words=sorted(peers.STOPWORDS))
    return save_npz(f"{out}/counts.npz", vectorizer.fit_transform(texts), compressed=False)


def export(database, out: str) -> object:
    return database.execute(f"copy posts to '{out}/posts.csv'")


if __name__ == "__main__":
    import duckdb

    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    connection.read_parquet(sys.argv[2]).create_view("posts")
    globals()[sys.argv[1]](connection, sys.argv[3])
