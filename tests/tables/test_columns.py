"""The columns of each family of tables. The layouts are the tools' own; the posts are invented."""

import json

import pandas as pd
import polars as pl
import pytest

import tweetlab as tl
from tests.tables.conftest import columns_of

ID, OTHER = "1238843419283492865", "1238843419283492111"
NOON = pd.Timestamp("2020-03-14 12:00Z")
FAMILIES = {
    "sentiment140": (
        f'"4","{ID}","Sat Mar 14 05:00:00 PDT 2020","NO_QUERY","ann","Fish &amp; #chips"\n',
        {"text": "Fish & #chips", "hashtags": ["#chips"], "author": "ann", "sentiment": 4},
    ),
    "airline": (
        "tweet_id,airline_sentiment,airline,name,retweet_count,text,tweet_created,user_timezone\n"
        f"{ID},negative,Air,ann,2,@Air late,2020-03-14 04:00:00 -0800,Quito\n",
        {"author": "ann", "reposts": 2, "mentions": ["@Air"], "airline_sentiment": "negative"},
    ),
    "trump archive": (
        "id,text,isRetweet,isDeleted,device,favorites,retweets,date\n"
        f"{ID},RT @bo: Rain tomor…,t,f,web,0,900,2020-03-14 12:00:00\n",
        {
            "kind": "repost",
            "text": "Rain tomor…",
            "truncated": True,
            "original_author": "bo",
            "reposts": None,
        },
    ),
    "old archive": (
        "tweet_id,in_reply_to_status_id,in_reply_to_user_id,timestamp,source,text,retweeted_status_id,"
        "retweeted_status_user_id,retweeted_status_timestamp,expanded_urls\n"
        f'{ID},{OTHER},7,2020-03-14 12:00:00 +0000,web,@bo yes,,,,"https://a.example/1,2,https://b.example"\n',
        {"kind": "reply", "reply_to_id": OTHER, "urls": ["https://a.example/1,2", "https://b.example"]},
    ),
    "4cat": (
        "id,thread_id,timestamp,unix_timestamp,body,author,author_fullname,author_id,language_guess,like_count,"
        "is_retweet,retweeted_user,is_quote_tweet,quoted_user,is_reply,hashtags,images\n"
        f'{ID},{ID},2020-03-14 13:00:00,1584187200,#a #b,ann,Ann A,7,en,-1,no,,yes,bo,no,"a,b",https://i.example/1\n',
        {"author_id": "7", "kind": "quote", "original_author": "bo", "hashtags": ["#a", "#b"], "likes": None}
        | {"lang": "en", "media": ["photo"]},
    ),
    "tcat": (
        "id,time,created_at,from_user_name,text,favorite_count,to_user_name,in_reply_to_status_id,"
        f"quoted_status_id,lang,from_user_id\n{ID},1584187200,2020-03-14 13:00:00,ann,@bo hi,1,bo,0,,nl,7\n",
        {"author": "ann", "author_id": "7", "kind": "post", "reply_to_id": None, "likes": 1},
    ),
    "rtweet": (
        "user_id,status_id,created_at,screen_name,text,is_retweet,hashtags,mentions_screen_name,"
        f"retweet_status_id,retweet_screen_name\nx7,x{ID},2020-03-14 12:00:00,"
        f"ann,#a @cy,TRUE,NA,bo cy,x{OTHER},bo\n",
        {"author_id": "7", "original_id": OTHER, "hashtags": ["#a"], "mentions": ["@cy"], "kind": "repost"},
    ),
    "twarc-csv": (
        "id,conversation_id,referenced_tweets.quoted.id,created_at,text,entities.hashtags,entities.urls,"
        f"attachments.media_keys,author.username\n{ID},{ID},{OTHER},2020-03-14T12:00:00.000Z,a\\n#café,"
        f'"[""#caf\\u00e9""]","[""https://a.example"", ""https://twitter.com/bo/status/{OTHER}""]",'
        '"[""7_1"", ""3_2""]",ann\n',
        {
            "text": "a\n#café",
            "hashtags": ["#café"],
            "urls": ["https://a.example"],
            "media": ["video", "photo"],
        },
    ),
    "twint": (
        "id\tconversation_id\tcreated_at\tdate\ttime\ttimezone\tusername\ttweet\thashtags\tcashtags\tretweet\n"
        f"{ID}\t{OTHER}\t2020-03-14 19:00:00 SE Asia Standard Time\t2020-03-14\t19:00:00\t+0700\tann\t#a"
        "\t['a']\t[]\tFalse\n",
        {"kind": "reply", "hashtags": ["#a"], "author": "ann"},
    ),
    "snscrape through pandas": (
        ",url,date,rawContent,user,likeCount\n"
        f"0,https://twitter.com/ann/status/{ID},2020-03-14 12:00:00+00:00,hi,https://twitter.com/ann,1.2K\n",
        {"author": "ann", "likes": 1200, "text": "hi"},
    ),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_family(read, family):
    content, expected = FAMILIES[family]
    expected = {"id": ID, "platform": "twitter", "created_at": NOON} | expected
    posts = read(content)
    assert {name: posts[name] for name in expected} == {name: [value] for name, value in expected.items()}


@pytest.mark.parametrize(
    "rounded", ["5.40E+17", "5,4E+17", "5.4e17", "540000000000000000", f"{float(ID):.1f}", ""]
)
def test_rounded_ids_drop_nothing(read, rounded):
    posts = read("tweet_id;text\n" + f"{rounded};same\n" * 3 + f"{ID};exact\n" * 2)
    assert posts["id"] == [None, None, None, ID]


def test_a_few_ids_padded_with_zeros_among_exact_ones(read):
    exact = "".join(f"{int(ID) + n},post\n" for n in range(30))
    posts = read(
        f"tweet_id,text\n{exact}1238843419283490000,a\n1238843419283490000,b\n1238843419283480000,c\n"
    )
    assert posts["id"][-3:] == [None, None, "1238843419283480000"]


def test_the_audit_counts_rounded_ids(save):
    corpus = tl.load(save(f"id,text\n5.40E+17,a\n{ID}.0,b\n"))
    assert columns_of(corpus)["id"] == [None, ID]
    assert corpus.audit["note"][0].endswith("; posts whose id has been rounded: 1, such as '5.40E+17'")


def test_a_link_gives_back_a_rounded_id(read):
    assert read(f"id,text,tweet_url\n1.24E+18,a,https://x.com/ann/status/{ID}\n")["id"] == [ID]


def test_row_numbers_are_not_tweet_ids(save, tmp_path):
    save("tweet_id,text,platform\n1,rain,Twitter\n2,snow,Twitter\n")
    save("tweet_id,text\n1,sun\n2,snow\n")
    assert sorted(tl.load(tmp_path).posts()["text"]) == ["rain", "snow", "sun"]


def test_ids_and_links_that_posts_share_drop_nothing(read):
    for name, value in ("id", ID), ("url", f"https://x.com/ann/status/{ID}"):
        assert len(read(f"{name},tweet\n" + "".join(f"{value},{text}\n" for text in "abc"))["text"]) == 3


def test_ids_with_blanks_stay_exact(read):
    assert read(f"id,text,in_reply_to_status_id\n{ID},a,\n,b,{OTHER}\n")["reply_to_id"] == [None, OTHER]
    for ids in pd.array([int(ID), None], "Int64"), pd.Series([int(ID), 5.4e17], dtype=object), [ID, None]:
        assert columns_of(tl.load(pd.DataFrame({"id": ids, "text": ["a", "b"]})))["id"] == [ID, None]
    floats = pd.DataFrame({"id": [float(ID), float(OTHER), 7.0], "text": "a"})
    assert columns_of(tl.load(floats))["id"] == [None, None, "7"]


def test_a_clipped_end_is_no_word_tag_or_link(save):
    start = "The weather has been so very strange this year that nobody can say what is coming, least of all"
    corpus = tl.load(save(f'text\n"{start} #tomor… https://t.co/abcdefghij"\nRT @bo: see http://exam…\n'))
    assert [columns_of(corpus)[name] for name in ("truncated", "hashtags", "urls")] == [
        [True] * 2,
        *[[[], []]] * 2,
    ]
    assert not tl.word_counts(corpus)["word"].str.contains("tomor").any()


def test_only_text_is_required_and_a_missing_column_is_named(save):
    corpus = tl.load(save("Tweet\nrain\nrain\n"))
    assert len(corpus) == 2
    with pytest.raises(tl.TweetlabError, match="created_at"):
        tl.timeline(corpus)


def test_columns_override(read):
    table = "id,Was,text,Wer\n1,Regen,rain,@ann\n"
    for columns in {"text": "was", "author": "Wer"}, {"Was": "text", "Wer": "author"}:
        posts = read(table, columns=columns)
        assert (posts["text"], posts["author"], posts["text_in_file"]) == (["Regen"], ["ann"], ["rain"])
    assert read(table, columns={"id": None})["id"] == [None]
    assert read("ann,text\nbo,snow\n", columns={"author": 0, "text": 1})["text"] == ["text", "snow"]
    with pytest.raises(tl.TweetlabError, match="No table of posts has the column 'Who'"):
        read(table, columns={"author": "Who"})
    with pytest.raises(tl.TweetlabError, match="'txt' is not one of: id,"):
        read(table, columns={"txt": "Was"})


def test_other_columns_are_kept_whatever_their_names_and_types(save):
    table = save("text,_file,*,^a$,label,label,zip\na,f,1,2.5,x,y,01234\n")
    frame = pl.DataFrame({"text": ["b"], "label": [["p", "q"]], "file": [NOON]})
    posts = columns_of(tl.load([table, frame]))
    assert [set(posts[name]) for name in ("label", "label_2", "zip")] == [
        {"x", "p q"},
        {"y", None},
        {"01234", None},
    ]


def test_dataframes():
    times = pd.to_datetime(["2020-03-14 21:00", None]).tz_localize("Asia/Tokyo")
    frame = pd.DataFrame(
        {"Text": ["half \ud83d", 2020], "hashtags": [["a"], None], "Date": times, 3: [{}, {}]},
        pd.Index([ID, OTHER], name="tweet_id"),
        dtype=object,
    )
    posts = columns_of(tl.load(frame))
    assert (posts["id"], posts["text"]) == ([ID, OTHER], ["half \ufffd", "2020"])
    assert (posts["created_at"], posts["hashtags"]) == ([NOON, None], [["#a"], []])
    for nothing in frame[:0], pd.DataFrame(), frame[["Date"]]:
        with pytest.raises(tl.TweetlabError, match="No posts found in the table"):
            tl.load(nothing)


def test_flat_json_beside_other_records(save):
    rows = [{"id": int(ID), "user": "ann", "text": "a", "date": 1584187200000}, {"text": "b", "new": [1]}]
    payload = {"id_str": OTHER, "text": "c", "user": {"screen_name": "bo"}}
    assert columns_of(tl.load(save(json.dumps(rows, indent=1), ".json")))["created_at"] == [NOON, None]
    lines = [*map(json.dumps, [rows[0], payload]), '{"text": "tor', json.dumps(rows[1])]
    with pytest.warns(tl.TweetlabWarning, match="line 3"):
        posts = columns_of(tl.load(save("\n".join(lines), ".jsonl")))
    assert sorted(zip(posts["text"], posts["author"], strict=True)) == [
        ("a", "ann"),
        ("b", None),
        ("c", "bo"),
    ]
    with pytest.raises(tl.TweetlabError, match="No posts"):
        tl.load(save('{"code": 88, "message": "Rate limit exceeded"}', ".json"))
