"""Elasticsearch or OpenSearch indexes as a source."""

import contextlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

from tweetlab.abbreviations.hoards.documents import TextDocument, id_batches, in_order, plain_id
from tweetlab.abbreviations.hoards.sources import DocumentSource, Fields, Reader, groups_of, matches, terms_of
from tweetlab.base.errors import TweetlabError
from tweetlab.base.executor import HERE, Executor
from tweetlab.base.http import JsonApi

TEXT_FIELDS = ("text", "text_pages", "md_text")
TITLE_FIELDS = ("name", "title")
_TIMESTAMP = re.compile(r"_\d{14}$")
_IDS_A_PAGE, _DOCUMENTS_A_PAGE = 5000, 50
_INDEXES_A_REQUEST = 30  # a request line holds 4 KB
_KEEP_ALIVE = "2m"


class SearchServer(DocumentSource):
    """Indexes that differ only in a final timestamp are generations of one, and the newest copy wins."""

    def __init__(self, url: str, fields: Fields, scheduler: str | None) -> None:
        # A repeated request for the next page may skip one. `_scroll` counts, and so would notice.
        self.server, self.fields = JsonApi(url, repeatable=("GET", "POST")), fields
        self.seconds = math.inf  # its size is unknown, and its documents are long
        self.executor = (
            Executor.of(scheduler) if scheduler else HERE
        )  # a password goes only to a cluster that was named
        self.generations: dict[str, list[str]] = {}

    def collections(self, pattern: str) -> list[str]:
        # The server is asked only about these names, as a user may have no right to see others.
        prefixes = [re.split(r"[*?\[]", term.lower())[0] for term in terms_of(pattern) if term[0] != "-"]
        target = ",".join(f"{quote(prefix, safe='')}*" for prefix in prefixes) or "*"
        indexes = self.server.ask("GET", f"{target}/_alias", params={"expand_wildcards": "open"})
        if not isinstance(indexes, dict) or not all(isinstance(one, dict) for one in indexes.values()):
            raise TweetlabError(f"{self.server.endpoint} is not the root of Elasticsearch or OpenSearch.")
        found = defaultdict(list)
        for index in sorted(indexes, reverse=True):
            name = _TIMESTAMP.sub("", index)
            if not index.startswith(".") and matches(
                pattern, index, name, *indexes[index].get("aliases", ())
            ):
                found[name].append(index)
        self.generations.update(found)
        return sorted(found)

    def ids(self, collection: str) -> list[str]:
        hits = _scroll(self.server, self.generations[collection], {"_source": False, "size": _IDS_A_PAGE})
        return in_order({plain_id(hit["_id"]) for hit in hits})

    def readers(self, collections: Sequence[str], ids: Sequence[str] | None = None) -> Sequence[Reader]:
        if ids is None:
            return [reader for name in collections for reader in self.readers([name], self.ids(name))]
        indexes = [index for name in collections for index in self.generations[name]]
        return [partial(_read, self.server, indexes, batch, self.fields) for batch in id_batches(ids)]


def _read(server: JsonApi, indexes: Sequence[str], ids: Sequence[str], fields: Fields) -> list[TextDocument]:
    search = {
        "query": {"ids": {"values": [*ids, *(f"orid:{name}" for name in ids if name.isdecimal())]}},
        "_source": [*fields.text, *TEXT_FIELDS, *TITLE_FIELDS, *fields.groups],
        "size": _DOCUMENTS_A_PAGE,
    }
    hits = (hit for some in id_batches(indexes, _INDEXES_A_REQUEST) for hit in _scroll(server, some, search))
    oldest_first = sorted(hits, key=lambda hit: (hit["_index"], len(hit["_id"]), hit["_id"]))
    return list({found[:2]: found for found in (_document(hit, fields) for hit in oldest_first)}.values())


def _scroll(server: JsonApi, indexes: Sequence[str], search: Mapping[str, Any]) -> Iterator[Any]:
    """Every hit, or an error: never a part that looks like the whole."""
    target = ",".join(quote(index, safe="") for index in indexes)
    options = {
        "scroll": _KEEP_ALIVE,
        "allow_partial_search_results": "false",
        "rest_total_hits_as_int": "true",
    }
    page = server.ask("POST", f"{target}/_search", params=options, json={**search, "sort": "_doc"})
    left = page["hits"]["total"]
    try:
        while True:
            hits = page["hits"]["hits"]
            if page["timed_out"] or page["_shards"]["failed"] or (left and not hits):
                raise TweetlabError(
                    f"{server.endpoint} gave only a part of {', '.join(indexes)}. Run this again."
                )
            yield from hits
            if (left := left - len(hits)) <= 0:
                return
            following = {"scroll": _KEEP_ALIVE, "scroll_id": page["_scroll_id"]}
            page = server.ask("POST", "_search/scroll", json=following)
    finally:
        with contextlib.suppress(TweetlabError, KeyError):  # the cursor also expires by itself
            server.ask("DELETE", "_search/scroll", json={"scroll_id": page["_scroll_id"]})


def _document(hit: Mapping[str, Any], fields: Fields) -> TextDocument:
    content = hit.get("_source", {})
    place = _TIMESTAMP.sub("", hit["_index"]), plain_id(hit["_id"])
    title = next((content[name] for name in TITLE_FIELDS if isinstance(content.get(name), str)), "")
    named = [field for field in fields.groups if field != "index"]
    groups = [group for field in named for group in groups_of(field, _values(content, field))]
    for field in (*fields.text, *TEXT_FIELDS):
        # A page is a string, or an object with its text and number.
        pages = [
            page.get("text", page) if isinstance(page, dict) else page for page in _values(content, field)
        ]
        if not all(page is None or isinstance(page, str) for page in pages):
            return TextDocument(*place, fault=f"its field {field} is neither a string nor a list of pages")
        if any(page and not page.isspace() for page in pages):
            return TextDocument(*place, [page or "" for page in pages], title, groups)
    return TextDocument(*place)


def _values(content: Any, path: str) -> list[Any]:
    """What a dotted path leads to, through objects and lists."""
    if isinstance(content, list):
        return [value for item in content for value in _values(item, path)]
    if not path:
        return [content]
    if not isinstance(content, dict):
        return []
    keys = [key for key in content if f"{path}.".startswith(f"{key}.")]
    return [value for key in keys for value in _values(content[key], path[len(key) + 1 :])]
