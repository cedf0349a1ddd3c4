import gzip
import json
import re
from pathlib import Path

import tweetlab as tl
from tests.collectors import stored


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


def test_the_notebook_runs_offline_and_feeds_a_report(run_notebook, tmp_path):
    notebook, expected = run_notebook("collect", to=str(tmp_path / "collected")), tagged_in_sample()
    assert stored.numbers(tmp_path / "collected") == expected
    assert f"Stored {len(expected):,} of" in json.dumps(notebook)
    posts = len(tl.load(tl.SAMPLE).filter(tags="rain,snow"))
    assert f"{posts:,} posts" in json.dumps(run_notebook("words", source=str(tmp_path / "collected")))
