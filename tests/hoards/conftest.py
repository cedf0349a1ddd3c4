import json
import os

import pytest

from tweetlab.cli.main import main


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Each test works in its own folder, with none of the user's settings."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    for name in [name for name in os.environ if name.startswith(("TAPI_", "TWEETLAB_HOARD_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def notes(tmp_path):
    """A folder of invented text files, which `.env` names as the source."""
    texts = {
        "a.txt": "The World Health Organization (WHO) measured heart rate (HR).",
        "b.txt": "Ask the World Health\nOrganisation (WHO) about human resources (HR).",
        "2024/my notes.md": "An ion trap (IT) and the heart rate (HR).",
        "plain.txt": "Nothing is defined here.",
        "blank.txt": " \n",
    }
    for name, text in texts.items():
        (tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / name).write_text(text)
    (tmp_path / ".env").write_text("TWEETLAB_HOARD_SOURCE=notes\n")
    return tmp_path / "notes"


@pytest.fixture
def hoard(capsys):
    """Run `tweetlab hoard`, and give its status, stdout and stderr."""
    return lambda *words: (main(["hoard", *map(str, words)]), *capsys.readouterr())


@pytest.fixture(scope="session")
def council_papers(shared):
    return json.loads((shared / "abbreviations" / "ori_response.json").read_bytes())["hits"]["hits"]
