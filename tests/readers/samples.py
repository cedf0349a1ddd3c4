"""Invented records in each service's layout, and short ways to read them."""

import io
import json
import tarfile
import zipfile

from tweetlab.readers.batch import Batch
from tweetlab.readers.files import read_file

ID = 1_700_000_000_000_000_001  # past 2**53, so a float would round it
TIME = "Wed Jan 31 23:59:58 +0000 2024"
ISO = "2024-01-31T23:59:58+00:00"
LONG = "Rain again. " * 30 + "The end."


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def read(content, name="posts"):
    batch = Batch()
    read_file(name, io.BytesIO(content), batch)
    return batch


def rows(*records):
    return read(lines(*records)).posts().to_dicts()


def row(record):
    (only,) = rows(record)
    return only


def pick(post, names):
    return tuple(post[name] for name in names.split())


def counts(batch):
    return batch.tally.posts, batch.tally.other, batch.tally.rejected


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return buffer.getvalue()


def user(name):
    return {"id_str": str(sum(map(ord, name))), "screen_name": name}


def entities(tags=(), mentions=(), links=None):
    return {
        "hashtags": [{"text": tag} for tag in tags],
        "user_mentions": [user(name) for name in mentions],
        "urls": [{"url": short, "expanded_url": full} for short, full in (links or {}).items()],
    }


def v1(number=0, text="Rain", by="ann", **fields):
    tweet = {"created_at": TIME, "id": ID + number, "id_str": str(ID + number), "text": text}
    return tweet | {"user": user(by), "lang": "en", "entities": entities()} | fields


def v2(number=0, text="Rain", by="ann", **fields):
    return {"id": str(ID + number), "text": text, "author_id": user(by)["id_str"], "created_at": ISO} | fields


def page(*tweets, **includes):
    users = [{"id": user(name)["id_str"], "username": name} for name in ("ann", "bo")]
    return {"data": list(tweets), "includes": {"users": users, **includes}, "meta": {}}


def graphql(number=0, text="Rain", by="ann", legacy=(), **fields):
    account = {"__typename": "User", "rest_id": user(by)["id_str"], "core": {"screen_name": by}}
    tweet = {"id_str": str(ID + number), "created_at": TIME, "full_text": text, "entities": entities()}
    result = {"__typename": "Tweet", "rest_id": str(ID + number), "legacy": tweet | dict(legacy)}
    return result | {"core": {"user_results": {"result": account}}} | fields


def zeeschuimer(result, platform="twitter.com"):
    return {"item_id": "1", "source_platform": platform, "data": result}


def snscrape(number=0, text="Rain", by="ann", key="rawContent", **fields):
    author = {"id": int(user(by)["id_str"]), "username": by}
    address = f"https://twitter.com/{by}/status/{ID + number}"
    return {"url": address, "date": ISO, key: text, "id": ID + number, "user": author} | fields


def gnip(number=0, text="Rain", by="ann", **fields):
    actor = {"id": f"id:twitter.com:{user(by)['id_str']}", "preferredUsername": by}
    name = f"tag:search.twitter.com,2005:{ID + number}"
    return {"id": name, "verb": "post", "postedTime": ISO, "actor": actor, "body": text} | fields


def archived(number=0, text="Rain", **fields):
    tweet = {"id_str": str(ID + number), "created_at": TIME, "full_text": text, "entities": entities()}
    return {"tweet": tweet | {"retweeted": False, "favorite_count": "3"} | fields}


def script(variable, entries, part=0):
    return f"window.YTD.{variable}.part{part} = {json.dumps(entries, indent=2)}".encode()


def at_uri(number=0, by="ann", collection="post"):
    return f"at://did:plc:{by}/app.bsky.feed.{collection}/{number}"


def jetstream(number=0, text="Rain", operation="create", collection="post", **record):
    commit = {"operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": str(number)}
    if operation != "delete":
        commit["record"] = {"text": text, "createdAt": ISO} | record
    return {"did": "did:plc:ann", "time_us": 1_706_745_600_000_000, "kind": "commit", "commit": commit}


def post_view(number=0, text="Rain", by="ann", **fields):
    author, record = {"did": f"did:plc:{by}", "handle": f"{by}.example"}, {"text": text, "createdAt": ISO}
    return {"uri": at_uri(number, by), "author": author, "record": record, "indexedAt": ISO} | fields


def status(number=0, text="Rain", by="ann", **fields):
    account = {"id": by, "acct": by, "url": f"https://one.example/@{by}"}
    uri = f"https://one.example/users/{by}/statuses/{number}"
    return {"id": str(number), "uri": uri, "created_at": ISO, "account": account, "content": text} | fields


def comment(number=0, text="Rain", by="ann", **fields):
    thing = {"id": f"a{number}", "subreddit": "weather", "author": by, "created_utc": 1_706_745_598}
    return thing | {"body": text, "parent_id": "t3_a0", "link_id": "t3_a0", "score": 3} | fields


def submission(number=0, text="Rain", by="ann", **fields):
    thing = {"id": f"a{number}", "subreddit": "weather", "author": by, "created_utc": "1706745598"}
    return thing | {"title": text, "selftext": "", "media_embed": {}, "score": 3} | fields


def listing(*things):
    children = [{"kind": "t1" if "body" in thing else "t3", "data": thing} for thing in things]
    return {"kind": "Listing", "data": {"after": None, "children": children}}


def activity(number=0, text="Rain", to=("https://www.w3.org/ns/activitystreams#Public",), cc=(), **fields):
    actor, audience = "https://one.example/users/ann", {"published": ISO, "to": list(to), "cc": list(cc)}
    note = {"id": f"{actor}/statuses/{number}", "type": "Note", "url": f"https://one.example/@ann/{number}"}
    note |= audience | {"content": text} | fields
    return {"id": f"{note['id']}/activity", "type": "Create", "actor": actor, **audience, "object": note}


def outbox(*items):
    return {"id": "outbox.json", "type": "OrderedCollection", "orderedItems": list(items)}


# For each family, the record of a numbered post with a given text.
FAMILIES = {
    "v1": v1,
    "v1 search": lambda *post: {"statuses": [v1(*post)], "search_metadata": {}},
    "v2 page": lambda *post: page(v2(*post)),
    "v2 flattened": v2,
    "graphql": lambda *post: {"data": {"tweetResult": {"result": graphql(*post)}}},
    "zeeschuimer": lambda *post: zeeschuimer(graphql(*post)),
    "snscrape": snscrape,
    "gnip": gnip,
    "archive": archived,
    "jetstream": jetstream,
    "post view": post_view,
    "mastodon": status,
    "mastodon archive": lambda *post: outbox(activity(*post)),
    "reddit comment": comment,
    "reddit submission": submission,
    "reddit listing": lambda *post: listing(comment(*post)),
}
