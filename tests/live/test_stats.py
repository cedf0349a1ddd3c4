import datetime as dt
import gzip
import html
import json
import pickle
import re
from collections import Counter
from urllib.parse import urlsplit

import emoji
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from publicsuffixlist import PublicSuffixList

import tweetlab as tl
from tests.live.streams import at, counts, numbered, received, stats_of, texts
from tests.samples import corpus_of, tweet
from tweetlab.analysis.stats import Stats


def of(*records):
    return stats_of(records)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 200), texts), max_size=25), st.randoms(use_true_random=False))
def test_any_split_order_and_grouping_add_up_to_the_whole(posts, random):
    records = numbered(posts)
    whole = of(*records)
    random.shuffle(records)
    cuts = sorted(random.randint(0, len(records)) for _ in range(3))
    a, b, c, d = (of(*records[i:j]) for i, j in zip([0, *cuts], [*cuts, None], strict=True))
    assert (a + b) + (c + d) == d + (c + (b + a)) == sum([c, a, Stats(), d, b]) == whole
    assert (d + b + c + a).to_dict(None) == whole.to_dict(None)


def test_filters_over_the_kept_index_add_up_and_equal_a_fresh_count(tmp_path):
    records = numbered((n, ["#a 👍", "#b @c https://bbc.co.uk/1", "#A #b"][n % 3]) for n in range(90))
    corpus = corpus_of(tmp_path, records + records[:9])
    late, early = tl.summarize(corpus.filter(since=at(40))), tl.summarize(corpus.filter(until=at(40)))
    assert (early, late) == (of(*records[:40]), of(*records[40:]))
    assert counts(early + late, "hashtags") == {"#a": 60, "#b": 60}


def test_every_fully_qualified_emoji_counts_as_one(shared):
    text = (shared / "reference/emoji-test-17.0.txt").read_text("utf-8")
    glyphs = re.findall(r"; fully-qualified +# (\S+)", text)
    stats = tl.summarize(tl.load(pd.DataFrame({"text": [f"a{glyph}1" for glyph in glyphs]})))
    assert stats.with_emoji == sum(counts(stats, "emoji").values()) == len(glyphs) > 3900


def test_the_nltk_tweets_equal_a_plain_recount(shared):
    files = sorted((shared / "posts/nltk").glob("*.gz"))
    lines = [line for file in files for line in gzip.decompress(file.read_bytes()).splitlines()]
    tweets = list({each["id_str"]: each for each in map(json.loads, lines)}.values())
    bodies = [each.get("retweeted_status", each) for each in tweets]
    times = [dt.datetime.strptime(each["created_at"], "%a %b %d %H:%M:%S %z %Y") for each in tweets]
    plain = [re.sub("[\U0001f3fb-\U0001f3ff\ufe0e\ufe0f]", "", html.unescape(b["text"])) for b in bodies]
    emojis = [[found["emoji"] for found in emoji.emoji_list(text)] for text in plain]
    links = [[link["expanded_url"] for link in body["entities"]["urls"]] for body in bodies]
    own = re.compile(r"//pic\.twitter\.com/|twitter\.com/\w+/status/\d+/(photo|video)/")
    quotes = [re.compile(rf"twitter\.com/\w+/status/{body.get('quoted_status_id')}") for body in bodies]
    outside = [
        [link for link in some if not own.search(link) and not quote.search(link)]
        for some, quote in zip(links, quotes, strict=True)
    ]
    photos = [
        "media" in body["entities"]
        or any(own.search(u) or re.search(r"//(www\.)?instagr\.?am", u) for u in some)
        for body, some in zip(bodies, links, strict=True)
    ]

    stats = tl.summarize(tl.load(shared / "posts/nltk"))
    figures, last = stats.to_dict(), max(times)
    assert (stats.posts, stats.first, stats.last) == (len(tweets), min(times), last)
    assert figures["average_rate"]["per_second"] == len(tweets) / (last - min(times)).total_seconds()
    assert figures["current_rate"]["per_minute"] == sum((last - t).total_seconds() < 60 for t in times)
    assert (stats.with_emoji, stats.with_link) == (sum(map(bool, emojis)), sum(map(bool, outside)))
    assert stats.with_photo == sum(photos)
    assert counts(stats, "languages") == Counter({"in": "id"}.get(one["lang"], one["lang"]) for one in tweets)
    assert counts(stats, "kinds")["repost"] == sum("retweeted_status" in each for each in tweets)
    found = {glyph.replace("\ufe0f", ""): count for glyph, count in counts(stats, "emoji").items()}
    assert found == Counter(glyph.lower() for some in emojis for glyph in some)
    for what, kind, sign, name in [
        ("hashtags", "hashtags", "#", "text"),
        ("mentions", "user_mentions", "@", "screen_name"),
    ]:
        assert counts(stats, what) == Counter(
            sign + e[name].lower() for b in bodies for e in b["entities"][kind]
        )
    suffixes = PublicSuffixList()
    domains = Counter(suffixes.privatesuffix(urlsplit(link).hostname) for some in outside for link in some)
    assert counts(stats, "domains") == {name: n for name, n in domains.items() if name != "t.co"}


def test_emoji_tags_links_and_photos():
    stats = of(
        tweet(1, "👩🏽‍🚒🇳🇴🇸🇪👍🏿#drill"),
        tweet(2, "#Drill #Drill 1 # 🫱🏻‍🫲🏿 https://news.bbc.co.uk/a?utm_source=x https://t.co/abc"),
        tweet(3, "https://pic.twitter.com/abc"),
        tweet(4, "https://www.instagram.com/p/1 https://notinstagram.com/"),
    )
    assert counts(stats, "emoji") == dict.fromkeys(["👩‍🚒", "🇳🇴", "🇸🇪", "👍", "🤝"], 1)
    assert stats.top("hashtags").values.tolist() == [["#Drill", 3]]
    assert counts(stats, "domains") == {"bbc.co.uk": 1, "instagram.com": 1, "notinstagram.com": 1}
    assert stats.to_dict()["shares"] == {"with_emoji": 0.5, "with_link": 0.5, "with_photo": 0.5}


def test_rates():
    stats = of(*numbered((second, "") for second in [0, 100, 541, 590, 600]))
    assert stats.to_dict()["average_rate"] == {"per_second": 5 / 600, "per_minute": 0.5, "per_hour": 30}
    assert stats.to_dict()["current_rate"]["per_minute"] == 3
    assert stats.to_dict(now=at(655))["current_rate"]["per_minute"] == 1
    with pytest.raises(tl.TweetlabError, match="tl.replay"):
        stats.to_dict(now=at(599))


def test_impossible_times_give_way_to_the_time_of_receipt():
    century = 100 * 365 * 86_400
    stats = of(
        received(tweet(1, second=century), 10),
        received(tweet(2, second=-century), 20),
        received(tweet(3, second=15), century),
        tweet(4, second=century),
    )
    assert (stats.posts, stats.undated, stats.first, stats.last) == (4, 1, at(10), at(20))


def test_no_posts_and_one_post_have_no_rate(tmp_path):
    corpus = corpus_of(tmp_path, [tweet(1)])
    nothing, one = tl.summarize(corpus.filter(tags="absent")), tl.summarize(corpus)
    assert nothing == Stats()
    for stats in nothing, one:
        assert json.loads(stats.to_json())["average_rate"] is None
        assert f"| Posts | {stats.posts} |" in stats._repr_markdown_()
    assert pickle.loads(pickle.dumps(one)) == one


def test_a_hostile_tag_stays_text_in_a_notebook():
    tag = "<img src=x>|[a](b)*c*"
    stats = of(tweet(1, entities={"hashtags": [{"text": tag}]}))
    assert f">#{html.escape(tag)} (1)</td>" in MarkdownIt().enable("table").render(stats._repr_markdown_())
