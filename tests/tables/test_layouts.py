"""One table, saved in the ways that people save it. The posts are invented."""

import csv
import datetime as dt
import gzip
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.tables.conftest import columns_of
from tweetlab.readers.tables import delimited

TEXTS = ['Café, "naïve"; it’s #rain', "two\nlines | and\ta tab", "Grüße für £5"]
ROWS = [["id", "author", "text", "likes"], *([str(n), f"user{n}", t, str(n)] for n, t in enumerate(TEXTS, 1))]


def written(rows=ROWS, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


SAME = {
    "plain": written(lineterminator="\n"),
    "crlf": written(),
    "cr": written().replace("\r\n", "\r"),
    "no last line end": written().rstrip(),
    **{f"separator {one!r}": written(delimiter=one) for one in ";\t|"},
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "backslashes": written(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "spaces": "".join(", ".join('"' + c.replace('"', '""') + '"' for c in row) + "\n" for row in ROWS),
    "title": "Posts about rain\n\n" + written(),
    "padded title": "Text,,,\nExported,2020,,\n,,,\n" + written(),
    "sep line": "sep=;\n" + written(delimiter=";"),
    "empty rows": written([ROWS[0], [], ROWS[1], [""] * 4, ["  "], *ROWS[2:], [], [""] * 4]),
    "header case": written([[" ID", "Author ", "TEXT", "Likes"], *ROWS[1:]]),
    "header twice": written([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    "last separator": written([[*row, ""] for row in ROWS]),
    "last separator in rows": written([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "last cells left out": written([[*ROWS[0], "notes"], *ROWS[1:]]),
    "reversed": written([row[::-1] for row in ROWS]),
    **{name: written().encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "gzip": gzip.compress(written().encode()),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAME)
def test_layout(read, name):
    posts = read(SAME[name])
    assert [posts[name] for name in ROWS[0]] == [
        ["1", "2", "3"],
        ["user1", "user2", "user3"],
        TEXTS,
        [1, 2, 3],
    ]


@pytest.mark.parametrize(
    ("text", "encoding"), [("Привет, сегодня идёт дождь", "cp1251"), ("今日は雨が降っています", "cp932")]
)
def test_other_windows_encodings(read, text, encoding):
    assert read(written([["id", "text"], [1, text]]).encode(encoding))["text"] == [text]


def test_the_first_accent_may_come_late(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 16)
    content = "id,text\n" + "".join(f"{n},plain words\n" for n in range(20_000)) + "0,un café à Paris\n"
    assert read(content.encode("cp1252"))["text"][-1] == "un café à Paris"


@given(
    st.lists(st.text('ab ,"\n\r\u2028é', max_size=8).map("x".__add__), min_size=1, max_size=12),
    st.integers(1, 60),
    st.sampled_from(["\n", "\r\n"]),
)
def test_rows_do_not_depend_on_where_blocks_end(texts, size, ending):
    rows = [[str(n), text, "z"] for n, text in enumerate(texts)]
    data = written([["id", "text", "z"], *rows], lineterminator=ending, quoting=csv.QUOTE_NONNUMERIC).encode()
    blocks = [data[at : at + size] for at in range(0, len(data), size)]
    frames = delimited.read_frames(blocks, delimited.Dialect(["id", "text", "z"], ",", False, 1, 2), None)
    assert [list(row) for frame in frames for row in frame.rows()] == rows


def test_quotes_in_a_file_without_quoting_are_text(read):
    texts = ['"Rain" he said', '"never closed', "plain", "plain too", 'five inches: 5"', "last"]
    assert read("id\tuser\ttext\n" + "".join(f"{n}\ta\t{t}\n" for n, t in enumerate(texts)))["text"] == texts


def test_a_lone_column(read):
    assert read('text\nrain, then sun\n\n"a, b"\n')["text"] == ["rain, then sun", "a, b"]


def test_bad_rows_are_named_and_the_rest_kept(save):
    with pytest.warns(tl.TweetlabWarning, match="line 4: 4 cells, where the header has 3"):
        corpus = tl.load(save('id,text,user\n1,"a\nb",x\n2,a,b,x\n3,c,x\nTotal,,\n4,"cut\nsho'))
    assert columns_of(corpus)["id"] == ["1", "3"]
    assert corpus.audit.loc[0, ["records", "rejected"]].tolist() == [5, 3]


def test_what_is_not_posts_is_listed_in_the_audit(save, tmp_path):
    save("id,screen_name,description\n1,ann,likes rain\n")
    save("column,meaning\nid,a number\ntext,what was posted\n")
    save("# Data\n\n| id | text | user |\n|---|---|---|\n| 1 | a | b |\n", ".md")
    save("text\nis what we study\n", ".txt")
    save("id,sender_id,recipient_id,text\n1,2,3,private\n")
    save("screen_name,tweets\nann,1.2K\n")
    save(written(delimiter="\t"), ".txt")
    assert tl.load(tmp_path).audit["format"].tolist() == ["not posts"] * 6 + ["tsv"]
    with pytest.raises(tl.TweetlabError, match="among id, screen_name, description; name one with columns="):
        tl.load(tmp_path / "table0.csv")


def test_limits(save, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 1_000)
    with pytest.raises(tl.TweetlabError, match="line 2 begins a row that is over the limit"):
        tl.load(save("id,text\n1," + "a" * 5_000))
    with pytest.raises(tl.TweetlabError, match="limit of 5,000 columns"):
        tl.load(save("text" + "," * 6_000))


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("rain")
    sheet["B2"] = "Posts about rain"
    for row in (
        [],
        ["Tweet ID", "Date", "Text", "Likes"],
        ["1298279565932900354", dt.date(2020, 8, 25), "a", 3],
    ):
        sheet.append([None, *row])
    sheet.append([])
    sheet.append([None, 1298279565932912354, dt.datetime(2020, 1, 2, 3, 4, 5), 2020, None])
    book.save(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.xlsx", "a.xlsx")
    for name in "a.xlsx", "a.zip":
        posts = columns_of(tl.load(tmp_path / name))
        assert (posts["id"], posts["text"]) == (["1298279565932900354", None], ["a", "2020"])
        assert list(map(str, posts["created_at"])) == [
            "2020-08-25 00:00:00+00:00",
            "2020-01-02 03:04:05+00:00",
        ]
    sheet["XFD1048576"] = "stray"
    book.save(tmp_path / "b.xlsx")
    with pytest.raises(tl.TweetlabError, match="stray cells"):
        tl.load(tmp_path / "b.xlsx")
