import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.abbreviations import documents, score
from tweetlab import TweetlabError, find_abbreviations
from tweetlab.abbreviations.miner.definitions import abbreviation_table, definitions
from tweetlab.abbreviations.miner.short_forms import CLAUSE_WORDS, FUNCTION_WORDS

# In each case, braces mark the short form and angle brackets the long form.
DEFINED = [
    "We asked the <World Health Organization> ({WHO}) twice.",
    "We asked the {WHO} (<World Health Organization>) twice.",
    "Uses <magnetic resonance imaging> [{MRI}] only.",
    "Uses {MRI} [<magnetic resonance imaging>] only.",
    "Terms\n{GDP}: <gross domestic product>\nMore",
    "{GDP} = <gross domestic product>",
    "{GDP}: <gross domestic product>, the value of all output.",
    "- **{GDP}**: <gross domestic product>",
    "Terms\r\n{GDP} – <Gross domestic product>\r\nMore",
    "{UNDP}\t<United Nations Development Programme>",
    "{UNDP} <United Nations Development Programme>\nand so on",
    "samen.\n{MIRT}\n<Meerjarenprogramma Infrastructuur, Ruimte en Transport>\nRegio",
    "Abbreviations: {CI}, <confidence interval>.",
    "I learnt that {ROI} stands for <return on investment>!",
    "Two <non-governmental organisations> ({NGOs}) came.",
    "Drie <Algemene Maatregelen van Bestuur> ({AMvB’s}) volgen.",
    "Levels of <interleukin-2> ({IL-2}) rose.",
    "A <three-dimensional> ({3D}) model.",
    "It is a <70 kDa membrane protein> ({MP70}) indeed.",
    "With <2,4-dinitrophenol> ({DNP}) added.",
    "A <non-inactivating current> ({IC}) flows.",
    "In the <United States of America> ({U.S.A.}) today.",
    "Given <intravenous> ({i.v.}) doses.",
    "The <Department of Health and Human Services> ({DHHS}) said.",
    "After <in vitro fertilization> ({IVF}) only.",
    "Set to <coordinated universal time> ({UTC}) always.",
    "The <European\nCentral Bank>\n({ECB}) said.",
    "Een <Re-\nintegratie Werk Overeenkomst> ({RWO}) geldt.",
    "De <Wet maatschappelijke ondersteuning> ({Wmo}) geldt.",
    "De <Algemene wet bestuursrecht> (hierna: {Awb}) geldt.",
    "De <Algemene wet bestuursrecht>, hierna: {Awb}, geldt.",
    "Het <Interbestuurlijk Programma> (hierna te noemen ‘{IBP}’) loopt.",
    "Onder de <Wet gemeentelijke schuldhulpverlening>({Wgs}) valt.",
    "Das <Bundesausbildungsförderungsgesetz> ({BAföG}) gilt.",
    "Das <Bürgerliche Gesetzbuch> (im Folgenden: {BGB}) gilt.",
    "Om <bruttonationalproduktet> ({BNP}) i år.",
    "Selon l'<Organisation mondiale de la Santé> ({OMS}), non.",
    "Pour les <États-Unis> ({EU}) aussi.",
    "Le <Fonds des Nations Unies pour l'enfance> ({UNICEF}) aide.",
    "The <United Nations Children's Fund> ({UNICEF}) helps.",
    'The <Data Protection Act> (the "{DPA}") applies.',
    "Raised <body mass index> ({BMI}; p < 0.05) only.",
    "In vessels (<blood-brain barrier>, {BBB}) only.",
    "We name it {FACT} (for <facilitates chromatin transcription>).",
    "March with <Black Lives Matter> (#{BLM}) 🎉",
    "An effect (seen in <heart rate> ({HR}) alone) remains.",
    "Сообщает <Всемирная организация здравоохранения> ({ВОЗ}) сегодня.",
    "Het <Platform Bedrijven en Kantoren> ({Plabeka}) richt zich daarop.",
    "Met een {EPC} (<energie prestatie coëfficiënt> : een maat) erbij.",
    "De <Wet maatschappelijke ondersteuning 2015> ({Wmo 2015}) geldt.",
    "Zie de <Nationale Proef Monitor> ({NPM-2010}).",
    "{BTW} staat voor <belasting toegevoegde waarde>.",
    "{WHO} stands for the <World Health Organization>.",
    "They use <magnetic resonance imaging>, or {MRI}, for it.",
    "En los <Estados Unidos> ({EE.UU.}) hoy.",
    "The <T cell receptor> ({TCR}) binds.",
    "Levels of <inducible NO synthase> ({iNOS}) rose.",
    "Two <monoclonal antibodies> ({mAbs}) bind.",
    "With anti-{TNF} (<tumour necrosis factor>) drugs.",
    "The <European Space Agency> ({ESA}/CNRS) agreed.",
    "We call it {RAFT} (<rapid and wholly automatic sorting of very large files of text>).",
]
UNDEFINED = [
    "Veel Amsterdammers (Amsterdam) fietsen.",
    "Fire at 1 EXAMPLE AVE, PORT [Portland Police #12345]",
    "The #Example - #BioLab (#ExampleBioLab) vaccine.",
    "Use a map, a compass, or GPS.",
    "",
    "As Smith and Jones showed (Smith et al., 2004).",
    "Armoede volgens het Centraal Bureau voor de Statistiek (CBS 2018).",
    "The median gain (mg) and the mean load (mg/l) and the minimum interval (min).",
    "Dit geldt per deel van het (deel)gebied.",
    "Elk openbaar nut is (on)gewenst.",
    "Ask the student(s) or some students (s)he knows.",
    "The first important graph (Fig. 2) shows it (p < 0.05) (n = 12).",
    "RESULTS: Rates rose. AIM: To assess it.",
    "RT @someone: really tired",
    "RT really tired",
    "With @maria (M) and https://example.org/big/cat (BC).",
    "It went to the World. Health Organizations (WHO) differ.",
    "Dat zei Jan Pieters (CDA) gisteren.",
    "Met het oog op de komst van de BIO, de regionalisering van de informatietaken (VRIS) dus.",
    "Drs. A.L. (Anna) Bakker",
]


@pytest.mark.parametrize("case", DEFINED)
def test_finds_the_marked_pair(case):
    marked = case.replace("p < ", "p \0 ")
    short, long = marked.split("{")[1].split("}")[0], marked.split("<")[1].split(">")[0]
    text = marked.translate({ord(mark): None for mark in "{}<>"}).replace("\0", "<")
    assert find_abbreviations(text) == [(short, long)]


@pytest.mark.parametrize("text", UNDEFINED)
def test_finds_nothing_in_lookalikes(text):
    assert find_abbreviations(text) == []


def test_entries_may_share_a_line():
    assert find_abbreviations("MC = minicontainer VC = verzamelcontainer; GF: groente en fruit") == [
        ("MC", "minicontainer"),
        ("VC", "verzamelcontainer"),
        ("GF", "groente en fruit"),
    ]


def test_the_table_keeps_repeats_and_gives_places():
    text = "Heart rate (HR) rose. Later the Metropoolregio Amsterdam (MRA) took the heart rate (HR)."
    table = abbreviation_table(text)
    assert table["short_start"].tolist() == [text.index("HR"), text.index("MRA"), text.rindex("HR")]
    assert table["confidence"][0] == 1 > table["confidence"][1]
    assert "Metropoolregio Amsterdam (MRA)" in table["context"][1]
    assert list(abbreviation_table("nothing").columns) == list(table.columns)


def test_a_list_is_refused():
    with pytest.raises(TweetlabError, match="not a list"):
        find_abbreviations(["some text"])


PIECES = [
    "(",
    ")",
    "[",
    "]",
    " ",
    " ",
    "\n",
    ": ",
    "=",
    ", ",
    "-",
    "'",
    "AB",
    "Ab",
    "A1",
    "aa ",
    "bb ",
    "İ",
    "ß",
    "the ",
]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join), min_size=20))
def test_any_text_gives_pairs_that_stand_at_their_offsets(texts):
    for text in texts:
        for found in definitions(text):
            assert text.startswith(found.short, found.short_start)
            assert text.startswith(found.long, found.long_start)
            assert 0 < found.confidence <= 1


WORDS = st.text("bcdfgklmnprst", min_size=4, max_size=9).filter(
    lambda word: word not in FUNCTION_WORDS | CLAUSE_WORDS
)


@given(st.lists(WORDS, max_size=5), st.lists(WORDS, min_size=2, max_size=6))
def test_initials_are_always_found(before, words):
    short, long = "".join(word[0] for word in words).upper(), " ".join(words)
    assert find_abbreviations(f"{' '.join(before)} {long} ({short}).") == [(short, long)]


@pytest.mark.parametrize(("corpus", "least"), [("ab3p", 91), ("bioadi", 87)])
def test_accuracy_on_labelled_abstracts(shared, corpus, least):
    precision, _, f1 = score(find_abbreviations, documents(corpus))
    assert precision >= 94
    assert f1 >= least
