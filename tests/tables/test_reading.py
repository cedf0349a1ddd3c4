"""Weak names, `columns=`, tables with no header, zones, and what the user is shown of it all."""

import pandas as pd
import pytest

import tweetlab as tl

TWEET = 1356150000000000123  # 2021-02-01 07:58:29 UTC


@pytest.mark.parametrize(
    ("header", "cells", "author", "author_id"),
    [
        ("name", ["ann_1", "bo"], ["ann_1", "bo"], ["ann_1", "bo"]),
        ("name", ["Biscuit", "Pickle"], [None, None], [None, None]),
        ("name", ["Storm of 2019", "Flood of 2020"], [None, None], [None, None]),
        ("user", ["11", "22"], [None, None], ["11", "22"]),
        ("user", ["yes", "no"], [None, None], [None, None]),
        ("author", ["[deleted]", "Bo B"], [None, "Bo B"], [None, "Bo B"]),
    ],
)
def test_a_weak_name_counts_if_its_values_bear_it_out(read, header, cells, author, author_id):
    posts = read(f"text,{header}\nThis is Biscuit,{cells[0]}\nMeet Pickle.,{cells[1]}\n")
    assert (posts["author"], posts["author_id"]) == (author, author_id)


def test_an_id_that_many_texts_share_is_no_id(read):
    posts = read("id,text\n7,a\n7,b\n7,c\n7,c\n")
    assert (posts["id"], posts["id_in_file"]) == ([None] * 4, ["7"] * 4)


def test_the_display_the_audit_and_the_report_show_the_reading(save, tmp_path):
    path = save("content,name\nfog again,ann\ncalm sea,bo\n")
    corpus = tl.load(path)
    tl.write_report(path, tmp_path / "report", only="words")
    index = (tmp_path / "report" / "index.md").read_text().replace("\\", "")
    for shown in corpus.audit["note"][0], corpus._repr_markdown_().replace("\\", ""), index:
        assert "text from 'content'" in shown and "author from 'name', a guess" in shown
        assert "no column for id, created_at" in shown and "columns={'id': 'its name'}" in shown


@pytest.mark.parametrize(
    ("header", "role", "kind"),
    [("retweet", "kind", "repost"), ("was a reply", "kind", "reply"), ("x", "is_quote", "quote")],
)
def test_a_column_of_flags_gives_the_kind(read, header, role, kind):
    assert read(f"text,{header}\na,0\nb,1\n", columns={role: header})["kind"] == ["post", kind]


@pytest.mark.parametrize(
    ("role", "cell", "message"),
    [
        ("kind", "1", "is_repost"),
        ("kind", "R", "such as 'R'"),
        ("is_reply", "maybe", "0 and 1"),
        ("likes", "many", "none of its cells"),
        ("created_at", "yesterday", "none of its cells"),
    ],
)
def test_a_choice_that_can_have_no_effect_raises(save, role, cell, message):
    with pytest.raises(tl.TweetlabError, match=message):
        tl.load(save(f"text,x\na,{cell}\n"), columns={role: "x"})


def test_other_choices_take_effect(read):
    choices = {"platform": "site", "truncated": "cut", "reply_to_author": "at"}
    posts = read("id,text,site,cut,at,reply_to_id\n1,a,Gab,1,bo,\n", columns=choices)
    assert [posts[name][0] for name in (*choices, "kind")] == ["gab", True, "bo", "reply"]


@pytest.mark.parametrize("prefix", ["RT @ann: ", "RT @ann ", "RT @ ann ", "rt @ann: ", "RT @ann : "])
def test_a_repost_however_its_prefix_is_spelled(read, prefix):
    posts = read(f"text\n{prefix}fog again\nART @ann\n")
    assert (posts["kind"], posts["text"][0], posts["original_author"][0]) == (
        ["repost", "post"],
        "fog again",
        "ann",
    )


def test_truth_socials_tables(read):
    posts = read(
        "id,timestamp,is_quote,is_retruth,author,retruth_count,text,external_id\n"
        "1,2022-03-01 10:00:00,f,t,55,3,RT @ ann fog again,107000000000000001\n"
    )
    assert [posts[name][0] for name in ("id", "platform", "author_id", "kind", "text")] == [
        "1", None, "55", "repost", "fog again"
    ]  # fmt: skip
    link = '<span class=""h-card""><a href=""https://truthsocial.com/@ann"">@<span>ann</span></a></span>'
    posts = read(f'id,content,reblogs_count,favourites_count\n107000000000000001,"<p>RT {link}Fog</p>",1,2\n')
    assert (posts["kind"], posts["text"], posts["platform"]) == (["repost"], ["Fog"], [None])


def test_blueskys_rules_hold_in_a_table(read):
    uri = "at://did:plc:aaa/app.bsky.feed.post/1"
    posts = read(
        "uri,text,created_at,indexed_at,langs,repost_by_user_did\n"
        f"{uri},a,2024-12-31T00:00:01Z,2024-11-01T10:00:00Z,\"['pt', 'en']\",\n"
        f"{uri},a,2024-12-31T00:00:01Z,2024-11-01T10:00:00Z,,did:plc:bbb\n"
    )
    assert (str(posts["created_at"][0]), posts["lang"][0]) == ("2024-11-01 10:00:00+00:00", "pt")
    assert (posts["author_id"], posts["original_id"]) == (["did:plc:aaa", "did:plc:bbb"], [None, uri])


def test_direct_messages_and_withheld_notices_in_a_table_are_no_posts(save):
    notice = "This Tweet has been withheld in response to a report from the copyright holder. Learn more."
    corpus = tl.load(save(f"content,visibility\n<p>secret</p>,direct\n<p>fog</p>,public\n{notice},\n"))
    assert (corpus.posts()["text"].tolist(), corpus.audit["other"][0]) == (["fog"], 2)


@pytest.mark.parametrize("ids", [[TWEET] * 2 + [TWEET + 1] * 2, ["1.36E+18"] * 4])
def test_the_edges_of_a_post_make_one_post(read, ids):
    rows = ["ann,cy,Mentions,@bo @cy no", "ann,bo,Replies to,@bo @cy no"]
    rows += ["di,cy,MentionsInRetweet,hi @cy", "di,ann,Retweet,hi @cy"]
    posts = read(
        "Vertex 1,Vertex 2,Relationship,Tweet,Imported ID\n" + "".join(map("{},{}\n".format, rows, ids))
    )
    assert (posts["kind"], posts["reply_to_author"], posts["original_author"]) == (
        ["reply", "repost"], ["bo", None], [None, "ann"]
    )  # fmt: skip


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        (f'{TWEET},1,"fog, again"\n{TWEET + 1},0,calm sea\n', ".csv"),
        (f"sad\tfog, again\t{TWEET}\nglad\tcalm sea\t{TWEET + 1}\n", ".txt"),
        (f"My posts\n \n{TWEET}\t\tfog, again\n  \nNA\t1\tcalm sea\n", ".tsv"),
        ("1;fog, again\n0;calm sea\n", ".csv"),
        ("fog, again\r\n\r\ncalm sea", ".txt"),
        ("fog, again\ncalm sea\n", ""),
    ],
)
def test_text_that_is_plain_to_see_needs_no_header(read, content, ending):
    posts = read(content, ending)
    assert posts["text"] == ["fog, again", "calm sea"]
    assert posts["id"][0] == (str(TWEET) if str(TWEET) in content else None)


@pytest.mark.parametrize("ending", [".csv", ".txt"])
@pytest.mark.parametrize("content", ["Nr\tDer Beitrag\n1\tNebel am Hafen\n", "1\tfog again\tcalm sea\n"])
def test_otherwise_the_message_gives_the_call(save, content, ending):
    with pytest.raises(tl.TweetlabError, match=r"columns=\{'text': 1\}"):
        tl.load(save(content, ending))


@pytest.mark.parametrize(
    "zone", ["530", "+0530", "+05:30", "530.0", "Asia/Kolkata", "GMT+0530 (India Standard Time)"]
)
def test_a_zone_in_a_column(read, zone):
    assert str(read(f"text,date,time,timezone\na,2021-02-01,13:30:00,{zone}\n")["created_at"][0]) == (
        "2021-02-01 08:00:00+00:00"
    )


@pytest.mark.parametrize(
    "cells",
    ["date,time,timezone\n2021-02-01,13:28:29,India Standard Time", "date\n2021-02-01 13:28:29 (IST)"],
)
def test_an_unknown_zone_is_not_utc_but_a_tweets_id_knows(read, cells):
    header, row = cells.split("\n")
    with pytest.warns(tl.TweetlabWarning, match="time could not be read"):
        assert read(f"text,{header}\na,{row}\n")["created_at"] == [None]
    moment = pd.Timestamp((TWEET >> 22) + 1288834974657, unit="ms", tz="UTC").floor("s")
    assert read(f"tweet_id,text,{header}\n{TWEET},a,{row}\n")["created_at"] == [moment]


def test_a_zone_in_the_header(read):
    posts = read("text,Posted (EST)\na,2021-02-01 03:00\n", columns={"created_at": "Posted (EST)"})
    assert str(posts["created_at"][0]) == "2021-02-01 08:00:00+00:00"


def test_a_date_without_a_time_is_marked_and_stays_so(read, tmp_path):
    assert read("text,date\na,2021-02-01\nb,2021-02-01 00:00:00\nc,2021-02-01 09:00\n")["date_only"] == [
        True, False, False
    ]  # fmt: skip
    days = tl.load(pd.DataFrame({"text": ["a", "b"], "date": pd.to_datetime(["2021-02-01", "2021-02-02"])}))
    days.export(tmp_path / "days.csv")
    assert tl.load(tmp_path / "days.csv").posts()["date_only"].all()


def test_one_bad_byte_spoils_one_character(read):
    posts = read("text\ncafé 🌊\n".encode() + b"caf\xe9\n" + "naïve ’\n".encode())
    assert posts["text"] == ["café 🌊", "caf\ufffd", "naïve ’"]


def test_a_post_withheld_in_one_country_is_kept_without_its_notice(save):
    notice = "@ann's account has been withheld in India in response to a legal demand. Learn more."
    corpus = tl.load(save(f"text\nfog\n{notice}\n"))
    assert corpus.posts()[["text", "truncated"]].values.tolist() == [["fog", False], ["", True]]
    assert "kept without their notice: 1" in corpus.audit["note"][0]


@pytest.mark.parametrize(
    "side",
    [
        "0,not hateful at all\n1,quite hateful\n",
        f"{TWEET},Al Smith\n{TWEET + 1},Bo Ray\n",
        f"{TWEET},No status was found\n",
    ],
)
def test_in_a_folder_a_list_with_no_header_is_only_named(tmp_path, side):
    (folder := tmp_path / "data").mkdir()
    (folder / "posts.tsv").write_text(f"{TWEET}\tthe ferry is late\t\n{TWEET + 1}\tthe sea is calm\n")
    (folder / "side.csv").write_text(side)
    assert len(tl.load(folder / "side.csv"))
    with pytest.warns(tl.TweetlabWarning, match="side.csv"):
        assert tl.load(folder).posts()["text"].tolist() == ["the ferry is late", "the sea is calm"]


STATUS = "https://social.example/@bo/109300000000000001"


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        (f"author,text,url\nal,read this,{STATUS}\n", "author", ["al"]),
        (f"id,text,url\n109300000000000001,mine,{STATUS}\n", "author", ["bo@social.example"]),
        ("text,content,reblogs_count,favourites_count\nNA,<p>fog</p>,0,0\n", "text", ["fog"]),
        ("text\n<p>hello</p>\nb\nc\nd\n", "text", ["<p>hello</p>", "b", "c", "d"]),
        ('text;id\n"he said "no" to it";"7"\n', "text", ['he said "no" to it']),
        ("text\n<p>hello</p> is HTML\n", "text", ["<p>hello</p> is HTML"]),
        (
            f"Query Name,Page Type,Url,Full Text\nq,x,https://x.com/a/status/{TWEET},a\n"
            "q,news,https://example.org,b\n",
            "platform",
            ["twitter", None],
        ),
        ("text,retweet\nstorm,1\nRT @bo: nice,0\n", "kind", ["post", "repost"]),
        ("text\nRT @bo.Great day\n", "text", ["Great day"]),
        ("text,sourcetweet_type,sourcetweet_id\na,replied_to,7\nb,quoted,8\n", "reply_to_id", ["7", None]),
        ("text,sourcetweet_type,sourcetweet_id\na,replied_to,7\nb,quoted,8\n", "kind", ["reply", "quote"]),
        (f"id,post_id,text,platform\n1,{TWEET},a,facebook\n2,{TWEET},b,facebook\n", "id", ["1", "2"]),
        (f"{TWEET}\tfog again\n{TWEET}\tcalm sea\n", "text", ["fog again", "calm sea"]),
        ("status_id,screen_name,is_retweet,text\n-1,a,0,fog\n-1,b,0,sea\n", "id", [None, None]),
        ('text\tlabel\n"fog\t1\nsea\t0\nrain"\t1\n', "text", ['"fog', "sea", 'rain"']),
        ('text,a,b,c\n"fog,1,2,3\nsea,1,2,3\nrain",1,2,3\n', "text", ['"fog', "sea", 'rain"']),
    ],
)
def test_what_only_looks_like_something_else(read, content, column, expected):
    assert read(content)[column] == expected


def test_a_chosen_author_holds_against_the_address(read):
    content = f"uri,text,who\n{STATUS},a,al\n"
    assert [read(content, columns={"author": who})["author"] for who in ("who", None)] == [["al"], [None]]


def test_a_question_is_a_header(save):
    with pytest.raises(tl.TweetlabError, match="its name"):
        tl.load(save("Name,What do you think of the ferry?\nAl,It is late\nBo,It is fine\n"))


@pytest.mark.parametrize(
    "table", ["created_at,timezone\n{},+0530", "Date (GMT+5:30)\n{}", "date,timezone\n{},Asia/Kolkata"]
)
def test_a_zone_beside_whole_times(read, table):
    content = "text," + table.format("a,2020-03-03 14:05:07")
    assert str(read(content)["created_at"][0]) == "2020-03-03 08:35:07+00:00"
    assert str(read(content, columns={"zone": None})["created_at"][0]) == "2020-03-03 14:05:07+00:00"


def test_the_reading_tells_of_a_column_whose_values_come_late():
    corpus = tl.load(pd.DataFrame({"text": "fog", "name": [None] * 50_000 + ["al_1"] * 10}))
    assert "author from 'name'" in (note := corpus.audit["note"][0]) and "created_at, author," not in note


def test_the_call_in_the_message_reads_a_list_with_commas(read):
    assert read("late, again\nstorm\ncalm\n", columns={"text": 0})["text"] == ["late, again", "storm", "calm"]
