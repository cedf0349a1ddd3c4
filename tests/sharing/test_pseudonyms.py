import gzip
import json
import re
import time

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.samples import corpus_of, tweet, write_lines
from tweetlab.cli.main import main
from tweetlab.sharing.pseudonyms import Masker

MASKER = Masker(b"key", {"ann_b", "annb", "rain", "12345678", "cy.example.org", "иван_п", "josé_g", "di.e"})


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("RT @Ann_B: hi", "RT @X: hi"),
        (".@stranger, @ann_b's ＠annb", ".@X, @X's @X"),
        ("vote@annb/@bo", "vote@X/@X"),
        ("@annb.Thanks @annbさん", "@X.Thanks @Xさん"),
        ("@bo.bsky.social and @bo@host.example.", "@X and @X."),
        ("mail bo.b@example.com", "mail X"),
        ("AnnB wrote on rain, ann_b too; 12345678", "X wrote on rain, X too; X"),
        ("annb: hello", "X: hello"),
        ("(https://twitter.com/Stranger/status/123/photo/1)", "(https://twitter.com/X/status/N/photo/1)"),
        ("x.com/intent/user?user_id=77", "x.com/X/user?P"),
        ("https://t.co/AbC pic.twitter.com/AbC", "https://t.co/X pic.twitter.com/X"),
        ("https://bsky.app/profile/bo.bsky.social/post/3k", "https://bsky.app/profile/X/post/X"),
        ("at://did:plc:abc/app.bsky.feed.post/3k did:plc:abc", "at://X/X/X X"),
        ("https://host.example/@bo/123 bo.bsky.social cy.example.org", "https://host.example/@X/N X X"),
        ("http://annb.tumblr.com/a?via=bo&b=%40bo", "http://X.tumblr.com/a?via=X&b=%40X"),
        ("@Мария, @renée. @张三 @राहुल @di.e", "@X, @X. @X @X @X"),
        ("Иван_П и José_G, renée@example.com a.example/José_G", "X и X, X a.example/X"),
        ("見てhttps://t.co/AbC @annbさん@bo Ann_Bさん", "見てhttps://t.co/X @Xさん@X Xさん"),
        ("https://m.twitter.com:443/bo www.cy.example.org/a", "https://m.twitter.com:443/X X/X"),
        (
            "mirror.example/bo/status/123 a.example/web/x.com/bo",
            "mirror.example/X/status/N a.example/web/X/X",
        ),
        ("a.example/?to=https%3A%2F%2Ftwitter.com%2Fbo", "a.example/?P"),
        ("a.example/did:plc:abc a.example/bo.bsky.social", "a.example/X a.example/X"),
        ("a.example/thread/1234567890123456789.html", "a.example/thread/N.html"),
        ("bo-b.livejournal.com/1.html www.tumblr.com", "X.livejournal.com/1.html www.tumblr.com"),
        ("https://news.example/2015/story-1?id=7 #AnnB", "https://news.example/2015/story-1?id=7 #AnnB"),
    ],
)
def test_every_way_to_name_an_account(text, shape):
    masked = re.sub("anon_[a-z2-7]{12}", "X", MASKER.text(text))
    assert re.sub(r"0\d{12,}", "N", re.sub("post_[a-z2-7]{12}", "P", masked)) == shape


@given(st.text("ab .,:/@#-'\n雨", max_size=8), st.text(" .,:/@-'\n雨", max_size=8))
def test_a_mention_survives_in_no_surroundings(before, after):
    assert "secret" not in MASKER.text(f"{before} @Secret{after}").lower()


def test_long_runs_take_linear_time():
    start = time.process_time()
    for run in "a", "a.", "a-", "@a.", "a+", "http://a/.", "é", "aé.", "@é":
        assert MASKER.text(run * 30_000)
    assert time.process_time() - start < 20  # a quadratic pattern takes many minutes


def test_pseudonyms_are_consistent_and_keyed(tmp_path):
    posts = [
        tweet(1, "hi @Bo", 7, handle="Ann"),
        tweet(2, "@ann no", 8, handle="bo", in_reply_to_status_id=1),
    ]
    corpus = corpus_of(tmp_path / "in", posts)
    table = corpus.pseudonymized(tmp_path / "key").posts()
    ann, bo = table["author"]
    assert table["text"].tolist() == [f"hi @{bo}", f"@{ann} no"]
    assert table["mentions"].tolist() == [[f"@{bo}"], [f"@{ann}"]]
    assert table["reply_to_id"][1] == table["id"][0] != "1"
    assert corpus.filter(authors="bo").pseudonymized(tmp_path / "key").posts()["author"].tolist() == [bo]
    assert ann not in corpus.pseudonymized(tmp_path / "another").posts()["author"].tolist()
    assert (tmp_path / "key").stat().st_mode & 0o077 == 0


def test_a_handle_has_one_pseudonym_in_any_script_and_without_its_server():
    authors = ["Иван", "bo_b@host.example", "cy84.bsky.social"]
    texts = ["@иван.", "a.example/bo_b", "ask Cy84"]
    table = tl.load(pd.DataFrame({"author": authors, "text": texts})).pseudonymized().posts()
    assert table["text"][0] == f"@{table['author'][0]}."
    assert [re.sub(r"anon_\w+", "X", text) for text in table["text"][1:]] == ["a.example/X", "ask X"]


def test_jupyters_copy_of_an_earlier_report_is_not_passed_on(tmp_path):
    write_lines(tmp_path / ".ipynb_checkpoints" / "authors-checkpoint.ipynb", [{"cells": ["@Ann"]}])
    with pytest.raises(tl.TweetlabError, match="Jupyter's copies"):
        tl.write_report(tl.SAMPLE, tmp_path, pseudonymize=True)


def test_the_key_stays_outside_the_output(tmp_path):
    source = write_lines(tmp_path / "a", [tweet(1)])
    with pytest.raises(tl.TweetlabError, match="Keep it outside"):
        tl.write_report(source, tmp_path / "out", pseudonymize=True, key_file=tmp_path / "out" / "key")
    with pytest.raises(tl.TweetlabError, match="Keep it outside"):
        tl.load(source).share(tmp_path / "out", table=True, key_file=tmp_path / "out" / "key")


def test_no_file_of_a_report_on_real_tweets_names_an_author(shared, tmp_path):
    lines = gzip.decompress((shared / "posts/nltk/tweets.20150430-223406.json.gz").read_bytes()).splitlines()
    tweets = [json.loads(line) for line in lines]
    users = [t["user"] for t in tweets] + [
        t["retweeted_status"]["user"] for t in tweets if "retweeted_status" in t
    ]
    handles, ids = {user["screen_name"].lower() for user in users}, {user["id_str"] for user in users}
    source = tmp_path / f"@{users[0]['screen_name']}.json"
    source.write_bytes(b"\n".join([*lines, b'{"torn']))
    out = tmp_path / "out"
    assert main(["report", str(source), "--out", str(out), "--only", "authors"]) == 0  # to be replaced
    assert main(["report", str(source), "--out", str(out), "--pseudonymize", "--figures", "svg"]) == 0
    with pytest.warns(tl.TweetlabWarning):
        tl.load(source).share(out / "shared", table=True)
    for file in [file for file in out.rglob("*.*") if file.suffix != ".png"]:
        text = re.sub(r"[A-Za-z0-9+/]{200,}", "", file.read_text()).replace("\\_", "_").lower()
        named = re.findall(r"(?:@|(?:twitter|x)\.com/(?!i/))(\w+)", text)
        assert not handles.intersection(named), file
        assert not ids.intersection(re.findall(r"(?<![\w.])\d{7,}(?![\w.])", text)), file
        assert not handles.intersection(re.findall(r"(?<![#\w])\w+_\w+", text)), file
    assert "@anon_" in (out / "index.md").read_text()
