import json

import pytest

import tweetlab as tl
from tests.readers.samples import ID, LONG, archived, entities, pick, read, row, script, tarred, zipped

CLIPPED = LONG[:275] + "…"


def account(name="ann"):
    return script(
        "account", [{"account": {"accountId": "7", "username": name, "email": "a@example.invalid"}}]
    )


def notes(*texts, time="2024-01-31T23:59:58.000Z", **core):
    return script(
        "note_tweet", [{"noteTweet": {"createdAt": time, "core": {"text": t, **core}}} for t in texts]
    )


def files(*tweets, **more):
    return {"data/tweets.js": script("tweets", list(tweets)), "data/account.js": account()} | {
        f"data/{name.replace('_', '-')}.js": content for name, content in more.items()
    }


@pytest.mark.parametrize("pack", [None, zipped, tarred])
def test_only_tweets_are_posts_in_a_folder_or_a_zip(load, pack):
    message = {"dmConversation": {"messages": [{"messageCreate": {"id": "5", "text": "Private"}}]}}
    members = files(
        archived(0, CLIPPED),
        note_tweet=notes(LONG),
        tweets_part1=script("tweets", [archived(1)], part=1),
        tweet=script("tweet", [archived(2)["tweet"]]),
        community_tweet=script("community_tweet", [archived(3)]),
        deleted_tweets=script("deleted_tweets", [archived(4)]),
        like=script("like", [{"like": {"tweetId": "6", "fullText": "Liked"}}]),
        direct_messages=script("direct_messages", [message]),
    ) | {"Your archive.html": b"<html>Hello</html>", "data/tweets_media/1.jpg": b"\xff\xd8\xff\0" * 50}
    corpus = load(pack(members)) if pack else load(named=members)
    posts = corpus.posts().sort_values("id")
    assert posts["text"].tolist() == [LONG, "Rain", "Rain", "Rain"]
    assert set(map(tuple, posts[["author_id", "author", "likes"]].values)) == {("7", "ann", 3)}


def test_one_file_alone_has_no_author_and_says_so(load):
    corpus = load(script("tweets", [archived(0, CLIPPED), archived(1, "Well…")]))
    assert corpus.posts()["author"].isna().all()
    assert corpus.posts()["truncated"].tolist() == [True, False]
    assert "account.js" in corpus.audit["note"][0]


def test_a_file_of_likes_alone_is_a_clear_error(load):
    with pytest.raises(tl.TweetlabError, match="tweets.js"):
        load(script("like", [{"like": {"tweetId": "6", "fullText": "Liked"}}]))


def test_two_archives_in_one_keep_their_own_authors(load):
    inner = {name: zipped(files(archived(n), account=account(name))) for n, name in enumerate(["bo", "cy"])}
    assert load(tarred(inner)).posts()["author"].tolist() == ["bo", "cy"]


def test_a_file_edited_into_plain_json_still_leaves_out_deleted_tweets():
    batch = read(json.dumps([archived(0), archived(1, deleted_at="Thu Feb 01 00:00:00 +0000 2024")]).encode())
    assert batch.posts()["id"].to_list() == [str(ID)]


def test_the_monthly_files_of_old_archives():
    tweet = {
        "id_str": "5",
        "text": "Rain",
        "created_at": "2013-01-02 03:04:05 +0000",
        "user": {"id_str": "7"},
    }
    posts = read(f"Grailbird.data.tweets_2013_01 = \n {json.dumps([tweet])}".encode()).posts()
    assert (posts["id"][0], posts["created_at"][0].isoformat()) == ("5", "2013-01-02T03:04:05+00:00")


def test_a_retweet_is_known_by_its_text():
    post = row(archived(text="RT @bo: #rain at https://t.c…", entities=entities(["rain"], ["bo"])))
    assert pick(post, "kind text truncated likes") == ("repost", "#rain at https://t.c…", True, None)
    assert pick(post, "original_author original_author_id mentions urls") == ("bo", "209", [], [])


def test_a_quote_is_known_by_its_link():
    links = entities(links={"https://t.co/a": "https://x.com/bo/status/5?s=20"})
    post = row(archived(text="So https://t.co/a", entities=links))
    assert pick(post, "kind original_id original_author urls") == ("quote", "5", "bo", [])
    retweet = row(archived(text="RT @cy: So https://t.co/a", entities=links))
    assert pick(retweet, "kind original_id original_author") == ("repost", None, "cy")


def test_each_post_of_a_thread_sent_in_one_second_gets_its_own_note(load):
    first, second = f"One & {LONG}", f"Two {LONG}"
    texts = ["One", first[:270].replace("&", "&amp;") + "…", f"@bo {second[:275]}… https://t.co/a"]
    tweets = [archived(number, text) for number, text in enumerate(texts)]
    posts = load(named=files(*tweets, note_tweet=notes(second, first))).posts()
    assert posts["text"].tolist() == ["One", first, f"@bo {second}"]


@pytest.mark.parametrize(
    ("time", "whole"), [("2024-01-31T23:59:57.000Z", True), ("2024-01-30T23:59:58Z", False)]
)
def test_a_note_is_matched_by_time_give_or_take_a_second(load, time, whole):
    posts = load(named=files(archived(0, CLIPPED), note_tweet=notes(LONG, time=time))).posts()
    assert posts["text"].tolist() == [LONG if whole else CLIPPED]


def test_a_note_brings_its_own_entities(load):
    listed = {"hashtags": [{"text": "end"}], "mentions": [{"screenName": "bo"}]}
    links = [{"shortUrl": "https://t.co/a", "expandedUrl": "https://example.com"}]
    note = notes(f"{LONG} #end @bo https://t.co/a", urls=links, **listed)
    post = load(named=files(archived(0, CLIPPED), note_tweet=note)).posts().iloc[0]
    assert [list(found) for found in pick(post, "hashtags mentions urls")] == [
        ["#end"],
        ["@bo"],
        ["https://example.com"],
    ]


def test_a_damaged_note_file_is_reported(load):
    with pytest.warns(tl.TweetlabWarning, match="note-tweet.js is damaged"):
        assert len(load(named=files(archived(0, CLIPPED), note_tweet=notes(LONG)[:-40]))) == 1


def test_the_real_layout(shared):
    posts = tl.load(shared / "posts/reworded/archive", progress=False).posts()
    written = (shared / "posts/reworded/archive/data/note-tweet.js").read_text("utf-8").partition("=")[2]
    assert {note["noteTweet"]["core"]["text"] for note in json.loads(written)} <= set(posts["text"])
    assert set(posts["author"]) == {"pakapav"}
    assert posts["kind"].tolist() == ["post", "quote", "repost", "repost", "reply", "post"]
