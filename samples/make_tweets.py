"""Write the synthetic sample in tweets/: python samples/make_tweets.py [FOLDER]."""

import datetime as dt
import gzip
import html
import json
import math
import random
import re
import sys
from dataclasses import dataclass
from pathlib import Path

START = dt.datetime(2024, 1, 15, tzinfo=dt.UTC)
HOUR = 3600
SLOTS = {
    "place": "harbour|market|station|bridge|school|bypass|park|library|allotments|beach",
    "when": "this morning|again|today|tonight|since dawn|now|once more|for now|as before",
    "wet": "puddles|puddles|puddles|drizzle|drizzle|showers|wet socks|umbrellas|umbrellas|grey clouds",
    "cold": "sledges|snowmen|frost|icy paths|mittens|drifts|frozen pipes|white roofs",
    "mood": "Loving|Tired of|Watching|Dodging|Photographing|Grumbling about|Enjoying|Walking through",
    "treat": "tea|soup|cocoa|toast|coffee|a good book|fish & chips",
    "drop": "☔|🌧️|😩|💧|☕|😂|:(|👍🏽|||",
    "flake": "❄️|⛄|😍|🥶|🎿|:)|👏🏿|||",
    "rain": "#rain|#rain|#rain|#Rain|#RAIN",
    "snow": "#snow|#snow|#snow|#Snow",
    "aside": "#commute|#weather|#photo|#rainbow|||||",
    "link": "https://news.example/forecast|https://maps.example/radar?utm_source=share|https://blog.example/walks",
}
EVERYDAY = {  # each template's weight
    "{mood} the {wet} by the {place} {when} {drop} {rain} {aside}": 24,
    "More {wet} at the {place}, so I’m in with {treat} {drop} {rain}": 12,
    "It's raining {when} and the buses are late {drop} {rain} {aside}": 7,
    "Forecast says more {wet} {when} {link} {rain}": 6,
    "{mood} the {cold} by the {place} {when} {flake} {snow} {aside}": 15,
    "The children can’t get enough of the {cold}. Then {treat}! {flake} {snow}": 8,
    "Sleet at the {place} {when}: both {wet} and {cold} {rain} {snow}": 8,
    "Dry at the {place} {when}, so out for {treat} {aside}": 8,
    "The Valley Weather Service (VWS) expects {wet} {when} {link} {rain}": 1,
    "A severe weather warning (SWW) covers the {place} {when} {snow}": 0.6,
    "Probability of precipitation (PoP) is high {when} {rain}": 0.5,
}
OTHER_LANGUAGES = {
    "de": "Schon wieder nasse Straßen und kalte Füße {drop} {rain}",
    "es": "Llueve sobre las calles del puerto {drop} {rain}",
    "ja": "今日は雪がたくさん降っています {flake} {snow}",
}
BURSTS = [  # first hour, hours, posts, templates
    (
        38,
        3,
        260,
        ["The river is over its banks at the {place} 🌊 #flood {rain}", "Sandbags needed {when} #flood"],
    ),
    (57, 1, 90, ["Huge hail at the {place} {when} 😱 #hail", "Hail and thunder over the {place} ⚡ {rain}"]),
]
CAMPAIGN = "Stay dry with DripStop, {offer} https://shop.example/dripstop {rain}"
OFFERS = ["half price today", "two for one", "free delivery", "new colours", "last chance", "back in stock"]
BIRDS = "heron wren finch swift crane robin plover raven egret lark".split()  # noqa: SIM905


@dataclass
class Draft:
    second: int
    author: int
    text: str
    lang: str = "en"
    kind: str = "post"
    target: "Draft | None" = None
    id: str = ""


def handle(author: int) -> str:
    return f"fake_{BIRDS[author % len(BIRDS)]}{author}"


def make_drafts(rng: random.Random) -> list[Draft]:
    def fill(template: str) -> str:
        return " ".join(re.sub(r"{(\w+)}", lambda m: rng.choice(SLOTS[m[1]].split("|")), template).split())

    def someone() -> int:
        return rng.choices(range(400), [1 / (rank + 3) for rank in range(400)])[0]

    daylight = [1.2 - math.cos((hour - 2) * math.pi / 12) for hour in range(72)]
    drafts = []
    for hour in rng.choices(range(72), daylight, k=2600):
        lang = rng.choices(["en", *OTHER_LANGUAGES], [95, 2, 2, 1])[0]
        template = OTHER_LANGUAGES.get(lang) or rng.choices(list(EVERYDAY), list(EVERYDAY.values()))[0]
        drafts.append(Draft(hour * HOUR + rng.randrange(HOUR), someone(), fill(template), lang))
    for first, hours, posts, templates in BURSTS:
        for _ in range(posts):
            second = first * HOUR + rng.randrange(hours * HOUR)
            drafts.append(Draft(second, someone(), fill(rng.choice(templates))))
    drafts.sort(key=lambda draft: draft.second)
    for place, draft in enumerate(drafts[20:], 20):
        target = min(rng.sample(drafts[place - 20 : place], 3), key=lambda earlier: earlier.author)
        kind = rng.choices(["post", "repost", "reply", "quote"], [70, 19, 8, 3])[0]
        if kind != "post" and target.kind == "post" and target.author != draft.author:
            draft.kind, draft.target = kind, target
            if kind == "reply":
                draft.text = f"@{handle(target.author)} {draft.text}"
    for number, offer in enumerate(OFFERS):
        text = fill(CAMPAIGN.replace("{offer}", offer))
        drafts += [Draft((9 + 11 * number) * HOUR + rng.randrange(40), bot, text) for bot in range(500, 505)]
    drafts.sort(key=lambda draft: draft.second)
    for number, draft in enumerate(drafts):
        draft.id = str(9 * 10**18 + number)  # far above any real id
    return drafts


def written_text(draft: Draft) -> str:
    if draft.kind == "repost":
        return f"RT @{handle(draft.target.author)}: {written_text(draft.target)}"
    return html.escape(draft.text, quote=False)


def user_id(author: int) -> str:
    return str(8 * 10**18 + author)


def as_v1(draft: Draft) -> dict:
    tweet = {
        "created_at": (START + dt.timedelta(seconds=draft.second)).strftime("%a %b %d %H:%M:%S +0000 %Y"),
        "id_str": draft.id,
        "full_text": written_text(draft),
        "user": {"id_str": user_id(draft.author), "screen_name": handle(draft.author)},
        "lang": draft.target.lang if draft.kind == "repost" else draft.lang,
    }
    if draft.kind == "reply":
        tweet["in_reply_to_status_id_str"] = draft.target.id
        tweet["in_reply_to_user_id_str"] = user_id(draft.target.author)
        tweet["in_reply_to_screen_name"] = handle(draft.target.author)
    elif draft.target:
        tweet["retweeted_status" if draft.kind == "repost" else "quoted_status"] = as_v1(draft.target)
    return tweet


def as_v2(draft: Draft) -> dict:
    tweet = {
        "created_at": (START + dt.timedelta(seconds=draft.second)).strftime("%Y-%m-%dT%H:%M:%S.000Z"),
        "id": draft.id,
        "text": written_text(draft),
        "author_id": user_id(draft.author),
        "lang": draft.target.lang if draft.kind == "repost" else draft.lang,
    }
    if draft.target:
        relation = {"repost": "retweeted", "reply": "replied_to", "quote": "quoted"}[draft.kind]
        tweet["referenced_tweets"] = [{"type": relation, "id": draft.target.id}]
    if draft.kind == "reply":
        tweet["in_reply_to_user_id"] = user_id(draft.target.author)
    return tweet


def as_page(drafts: list[Draft]) -> dict:
    targets = list({draft.target.id: draft.target for draft in drafts if draft.target}.values())
    authors = sorted({draft.author for draft in drafts + targets})
    users = [{"id": user_id(author), "username": handle(author)} for author in authors]
    includes = {"users": users, "tweets": [as_v2(target) for target in targets]}
    return {"data": [as_v2(d) for d in drafts], "includes": includes, "meta": {"result_count": len(drafts)}}


def write_sample(folder: Path) -> None:
    drafts = make_drafts(random.Random(1))
    days = [[draft for draft in drafts if draft.second // (24 * HOUR) == day] for day in range(3)]
    files = {
        "synthetic-2024-01-15.jsonl": map(as_v1, days[0]),
        "synthetic-2024-01-16.jsonl.gz": map(as_v1, days[0][-25:] + days[1]),  # searches overlap
        "synthetic-2024-01-17.jsonl.gz": (
            as_page(days[2][at : at + 100]) for at in range(0, len(days[2]), 100)
        ),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, records in files.items():
        data = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
        (folder / name).write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)


if __name__ == "__main__":
    write_sample(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parent.parent / "tweets")
