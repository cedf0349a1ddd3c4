"""The report's options. The command's help is made from them, so nothing heavy is imported here."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tweetlab.base import arguments, cluster, storage
from tweetlab.base.arguments import Moment, Names, Place, check_choice
from tweetlab.base.errors import TweetlabError
from tweetlab.base.settings import FIGURES_SETTING, KEY_SETTING

PARTS = ["words", "authors", "statistics", "compare", "coordination", "abbreviations"]


def write_report(
    source: Place | Sequence[Place],
    out: Place = "report",
    *,
    tags: Names = None,
    since: Moment = None,
    until: Moment = None,
    tz: str = "UTC",
    lang: Names = None,
    reposts: bool | str = True,
    n: int = 20,
    only: Names = None,
    figures: Names = None,
    pseudonymize: bool = False,
    key_file: Place | None = None,
    scheduler: Any = None,
) -> Path:
    """Turn posts into a Markdown report, and give the path of its index page.

    Args:
        source: Files, folders, globs or s3:// URLs.
        out: The folder to write to.
        tags: Hashtags that get their own tables, such as rain,snow. The default is the commonest.
        since: Keep posts from this time, such as 2015-06-14 or '2015-06-14 09:30'.
        until: Keep posts before this time.
        tz: The zone of those times, and of the plots.
        lang: Keep posts in these languages, such as en,de.
        reposts: Whether to keep reposts: yes, no or only.
        n: Rows in each top list.
        only: Run only these notebooks, such as words,authors.
        figures: Besides PNG, keep figures as svg or pdf.
        pseudonymize: Name no account anywhere in the report.
        key_file: Pseudonymize with this key. It is made if it is absent.
        scheduler: Run on the Dask cluster at this address.

    Examples:
        >>> import tweetlab as tl
        >>> tl.write_report(tl.SAMPLE, "report", only="authors").name
        'index.md'
    """
    from tweetlab.report.kernel import shared_kernel

    sources, filters = _places(source), _filters(since, until, tz, lang, reposts)
    parts, formats = _chosen("only", only, PARTS), _chosen("figures", figures, ["png", "svg", "pdf"])
    if only is not None and not parts:
        raise TweetlabError(f"only={only!r} names no notebook. Give None for all.")
    parameters = {"source": sources, "tags": arguments.as_names(tags), **filters, "n": arguments.as_count(n)}
    parameters["pseudonymize"] = arguments.as_switch("pseudonymize", pseudonymize) or key_file is not None
    # The kernel is another process, so it needs the address of a client that is active in this one.
    parameters["scheduler"] = cluster.address_of(scheduler or cluster.client_for(None))
    settings = {FIGURES_SETTING: ",".join(formats)} | (
        {KEY_SETTING: storage.real(key_file)} if key_file else {}
    )
    with shared_kernel(settings) as run:
        from tweetlab.report.build import build_report  # its libraries load while the kernel starts

        return build_report(
            run, out, parameters, parts or PARTS, {"only": parts, "figures": formats}, key_file
        )


def _places(source: Place | Sequence[Place]) -> list[str]:
    places = list(source) if isinstance(source, list | tuple) else [source]
    if not all(isinstance(place, str | os.PathLike) and str(place).strip() for place in places):
        raise TweetlabError(
            "A report is made from files. Save a table or a corpus first, with corpus.export."
        )
    return [storage.absolute(place) for place in places]  # type: ignore[arg-type]


def _filters(since: Moment, until: Moment, tz: str, lang: Names, reposts: bool | str) -> dict[str, Any]:
    """The filters in one plain spelling, for the notebooks and the manifest."""
    zone = arguments.as_zone(tz)
    moments = dict(zip(["since", "until"], arguments.as_time_frame(since, until, tz), strict=True))
    return {
        **{name: moment and moment.astimezone(zone).isoformat() for name, moment in moments.items()},
        "tz": zone.key,
        "lang": arguments.as_names(lang) if arguments.is_given(lang) else None,
        "reposts": arguments.as_reposts(reposts),
    }


def _chosen(name: str, given: Names, choices: Sequence[str]) -> list[str]:
    wanted = [value.lower() for value in arguments.as_names(given)]
    for value in wanted:
        check_choice(name, value, choices)
    return [choice for choice in choices if choice in wanted]
