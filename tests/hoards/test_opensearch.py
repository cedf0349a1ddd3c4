"""Hoards from a real OpenSearch, which holds the Dutch council papers among 12,000 invented documents."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.servers import opensearch
from tweetlab.abbreviations.hoards.store import every_hoard, whole_store
from tweetlab.abbreviations.hoards.updating import Hoards

pytestmark = pytest.mark.servers
COMMAND = [sys.executable, "-m", "tweetlab", "hoard"]
GROUP = "--group", "isReferencedBy"
NUMBERS = range(9_000_000, 9_012_000)
SENTENCES = [
    "De Wet maatschappelijke ondersteuning (Wmo) geldt.",
    "De Wet Maatschappelijke\nOndersteuning (WMO) geldt.",
    "Zie het verzonnen proefregister (VPR).",
    "Zie de Verzonnen Provinciale Raad (VPR).",
    "Hier staat geen afkorting.",
]


def put(url, documents):
    lines = (
        line for index, name, body in documents for line in ({"index": {"_index": index, "_id": name}}, body)
    )
    data = "".join(json.dumps(line) + "\n" for line in lines)
    headers = {"Content-Type": "application/x-ndjson"}
    assert not requests.post(f"{url}/_bulk?refresh=true", data=data, headers=headers).json()["errors"]


@pytest.fixture(scope="module")
def server(council_papers):
    with opensearch() as url:
        template = {"settings": {"number_of_replicas": 0}, "mappings": {"dynamic": False}}
        requests.put(f"{url}/_index_template/all", json={"index_patterns": ["*"], "template": template})
        requests.put(f"{url}/osi_invented_20200101000000", json={"settings": {"number_of_shards": 3}})
        put(url, [(hit["_index"], hit["_id"], hit["_source"]) for hit in council_papers])
        texts = {n: SENTENCES[n % 5] if n % 2 else ["", SENTENCES[n % 5]] for n in NUMBERS}
        bodies = {n: {"text": text, "isReferencedBy": n % 37} for n, text in texts.items()}
        bodies |= {1: {"text": ""}, 2: {"text": [" ", ""]}, 3: {"name": "A meeting"}, 4: {"text": None}}
        put(url, [("osi_invented_20200101000000", str(n), body) for n, body in bodies.items()])
        yield url


@pytest.fixture(autouse=True)
def source(server, empty_folder):
    Path(".env").write_text(f"TWEETLAB_HOARD_SOURCE={server}\n")


def contents(hoards):
    with hoards.open() as store:
        loaded = store.rows("SELECT collection, id, digest FROM documents ORDER BY 1, 2")
        return loaded, whole_store(store), list(every_hoard(store))


@pytest.fixture(scope="module")
def clean(server, tmp_path_factory):
    hoards = Hoards(tmp_path_factory.mktemp("clean") / "hoards.sqlite")
    assert hoards.update(server, index="o*", groups=GROUP[1]).counts == {"added": 12_030, "blank": 4}
    return hoards


@contextlib.contextmanager
def started(*commands):
    """Processes that are killed, with their workers, when the block ends."""
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) for command in commands]
    try:
        yield runs
    finally:
        for run in runs:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
            run.communicate()


def test_a_clean_run_counts_what_was_put_in(clean):
    counts = {(t.short, t.long): len(t.sources) for t in clean.get("osi_invented").topics}
    assert sorted(counts.values()) == [2400, 2400, 4800]
    assert counts["VPR", "verzonnen proefregister"] == 2400
    meeting = {source for topic in clean.get("isReferencedBy:5").topics for source in topic.sources}
    assert meeting == {str(n) for n in NUMBERS if n % 37 == 5 and n % 5 != 4}
    assert "Wgs" in [topic.short for topic in clean.get("orid:51222").topics]


@pytest.mark.parametrize("processes", [1, 4])
def test_a_killed_update_resumes_to_the_same_hoards(hoard, clean, council_papers, processes):
    lines = hoard("new", "o*")[1].splitlines()
    everything = {*map(str, NUMBERS), *(hit["_id"] for hit in council_papers)}
    assert sorted(" ".join(lines).split()) == sorted(everything)
    states = Path("hoards.sqlite.index-state").iterdir()
    assert sum(len(state.read_text().split()) for state in states) == len(everything)

    with started(*([*COMMAND, "update", *GROUP, *lines[n::processes]] for n in range(processes))) as runs:
        assert all(run.stdout.readline() for run in runs for _ in range(500))
    assert 0 < len(hoard("new", "o*")[1].split()) < len(everything)

    with started(*[[*COMMAND, "update", "--index", "o*", "--quiet"]] * processes) as runs:
        assert [run.wait() for run in runs] == [0] * processes
    assert hoard("new", "o*", "--revisit") == (0, "", "")
    assert contents(Hoards()) == contents(clean)


def test_new_pipes_into_xargs(hoard, clean):
    batches = hoard("new", "ori_*")[1].replace(" ", "\n", 3)
    subprocess.run(
        ["xargs", "-P4", "-L1", *COMMAND, "update", "--quiet"], input=batches, text=True, check=True
    )
    assert Hoards().get("ori_zeist").topics[0].sources == clean.get("ori_zeist").topics[0].sources
    assert hoard("new", "ori_*")[1] == ""


def test_filters(hoard, server, council_papers):
    def count(pattern):
        return len(hoard("new", pattern)[1].split())

    requests.put(f"{server}/ori_leiden_20190809125124/_alias/sleutelstad")
    patterns = ["ori_amsterdam", "ori_amsterdam*", "ori_*,-ori_zeist", "*zeist*", "sleutelstad"]
    assert [*map(count, patterns)] == [5, 10, 23, 7, 4]
    assert "No index matches absent*" in hoard("new", "absent*")[2]


def test_late_changed_and_bad_documents(hoard, server):
    old, new = "late_20200101000000", "late_20210101000000"
    put(
        server, [(old, "50", {"text": "heart rate (HR)"}), (old, "orid:60", {"text": "ion trap (IT) \ud83d"})]
    )
    assert hoard("update", "--index", "late", "--group", "meeting.id")[0] == 0
    bodies = {
        "7": {
            "text_pages": [{"text": "heart", "page_number": 1}, {"text": "rate (HR)"}],
            "meeting": {"id": 3},
        },
        "50": {"text": "hazard ratio (HR)"},
        "8": {"text": 12},
        "-x": {"body": "human resources (HR)"},
    }
    put(server, [(new, name, body) for name, body in bodies.items()])
    assert hoard("new", "late")[1] == "7 8\n"
    line = hoard("new", "late", "--revisit", "--text-field", "body")[1]
    assert line == "7 8 50 %2Dx\n"
    status, _, errors = hoard("update", *line.split(), "--index", "late")
    assert status == 1 and "8 in late: its field text is neither" in errors
    sources = {topic.long: topic.sources for topic in Hoards().get().topics}
    assert sources == {
        "heart rate": ("7",),
        "hazard ratio": ("50",),
        "ion trap": ("60",),
        "human resources": ("-x",),
    }
    assert Hoards().get("meeting.id:3").topics[0].long == "heart rate"
