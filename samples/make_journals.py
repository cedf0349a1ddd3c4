"""Write the synthetic journals in journals/: python samples/make_journals.py [FOLDER]."""

import base64
import gzip
import itertools
import random
import sys
from pathlib import Path
from xml.sax.saxutils import escape

from tweetlab.readers.moods import MOOD_IDS, MOOD_NAMES, top_mood

JOURNALS = 120
START = 1_104_537_600  # 2005-01-01 UTC
COMMON_MOODS = "tired happy bored amused annoyed cheerful sad thoughtful anxious busy excited sleepy"
TELLING = {
    "happy": "sunshine laughed party cake dancing wonderful picnic :) :D <3",
    "sad": "tears lonely miss rain aching yawn empty :( </3",
    "angry": "unfair shouting stupid slammed rude queue argh >_<",
    "thoughtful": "wonder memories meaning poem perhaps years",
    "scared": "exam dentist panic shaking results nightmare",
    "working": "essay deadline finished project notes shift",
}
EVERYDAY = (
    "today time day school home friend night week work morning music people book class film weekend dinner"
    " sister phone bus tea coffee cat dog town library song game homework kitchen letter garden train shop"
    " guitar window holiday pizza teacher birthday camera jumper river concert breakfast neighbour bicycle"
)
SYLLABLES = ["ba", "do", "fi", "gu", "ka", "lo", "mi", "nu", "po", "ri", "so", "tu", "va", "zo"]
RARE = ["".join(word) for length in (3, 4) for word in itertools.product(SYLLABLES, repeat=length)]
SMALL = ["I", "the", "and", "my", "was", "to", "a", "with", "so", "it"]
MARKUP = [
    "{}",
    "{}",
    "{}",
    "<b>{}</b>",
    "<i>{}</i><br />",
    '<lj-cut text="more">{}</lj-cut>',
    "{} &amp; so on",
]


def word(chance: random.Random, telling: list[str]) -> str:
    roll = chance.random()
    if roll < 0.35:
        return chance.choice(SMALL)
    if roll < 0.45:  # a third of the telling words mislead
        return chance.choice(telling if chance.random() < 0.67 else " ".join(TELLING.values()).split())
    rank = int(5 * (len(RARE) / 50) ** chance.random()) - 5  # Zipf's law, with a flat top
    everyday = EVERYDAY.split()
    return everyday[rank] if rank < len(everyday) else RARE[rank * 7919 % len(RARE)]


def body(chance: random.Random, mood: str) -> str:
    telling = TELLING.get(top_mood(mood), "today").split()
    sentences = [
        [word(chance, telling) for _ in range(chance.randint(5, 12))] for _ in range(chance.randint(2, 6))
    ]
    return " ".join(chance.choice(MARKUP).format(" ".join(words)) + " ." for words in sentences).replace(
        " .", "."
    )


def post(chance: random.Random, user: str, item: int) -> str:
    number = chance.choice(list(MOOD_NAMES))
    if chance.random() < 0.7:
        number = MOOD_IDS[chance.choice(COMMON_MOODS.split())]
    text, roll = body(chance, MOOD_NAMES[number]), chance.random()
    event = f"<string>{escape(text)}</string>"
    mood = f"<current_moodid><int>{number}</int></current_moodid>"
    if roll < 0.2:
        mood = ""
    elif roll < 0.26:
        mood = "<current_mood><string>all over the place</string></current_mood>"
    elif roll < 0.29:
        event = f"<base64>{base64.b64encode(text.encode()).decode()}</base64>"
    elif roll < 0.3:
        event = "<string>&lt;img src='https://photos.example/cat.jpg'&gt;</string>"
    time = START + item * 604_800 + chance.randrange(604_800)
    return (
        f"<post><user>{user}</user><itemid><int>{item}</int></itemid><event>{event}</event>"
        f"<event_timestamp><int>{time}</int></event_timestamp><props>{mood}</props></post>\n"
    )


def journal(chance: random.Random, number: int) -> str:
    """The third is empty, and every twenty-fifth lacks its closing tag."""
    count = 0 if number == 2 else chance.randint(3, 30)
    posts = "".join(post(chance, f"invented_{number:03}", item) for item in range(1, count + 1))
    return f'<?xml version="1.0"?>\n<posts>\n{posts}' + ("" if number % 25 == 24 else "</posts>\n")


def main(folder: Path) -> None:
    chance = random.Random(2005)
    journals = [journal(chance, number).encode() for number in range(JOURNALS)]
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(3):
        (folder / f"invented_{number:03}.xml").write_bytes(journals[number])
    (folder / "invented_joined.xml.gz").write_bytes(gzip.compress(b"".join(journals[3:]), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parent.parent / "journals")
