import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.text.strategies import texts
from tweetlab.text.links import clean_links, domains


@pytest.mark.parametrize(
    ("link", "clean"),
    [
        ("https://a.org/P?utm_source=x&utm_medium=y", "https://a.org/P"),
        ("https://a.org/p?fbclid=1&id=7&UTM_Campaign=z&q=a%20b#s2", "https://a.org/p?id=7&q=a%20b#s2"),
        ("https://a.org/p?id=7&amp;utm_source=x", "https://a.org/p?id=7"),
        ("HTTPS://A.org/?gclid=1", "https://a.org"),
        ("https://a.org/p#utm_source=x", "https://a.org/p"),
        ("https://a.org/p#.VUKx1.twitter", "https://a.org/p"),
        ("https://x.com/a/status/1?s=20&t=abc", "https://x.com/a/status/1"),
        ("https://www.youtube.com/watch?v=Ab&t=90&si=x", "https://www.youtube.com/watch?v=Ab&t=90"),
        ("https://netflix.com/p?s=rain&t=1&my_utm_x=2", "https://netflix.com/p?s=rain&t=1&my_utm_x=2"),
        ("http://Me@a.org:8080/p?flag", "http://Me@a.org:8080/p?flag"),
        ("a.org/p?utm_id=1", "a.org/p"),
        ("Not a link", "Not a link"),
        (None, None),
    ],
)
def test_clean_links(link, clean):
    assert clean_links(pl.Series([link, link])).to_list() == [clean, clean]


@pytest.mark.parametrize(
    ("link", "domain"),
    [
        ("https://www.BBC.co.uk:443/news?a=b.com", "bbc.co.uk"),
        ("http://user:pw@news.example.com./", "example.com"),
        ("youtu.be/abc", "youtu.be"),
        ("https://ann.github.io/x", "ann.github.io"),
        ("https://s3.amazonaws.com/x", "amazonaws.com"),
        ("https://www.пример.рф/", "пример.рф"),
        ("https://www.news.example/a", "news.example"),
        ("http://192.0.2.1/a", "192.0.2.1"),
        ("http://[2001:db8::1]:80/", "2001:db8::1"),
        ("https://t.co/abc", None),
        ("https://co.uk", None),
        ("https://www.bbc.co…", None),
        ("http://www.theguar", None),
        ("http://a..com", None),
        ("http://localhost/", None),
        ("mailto:ann@example.com", None),
        ("at://did:plc:abc/app.bsky.feed.post/1", None),
        ("not a link.com", None),
        ("", None),
        (None, None),
    ],
)
def test_domains(link, domain):
    assert domains(pl.Series([link, "https://a.org", link])).to_list() == [domain, "a.org", domain]


@given(st.lists(texts, max_size=30))
def test_tracking_parameters_never_split_a_link(paths):
    links = "https://a.org/p" + pl.Series(paths, dtype=pl.String).str.replace_all(r"[?#\s]", "")
    assert clean_links(links + "?utm_source=feed&fbclid=1").to_list() == links.to_list()


@given(st.lists(texts, max_size=30))
def test_any_text_gets_an_answer(links):
    series = pl.Series("links", links, pl.String)
    for answer in clean_links(series), domains(series):
        assert (answer.name, answer.dtype, len(answer)) == ("links", pl.String, len(links))
