import json
import pickle
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from nltk.stem.snowball import SnowballStemmer

from tests.text.strategies import texts
from tweetlab import TweetlabError
from tweetlab.text.tokenizer import Tokenizer

plain = Tokenizer(stem=False, stopwords=False)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, WORLD!!! -- ... & ?", "hello world"),
        ("don’t don't DONʼT 'quoted' dogs'", "don't don't don't quoted dogs"),
        ("well-known COVID-19 and/or R&D snake_case _so_", "well known covid 19 and or r d snake_case so"),
        ("1,000 3.14 10:30 £28.3bn 5% 2015. 1st", "1,000 3.14 10:30 28.3bn 5 2015 1st"),
        ("U.S. U.S, e.g. end.Start yes.it", "u.s. u.s. e.g. end start yes it"),
        ("Write to Ann.Lee+x@Example.com.", "write to ann.lee+x@example.com"),
        ("(https://example.com/Path). https://t.co/AbC's", "https://example.com/Path https://t.co/AbC s"),
        ("(http://en.wikipedia.org/wiki/Primer_(film))", "http://en.wikipedia.org/wiki/Primer_(film)"),
        ("[a](https://a.org/x?b=1&c=2#d), <https://b.org>", "a https://a.org/x?b=1&c=2#d https://b.org"),
        ("https://a.org/1,https://b.org/2", "https://a.org/1 https://b.org/2"),
        ("see:https://a.org/@me/#top:) www.b.org", "see https://a.org/@me/#top :) www.b.org"),
        ("http://192.0.2.1:80/a. http://nowhere", "http://192.0.2.1:80/a"),
        ("pic.twitter.com/AbC bbc.co.uk youtu.be/Xy", "pic.twitter.com/AbC bbc.co.uk youtu.be/Xy"),
        ("https://t.co/ab… http://exam… https:/… http… a.com/lo…", ""),
        ("https://t.co/abcdeFGHIJ… well… well...", "https://t.co/abcdeFGHIJ well well"),
        ("#fog_http://a.org/b @bohttps://t.co/x", "#fog_ http://a.org/b @bo https://t.co/x"),
        ("todayhttps://t.co/xhttps://t.co/y", "today https://t.co/x https://t.co/y"),
        ("fogpic.twitter.com/a #Fog.pic.x.com/b", "fog pic.twitter.com/a #fog pic.x.com/b"),
        (
            "http://a.org/pic.twitter.com/b https://pic.x.com/c",
            "http://a.org/ pic.twitter.com/b https://pic.x.com/c",
        ),
        ("https://a.org/1/http://b.org/?u=http://c.org", "https://a.org/1/http://b.org/?u=http://c.org"),
        ("#foghttp:// a.es/b https://www. b.it http:// is", "#fog http://a.es/b https://www.b.it is"),
        ("see www.example.org/articles/202... (a.news/watch?v=abcd...) now", "see now"),
        ("a.org/articles/20.... a.org/wiki/Fog_(we... a-very-long-name.example.org/ti...", ""),
        (
            "a.org... bit.ly/AbC123... so https://a.org/articles/202...",
            "a.org bit.ly/AbC123 so https://a.org/articles/202",
        ),
        (
            "pic.twitter.com/AbCd123456... a.org/fog/compare/v1...v2",
            "pic.twitter.com/AbCd123456 a.org/fog/compare/v1...v2",
        ),
        ("$CAT's ($BRK.B),$f/$GM...$T $5 $5m A$AP US$", "$cat s $brk.b $f $gm $t 5 5m a ap us"),
        ("RT @Bob: .@Ann's ＠Cy ＃Rain #1 C#", "rt @bob @ann s @cy #rain 1 c"),
        ("@Jo.bsky.social. @jo@Mas.to, @bob.Thanks", "@jo.bsky.social @jo@mas.to @bob thanks"),
        ("@my-name.bsky.social님 @nytimes.com", "@my-name.bsky.social 님 @nytimes.com"),
        (":) :-( ;) :D :P :'( <3 </3 ^_^ -_- (: :/", ":) :-( ;) :D :P :'( <3 </3 ^_^ -_- (: :/"),
        ("yay:))) no:(:( <333", "yay :) no :( :( <3"),
        ("Note:Done (this): 2<30 Q:O'Neil", "note done this 2 30 q o'neil"),
        ("👩🏽‍🚒🇳🇴🇸🇪👍🏿#drill", "👩‍🚒 🇳🇴 🇸🇪 👍 #drill"),
        ("love❤you top1️⃣ #win🎉 https://a.org/x🎉", "love ❤️ you top 1️⃣ #win 🎉 https://a.org/x 🎉"),
        ("नदी में पानी।", "नदी में पानी"),
        ("cafe\u0301 CAFÉ #Cafe\u0301", "café café #café"),
        ("我喜欢北京。", "我 喜欢 北京"),
        ("東京でiPhoneを買う", "東京 で iphone を 買う"),
        ("ภาษาไทยง่าย", "ภาษา ไทย ง่าย"),
        ("𝐁𝐨𝐥𝐝 ＷＩＤＥ ﬁne hy\xadphen \u200fmark\u3164", "bold wide fine hyphen mark"),
        ("İzmir #İZMİR ΟΔΟΣ می‌خواهم col·legi", "izmir #izmir οδος می‌خواهم col·legi"),
    ],
)
def test_tokens(text, tokens):
    assert plain(text) == tokens.split()


@pytest.mark.parametrize(
    ("text", "lang", "terms"),
    [
        ("The Tories are running #Running @Running", None, "tori run #running @running"),
        ("$CATS cats $ALL all", "en", "$cats cat $all"),
        ("I’m sure that's it, we can't", "en", "sure"),
        ("the houses", "und", "hous"),
        ("the houses", "qme", "hous"),
        ("the houses", "", "hous"),
        ("the houses", "iw", "the houses"),
        ("the houses", "kab", "the houses"),
        ("die Häuser", "de", "haus"),
        ("die Häuser", "deu", "haus"),
        ("die Häuser", "German", "haus"),
        ("as casas", "pt-BR", "cas"),
        ("yang makanan", "in", "makan"),
        ("c'est qu’il chante", "fr", "chant"),
        ("și şi", "ro", ""),
    ],
)
def test_a_post_is_read_in_its_own_language(text, lang, terms):
    assert Tokenizer()(text, lang) == terms.split()


def test_a_given_language_wins_over_the_posts():
    words = ["canciones", "corriendo", "ciudades"]
    assert Tokenizer("es")("las " + " ".join(words), "en") == [*map(SnowballStemmer("spanish").stem, words)]


def test_turkish_has_a_dotless_i():
    assert plain("IŞIK İyi", "tr") == ["ışık", "iyi"]
    assert plain("IRAN", "en") == ["iran"]


def test_own_stop_words_replace_the_list():
    tokenizer = Tokenizer(stopwords=["RT", "Don’t", "#Rain", ":D", "tories"])
    assert tokenizer("RT the Tories don't #rain :D tory") == ["the", "tori"]


def test_emoticons_can_be_dropped():
    assert Tokenizer(emoticons=False)("fun :D 🎉 <3") == ["fun", "🎉"]


@pytest.mark.parametrize("settings", [{"language": "elvish"}, {"language": 3}, {"stopwords": "english"}])
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(TweetlabError, match=f"{next(iter(settings))}="):
        Tokenizer(**settings)


def test_a_list_is_not_a_text():
    with pytest.raises(TweetlabError, match="one text"):
        Tokenizer()(["a text"])


@pytest.mark.parametrize("tokenizer", [Tokenizer(), Tokenizer("pt-BR", False, {"b", "A"}, emoticons=False)])
def test_a_tokenizer_is_a_value(tokenizer):
    copies = Tokenizer(**json.loads(json.dumps(tokenizer.settings()))), pickle.loads(pickle.dumps(tokenizer))
    assert {tokenizer, *copies} == {tokenizer}


@given(texts)
def test_tokens_hold_no_space_and_are_never_empty(text):
    assert all(token.split() == [token] for token in Tokenizer()(text))


@pytest.mark.parametrize("text", ["Việt Nam #Việt", "한국어 #한국", "がんばる #がんばる", "Ёлка naïve क़िला"])
def test_composed_and_decomposed_count_together(text):
    assert plain(unicodedata.normalize("NFD", text)) == plain(unicodedata.normalize("NFC", text))


@pytest.mark.parametrize(
    "unit", ["a.", "a-", "@a.", "#1", "a@", "(", ".", "-_", "\u0301\u0316", "漢", "🇦", "a.bc/,", "$a", "a://"]
)
@pytest.mark.parametrize("start", ["a", "http://a.com/"])
def test_long_repeats_finish(start, unit):
    """Quadratic work on these would take minutes."""
    assert plain(start + unit * 30_000 + " end")[-1] == "end"


def test_counting_loads_no_heavy_library():
    code = (
        "import sys, polars as pl; from tweetlab.text import terms, entities, links, emoji;"
        "s = pl.Series(['a #b 🎉']); terms.count_terms(s, s, terms.Tokenizer());"
        "print(sorted({'pandas', 'nltk', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
