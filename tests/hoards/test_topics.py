import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tweetlab.abbreviations.hoards.documents import as_lines, mentions_in, parse_ids
from tweetlab.abbreviations.hoards.hoard import Hoard, render_hoard
from tweetlab.abbreviations.hoards.topics import Topic, merge

SAME = [
    ("Wmo", "Wet maatschappelijke ondersteuning", "WMO", "Wet Maatschappelijke Ondersteuning"),
    ("BRP", "Basis Registratie Personen", "BRP", "Basisregistratie Personen"),
    ("VNG", "Vereniging van Nederlandse Gemeenten", "VNG", "Vereniging Nederlandse Gemeenten"),
    ("RES", "Regionale Energie Strategie", "RES", "regionale energiestrategie"),
    ("AMvB", "Algemene Maatregel van Bestuur", "AMvB’s", "Algemene Maatregelen van Bestuur"),
    ("MPG", "Meerjaren Perspectief Grondexploitaties 2018", "MPG", "Meerjarenperspectief Grondexploitaties"),
    ("NGOs", "non-governmental organisations", "NGO", "nongovernmental organization"),
    ("U.S.A.", "United States of America", "USA", "United States of America"),
    ("mAbs", "monoclonal antibodies", "MAb", "monoclonal antibody"),
    ("WFP", "World Food Programme", "WFP", "World Food Program"),
    ("CDC", "Centres for Disease Control", "CDC", "Center for Disease Control"),
    ("AD", "Alzheimer's disease", "AD", "Alzheimer disease"),
    ("R&D", "research & development", "R&D", "research and development"),
    ("PDCA", "Plan-Do-Check-Act-cyclus", "PDCA", "Plan-Do-Check-Act"),
    ("Hb", "haemoglobin", "Hb", "hemoglobin"),
    ("UE", "Union européenne", "UE", "Union Europeenne"),
]
DIFFERENT = [
    ("HR", "heart rate", "hazard ratio"),
    ("HR", "heart rate", "heart rate reserve"),
    ("PR", "peer review", "press review"),
    ("AS", "absorption spectrum", "adsorption spectrum"),
    ("CF", "Citizens for Fracking", "Citizens against Fracking"),
    ("TC", "type I collagen", "type II collagen"),
    ("HV", "hepatitis A virus", "hepatitis E virus"),
    ("BIG", "Baseline Informatiebeveiliging Gemeenten", "Baseline Informatievoorziening Gemeenten"),
    ("ВС", "Верховный суд", "Вооружённые силы"),
]


@pytest.mark.parametrize("case", SAME)
def test_spellings_merge_under_the_commoner(case):
    rare, common = case[:2], case[2:]
    assert merge({rare: 1, common: 2}) == {rare: (common, rare), common: (common, rare)}


@pytest.mark.parametrize(("short", "one", "other"), DIFFERENT)
def test_meanings_stay_apart(short, one, other):
    assert len(set(merge({(short, one): 1, (short, other): 1}).values())) == 2


@given(st.permutations([pair for case in SAME for pair in (case[:2], case[2:])]))
def test_the_order_of_arrival_does_not_matter(pairs):
    assert merge(dict.fromkeys(pairs, 1)) == merge(dict.fromkeys(sorted(pairs), 1))


@pytest.mark.parametrize(
    ("text", "long"),
    [
        ("de Plan-Do-\nCheck-Act (PDCA)", "Plan-Do-Check-Act"),
        ("de Crisis-\nen herstelwet (Chw)", "Crisis- en herstelwet"),
        ("de elektronische\r\n identiﬁcatie (E-ID)", "elektronische identificatie"),
    ],
)
def test_typesetting_leaves_no_trace(text, long):
    assert [mention.long for mention in mentions_in(text)] == [long]


@given(st.lists(st.text(min_size=1), unique=True))
def test_printed_ids_are_words_that_read_back(ids):
    lines = as_lines(ids)
    assert len(lines.split()) == len(ids)
    assert not any(word.startswith("-") for word in lines.split())
    assert parse_ids(lines.splitlines()) == ids


HOARD = Hoard(
    "Terms",
    [
        Topic("HR", "heart rate"),
        Topic("HR", "human resources"),
        Topic("WHO", "World Health Organization", (("W.H.O.", "World Health Organisation"),)),
        Topic("IL-2", "interleukin-2"),
        Topic("IL", "interleukin"),
    ],
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("who knows WHOM the WHO knows", {"WHO": "World Health Organization"}),
        ("The W.H.O. said", {"W.H.O.": "World Health Organization"}),
        ("WORLD HEALTH\norganisation", {"WORLD HEALTH\norganisation": "World Health Organization"}),
        ("Two HRs", {"HRs": "heart rate"}),
        ("HR, or Human Resources", {"HR": "human resources", "Human Resources": "human resources"}),
        ("IL-2 and IL-22", {"IL-2": "interleukin-2", "IL": "interleukin"}),
        ("Take heart. Rate it.", {}),
    ],
)
def test_finds_terms(text, expected):
    assert {text[mark.start : mark.end]: mark.topic.long for mark in HOARD.find(text)} == expected


def test_text_stays_text_in_every_form():
    odd = Hoard("<b>", [Topic("AB", '=a "<i>" | [b](c)')])
    assert odd.mark("<p>AB") == '&lt;p&gt;<abbr title="=a &quot;&lt;i&gt;&quot; | [b](c)">AB</abbr>'
    assert render_hoard(odd).splitlines()[-1] == r'| AB | \=a "&lt;i&gt;" \| \[b\](c) | 0 |  |'
    assert next(csv.DictReader(io.StringIO(render_hoard(odd, "csv"))))["long"] == "'" + odd.topics[0].long
    assert json.loads(render_hoard(odd, "json"))["topics"][0]["long"] == odd.topics[0].long


def test_an_empty_hoard_has_the_same_columns():
    assert Hoard("none", []).table().dtypes.equals(HOARD.table().dtypes)
    assert render_hoard(Hoard("none", []), "csv").count("\n") == 1
