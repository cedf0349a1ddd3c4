import io
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tweetlab.abbreviations.hoards.updating import Hoards

EVERYTHING = "update", "--index", "*"


def meanings(name=None):
    return {topic.long: list(topic.sources) for topic in Hoards().get(name).topics}


def test_new_feeds_update(notes, hoard):
    assert hoard("new") == (0, "2024/my%20notes.md a.txt b.txt plain.txt\n", "")
    assert len(Path("hoards.sqlite.index-state/notes.ids").read_text().split()) == 4
    assert hoard("update", "b.txt") == (0, "added\tnotes\tb.txt\t2\n", "Documents: 1 added\n")
    line = hoard("new")[1]
    assert line == "2024/my%20notes.md a.txt plain.txt\n"
    assert hoard("update", line, "--quiet") == (0, "", "")
    assert hoard("new") == (0, "", "")
    assert meanings() == {
        "heart rate": ["2024/my notes.md", "a.txt"],
        "World Health Organisation": ["a.txt", "b.txt"],
        "human resources": ["b.txt"],
        "ion trap": ["2024/my notes.md"],
    }


def test_no_ids_load_nothing(notes, hoard):
    assert hoard("update")[:2] == (0, "")
    assert not Path("hoards.sqlite").exists()


def test_a_rerun_changes_no_byte_even_without_its_groups(notes, hoard):
    hoard(*EVERYTHING, "--group", "folder")
    before = Path("hoards.sqlite").read_bytes()
    assert hoard(*EVERYTHING) == (0, "", "Documents: 1 blank, 4 unchanged\n")
    assert Path("hoards.sqlite").read_bytes() == before
    assert list(meanings("folder:2024")) == ["heart rate", "ion trap"]


def test_a_misspelled_group_is_named(notes, hoard):
    assert "No document has the field fold " in hoard(*EVERYTHING, "--group", "folder,fold")[2]


def test_a_changed_document_replaces_its_topics(notes, hoard):
    hoard(*EVERYTHING)
    (notes / "b.txt").write_text("A hazard ratio (HR).")
    (notes / "2024/my notes.md").write_text("")
    assert hoard("new")[1] == ""
    changed = hoard("new", "--revisit")[1]
    assert hoard("update", changed)[1] == "emptied\tnotes\t2024/my%20notes.md\t0\nchanged\tnotes\tb.txt\t1\n"
    assert meanings() == {
        "hazard ratio": ["b.txt"],
        "heart rate": ["a.txt"],
        "World Health Organization": ["a.txt"],
    }
    assert hoard("new", "--revisit")[1] == ""


def test_a_bad_document_stops_no_others_and_loses_nothing(notes, hoard):
    hoard("update", "a.txt")
    (notes / "a.txt").write_bytes(bytes(range(255)))
    status, out, errors = hoard("update", "a.txt", "absent.txt", "b.txt", "--quiet")
    assert (status, out) == (1, "")
    assert "a.txt in notes: it is not text" in errors and "absent.txt: no such document" in errors
    assert meanings().keys() >= {"heart rate", "human resources"}


@pytest.mark.parametrize(("flags", "left"), [([], {"human resources": []}), (["--and-topics"], {})])
def test_delete_spares_shared_topics(notes, hoard, flags, left):
    hoard("update", "a.txt", "b.txt")
    assert hoard("delete", "b.txt", "--non-interactive", *flags) == (0, "deleted\tnotes\tb.txt\n", "")
    held = {"heart rate": ["a.txt"], "World Health Organization": ["a.txt"]}
    assert meanings("notes") == held
    assert meanings() == held | left
    assert hoard("show", "--list")[1] == "document:notes/a.txt\nindex:notes\n"
    assert "b.txt" in hoard("new")[1]


@pytest.mark.parametrize(("answer", "status"), [("", 1), ("\n", 1), ("no\n", 1), ("Y\n", 0)])
def test_delete_asks_first(notes, hoard, monkeypatch, answer, status):
    hoard("update", "a.txt")
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    assert hoard("delete", "a.txt")[0] == status
    assert bool(Hoards().names()) == bool(status)


def test_an_id_that_two_indexes_use_is_two_documents(notes, hoard):
    Path("old/notes").mkdir(parents=True)
    Path("old/notes/a.txt").write_text("A hazard ratio (HR).")
    hoard("update", "a.txt")
    hoard("update", "a.txt", "--source", "old/notes")
    assert "document:notes/a.txt or document:old/notes/a.txt" in hoard("show", "a.txt")[2]
    assert "Choose one with --index" in hoard("delete", "a.txt", "--non-interactive")[2]
    assert hoard("delete", "a.txt", "--index", "notes", "--non-interactive")[0] == 0
    assert meanings("a.txt") == {"hazard ratio": ["a.txt"]}


def test_show(notes, hoard):
    hoard(*EVERYTHING)
    assert "| WHO | World Health Organisation | 2 | World Health Organization |" in hoard("show")[1]
    assert hoard("show", "b.txt", "--format", "CSV")[1].splitlines()[1].startswith("HR,human resources,1,1,")
    assert json.loads(hoard("show", "plain.txt", "--format", "json")[1])["topics"] == []
    assert "No hoard or loaded document is named c.txt" in hoard("show", "c.txt")[2]


def test_mistakes_are_named(notes, hoard):
    assert "There are no hoards at" in hoard("show")[2]
    assert "No index matches osi_*. The source has: notes." in hoard("new", "osi_*")[2]
    assert "file is not a database" in hoard("new", "--store", notes / "a.txt")[2]
    sqlite3.connect("other.db").execute("CREATE TABLE mine (x)")
    assert "another program's database" in hoard("new", "--store", "other.db")[2]
    sqlite3.connect("hoards.sqlite").execute("PRAGMA user_version = 99")
    assert "is in format 99" in hoard("show")[2]
    Path(".env").write_text("")
    assert "--source" in hoard("new")[2]


def test_four_processes_make_the_hoards_of_one(notes):
    for number in range(600):
        (notes / f"{number}.txt").write_text(f"The heart rate (HR) in ward {number % 9} (W{number % 9}).")
    command = [sys.executable, "-m", "tweetlab", "hoard", *EVERYTHING]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    lines = [line for worker in workers for line in worker.communicate()[0].splitlines()]
    assert [worker.returncode for worker in workers] == [0] * 4
    assert len(lines) == len(set(lines)) == 604
    Hoards("alone.sqlite").update(notes)
    assert Hoards().get() == Hoards("alone.sqlite").get()
