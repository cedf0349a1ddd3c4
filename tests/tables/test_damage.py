import json
import random
import subprocess
import sys

import polars as pl
import pytest

from tweetlab.readers.tables.damage import mend


def mended(*cells):
    return mend(pl.Series(cells, dtype=pl.String))[0].to_list()


@pytest.mark.parametrize(
    "spelling",
    [
        "<ed><U+00A0><U+00BD><ed><U+00B8><U+00A9>",
        "<ed><a0><bd><ed><b8><a9>",
        "<ED><A0><BD><ED><B8><A9>",
        "<ed>\xa0½<ed>¸©",
        "<ed> ½<ed>¸©",
        "í<U+00A0><U+00BD>í<U+00B8><U+00A9>",
        "í<a0>½í<b8>©",
        "í\xa0½í¸©",
        "<f0><U+009F><U+0098><U+00A9>",
        "<f0><9f><98><a9>",
        "<f0>Ÿ˜©",
        "ð<U+009F><U+0098>©",
        "<U+0001F629>",
        "<U+D83D><U+DE29>",
        r"\xed\xa0\xbd\xed\xb8\xa9",
        r"\xf0\u009f\u0098©",
        r"\U0001f629",
        r"\ud83d\ude29",
        "ðŸ˜©",
    ],
)
def test_spellings_of_an_emoji(spelling):
    assert mended(f"queue {spelling}{spelling} again") == ["queue 😩😩 again"]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("shut<U+2026> caf<U+00E9><U+00A0><U+00BB>", "shut… café\xa0»"),
        ("caf<c3><a9>… don<92>t <ad>", "café… don’t <ad>"),
        ("cut <ed><U+00A0><U+00BD>", "cut \ufffd"),
        ("cut <f0><9f>", "cut \ufffd"),
        (r"cut \ud83d", "cut \ufffd"),
        (r'"caf\u00e9 \"shut\"\nC:\\new"', 'café "shut"\nC:\\new'),
        (r"it\u2019s in C:\new\table", r"it’s in C:\new\table"),
        (r"http:\/\/example.org\/a", "http://example.org/a"),
        (r"b'wait\xe2\x80\xa6\n\\u00e9'", "wait…\n\\u00e9"),
        ('b"it\'s"', "it's"),
        (r"caf\u00c3\u00a9", "café"),
        ("cafÃƒÂ©", "café"),
        ("don’t 😩".encode().decode("mac_roman"), "don’t 😩"),
    ],
)
def test_damaged_cells(cell, text):
    assert mended(cell, None) == [text, None]


SOUND = [
    *[r"C:\new", r"C:\users\x86", r"¯\_(ツ)_/¯ \o/", r'print("a\n")', r"yes\no", r"b'\x'"],
    *["<3", "<ad>", "café<ad>", "a <b> <80>", "<U+FFFFFFFF>", "&lt;U+00E9&gt;", "b'day of 'mine'"],
    *['"a quotation"', "«café»", "„Spaß“", "IRMÃ E MÃE", "aquí…", "AQUÍ…", "“PERÚ”", "Ça a été\xa0!", ""],
]


def test_sound_text_is_unchanged():
    for cells in [SOUND, *([text] for text in SOUND)]:
        texts, damage = mend(pl.Series(cells))
        assert (texts.to_list(), damage) == (cells, {})


def test_a_column_shows_whether_its_line_breaks_are_escaped():
    cells = [r"fog\n\nRain", r"fog\nrain", r"C:\new"]
    assert mended(*cells) == ["fog\n\nRain", "fog\nrain", r"C:\new"]
    assert mended(*cells, "a real\nbreak")[:3] == mended(*cells, *["calm"] * 500)[:3] == cells


def test_quotes_go_only_where_every_cell_is_a_json_string():
    assert mended(r'"caf\u00e9"', '"calm"', "") == ["café", "calm", ""]
    assert mended(r'"caf\u00e9"', '"calm"', "fog") == ['"café"', '"calm"', "fog"]


def test_rows_are_counted_and_the_column_given_is_kept():
    cells = ["cafÃ©", "calm", "cafÃ©", None, "<U+2026>"]
    column = pl.Series("text", cells)
    texts, damage = mend(column)
    assert (texts.name, column.to_list()) == ("text", cells)
    assert {kind.split()[0]: rows for kind, rows in damage.items()} == {"UTF-8": 2, "R's": 1}


def halves(text):
    data = text.encode("utf-16-be")
    return "".join(chr(int.from_bytes(data[at : at + 2])) for at in range(0, len(data), 2))


def escaped_bytes(text, lead, other):
    data = text.encode(errors="surrogatepass")
    return "".join(chr(b) if b < 0x80 else (lead if b >= 0xC0 else other).format(b) for b in data)


DAMAGES = {
    "r": lambda text: "".join(
        c if c.isascii() else f"<U+{ord(c):0{8 if c > chr(0xFFFF) else 4}X}>" for c in text
    ),
    "r bytes": lambda text: escaped_bytes(text, "<{:02x}>", "<{:02x}>"),
    "r halves": lambda text: escaped_bytes(halves(text), "<{:02x}>", "<U+{:04X}>"),
    "r and latin-1": lambda text: escaped_bytes(halves(text), "<{:02x}>", "{:c}"),
    "r printed": lambda text: escaped_bytes(halves(text), r"\x{:02x}", r"\x{:02x}"),
    "json": json.dumps,
    "json without quotes": lambda text: json.dumps(text)[1:-1],
    "python": lambda text: str(text.encode()),
    "latin-1": lambda text: text.encode().decode("latin-1"),
    "windows-1252": lambda text: "".join(
        bytes([b]).decode("cp1252", "ignore") or chr(b) for b in text.encode()
    ),
}
WORDS = [*"fog café don’t Straße шторм 東京 مطر 🌊 👩‍🚒 ❤️ wait… #harbour <3 it's".split(), '"so"', "a\nB"]  # noqa: SIM905


@pytest.mark.parametrize("name", DAMAGES)
def test_mending_undoes_damage(name):
    chance = random.Random(1)
    texts = [" ".join(chance.choices(WORDS, k=chance.randint(1, 8))) for _ in range(300)]
    assert mended(*map(DAMAGES[name], texts)) == texts


def test_real_tweets_are_unchanged(shared):
    lines = (shared / "posts/v1_jsonl/twut-500.jsonl").read_bytes().splitlines()
    texts = [tweet["text"] for tweet in map(json.loads, lines) if "text" in tweet]
    assert len(texts) > 400 and mended(*texts) == texts


@pytest.mark.parametrize("start", ['b"', "b'", r"\u00e9 C:"])
@pytest.mark.parametrize("unit", ["'", "\\", "<ed>", r"\ab", "é»"])
def test_long_repeats_finish(start, unit):
    assert mended(start + unit * 30_000 + " end")[0].endswith(" end")


def test_clean_text_does_not_load_ftfy():
    code = (
        "import sys, polars as pl; from tweetlab.readers.tables.damage import mend;"
        "mend(pl.Series(['caf\\xe9', '<U+2026>'])); print('ftfy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
