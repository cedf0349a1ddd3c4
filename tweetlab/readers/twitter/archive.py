"""The tweets of an X account archive. They have the layout of API v1.1, less the author and any original."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.record import JsonFormat
from tweetlab.readers.twitter import v1 as v1
from tweetlab.readers.twitter.text import PERMALINK, Link, unescape
from tweetlab.readers.twitter.v1 import attach_note

_CLOCK_SLACK = (0, -1, 1, -2, 2)  # seconds between a tweet and its note
_ELLIPSIS_AT_END = re.compile(r"…(?: https://t\.co/\w+)*$")
_NOT_COMPARED = re.compile(r"https?://\S+|@\w*|[^\w@]+")
_FULL_LENGTH = 260  # X cuts a long post at a space, a little short of 280
_WIDE = re.compile("[^\0-\u10ff]")  # these count twice toward that


class Edits(msgspec.Struct, gc=False):
    """The versions' ids lie under `initial`, or in an edited tweet under `edit.editControlInitial`."""

    initial: "Edits | None" = None
    edit: "Edits | None" = None
    editControlInitial: "Edits | None" = None
    editTweetIds: list[str | int] = []


class Entry(v1.Tweet, gc=False):
    """A tweet, which since 2020 lies under the key `tweet`."""

    tweet: "Entry | None" = None
    edit_info: Edits | None = None
    deleted_at: str | None = None


class NoteLink(msgspec.Struct, gc=False):
    shortUrl: str | None = None
    expandedUrl: str | None = None


class NoteMention(msgspec.Struct, gc=False):
    screenName: str


class NoteBody(msgspec.Struct, gc=False):
    text: str
    urls: list[NoteLink] = []
    mentions: list[NoteMention] = []
    hashtags: list[v1.Hashtag] = []


class Note(msgspec.Struct, gc=False):
    createdAt: datetime
    core: NoteBody


class Archive:
    """What the rest of an archive says about its tweets. `notes` is None where their file is missing."""

    def __init__(self, owner: v1.User | None = None, notes: Iterable[Note] | None = None) -> None:
        self.owner, self.has_notes = owner or v1.User(), notes is not None
        self.notes: dict[int, list[NoteBody]] = defaultdict(list)
        for note in notes or ():
            self.notes[int(note.createdAt.timestamp())].append(note.core)
        self.format = JsonFormat("x archive", Entry, _is_entry, self._read)

    def _read(self, entry: Entry, batch: Batch) -> bool:
        tweet = entry.tweet or entry
        if tweet.full_text is None or tweet.user:
            return False
        if tweet.deleted_at:
            batch.skip()
            return True
        tweet.user, tweet.quoted_status = self.owner, tweet.quoted_status or _quoted(tweet)
        edits = tweet.edit_info
        while edits and not edits.editTweetIds:
            edits = edits.initial or edits.edit or edits.editControlInitial
        tweet.edit_history = v1.EditHistory(edits.editTweetIds) if edits else None
        if note := self._note_of(tweet, tweet.full_text):
            attach_note(tweet, note.text, _entities(note))
        post = v1.to_post(tweet)
        if tweet.full_text.startswith("RT @"):  # `retweeted` is false even on a retweet
            v1.repost_by_prefix(post, tweet)
        elif not self.has_notes:
            post.truncated |= _is_clipped(tweet.full_text)
        v1.add_post(post, tweet, batch)
        return True

    def _note_of(self, tweet: Entry, text: str) -> NoteBody | None:
        """No id links the two. A thread's posts share their second, so the words must bear the time out."""
        if not self.notes or text.startswith("RT @") or not _may_be_cut(text):
            return None
        try:
            second = int(parsedate_to_datetime(str(tweet.created_at)).timestamp())
        except (ValueError, OverflowError):
            return None
        for note in (note for slack in _CLOCK_SLACK for note in self.notes.get(second + slack, ())):
            if _letters(note.text[: 2 * len(text)]).startswith(_letters(unescape(text))):
                return note
        at_once = self.notes.get(second, [])
        return at_once[0] if len(at_once) == 1 and _is_clipped(text) else None


def _letters(text: str) -> str:
    return _NOT_COMPARED.sub("", text)


def _may_be_cut(text: str) -> bool:
    return "…" in text or len(text) > _FULL_LENGTH // 3


def _is_clipped(text: str) -> bool:
    end = _ELLIPSIS_AT_END.search(text)
    return end is not None and _width(text[: end.start()]) >= _FULL_LENGTH


def _width(text: str) -> int:
    return len(text) + len(_WIDE.findall(text))


def _entities(note: NoteBody) -> v1.Entities:
    mentions = [v1.Mention(mention.screenName) for mention in note.mentions]
    return v1.Entities(note.hashtags, mentions, [Link(link.shortUrl, link.expandedUrl) for link in note.urls])


def _quoted(tweet: Entry) -> v1.Quoted | None:
    """An archive shows a quote only as a link. X takes the last link to a post for the quoted one."""
    for link in reversed(tweet.entities.urls or []) if tweet.entities else ():
        permalink = PERMALINK.match(link.expanded_url or "")
        if permalink and permalink[1] != "i/web" and not permalink[3]:
            author = None if permalink[1] == "i" else permalink[1]  # x.com/i/status/… names nobody
            return v1.Quoted(None, permalink[2], v1.User(screen_name=author))
    return None


def _is_entry(fields: dict[str, Any]) -> bool:
    tweet = fields.get("tweet", fields)
    if not isinstance(tweet, dict) or "user" in tweet or "sender_id" in tweet:
        return False
    return "id_str" in tweet and ("full_text" in tweet or "tweet" in fields)


FORMATS = [Archive().format]  # for a file that was edited into plain JSON
