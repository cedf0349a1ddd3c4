"""GraphQL, Zeeschuimer, snscrape and Gnip."""

import pytest

import tweetlab as tl
from tests.readers.samples import (
    ID,
    ISO,
    LONG,
    counts,
    entities,
    gnip,
    graphql,
    lines,
    pick,
    read,
    row,
    snscrape,
    user,
    zeeschuimer,
)

SHORT, FULL = "https://t.co/abc", "https://example.com/a"


def noted(text, **listed):
    return {"note_tweet_results": {"result": {"text": text, "entity_set": entities(**listed)}}}


def limited(result):
    return {"__typename": "TweetWithVisibilityResults", "tweet": result}


@pytest.mark.parametrize("place", ["core", "legacy"])
def test_the_handle_is_found_where_it_was_and_where_it_is(place):
    account = {"rest_id": "7", "core": {}, "legacy": {}, place: {"screen_name": "cy"}}
    post = row(zeeschuimer(graphql(core={"user_results": {"result": account}})))
    assert pick(post, "id author_id author") == (str(ID), "7", "cy")


def test_the_oldest_zeeschuimer_exports_and_4cat_files():
    adaptive = {"id": float(ID), "type": "adaptive", "legacy": graphql()["legacy"], "user": user("bo")}
    assert pick(row(zeeschuimer(adaptive)), "id author text") == (str(ID), "bo", "Rain")
    assert pick(row(graphql(__import_meta={})), "id author text") == (str(ID), "ann", "Rain")


def test_a_note_is_the_whole_text_and_is_not_unescaped():
    result = graphql(text="Type &amp;amp;", note_tweet=noted(f"Type &amp; {SHORT}", links={SHORT: FULL}))
    assert pick(row(zeeschuimer(result)), "text urls") == (f"Type &amp; {FULL}", [FULL])


def test_a_long_reply_keeps_the_names_that_it_begins_with():
    post = row(graphql(text="@bo @cy Rain", note_tweet=noted(f"@cy {LONG}", mentions=["cy"])))
    assert pick(post, "text mentions") == (f"@bo @cy {LONG}", ["@bo", "@cy"])


def test_graphql_retweets_and_quotes():
    original = {"result": limited(graphql(1, "Rain a", "bo", note_tweet=noted(LONG)))}
    retweet = row(zeeschuimer(graphql(0, "RT @bo: Ra…", legacy={"retweeted_status_result": original})))
    assert pick(retweet, "kind text original_author") == ("repost", LONG, "bo")
    quote = row(zeeschuimer(graphql(quoted_status_result=original)))
    assert pick(quote, "kind text original_id original_author") == ("quote", "Rain", str(ID + 1), "bo")


def test_a_raw_reply_gives_its_pinned_plain_and_threaded_posts_in_order():
    def item(result):
        return {"itemContent": {"tweet_results": {"result": result}}}

    quote = graphql(1, quoted_status_result={"result": graphql(9)})
    thread = [{"item": item(one)} for one in (limited(graphql(2)), {"__typename": "TweetTombstone"})]
    entries = [item(quote), {"items": thread}, item({"rest_id": "5"}), {"cursorType": "Top"}]
    instructions = [{"entry": {"content": item(graphql(0))}}, {"entries": [{"content": e} for e in entries]}]
    batch = read(lines({"data": {"user": {"result": {"timeline": {"instructions": instructions}}}}}))
    assert batch.posts()["id"].to_list() == [str(ID + number) for number in range(3)]
    assert counts(batch) == (3, 1, 1)


def test_zeeschuimer_items_of_other_platforms_are_named(load):
    with pytest.raises(tl.TweetlabError, match="tiktok.com"):
        load(lines(zeeschuimer({"id": "1", "text": "Hello"}, "tiktok.com")))


@pytest.mark.parametrize(
    "fields",
    [
        {"key": "content", "outlinks": [FULL], "tcooutlinks": [SHORT], "media": [{"type": "gif"}]},
        {"links": [{"url": FULL, "tcourl": SHORT}], "media": [{"_type": "snscrape.modules.twitter.Gif"}]},
        {"links": [{"url": FULL, "tcourl": SHORT}], "media": {"photos": [], "animated": [{}]}},
    ],
)
def test_each_version_of_snscrape(fields):
    post = row(snscrape(text=f"#a &amp; {SHORT}", likeCount=2, **fields))
    assert pick(post, "id author text likes") == (str(ID), "ann", f"#a & {FULL}", 2)
    assert pick(post, "hashtags urls media") == (["#a"], [FULL], ["gif"])
    assert post["created_at"].isoformat() == ISO


def test_snscrape_retweets_quotes_and_replies():
    original = snscrape(1, LONG, "bo")
    assert pick(row(snscrape(retweetedTweet=original)), "kind text original_author") == ("repost", LONG, "bo")
    assert pick(row(snscrape(quotedTweet=original)), "kind original_id") == ("quote", str(ID + 1))
    reply = row(snscrape(inReplyToTweetId=ID + 1, inReplyToUser={"id": 5, "username": "bo"}))
    assert pick(reply, "kind reply_to_id reply_to_author_id") == ("reply", str(ID + 1), "5")


def test_snscrape_posts_from_other_sites_are_not_tweets():
    telegram = {"url": "https://t.me/s/a/1", "date": ISO, "content": "Hello"}
    assert counts(read(lines(snscrape(), telegram))) == (1, 1, 0)


def test_gnip_shares_deletes_and_search_replies(load):
    share = gnip(0, "RT @bo: Ra…", verb="share", object=gnip(1, "Ra…", "bo", long_object={"body": LONG}))
    delete = {"verb": "delete", "object": {"id": gnip(2)["id"]}}
    posts = load(lines({"results": [share, gnip(2)], "requestParameters": {}}, delete, {"info": {}})).posts()
    assert posts[["kind", "text", "original_author"]].values.tolist() == [["repost", LONG, "bo"]]
