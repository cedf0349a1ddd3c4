"""What tools call their columns. This is all data: docs/tables.md says how to add a tool.

A role is a column of the schema, or a fact that one is made from.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

# For each role its names, best first. A name with "?" is weak: it counts only if its values bear it out.
NAMES = {
    "text": "full_text text tweet_text tweet raw_content content body post_text original_tweet tweet_content"
    " tweet_body status_text sentiment_text rendered_content record.text tweets? message? post?",
    "id": "id_str tweet_id status_id twitter_id imported_id uri? post_uri? post_id? id?",
    "created_at": "timestamp_utc unix_timestamp created_at record.created_at tweet_created_at tweet_created"
    " tweet_date_utc tweet_time tweet_timestamp datetime timestamp date_created created created_utc"
    " tweet_date publish_date published_at posted_at post_date tweet_at utc date published? time"
    " indexed_at",
    "author_id": "author_id user.id_str user_id from_user_id_str from_user_id alt_external_id"
    " external_author_id author.did user_did account.id user? author?",
    "author": "screen_name user_screen_name author.username user.username author_handle user_handle handle"
    " account.acct acct account.username from_user_name from_user username author? user? account?"
    " author_name name?",
    "lang": "lang language tweet_language language_guess iso_language_code langs record.langs",
    "hashtags": "hashtags entities.hashtags",
    "mentions": "mentions entities.mentions mentions_screen_name mentioned_names mentioned_user_handles",
    "urls": "urls_expanded_url expanded_urls urls_expanded urls_in_tweet urls entities.urls links outlinks",
    "media": "media_types attachments.media_keys ext_media_url media_urls media_in_tweet photos images media",
    "likes": "likes like_count likes_count favorite_count favourite_count favorites_count favourites_count"
    " favorites favourites nlikes public_metrics.like_count",
    "reposts": "reposts repost_count retweet_count retweets_count retweets nretweets reblogs_count"
    " retruth_count public_metrics.retweet_count",
    "reply_to_id": "reply_to_id in_reply_to_status_id_str in_reply_to_status_id reply_to_status_id"
    " in_reply_to_tweet_id referenced_tweets.replied_to.id to_tweetid replied_tweet_id reply_to_sid"
    " in_reply_to_id to_post_uri record.reply.parent.uri reply_parent_uri in_reply_to? reply_to?",
    "reply_to_author_id": "reply_to_author_id in_reply_to_user_id_str in_reply_to_user_id reply_to_user_id"
    " to_userid reply_to_uid to_user_did",
    "reply_to_author": "reply_to_author in_reply_to_screen_name in_reply_to_username reply_to_screen_name"
    " to_username replied_user reply_to_sn",
    "original_id": "original_id retweet_or_quote_id",
    "original_author_id": "original_author_id retweet_or_quote_user_id",
    "original_author": "original_author retweet_or_quote_screen_name",
    "referenced_id": "sourcetweet_id",  # reposted, quoted or answered, as the kind says
    "referenced_author_id": "sourcetweet_author_id",
    "truncated": "truncated",
    "edited_at": "edited_at",
    "received_at": "received_at",
    "platform": "platform",
    "kind": "sourcetweet_type kind? tweet_type? post_type? type?",
    "is_repost": "is_retweet is_repost is_reblog is_retruth is_reskeet is_rt retweet? repost? rt?",
    "is_quote": "is_quote is_quote_tweet is_quote_status",
    "is_reply": "is_reply",
    "repost_id": "retweeted_status.id_str retweeted_status_id retweet_status_id retweeted_id retweet_tweetid"
    " referenced_tweets.retweeted.id retweeted_tweet_id retweet_id reblog.uri",
    "repost_author_id": "retweeted_status.user.id_str retweeted_status_user_id retweeted_user_id"
    " retweet_user_id",
    "repost_author": "retweeted_status.user.screen_name retweeted_username retweet_screen_name"
    " retweeted_user",
    "repost_text": "retweeted_status.extended_tweet.full_text retweeted_status.full_text retweet_text"
    " sourcetweet_text reblog.content",
    "long_text": "extended_tweet.full_text note_tweet.text",
    "quote_id": "quoted_status_id_str quoted_status_id referenced_tweets.quoted.id quoted_id quoted_tweet_id"
    " quoted_tweet_tweetid quote_url quoted_uri quotes?",
    "quote_author_id": "quoted_status.user.id_str quoted_user_id",
    "quote_author": "quoted_status.user.screen_name quoted_username quoted_screen_name quoted_user"
    " quote_author quoted_user_handle",
    # A feed's row is the original, and says who reposted it and when.
    "reposter_id": "repost_by_user_did",
    "reposter": "repost_by_user_handle",
    "reposted_at": "repost_timestamp_utc",
    "permalink": "tweet_url status_url tweet_permalink twitter_page_for_tweet permalink? tweet_link link?"
    " url?",
    "date": "date tweet_date",
    "clock": "time tweet_time",
    "zone": "timezone",
    "indexed_at": "indexed_at indexed_at_utc",
    "warning": "spoiler_text",
    "visibility": "visibility",
    "thread": "",  # the id of the conversation's first post
    "target": "",  # where a row is an edge, and so a post has several rows: the account that it leads to
}

# The words that tools have for each kind of post, folded as names are.
KINDS = {
    "repost": "repost reposted retweet retweeted rt reblog boost retruth mentionsinretweet",
    "quote": "quote quoted quotetweet quotepost mentionsinquote",
    "reply": "reply replied repliedto repliesto mentionsinreplyto",
    "post": "post original tweet originaltweet status mentions",
}


@dataclass(frozen=True)
class Layout:
    """A tool's table, known by a set of columns that only it has."""

    name: str
    signature: str  # "|" parts the sets of several versions
    roles: Mapping[str, str | None] = field(default_factory=dict)  # where the usual names miss or mislead
    platform: str | None = "twitter"  # None leaves it to each row's id
    dayfirst: bool | None = None
    escaped_lines: bool = False  # a line break is written as \n


LAYOUTS = [
    Layout("twarc-csv", "conversation_id author.username", escaped_lines=True),
    Layout("twarc json2csv", "tweet_url parsed_created_at"),
    Layout("rtweet", "status_id screen_name is_retweet"),
    Layout(
        "twint",
        "conversation_id tweet cashtags",
        {"is_repost": "retweet", "mentions": None, "thread": "conversation_id", "reply_to_id": None},
    ),
    Layout("4cat", "thread_id body is_retweet", {"author": "author"}),
    Layout("tcat", "from_user_name time created_at", {"created_at": "time"}),
    Layout("x archive csv", "tweet_id retweeted_status_timestamp"),
    Layout("minet bluesky", "uri cid user_did local_time", platform="bluesky"),
    Layout("minet", "timestamp_utc local_time user_screen_name"),
    Layout("academictwitteR", "tweet_id user_username sourcetweet_type", {"thread": "conversation_id"}),
    Layout(
        "nodexl",
        "vertex_1 vertex_2 tweet",
        {
            "id": "imported_id tweet_id",
            "created_at": "tweet_date_utc relationship_date_utc",
            "author": "vertex_1",
            "target": "vertex_2",
            "kind": "relationship",
            "date": None,
            "visibility": None,
        },
    ),
    Layout("twitteR", "reply_to_sn status_source screen_name"),
    Layout(
        "getoldtweets",
        "username permalink geo text",
        {"reply_to_author": "to", "hashtags": None, "mentions": None},  # it lists them with links glued on
    ),
    Layout(
        "fivethirtyeight trolls",
        "content publish_date harvested_date",
        {"author": "author", "kind": "post_type", "is_repost": "retweet", "permalink": "article_url"},
        dayfirst=False,
    ),
    Layout("information operations", "tweetid user_display_name tweet_client_name"),
    Layout("trump archive", "is_retweet is_deleted device|id_str source is_retweet text", dayfirst=False),
    Layout(
        "talkwalker",
        "published search_indexed content|published content extra_author_attributes.name",
        {
            "created_at": "published",
            "author": "extra_author_attributes.short_name extra_author_attributes.name",
            "author_id": "extra_author_attributes.id",
            "likes": "article_extended_attributes.twitter_likes",
            "reposts": "article_extended_attributes.twitter_retweets",
            "permalink": "url",
        },
        platform=None,  # it holds news and blogs too
    ),
    Layout("brandwatch", "query_name page_type url", {"author": "author", "permalink": "url"}, platform=None),
    Layout("tweepy", "id_str source_url author user", {"author": "author user"}),
    Layout(
        "truth social",
        "is_retruth retruth_count",
        {"id": "id", "author_id": "author", "author": None, "original_id": "truth_retruthed"},
        platform=None,  # its ids are the data set's own
    ),
    Layout(
        "mastodon",
        "content reblogs_count favourites_count|content spoiler_text uri",
        {"text": "content"},
        platform=None,
    ),
    Layout("bluesky", "uri indexed_at|uri cid", platform=None),
]
