"""The invented study behind the stored files in `v1/`. The tests take their expected values from here."""

from tests.collectors.fake_bluesky import FakeJetstream
from tests.samples import tweet

KEY = "an invented key, for tests only"
TEXTS = [
    "Rain again, says the World Health Organization (WHO) #rain",
    "Snowmen and sledges for @user2 #snow https://example.org/a?b=1",
    "=1+1 wet socks ☔ #rain",
    "Die Häuser sind weiß #snow",
]
POSTS = [
    tweet(
        10**17 + n,
        f"{TEXTS[n % 4]} word{n // 4}",
        author=n % 6,
        second=600 * n,
        lang=["en", "de"][n % 4 == 3],
    )
    for n in range(24)
]
NAMELESS = [{"id": 1.5e18, **tweet(0, f"No id {n} #rain", second=n), "id_str": None} for n in range(3)]
MOODS = ["happy", "sad", "sleepy"]
NEW_TEXTS = ["Wet socks and more rain ☔", "Sledges!"]
NOTES = {
    "a.txt": "An ion trap (IT) and the heart rate (HR).",
    "b.txt": "Human resources (HR) use an ion trap (IT).",
}


def play_stream(stream: FakeJetstream, posts: int) -> None:
    """The same events on any day: some posts, of which the second is edited and the third deleted."""
    stream.clock = 1_700_000_000
    for number in range(posts):
        stream.post(number)
        if number == 4:
            stream.post(1, "Wetter #rain", operation="update")
            stream.delete(2)
