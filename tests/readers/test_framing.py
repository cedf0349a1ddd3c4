"""How records lie in a file, and what damage costs."""

import codecs
import io
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.readers.samples import FAMILIES, ID, counts, lines, page, read, v1, v2
from tweetlab.readers.batch import Batch
from tweetlab.readers.files import layout, read_file
from tweetlab.readers.json import files
from tweetlab.readers.json.records import RecordReader
from tweetlab.readers.record import value_end

TEXTS = ["One\u2028line\x85only", 'Braces }{ and "quotes" \\', "雨 🌧️"]
TWEETS = [v1(number, text) for number, text in enumerate(TEXTS)]
PLAIN = "".join(json.dumps(tweet, ensure_ascii=False) + "\n" for tweet in TWEETS)
LAYOUTS = {
    "lines": PLAIN.encode(),
    "no last line break": PLAIN.encode()[:-1],
    "CRLF and blank lines": PLAIN.replace("\n", "\r\n\r\n").encode(),
    "CR": PLAIN.replace("\n", "\r").encode(),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.encode("utf-16"),
    "glued": PLAIN.replace("\n", "").encode(),
    "commas": PLAIN.replace("\n", ",\n").encode(),
    "quoted": lines(*(json.dumps(tweet) + "\r\n" for tweet in TWEETS)),
    "array": json.dumps(TWEETS).encode(),
    "marked array": codecs.BOM_UTF8 + json.dumps(TWEETS, indent=1).encode(),
    "arrays": lines(TWEETS[:2], TWEETS[2:]),
    "wrapped": lines({"query": "rain", "tweets": TWEETS[:2]}, {"data": TWEETS[2:]}),
    "search index dump": lines(*({"_id": 1, "_source": tweet} for tweet in TWEETS)),
    "pretty objects": "\n".join(json.dumps(tweet, indent=2) for tweet in TWEETS).encode(),
}


@pytest.mark.parametrize("name", ["a.json", "a.txt", "a.csv"])
@pytest.mark.parametrize("way", LAYOUTS)
def test_every_layout_reads_alike_under_any_name(way, name):
    batch = read(LAYOUTS[way], name)
    assert (batch.posts()["text"].to_list(), counts(batch)) == (TEXTS, (3, 0, 0))


def test_families_may_share_a_file_in_any_order():
    pairs = [(a, b) for a in FAMILIES.values() for b in FAMILIES.values()]
    records = [make(number, "Rain") for number, pair in enumerate(pairs) for make in pair]
    alone = {make: read(lines(make(0, "Rain"))).posts().row(0)[1:9] for make in FAMILIES.values()}
    together = [post[1:9] for post in read(lines(*records)).posts().rows()]
    assert together == [alone[make] for pair in pairs for make in pair]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_lone_surrogate_keeps_the_post(family):
    records = [FAMILIES[family](n, text) for n, text in enumerate(["a\ud83d", "\ude00b", "😀 \\ud83d"])]
    raw = json.dumps(records, ensure_ascii=False).encode(errors="surrogatepass")
    for content in (lines(*records), json.dumps(records).encode(), raw):
        assert read(content).posts()["text"].to_list() == ["a\ufffd", "\ufffdb", "😀 \\ud83d"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_record_torn_anywhere_costs_that_record_only(family):
    first, torn, last = (lines(FAMILIES[family](n, f"Post {n}")) for n in range(3))
    for cut in range(1, len(torn) - 1, 7):
        batch = read(first + torn[:cut] + b"\n" + last)
        texts = batch.posts()["text"].to_list()
        assert (texts[0], texts[-1]) == ("Post 0", "Post 2")
        assert [reject.line for reject in batch.tally.rejects][:1] == [2]


@pytest.mark.parametrize("key", ["retweeted_status", "quoted_status"])
def test_a_restarted_writer_loses_one_record_and_its_original_is_no_post(key):
    torn = lines(v1(1, **{key: v1(9)}, source="app"))[:-6]
    batch = read(lines(v1(0)) + torn + lines(v1(2), v1(3)))
    assert batch.posts()["id"].to_list() == [str(ID + number) for number in (0, 2, 3)]
    assert batch.tally.rejected == 1


def test_rejects_are_named_with_file_and_line(load):
    with pytest.warns(tl.TweetlabWarning, match=r"1 record was rejected\. a\.jsonl, line 3"):
        corpus = load(named={"a.jsonl": lines(v1(0)) + b'\n{"text": \n' + lines(v1(1), v1(1))})
    assert corpus.audit[["records", "posts", "duplicates", "rejected"]].values.tolist() == [[4, 2, 1, 1]]


def test_an_array_cut_short_keeps_what_is_whole():
    assert counts(read(json.dumps(TWEETS, indent=1).encode()[:-50])) == (2, 0, 1)


def test_new_fields_are_ignored_and_changed_ones_are_noted():
    batch = read(
        lines(v1(0, novelty={"a": [1]}), v1(1, favorite_count=[3], retweet_count="4"), v1(2, text={}))
    )
    assert batch.posts().select("likes", "reposts").rows() == [(None, None), (None, 4)]
    assert counts(batch) == (2, 0, 1)
    assert '"favorite_count"' in batch.tally.notes[0].text


def test_a_mongodb_export_keeps_its_numbers_and_times():
    batch = read(
        lines(v1(created_at={"$date": {"$numberLong": "1706745598000"}}, favorite_count={"$numberInt": "3"}))
    )
    assert (batch.posts()["created_at"][0].timestamp(), batch.posts()["likes"][0]) == (1706745598, 3)


def test_bytes_that_are_not_utf_8_name_the_cause():
    batch = read(lines(v1(0)) + json.dumps(v1(1, "café"), ensure_ascii=False).encode("cp1252"))
    assert counts(batch) == (1, 0, 1)
    assert "utf-8" in batch.tally.rejects[0].reason.lower()


@given(st.lists(st.text(st.sampled_from('a"\\{}😀\ud83dé NaN')), min_size=1, max_size=5), st.integers(1, 40))
def test_where_reads_end_never_matters(texts, size):
    content = json.dumps([v1(n, text, geo=[float("nan"), -float("inf")]) for n, text in enumerate(texts)])
    stream, batch = io.BytesIO(content.encode()), Batch()
    files.Scanner(RecordReader(batch), 1, lambda _: stream.read(size)).scan(b"")
    assert batch.posts()["text"].to_list() == [text.replace("\ud83d", "\ufffd") for text in texts]
    assert batch.tally.rejected == 0


@given(st.lists(st.integers(1, 3000), max_size=4), st.sampled_from([100, 1 << 20]))
def test_where_a_file_is_shared_out_never_matters(cuts, long_line):
    content = lines(*TWEETS) + b"torn\n" + LAYOUTS["glued"] + b"\n" + lines(*TWEETS)
    edges, batch = sorted({0, *(min(cut, len(content)) for cut in cuts), len(content)}), Batch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_LONG_LINE_BYTES", long_line)
        for span in zip(edges, edges[1:], strict=False):
            read_file("a", io.BytesIO(content), batch, span=span)
    assert (batch.posts()["text"].to_list(), batch.tally.rejected) == (TEXTS * 3, 1)


def test_a_file_of_large_pages_is_shared_out_by_lines():
    assert layout("a", io.BytesIO(lines(page(*(v2(n, "a" * 1000) for n in range(500)))))) == "lines"


def test_a_record_over_the_size_limit_is_refused_and_the_next_line_is_read(monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_BYTES", 1 << 20)
    monkeypatch.setattr(files, "_LONG_LINE_BYTES", 1 << 10)
    records = [v1(0), v1(1, "a" * (3 << 20)), v1(2)]
    batch = read(lines(*records))
    assert (counts(batch), batch.tally.rejects[0].line) == ((2, 0, 1), 2)
    assert "over the limit" in batch.tally.rejects[0].reason
    assert "the rest of the file was not read" in read(json.dumps(records).encode()).tally.notes[0].text


@pytest.mark.parametrize("opening", [b'{"a":', b'{"a":[', b'{"reblog":'])
def test_a_record_nested_too_deeply_is_refused(opening):
    batch = read(lines(v1(0)) + opening * 200_000 + b"\n" + lines(v1(1)))
    assert counts(batch) == (2, 0, 1)
    assert "nested too deeply" in batch.tally.rejects[0].reason


def test_msgspec_s_errors_still_say_where_a_value_ends_and_where_it_breaks():
    """It has no call for either, so pyproject.toml caps its version."""
    assert value_end(b'xx{"a": "}"}  {"b": 1}', 2) == 14
    with pytest.raises(msgspec.DecodeError, match=r"\(byte 6\)"):
        msgspec.json.decode(b'{"a": NaN}', type=msgspec.Raw)
