import gzip
import io
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.features.writing import journal, load_xml, post
from tweetlab.readers import livejournal
from tweetlab.readers.batch import Batch
from tweetlab.readers.files import read_file
from tweetlab.readers.moods import MOOD_NAMES, top_mood

EXPORT = """<?xml version="1.0" encoding='{}'?>
<livejournal>
<entry><itemid>5</itemid><eventtime>2004-03-05 12:30:00</eventtime><logtime>2004-03-05 {}</logtime>
<subject>Tea &amp;amp; cake</subject><event><![CDATA[<b>Привет</b> :) </entry> <entry>]]></event>
<security>private</security><current_mood>Pissed Off</current_mood></entry>
</livejournal>
"""


def read(content):
    batch = Batch()
    read_file("journal.xml", io.BytesIO(content if isinstance(content, bytes) else content.encode()), batch)
    return batch


def written(batch):
    return batch.posts().select("author", "text").rows()


def test_the_sample_agrees_with_a_plain_parse(journals):
    expected = Counter()
    for path in Path(tl.JOURNALS).glob("*.xml*"):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for line in content.splitlines():
            if line.startswith(b"<post>") and b"<base64>" not in line:
                entry = ElementTree.fromstring(line)
                expected[entry.findtext("user"), int(entry.findtext(".//current_moodid/int", "0"))] += 1
    posts = journals.posts()
    assert Counter(zip(posts["author"], posts["mood_id"].fillna(0), strict=True)) == expected
    assert journals.audit["rejected"].sum() == 0


def test_the_sample_is_what_its_script_writes(tmp_path):
    script = Path(__file__).parents[2] / "samples/make_journals.py"
    subprocess.run([sys.executable, script, tmp_path], check=True)
    assert len(made := list(tmp_path.iterdir())) == 4
    for path in made:
        unpack = gzip.decompress if path.suffix == ".gz" else bytes
        assert unpack(path.read_bytes()) == unpack(Path(tl.JOURNALS, path.name).read_bytes())


def test_a_real_ljdump_entry(shared):
    entry = tl.load(shared / "livejournal/ljdump_L-97.xml").posts().iloc[0]
    assert (entry["id"], entry["author"], entry["platform"]) == ("unixbigot/97", "unixbigot", "livejournal")
    assert entry["created_at"] == pd.Timestamp(1471943160, unit="s", tz="UTC")
    assert "car’s" in entry["text"] and "<" not in entry["text"] and entry["text"].count("\n") == 5


def test_html_goes_and_emoticons_stay(shared):
    corpus = tl.load(shared / "livejournal/probe.xml")
    entry = corpus.posts().iloc[0]
    tokens = tl.Tokenizer(stem=False)(entry["text"])
    assert {":-)", ":D", ";P", "^_^", "<3", "</3", "bold", "café", "привет"} <= set(tokens)
    assert not {"href", "lj", "cut", "amp", "nbsp", "quot"} & set(tokens)
    assert entry["urls"] == ["http://x.org/a", "http://example.com/p"]
    assert (entry["mood_id"], entry["mood"]) == (5, "bored")
    assert corpus.audit[["records", "posts", "other"]].values.tolist() == [[2, 1, 1]]


def test_the_moods(shared):
    source = pd.read_csv(shared / "livejournal/moods.tsv", sep="\t")
    assert dict(zip(source["id"], source["name"], strict=True)) == MOOD_NAMES
    assert set(MOOD_NAMES) == set(range(1, 135)) - {50, 94}
    assert set(map(top_mood, MOOD_NAMES.values())) == set(source["name"][source["parent_id"] == 0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1251", "koi8-r"])
def test_a_monthly_export(tmp_path, encoding):
    content = EXPORT.format(encoding.removesuffix("-sig"), "12:31:07").encode(encoding)
    entry = load_xml(tmp_path, content).posts().iloc[0]
    assert entry["text"] == "Привет :)"
    assert entry[["subject", "security", "mood", "mood_id"]].tolist() == [
        "Tea & cake",
        "private",
        "pissed off",
        24,
    ]
    assert entry["created_at"] == pd.Timestamp("2004-03-05 12:30", tz="UTC")


@pytest.mark.parametrize(
    "declared, saved", [("utf-16", "utf-8"), ("koi8-r", "utf-8-sig"), ("koi8-r", "utf-16")]
)
def test_an_editor_may_save_a_file_without_changing_its_declaration(declared, saved):
    assert written(read(EXPORT.format(declared, "12:31:07").encode(saved))) == [(None, "Привет :)")]


def test_item_numbers_repeat_between_journals(tmp_path):
    exports = "".join(EXPORT.format("utf-8", time) for time in ["12:31:07", "13:00:00", "12:31:07"])
    corpus = load_xml(tmp_path, journal(post("ann", 1)) + journal(post("bo", 1), post("bo", 1)) + exports)
    assert corpus.audit[["posts", "duplicates"]].values.tolist() == [[4, 2]]


def test_joined_files_keep_their_own_formats_and_encodings():
    dump = "<event>\n<itemid>{}</itemid><url>https://{}/9.html</url>{}<event>hi</event></event>"
    content = (
        EXPORT.format("windows-1251", "12:31:07").encode("windows-1251")
        + (
            f"<posts>{post('ann', 1, 'café')}</posts>"
            + dump.format(1, "bo-b.livejournal.com", "")
            + dump.format(2, "community.livejournal.com/cats", "<poster>cy</poster>")
        ).encode()
    )
    assert written(batch := read(content))[1:] == [("ann", "café"), ("bo_b", "hi"), ("cy", "hi")]
    assert batch.posts()["id"][-1] == "cats/2" and batch.tally.rejected == 0


@pytest.mark.parametrize(
    "fields, mood",
    [
        ("<current_moodid>15</current_moodid>", (15, "happy")),
        ("<current_moodid>15</current_moodid><current_mood>yay</current_mood>", (15, "happy")),
        ("<props><current_mood><string> Sad </string></current_mood></props>", (25, "sad")),
        ("<current_moodid>0</current_moodid><current_mood>meh</current_mood>", (None, "meh")),
        ("<current_moodid><int>50</int></current_moodid>", (50, "mood 50")),
        ("<current_moodid>15</current_moodid><current_moodid>25</current_moodid>", (None, "happy, sad")),
        ("<current_moodid><string>x</string></current_moodid>", (None, None)),
    ],
)
def test_moods_are_found_anywhere_in_a_post(fields, mood):
    row = read(journal(f"<post><user>ann</user><event>hi</event>{fields}</post>")).posts().row(0, named=True)
    assert (row.get("mood_id"), row.get("mood")) == mood


@pytest.mark.parametrize(
    "broken",
    [
        b"<post><user>ann</user><event><string>cut sho",
        b"<post><user>ann</user><event><![CDATA[cut sho",
        b"<post><user>ann</user><event><!-- cut sho",
        b"<post><user>ann</user><event>fish & chips</event></post>",
        b"<post><user>ann</user><event>caf\xe9</event></post>",
        b"<post><user>ann</user><event><string>x</event></post>",
        b"<user>ann</user><event>no start</event></post>",
        b"<post></post>",
    ],
)
def test_a_broken_post_loses_nothing_else(broken):
    after = "<posts><post><user>bo</user><event><![CDATA[two -->]]></event></post></posts>"
    batch = read(f"<posts>\n{post('ann', 1, 'one')}".encode() + broken + after.encode())
    assert written(batch) == [("ann", "one"), ("bo", "two -->")]
    assert batch.tally.rejected == 1 and batch.tally.rejects[0].line in (2, 3)


def test_a_post_without_a_user_takes_only_its_own_journals():
    content = (
        f"<posts>{post('ann', 1)}{post(None, 2)}<posts>{post(None, 3)}{post('bo', 1)}<post>{post(None, 4)}"
    )
    assert read(content).posts()["author"].to_list() == ["ann", "ann", None, "bo", None]


@given(st.data())
def test_a_cut_anywhere_keeps_every_whole_post_with_its_user(data):
    first = journal(*(post("ann", item, f"ann's <b>{item}</b>") for item in range(3)))
    kept = first[: data.draw(st.integers(first.index("<post>"), len(first)))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(livejournal, "_BLOCK_BYTES", data.draw(st.integers(1, 200)))
        batch = read(
            kept + "<posts><!-- <post> --><post><user>bo</user><event><![CDATA[a <post>]]></event></post>"
        )
    assert written(batch) == [*(("ann", f"ann's {n}") for n in range(kept.count("</post>"))), ("bo", "a")]


def test_control_characters_do_not_lose_a_post():
    assert written(read(journal(post("ann", 1, "one\x0ctwo\x00")))) == [("ann", "one two")]


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "other.txt").write_text("from another file")
    doctype = f'<!DOCTYPE posts [<!ENTITY a "text"><!ENTITY b SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    posts = "".join(f"<post><user>ann</user><event>&{name};</event></post>" for name in "ab")
    batch = read(f"{doctype}<posts>{posts}{post('ann', 3, 'kept')}</posts>")
    assert written(batch) == [("ann", "kept")]
    assert [reject.reason for reject in batch.tally.rejects] == ["broken XML: undefined entity"] * 2


def test_an_oversized_post_is_refused_alone():
    batch = read(journal(post("ann", 1, "x" * (40 << 20)), post("bo", 1, "kept")))
    assert written(batch) == [("bo", "kept")] and "16 MB" in batch.tally.rejects[0].reason


def test_journals_without_posts_are_named():
    base64 = "<post><user>bo</user><event><base64>aGk=</base64></event></post>"
    assert read("<posts/>").tally.authors == ["journal"]
    batch = read(journal(post("ann", 1)) + journal() + journal(base64) + journal("<post><user>cy</user>"))
    assert sorted(batch.tally.authors) == ["bo", "cy", "journal#2"]
