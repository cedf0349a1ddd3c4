"""The stand-in follows what the Topics API's public clients send and read."""

import base64
import uuid
from pathlib import Path

import pytest

from tests.hoards.stand_in import serving


class TopicsAPI:
    def __init__(self):
        self.documents, self.topic, self.wordhoard, self.writes = {}, {}, {}, 0
        self.token, self.uses, self.refused = None, 0, None

    def __call__(self, method, path, query, body, authorization):
        if path == "/o/token/":
            if authorization != "Basic " + base64.b64encode(b"client:hunter2").decode():
                return 401, {"error": "invalid_client"}
            self.token, self.uses = uuid.uuid4().hex, 0
            return 200, {"access_token": self.token}
        self.uses += 1
        if authorization != f"Bearer {self.token}" or self.uses > 7:  # tokens expire early here
            return 401, None
        self.writes += method != "GET"
        match method, path.strip("/").split("/")[1:]:
            case "PUT", ["document", *name] if "/".join(name) != self.refused:
                self.documents["/".join(name)] = body
                return 201, None
            case "POST", ["custom", "topic"]:
                made = [topic | {"id": str(uuid.uuid4())} for topic in body["topics"]]
                self.topic |= {topic["id"]: topic for topic in made}
                return 201, {"topics": made}
            case "PUT", ["custom", "topic"] if body.keys() <= self.topic.keys():
                self.topic |= body
                return 200, None
            case "GET", ["custom", "wordhoard"]:
                return 200, {
                    "items": [one for one in self.wordhoard.values() if one["name"] in query["name"]]
                }
            case "POST", ["custom", "wordhoard"] if body["name"] not in self.hoards():
                name = str(uuid.uuid4())
                self.wordhoard[name] = body | {"id": name}
                return 201, None
            case "DELETE", ["custom", kind, name]:
                return 204 if getattr(self, kind).pop(name, None) else 404, None
        return 400, {"error": "refused"}

    def hoards(self):
        return {
            one["name"]: sorted(self.topic[topic]["canonical_name"] for topic in one["topics"])
            for one in self.wordhoard.values()
        }


@pytest.fixture
def api(notes):
    with serving(api := TopicsAPI()) as url, open(".env", "a") as settings:
        print(
            f"TAPI_ROOT_URL={url}/\nTAPI_CLIENT_ID=client\nTAPI_CLIENT_SECRET=hunter2",
            file=settings,
            flush=True,
        )
        yield api


def test_the_server_mirrors_the_store(api, notes, hoard):
    hoard("update", "a.txt", "b.txt")
    assert hoard("publish")[0] == 0
    who = "World Health Organisation"
    assert api.hoards() == {
        "a.txt_abbreviations": [who, "heart rate"],
        "b.txt_abbreviations": [who, "human resources"],
        "index:notes_abbreviations": [who, "heart rate", "human resources"],
    }
    assert sorted(topic["sources"] for topic in api.topic.values()) == [
        ["a.txt"],
        ["a.txt", "b.txt"],
        ["b.txt"],
    ]
    writes = api.writes
    assert hoard("publish") == (0, "", "") and api.writes == writes

    (notes / "a.txt").write_text("An ion trap (IT).\f \fheart rate (HR)")
    hoard("update", "a.txt")
    hoard("delete", "b.txt", "--and-topics", "--non-interactive")
    assert hoard("publish")[0] == 0
    assert api.hoards() == dict.fromkeys(
        ["a.txt_abbreviations", "index:notes_abbreviations"], ["heart rate", "ion trap"]
    )
    assert len(api.topic) == 2
    assert api.documents["a.txt"]["sections"][:2] == [
        {"heading": "page 1", "body": "An ion trap (IT)."},
        {"heading": "page 2", "body": "---"},
    ]


def test_numbers_are_published_as_orids(api, hoard):
    Path("posts.jsonl").write_text('{"id_str": "7", "text": "An ion trap (IT).", "user": {"id_str": "1"}}\n')
    hoard("update", "7", "--source", "posts.jsonl")
    hoard("publish", "--source", "posts.jsonl")
    assert api.documents["orid:7"]["document_id"] == "orid:7"
    assert api.hoards()["orid:7_abbreviations"] == ["ion trap"]


def test_a_refused_document_stops_no_others_and_is_tried_again(api, hoard):
    hoard("update", "a.txt", "b.txt")
    api.refused = "a.txt"
    status, _, errors = hoard("publish")
    assert status == 1 and "document a.txt" in errors and list(api.documents) == ["b.txt"]
    api.refused = None
    assert hoard("publish") == (0, "sent\tdocument a.txt\n", "")


def test_a_wrong_secret_is_not_repeated(api, hoard, monkeypatch):
    hoard("update", "a.txt")
    monkeypatch.setenv("TAPI_CLIENT_SECRET", "swordfish")
    status, _, errors = hoard("publish")
    assert status == 1 and "invalid_client" in errors and "swordfish" not in errors


def test_there_is_no_default_host(notes, hoard):
    hoard("update", "a.txt")
    assert "Set TAPI_ROOT_URL, TAPI_CLIENT_ID, TAPI_CLIENT_SECRET in .env" in hoard("publish")[2]
