"""X account archives: scripts that each assign one JSON array to a variable named for its content."""

import io
import re

import msgspec

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat
from tweetlab.readers.json.files import read_objects
from tweetlab.readers.json.records import FORMATS, RecordReader
from tweetlab.readers.record import JsonFormat, Record
from tweetlab.readers.twitter.archive import Archive, Note
from tweetlab.readers.twitter.v1 import Id, User

# Until 2018 an archive had a "Grailbird" file for each month.
_ASSIGNMENT = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.tweets_\w+|window\.__THAR_\w+) *="
)
_POSTS = (b"tweet", b"tweets", b"community_tweet")


class Account(msgspec.Struct, gc=False):
    accountId: Id = None
    username: str | None = None


class Fact(Record, gc=False):
    """An entry of account.js or note-tweet.js."""

    account: Account | None = None
    noteTweet: Note | None = None


def _read(document: Document, batch: Batch) -> None:
    assignment = _ASSIGNMENT.match(document.head)
    assert assignment
    document.stream.read(assignment.end())
    if b"Grailbird" in assignment[0]:
        read_objects(document.stream, RecordReader(batch))
    elif assignment[1] in _POSTS:
        read_objects(document.stream, RecordReader(batch, [_archive(document, batch).format, *FORMATS]))
    elif not batch.member:
        batch.note("part of an X archive, whose posts are in tweets.js")


def _archive(document: Document, batch: Batch) -> Archive:
    accounts = [fact.account for fact in _facts(document, "account.js", batch) or () if fact.account]
    if not accounts:
        batch.note("the author is unknown, since the archive's account.js is not beside it")
    owner = User(None, accounts[0].accountId, accounts[0].username) if accounts else None
    facts = _facts(document, "note-tweet.js", batch)
    return Archive(owner, None if facts is None else [fact.noteTweet for fact in facts if fact.noteTweet])


def _facts(document: Document, name: str, batch: Batch) -> list[Fact] | None:
    """The entries of a file beside the tweets, or None if there is no such file."""
    if (script := document.sibling(name)) is None:
        return None
    facts: list[Fact] = []

    def keep(fact: Fact, _: Batch) -> bool:
        facts.append(fact)
        return True

    aside, assignment = Batch(), _ASSIGNMENT.match(script)
    reader = RecordReader(aside, [JsonFormat(name, Fact, lambda _: True, keep)])
    read_objects(io.BytesIO(script[assignment.end() if assignment else 0 :]), reader)
    if aside.tally.rejected or aside.tally.notes:
        batch.reject(0, f"{name} is damaged, so some posts may lack their author or their whole text")
    return facts


FORMAT = FileFormat(lambda document: bool(_ASSIGNMENT.match(document.head)), _read)
