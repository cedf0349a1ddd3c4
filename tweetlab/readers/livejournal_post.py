"""One LiveJournal entry as a post. Values are bare text, or wrapped in their XML-RPC type."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from tweetlab.readers.html_text import html_to_text, text_and_links
from tweetlab.readers.livejournal_moods import MOOD_IDS, MOOD_NAMES
from tweetlab.readers.schema import Post
from tweetlab.text.rules import scan

_JOURNAL_URL = re.compile(
    r"https?://(?:(?:users|community|www)\.[\w.]+/(?:users/|community/|~)?([\w-]+)"
    r"|([\w-]+)\.(?:livejournal\.com|dreamwidth\.org|insanejournal\.com))/"
)
_TYPES = {"string", "int", "base64"}
_NUMBER = re.compile(r"-?[0-9]{1,18}")
_LINE_BREAK = "\x1f"  # a stand-in that HTML does not collapse, and that XML cannot hold


def journal_of(entry: Element) -> str | None:
    """The journal that an entry names, by its user or else by its address."""
    if user := _value(entry.find("user")):
        return user
    address = _JOURNAL_URL.match(_value(entry.find("url")) or "")
    return (address[1] or address[2]).replace("-", "_") if address else None


def has_base64_body(entry: Element) -> bool:
    body = entry.find("event")
    return body is not None and body.find("base64") is not None


def post_of(entry: Element, journal: str | None) -> Post:
    """Item numbers start again in each journal, so an id also holds the journal, or failing that the time."""
    fields = {field.tag: _value(field) for field in entry if field.tag != "props"}
    if "event" not in fields and "itemid" not in fields:
        raise ValueError(f"<{entry.tag}> holds neither <event> nor <itemid>")
    item, time = fields.get("itemid"), fields.get("eventtime") or fields.get("event_timestamp")
    scope = journal or fields.get("logtime") or time
    text, urls = _text_and_urls(fields.get("event") or "")
    extra = _mood(entry)
    for name in "subject", "security":
        if value := fields.get(name):
            extra[name] = html_to_text(value) if "<" in value or "&" in value else value
    return Post(
        id=f"{scope}/{item}" if scope and item else None,
        platform="livejournal",
        created_at=f"{time}:00" if time and time.count(":") == 1 else time,
        author=fields.get("poster") or journal,
        text=text,
        urls=urls,
        extra=extra,
    )


def _value(field: Element | None) -> str | None:
    if field is None:
        return None
    if len(field) == 1 and field[0].tag in _TYPES:
        field = field[0]
    if field.tag == "base64":
        return None
    return (" ".join(field.itertext()) if len(field) else field.text or "").strip()


def _text_and_urls(body: str) -> tuple[str, list[str]]:
    """The links are those that LiveJournal shows: anchors, and addresses written out with their scheme."""
    text, urls = body, []
    if "<" in body or "&" in body:
        html = body.replace("\n", f" {_LINE_BREAK} ")  # LiveJournal shows a new line as a line break
        text, links = text_and_links(html) if "=" in html else (html_to_text(html), [])
        lines = text.replace(_LINE_BREAK, "\n").split("\n")
        text = "\n".join(filter(None, map(str.strip, lines)))
        urls = [target for _, target in links if target.startswith(("http://", "https://"))]
    if "://" in text:
        written = " ".join(chunk for chunk in text.split() if "://" in chunk)
        urls += [url for kind, url in scan(written) if kind == "url"]
    return text, list(dict.fromkeys(urls))


def _mood(entry: Element) -> dict[str, Any]:
    """A writer picks a mood from the list, types one, or does both; then the one picked counts."""
    picked = {_value(field) or "" for field in entry.iter("current_moodid")}
    numbers = sorted({int(value) for value in picked if _NUMBER.fullmatch(value)} - {0})
    typed = _value(next(entry.iter("current_mood"), None))
    mood: dict[str, Any] = {"mood_text": typed} if typed else {}
    if numbers:
        mood["mood"] = ", ".join(MOOD_NAMES.get(number, f"mood {number}") for number in numbers)
    elif typed:
        mood["mood"] = typed.lower()
        numbers = [MOOD_IDS[typed.lower()]] if typed.lower() in MOOD_IDS else []
    if len(numbers) == 1:
        mood["mood_id"] = numbers[0]
    return mood
