import json

import tweetlab as tl


def test_the_notebook_shows_the_dashboard_and_a_past_hour(run_notebook):
    said = json.dumps(run_notebook("live", source=tl.SAMPLE, at="2024-01-16 15:00"))
    times = tl.load(tl.SAMPLE).posts()["created_at"]
    in_hour = ((times >= "2024-01-16 14:01Z") & (times <= "2024-01-16 15:00Z")).sum()
    assert '<iframe src=\\"http://127.0.0.1:' in said and f"| Posts | {in_hour:,} |" in said
