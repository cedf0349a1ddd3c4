"""Collect, count and report on social posts.

>>> import tweetlab as tl
>>> corpus = tl.load(tl.SAMPLE)
>>> tl.top_authors(corpus, n=3).shape
(3, 3)
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `import tweetlab` pulls in no heavy library.
_EXPORTS = {
    "errors": ["TweetlabError", "MissingData", "TweetlabWarning"],
    "bundled": ["SAMPLE", "JOURNALS"],
    "text.tokenizer": ["Tokenizer"],
    "text.abbreviations": ["find_abbreviations", "abbreviation_table"],
    "hoards": ["glossary", "mine_hoard", "Hoards"],
    "report.glossary": ["render_hoard"],
    "report.abbreviations": ["plot_glossary", "plot_meanings"],
    "corpus.loading": ["load"],
    "corpus.upkeep": ["cache_info", "clear_cache"],
    "corpus.corpus": ["Corpus"],
    "collectors.collect": ["collect"],
    "collectors.purge": ["purge"],
    "analysis.words": ["word_counts", "to_freqdist", "to_conditional_freqdist"],
    "analysis.authors": ["top_authors", "top_authors_by_tag", "concentration"],
    "analysis.top": ["top", "choose_tags"],
    "analysis.timeline": ["timeline"],
    "analysis.stats": ["summarize", "Stats"],
    "live.watching": ["watch", "replay"],
    "dashboard.server": ["Dashboard"],
    "analysis.compare": ["compare"],
    "analysis.collocations": ["collocations"],
    "analysis.concordance": ["keyword_in_context"],
    "analysis.bursts": ["bursts", "term_timeline"],
    "analysis.bursts.events": ["burst_events"],
    "analysis.coordination": ["coordination"],
    "analysis.coordination.groups": ["coordination_groups"],
    "analysis.network": ["network"],
    "analysis.graphs": ["to_networkx", "write_network"],
    "features": ["featurize", "load_features", "preprocess", "master_dictionary", "combine", "baseline"],
    "features.bidmat": ["read_bidmat", "write_bidmat"],
    "features.bidmat_folder": ["to_bidmat", "from_bidmat"],
    "report.plots": ["plot_top", "plot_words", "plot_timeline"],
    "report.features": ["plot_zipf", "plot_labels"],
    "report.vocabulary": ["plot_compare", "plot_collocations"],
    "report.bursts": ["plot_bursts"],
    "report.coordination": ["plot_coordination"],
    "report.networks": ["plot_network"],
    "report.display": ["show", "say", "if_possible"],
    "report.build": ["write_report"],
    "corpus.spreadsheets": ["write_csv"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tweetlab' has no attribute {name!r}")
    return getattr(import_module(f"tweetlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
