"""One value for one link, and the domain that it belongs to."""

import ipaddress
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

import polars as pl
from publicsuffixlist import PublicSuffixList

_PARTS = (
    r"^(?:(?<scheme>[A-Za-z][A-Za-z0-9+.-]*)://)?(?:(?<user>[^/?#@\s]*)@)?(?<host>\[[^\]]*\]|[^/?#:\s]*)"
    r"(?<port>:\d*)?(?<path>/[^?#]*)?(?:\?(?<query>[^#]*))?(?<fragment>#.*)?$"
)
_HOST_NAME = re.compile(r"(?:[-\w\x80-\U0010ffff]{1,63}(?:\.|$)){2,127}+")
_TRACKERS = (
    "utm_[^=]*|fbclid|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|msclkid|yclid|twclid|ttclid|igshid|igsh"
    "|mibextid|mc_cid|mc_eid|mkt_tok|_hsenc|_hsmi|_ga|_gl|ref_src|ref_url|__twitter_impression|cmpid|ncid|ocid"
    "|smid|smtyp|srsltid|xtor|wt_mc|wt\\.mc_id|at_(?:medium|campaign[^=]*|custom\\d|link_[^=]*|ptr_name|format|bbc_team)"
    "|ns_(?:mchannel|source|campaign|linkname|fee)"
)
# These names track on one site and mean something on others: `t` is a start time on YouTube.
_SITE_TRACKERS = {
    r"twitter\.com|x\.com": "s|t",
    r"youtube\.com|youtu\.be": "si|feature",
    r"spotify\.com": "si",
    r"theguardian\.com": "cmp",
    r"dailymail\.co\.uk|telegraph\.co\.uk": "ito",
    r"tiktok\.com": "_r|_t|is_from_webapp|sender_device",
}


def clean_links(links: pl.Series) -> pl.Series:
    """Links without tracking parameters, scheme and host in lower case. Paths and other parameters stay.

    >>> clean_links(pl.Series(["HTTPS://Example.com/A?utm_source=x&id=7#top"])).to_list()
    ['https://example.com/A?id=7#top']
    """
    return _on_distinct(links, _clean)


def domains(links: pl.Series) -> pl.Series:
    """Each link's registrable domain by the public suffix list; null for t.co, clipped and invalid links.

    >>> domains(pl.Series(["https://news.bbc.co.uk/1", "https://t.co/abc", "http://exam…"])).to_list()
    ['bbc.co.uk', None, None]
    """
    return _on_distinct(links, _domains)


def _on_distinct(links: pl.Series, work: Callable[[pl.DataFrame], pl.Series]) -> pl.Series:
    from tweetlab.base.arrays import distinct

    unique, places = distinct(links.cast(pl.String).fill_null(""))
    link = unique.str.strip_chars().replace("", None).alias("link")
    parts = link.str.extract_groups(_PARTS).struct.unnest()
    parts = parts.with_columns(link, pl.col("scheme", "host").str.to_lowercase())
    return work(parts).gather(places).alias(links.name)


def _clean(parts: pl.DataFrame) -> pl.Series:
    host, query = pl.col("host"), pl.col("query")

    def without(names: str) -> pl.Expr:
        return query.str.replace_all(f"(?i)&(?:amp;)?(?:{names})=[^&]*", "")

    parts = parts.with_columns(query="&" + query).with_columns(without(_TRACKERS))
    for sites, names in _SITE_TRACKERS.items():
        parts = parts.with_columns(
            query=pl.when(host.str.contains(rf"(?:^|\.)(?:{sites})$")).then(without(names)).otherwise(query)
        )
    path = pl.col("path")
    rest = [
        ("?" + query.str.strip_chars("&")).replace("?", None),
        pl.col("fragment")
        .str.replace(rf"(?i)^#(?:(?:{_TRACKERS}|echobox)=.*|\.[\w-]+\.twitter)?$", "")
        .replace("", None),
    ]
    whole = pl.concat_str(
        pl.col("scheme") + "://",
        pl.col("user") + "@",
        host,
        "port",
        path.replace("/", None),
        *rest,
        ignore_nulls=True,
    )
    return parts.select(pl.when(host.is_null()).then("link").otherwise(whole)).to_series()


def _domains(parts: pl.DataFrame) -> pl.Series:
    scheme = pl.col("scheme")
    is_web = scheme.is_in(["http", "https", "ftp"]) | (scheme.is_null() & pl.col("user").is_null())
    is_clipped = pl.col("link").str.contains(r"(?:…|\.\.\.)$")
    hosts = parts.select(pl.when(is_web & ~is_clipped).then("host")).to_series()
    known = {host: _domain(host) for host in hosts.drop_nulls().unique()}
    return hosts.replace_strict(known, default=None, return_dtype=pl.String)


@lru_cache(1 << 16)
def _domain(host: str) -> str | None:
    with suppress(ValueError):
        return str(ipaddress.ip_address(host.strip("[]")))
    if not _HOST_NAME.fullmatch(host):
        return None
    if host.endswith((".example", ".test")):  # reserved for made-up data, so not on the list
        return ".".join(host.split(".")[-2:])
    # A host that rents out names under itself, as s3.amazonaws.com does, is on the list but has an owner.
    domain = _suffixes(only_icann=False).privatesuffix(host) or _suffixes(only_icann=True).privatesuffix(host)
    return None if domain == "t.co" else domain


@cache
def _suffixes(only_icann: bool) -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=only_icann)
