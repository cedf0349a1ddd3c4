"""Mirror a store to a Topics API. The store remembers what it sent, so a rerun sends only changes."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

from tweetlab.abbreviations.hoards.documents import TextDocument, digest_of
from tweetlab.abbreviations.hoards.hoard import Hoard
from tweetlab.abbreviations.hoards.sources import DocumentSource, select
from tweetlab.abbreviations.hoards.store import Store, every_hoard, whole_store
from tweetlab.abbreviations.hoards.topics import Topic
from tweetlab.base.errors import TweetlabError
from tweetlab.base.http import JsonApi, Refusal
from tweetlab.base.settings import setting

MOST_SECTIONS = 5000
_SETTINGS = "TAPI_ROOT_URL", "TAPI_CLIENT_ID", "TAPI_CLIENT_SECRET"
_DETECTION = {
    "abbreviation": {"boundary_check": r"\b{}\b"},
    "canonical_name": {"ignore_case": True},
    "names": {"ignore_case": True},
}
Event = tuple[str, str]  # what was done, or "failed", and to what


class Publisher:
    def __init__(self, store: Store) -> None:
        url, client, secret = values = [setting(name) or "" for name in _SETTINGS]
        if absent := [name for name, value in zip(_SETTINGS, values, strict=True) if not value]:
            raise TweetlabError(
                f"Set {', '.join(absent)} in .env or the environment. There is no default host."
            )
        self.store, self.server, self.client = store, JsonApi(url), (client, secret)
        self.root = f"{self.server.endpoint}/"  # as the store names the server
        self._sign_in()

    def publish(self, source: DocumentSource, index: str = "*") -> Iterator[Event]:
        """Upload the loaded documents that `source` has, then make topics and hoards match the store."""
        for collection in select(source, index):
            for reader in source.readers([collection], list(self.store.digests(collection))):
                for document in reader():
                    name = self._remote_name(document.collection, document.id)
                    yield from self._mirror("document", name, document, partial(self._put_document, name))
        with self.store.transaction(writing=False):
            topics = {f"{t.short} = {t.long}": t for t in whole_store(self.store).topics}
            hoards = {self._hoard_name(hoard): hoard for hoard in every_hoard(self.store)}
        for name, topic in topics.items():
            yield from self._mirror("topic", name, _topic_fields(topic), self._put_topic)
        ids = self._sent("topic")
        for name, hoard in hoards.items():
            members = sorted(ids.get(f"{topic.short} = {topic.long}", "") for topic in hoard.topics)
            yield from self._mirror("wordhoard", name, members, partial(self._put_hoard, name))
        for kind, current in ("wordhoard", hoards), ("topic", topics):
            for name, remote in self._sent(kind).items():
                if name not in current:
                    self._delete(kind, remote)
                    self.store.rows(
                        "DELETE FROM published WHERE (root, kind, name) = (?, ?, ?)",
                        self.root,
                        kind,
                        name,
                    )
                    yield "deleted", f"{kind} {name}"

    def _mirror(self, kind: str, name: str, content: Any, send: Callable[[Any, str], str]) -> Iterator[Event]:
        place, digest = (self.root, kind, name), digest_of(json.dumps(content))
        known = self.store.rows(
            "SELECT remote, digest FROM published WHERE (root, kind, name) = (?, ?, ?)", *place
        )
        remote, sent = known[0] if known else ("", "")
        if digest == sent:
            return
        try:
            self.store.rows(
                "REPLACE INTO published VALUES (?, ?, ?, ?, ?)", *place, send(content, remote), digest
            )
        except Refusal as refusal:
            if refusal.status in (401, 403):
                raise
            yield "failed", f"{kind} {name}: {refusal}"
        else:
            yield "sent", f"{kind} {name}"

    def _put_document(self, name: str, document: TextDocument, _: str) -> str:
        if not document.text:
            raise Refusal(document.fault or "it no longer has any text")
        pages = [*document.pages[: MOST_SECTIONS - 1], "\n".join(document.pages[MOST_SECTIONS - 1 :])]
        numbered = enumerate(pages[: len(document.pages)], 1)
        sections = [{"heading": f"page {n}", "body": page if page.strip() else "---"} for n, page in numbered]
        body = {"document_id": name, "title": document.title or name, "sections": sections}
        self._ask("PUT", f"document/{quote(name, safe=':')}/", json=body)
        return name

    def _put_topic(self, fields: dict[str, Any], remote: str) -> str:
        if not remote:
            return str(self._ask("POST", "custom/topic/", json={"topics": [fields]})["topics"][0]["id"])
        self._ask("PUT", "custom/topic/", json={remote: fields | {"id": remote}})
        return remote

    def _put_hoard(self, name: str, members: list[str], _: str) -> str:
        """No call takes one topic out of a hoard without destroying it, so a changed hoard is made anew."""
        if "" in members:
            raise Refusal("one of its topics was not sent")
        for remote in self._named(name):
            self._delete("wordhoard", remote)
        body = {
            "name": name,
            "description": "Abbreviations mined by tweetlab",
            "detection_settings": _DETECTION,
        }
        self._ask("POST", "custom/wordhoard/", json=body | {"topics": dict.fromkeys(members)})
        return self._named(name)[0]

    def _named(self, name: str) -> list[str]:
        items = self._ask("GET", "custom/wordhoard/", params={"name": name})["items"]
        return [str(item["id"]) for item in items if item["name"] == name]

    def _delete(self, kind: str, remote: str) -> None:
        try:
            self._ask("DELETE", f"custom/{kind}/{quote(remote, safe='')}/")
        except Refusal as refusal:
            if refusal.status != 404:
                raise

    def _sent(self, kind: str) -> dict[str, str]:
        return dict(
            self.store.rows("SELECT name, remote FROM published WHERE (root, kind) = (?, ?)", self.root, kind)
        )

    def _remote_name(self, collection: str, name: str) -> str:
        if len(self.store.find(name)) > 1:
            return f"{collection}:{name}"
        return f"orid:{name}" if name.isdecimal() else name

    def _hoard_name(self, hoard: Hoard) -> str:
        name, document = hoard.name, hoard.topics[0].sources[0]
        if name.startswith("document:") and name.endswith(f"/{document}"):
            name = self._remote_name(name.removeprefix("document:").removesuffix(f"/{document}"), document)
        return f"{name}_abbreviations"

    def _ask(self, method: str, path: str, **options: Any) -> Any:
        try:
            return self.server.ask(method, f"dev/{path}", **options)
        except Refusal as refusal:
            if refusal.status != 401:
                raise
        self._sign_in()  # the token has expired
        return self.server.ask(method, f"dev/{path}", **options)

    def _sign_in(self) -> None:
        self.server.sign_in("/o/token/", *self.client)
        if not self.server.token:
            raise TweetlabError(f"{self.root}o/token/ gave no token. Is TAPI_ROOT_URL right?")


def _topic_fields(topic: Topic) -> dict[str, Any]:
    names = sorted({name for pair in topic.variants for name in pair} - {topic.short, topic.long})
    return {
        "canonical_name": topic.long,
        "abbreviation": topic.short,
        "names": names,
        "sources": topic.sources,
    }
