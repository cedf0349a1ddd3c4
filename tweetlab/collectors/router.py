"""From what sources deliver to what a sink stores: read, match, drop repeats, and follow deletions."""

import io
import json
import time
from collections import Counter, defaultdict
from collections.abc import Sequence

import polars as pl

from tweetlab.collectors.checkpoint import Checkpoint
from tweetlab.collectors.matcher import Matcher
from tweetlab.collectors.records import deletion_record, gap_record
from tweetlab.collectors.sinks.sink import Sink
from tweetlab.collectors.sources.source import Delivery
from tweetlab.readers.batch import Batch, Gap
from tweetlab.readers.json.editing import split_page
from tweetlab.readers.json.files import read_lines
from tweetlab.readers.json.raw import objects, to_line
from tweetlab.readers.schema import key_text

GAP_KEY = "_gaps"
# An edit keeps the post's id, and is stored beside the earlier version.
VERSION_NAME = pl.concat_str(
    key_text(), pl.col("edited_at").dt.epoch("ms"), separator="\t", ignore_nulls=True
)


class Router:
    """`counts` has the posts received, stored and repeated, the deletions, and the unreadable records."""

    def __init__(self, checkpoint: Checkpoint, sink: Sink) -> None:
        self._checkpoint, self._sink = checkpoint, sink
        self.counts: Counter[str] = Counter()
        self.keys: Counter[str] = Counter()
        self.gaps: list[Gap] = []

    def route(self, deliveries: Sequence[Delivery], matcher: Matcher, room: int | None) -> bool:
        """Store at most `room` new posts, and say whether that was all of them."""
        lines = [line for delivery in deliveries for line in delivery.lines]
        noticed = [f"{one.platform}\t{one.id}" for delivery in deliveries for one in delivery.withdrawn]
        stored: list[str] = []
        is_all = True
        if lines:
            lines, batch, posts = _read_singly(lines)
            self.counts.update(received=len(posts), unreadable=batch.tally.rejected)
            stored, is_all = self._store(lines, matcher.match(posts), room)
            noticed += deleted_names(batch)
        aliases = {post: alias for delivery in deliveries for alias, post in delivery.aliases.items()}
        self._follow_deletions(noticed, stored, aliases)
        self._log_gaps([gap for delivery in deliveries for gap in delivery.gaps])
        return is_all

    def _store(self, lines: list[bytes], posts: pl.DataFrame, room: int | None) -> tuple[list[str], bool]:
        posts = posts.select("_record", "id", "key", name=key_text(), version=VERSION_NAME)
        known = pl.Series(self._checkpoint.stored_among(posts["version"].to_list()), dtype=pl.String)
        new = posts.filter(pl.col("version").is_first_distinct() & ~pl.col("version").is_in(known.implode()))
        taken = new if room is None else new.head(room)
        self.counts.update(repeated=len(posts) - len(new), stored=len(taken))
        self._checkpoint.add(dict(zip(taken["version"].to_list(), taken["key"].to_list(), strict=True)))
        records = taken.filter(pl.col("_record").is_first_distinct())  # a thread stays one record
        for key, ids, places in records.group_by("key", maintain_order=True).agg("id", "_record").iter_rows():
            self._sink.write(key, ids, [lines[place] for place in places])
            self.keys[key] += len(ids)
        return taken["name"].to_list(), len(taken) == len(new)

    def _follow_deletions(self, noticed: list[str], stored: list[str], aliases: dict[str, str]) -> None:
        """Record each deletion of a stored post once, under that post's key, whichever came first."""
        names = {}
        for name in stored if aliases else ():
            platform, _, post_id = name.partition("\t")
            if post_id in aliases:
                names[f"{platform}\t{aliases[post_id]}"] = name
        if names:
            self._checkpoint.add_aliases(names)
        overtaken = self._checkpoint.noticed_among([*stored, *names]) if stored else []
        if noticed:
            self._checkpoint.add_notices(noticed)
        deleted = defaultdict(list)
        for notice in [*overtaken, *noticed]:
            for name, key in self._checkpoint.mark_deleted(notice).items():
                deleted[key].append(name.split("\t"))
        for key, posts in deleted.items():
            records = [deletion_record(platform, post_id, time.time()) for platform, post_id in posts]
            self._sink.write(key, [post_id for _, post_id in posts], records)
            self.counts["deleted"] += len(posts)

    def _log_gaps(self, gaps: list[Gap]) -> None:
        for gap in gaps:
            name = f"gap\t{gap.since} {gap.until} {gap.reason}"
            if not self._checkpoint.stored_among([name]):
                self._checkpoint.add({name: GAP_KEY})
                self._sink.write(GAP_KEY, [name], [gap_record(gap)])
                self.gaps.append(gap)


def deleted_names(batch: Batch) -> list[str]:
    notices = batch.notices().filter(reason="deleted")
    return [f"{platform}\t{post_id}" for platform, post_id in notices.select("platform", "id").rows()]


def _read_singly(lines: list[bytes]) -> tuple[list[bytes], Batch, pl.DataFrame]:
    """Read the records, with pages cut into their posts, and damage cut away from any post beside it."""
    batch = read_lines(lines)
    posts = batch.posts()
    if batch.tally.rejected or posts["_record"].is_duplicated().any():
        rejected, held = batch.tally.rejected, Counter(posts["_record"].to_list())
        lines = [piece for place, line in enumerate(lines) for piece in _pieces(line, held[place])]
        batch = read_lines(lines)
        posts, batch.tally.rejected = batch.posts(), rejected
    return lines, batch, posts


def _pieces(line: bytes, posts: int) -> list[bytes]:
    if not posts:
        return [line]
    records = objects(io.BytesIO(line))
    if posts == 1:
        return records
    return [to_line(post) for record in records for post in split_page(json.loads(record))]
