import datetime as dt

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tweetlab.readers.tables import delimited, table
from tweetlab.readers.tables.dates import DateReader


def times(posts):
    return [time and time.strftime("%Y-%m-%d %H:%M:%S") for time in posts["created_at"]]


def tweet_id(moment):
    milliseconds = int(dt.datetime.fromisoformat(moment + "Z").timestamp()) * 1000 + 417
    return (milliseconds - 1288834974657) << 22 | 12345


@pytest.mark.parametrize(
    "spelling",
    [
        "2020-03-14 15:04:00",
        "2020-03-14T15:04:00.000Z",
        "2020-03-14 15:04",
        "2020/3/14 15:04",
        "2020-03-14 15:04:00 UTC",
        "2020-03-14 07:04:00 -0800",
        "2020-03-14T20:34:00+05:30",
        "Sat Mar 14 15:04:00 +0000 2020",
        "Sat Mar 14 08:04:00 PDT 2020",
        "Sat, 14 Mar 2020 15:04:00 GMT",
        "Sat Mar 14 2020 16:04:00 GMT+0100 (Central European Standard Time)",
        "Mar 14, 2020 · 3:04 PM UTC",
        "3:04 PM - 14 Mar 2020",
        "March 14th, 2020 at 03:04PM",
        "14-Mar-20 15:04",
        "14/03/2020 15:04",
        "3/14/20 3:04 pm",
        "03-14-2020 15:04:00",
        "14.03.2020 15:04",
        "2020年3月14日 15:04",
        "1584198240",
        "1584198240000",
        "1584198240.0",
        "43904.62777778",
    ],
)
def test_spelling(spelling):
    moment = dt.datetime(2020, 3, 14, 15, 4, tzinfo=dt.UTC)
    assert DateReader().read(pl.Series([spelling]))[0] == moment
    assert DateReader().read(pl.Series(["2019-01-01 00:00:00", spelling]))[1] == moment


@given(
    st.lists(st.datetimes(dt.datetime(2000, 1, 1), dt.datetime(2060, 1, 1)), max_size=8),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%d.%m.%y %H:%M:%S", "%d %B %Y, %H:%M:%S"]),
)
def test_telling_dates_settle_the_column(moments, spelling):
    # With more years than days, 13.01.20 might have its year first, and is refused.
    telling = [dt.datetime(2020, 1, day) for day in range(13, 23)]
    moments = [m.replace(microsecond=0, tzinfo=dt.UTC) for m in [*moments, *telling]]
    assert DateReader().read(pl.Series([m.strftime(spelling) for m in moments])).to_list() == moments


def test_day_and_month_are_never_guessed(read):
    content = "text,date\na,01/02/2020\nb,03/03/2020\n"
    with pytest.raises(
        tl.TweetlabError, match="'01/02/2020' could have the day or the month first.*dayfirst"
    ):
        read(content)
    assert times(read(content, dayfirst=True))[0] == "2020-02-01 00:00:00"
    assert times(read(content, dayfirst=False))[0] == "2020-01-02 00:00:00"
    with pytest.raises(tl.TweetlabError, match="both orders"):
        read(content + "c,13/01/2020\nd,01/13/2020\n")


@pytest.mark.parametrize("dayfirst", [None, False])
def test_evidence_may_come_in_a_later_block(read, monkeypatch, dayfirst):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    monkeypatch.setattr(table, "FRAME_ROWS", 3)
    rows = "".join(f"post {day},{day}/02/2020\n" for day in range(1, 20))
    assert times(read("text,date\n" + rows, dayfirst=dayfirst)) == [
        f"2020-02-{d:02} 00:00:00" for d in range(1, 20)
    ]


def test_tweet_ids_settle_the_order_and_the_zone(read):
    true = ["2020-02-01 23:30:10", "2020-07-03 10:00:20"]
    first, second = map(tweet_id, true)
    assert (
        times(read(f"id,text,date\n{first},a,02/02/2020 00:30:10\n{second},b,03/07/2020 12:00:20\n")) == true
    )


def test_date_time_and_zone_in_columns_of_their_own(read):
    assert times(read("text,date,time\na,2020-03-14,15:04\n")) == ["2020-03-14 15:04:00"]
    assert times(read("text,date,time,timezone\na,2020-03-14,15:04:00,+0700\n")) == ["2020-03-14 08:04:00"]


def test_an_unreadable_time_keeps_its_post_and_is_reported(read):
    with pytest.warns(tl.TweetlabWarning, match="time could not be read: 4, such as '2h'"):
        posts = read("text,date\na,2h\nb,Mar 14\nc,2020-02-30\nd,2020-03-14 10:00 IST\ne,NA\nf,2020-03-14\n")
    assert times(posts) == [None] * 5 + ["2020-03-14 00:00:00"]
