"""Texts made of the pieces on which the token rules turn."""

from hypothesis import strategies as st

PIECES = [
    *" \n\t\xa0\xad\u3000\x1c.,!?:;'’‘“”\"()[]<>-_/\\@#＠＃&$%*=+…^|~ʼ",
    *"aDIisSpo038éİıßΣςЖж한नदी\u093c\u094d\u0301\u200c\u200d\ufe0f\u20e3\u0323ｂ𝐛ـعש",
    *["the", "The", "Tories", "running", "don't", "RT", "Häuser", "http", "https", "www.", ".com", ".co.uk"],
    *[
        "https://t.co/Ab3",
        "http://",
        "https://t.co/abcdeFGHIJ",
        "pic.twitter.com/Ab3",
        "http:// a.es",
        "a.org/articles/202",
        "...",
        "$CAT",
        "@Bob",
        "#Rain",
        ".bsky.social",
        "東京",
        "ไทย",
    ],
    *["👍", "🏿", "❤", "🇳", "🇴", "👩", "🚒", "🫱🏻‍🫲🏿", "ℹ", "©", ":)", "<3", " ", " ", " "],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=20)
langs = st.sampled_from([None, "en", "de", "tr", "und", "ja", "pt-BR", "ru", "kab"])
