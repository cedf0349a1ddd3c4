"""A Bluesky post record, which the stream and the API both carry.

The Python SDK saves the same objects with snake_case keys, so some fields have two spellings.
"""

from datetime import UTC, datetime

import msgspec

from tweetlab.readers.schema import Post


class Feature(msgspec.Struct, gc=False):
    tag: str | None = None
    uri: str | None = None
    did: str | None = None


class Range(msgspec.Struct, gc=False):
    byteStart: int = 0
    byteEnd: int = 0
    byte_start: int = 0
    byte_end: int = 0


class Facet(msgspec.Struct, gc=False):
    index: Range
    features: list[Feature] = []


class Profile(msgspec.Struct, gc=False):
    did: str | None = None
    handle: str | None = None

    def name(self) -> str | None:
        return None if self.handle == "handle.invalid" else self.handle


class Reference(msgspec.Struct, gc=False):
    uri: str | None = None
    author: Profile | None = None  # only in the API's views
    record: "Reference | None" = None  # beside media, a quote lies one level deeper


class Blob(msgspec.Struct, gc=False):
    pass


class Embed(msgspec.Struct, gc=False):
    images: list[Blob] | None = None
    items: list[Blob] | None = None  # of a gallery
    video: Blob | None = None
    external: Reference | None = None
    record: Reference | None = None
    media: "Embed | None" = None

    def quoted(self) -> Reference | None:
        """The post that is quoted. Lists and feeds can be embedded too."""
        target = self.record and (self.record.record or self.record)
        return target if target and "/app.bsky.feed.post/" in (target.uri or "") else None


class Thread(msgspec.Struct, gc=False):
    parent: Reference | None = None


class PostRecord(msgspec.Struct, gc=False):
    text: str | None = None
    createdAt: str | None = None
    created_at: str | None = None
    langs: list[str] | None = None
    facets: list[Facet] | None = None
    tags: list[str] | None = None
    embed: Embed | None = None
    reply: Thread | None = None


def to_post(uri: str, record: PostRecord, seen: datetime | None) -> Post:
    """`seen` is when the service first saw the record."""
    post = Post(uri, "bluesky", _sort_at(record, seen), _did_of(uri), None, record.text)
    if record.langs:
        post.lang = record.langs[0].partition("-")[0]
    if record.facets:
        _set_facets(post, record.text or "", record.facets)
    if record.tags:
        known = {tag.lower() for tag in post.hashtags or ()}
        post.hashtags = (post.hashtags or []) + [f"#{t}" for t in record.tags if f"#{t.lower()}" not in known]
    if record.reply and record.reply.parent and (parent := record.reply.parent.uri):
        post.kind, post.reply_to_id, post.reply_to_author_id = "reply", parent, _did_of(parent)
    if record.embed:
        _set_embed(post, record.embed)
    return post


def moment(written: str | None) -> datetime | None:
    try:
        found = datetime.fromisoformat(written or "")
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _sort_at(record: PostRecord, seen: datetime | None) -> str | None:
    """`createdAt` is the client's claim. Bluesky believes it unless it is later than `seen`."""
    claimed = moment(record.createdAt or record.created_at)
    earlier = seen if not claimed or (seen and seen < claimed) else claimed
    return earlier.isoformat() if earlier else None


def _did_of(uri: str) -> str:
    return uri.removeprefix("at://").partition("/")[0]


def _set_facets(post: Post, text: str, facets: list[Facet]) -> None:
    post.hashtags, post.mentions, post.urls = [], [], []
    encoded, shortened = text.encode(), []
    for facet in facets:
        index = facet.index
        start, end = index.byteStart or index.byte_start, index.byteEnd or index.byte_end
        label = encoded[start:end].decode(errors="ignore")
        for feature in facet.features:
            if feature.tag:
                post.hashtags.append("#" + feature.tag.lstrip("#"))
            elif feature.did:
                post.mentions.append(label.strip() if label.startswith("@") else "@" + feature.did)
            elif feature.uri:
                post.urls.append(feature.uri)
                # Clients show "example.com/a-lo..." for a link. A label in words stays.
                if start >= 0 and "." in (shown := label.rstrip(".…")) and shown in feature.uri:
                    shortened.append((start, end, feature.uri))
    post.hashtags = post.hashtags or None  # some apps mark only links, so the text is searched
    if shortened:
        pieces, done = [], 0
        for start, end, uri in sorted(shortened):
            if start >= done:
                pieces += [encoded[done:start], uri.encode()]
                done = end
        post.text = b"".join([*pieces, encoded[done:]]).decode(errors="ignore")


def _set_embed(post: Post, embed: Embed) -> None:
    if (quoted := embed.quoted()) and quoted.uri:
        post.kind, post.original_id, post.original_author_id = "quote", quoted.uri, _did_of(quoted.uri)
    media = embed.media or embed
    if pictures := media.images or media.items:
        post.media = ["photo"] * len(pictures)
    elif media.video:
        post.media = ["video"]
    elif media.external and (card := media.external.uri):
        if card.startswith(("https://media.tenor.com/", "https://static.klipy.com/")):  # the app's GIF picker
            post.media = ["gif"]
        elif card not in (post.urls or ()):
            post.urls = [*(post.urls or ()), card]
