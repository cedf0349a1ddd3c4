"""The figures of `summarize` in DuckDB's SQL, over a table `posts`."""

_OWN = r"(?i)^(?:https?://)?(?:pic\.(?:twitter|x)\.com/|(?:\w+\.)?(?:twitter|x)\.com/\w+/status/\d+/photo/)"
_PICTURE = r"[©®‼⁉™ℹ↔-↪\x{231a}-\x{2b55}\x{1f000}-\x{1faff}]"
_EMOJI = rf"[\x{{1f1e6}}-\x{{1f1ff}}]{{2}}|[#*0-9]\x{{20e3}}|{_PICTURE}(?:\x{{200d}}{_PICTURE})*"
_SPELLED = """select arg_max(value, n), sum(n) as total from (
    select value, count(*) as n from (select unnest({}) as value from posts) group by 1)
    group by lower(value) order by total desc limit 10"""
# DuckDB is let off the list of emoji and the public suffix list: ranges and host names stand in.
QUERIES = [
    rf"""create or replace temp table found as select regexp_extract_all(
        regexp_replace(text, '[\x{{1f3fb}}-\x{{1f3ff}}\x{{fe0e}}\x{{fe0f}}]', '', 'g'), '{_EMOJI}') as emoji
        from posts where strlen(text) != length(text)""",
    "select count(*) from found where len(emoji) > 0",
    "select e, count(*) from (select unnest(emoji) as e from found) group by 1 order by 2 desc limit 10",
    rf"""select count(*), min(created_at)::varchar, max(created_at)::varchar,
        count_if(len(list_filter(urls, lambda u: not regexp_matches(u, '{_OWN}'))) > 0),
        count_if(len(media) > 0 or len(list_filter(urls,
            lambda u: regexp_matches(u, '{_OWN}|^https?://(www\.)?instagr(am\.com|\.am)/'))) > 0)
        from posts""",
    "select count(*) from posts where created_at > (select max(created_at) - interval 60 second from posts)",
    _SPELLED.format("hashtags"),
    _SPELLED.format("mentions"),
    rf"""select lower(regexp_extract(u, '^(?:\w+://)?(?:www\.)?([^/?#:]+)', 1)), count(*)
        from (select unnest(urls) as u from posts) where not regexp_matches(u, '{_OWN}')
        group by 1 order by 2 desc limit 10""",
    "select lang, kind, count(*) from posts group by grouping sets (lang, kind)",
]
