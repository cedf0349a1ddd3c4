"""The times that people give to `since` and `until`."""

import pandas as pd
import pytest

from tweetlab import TweetlabError
from tweetlab.base.arguments import as_moment


@pytest.mark.parametrize(
    ("typed", "utc"),
    [
        ("2021-09-22 10:00 UTC+2", "2021-09-22 08:00"),
        ("2021-09-22 10:00 gmt-5", "2021-09-22 15:00"),
        ("Wed Sep 22 2021 10:00:00 GMT+0530", "2021-09-22 04:30"),
        ("2021-09-22 10:00 UTC", "2021-09-22 10:00"),
        ("2015.06", "2015-06-01"),
    ],
)
def test_a_time_means_what_people_mean(typed, utc):
    assert as_moment(typed, "Asia/Tokyo" if ":" in typed else None) == pd.Timestamp(utc, tz="UTC")


@pytest.mark.parametrize("typed", [pd.NaT, "201006"])
def test_what_is_no_certain_time_is_refused(typed):
    with pytest.raises(TweetlabError):
        as_moment(typed)
