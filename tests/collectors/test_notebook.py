import gzip
import json
import re
from pathlib import Path

import tweetlab as tl
from tests.collectors import stored
from tweetlab.bundled import NOTEBOOKS
from tweetlab.cli import main
from tweetlab.report.kernel import shared_kernel


def tagged_in_sample():
    ids = set()
    for path in Path(tl.SAMPLE).glob("*.jsonl*"):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
            for record in map(json.loads, lines):
                originals = {each["id"]: each for each in record.get("includes", {}).get("tweets", [])}
                for post in record.get("data", [record]):
                    reposts = [
                        each for each in post.get("referenced_tweets", []) if each["type"] == "retweeted"
                    ]
                    body = originals[reposts[0]["id"]] if reposts else post.get("retweeted_status", post)
                    body = body.get("extended_tweet") or body.get("note_tweet") or body
                    if re.search(
                        r"#(rain|snow)\b", body.get("full_text") or body.get("text", ""), re.IGNORECASE
                    ):
                        ids.add(int(post.get("id_str") or post["id"]))
    return sorted(ids)


def test_the_notebook_runs_offline_and_feeds_a_report(tmp_path):
    with shared_kernel({}, str(tmp_path)) as run:
        notebook = run(NOTEBOOKS / "collect.ipynb", {})
    expected = tagged_in_sample()
    assert stored.numbers(tmp_path / "collected") == expected
    assert f"Stored {len(expected):,} of" in json.dumps(notebook)
    assert main(["report", str(tmp_path / "collected"), "--out", str(tmp_path / "report")]) == 0
    posts = len(tl.load(tl.SAMPLE).filter(tags="rain,snow"))
    assert any(f"{posts:,} posts" in page.read_text() for page in (tmp_path / "report").glob("*.md"))
