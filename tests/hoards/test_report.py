from pathlib import Path

import tweetlab as tl
from tweetlab.report import abbreviations


def test_meanings_of_one_abbreviation_stand_together(notes):
    Path(notes, "c.txt").write_text(
        "Information technology (IT), heart rate (HR), World Health Organization (WHO)."
    )
    glossary = tl.glossary(notes)
    assert tl.plot_glossary(glossary, n=2).table["short"].tolist() == ["HR", "WHO"]
    plotted = tl.plot_meanings(glossary).table
    assert list(zip(plotted["short"], plotted["documents"], strict=True)) == [
        ("HR", 3),
        ("HR", 1),
        ("IT", 1),
        ("IT", 1),
    ]
    assert abbreviations.about_glossary(glossary).startswith(
        "These posts define 3 abbreviations, with 5 meanings."
    )
    assert "Read HR and IT with care." in abbreviations.sections(glossary, 20)[1]


def test_no_abbreviations_take_one_line(notes):
    glossary = tl.glossary(notes / "plain.txt")
    assert abbreviations.about_glossary(glossary) == "These posts define no abbreviations."
    assert abbreviations.sections(glossary, 20) == []
