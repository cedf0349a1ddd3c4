"""Plots and sentences about training data."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tweetlab.errors import MissingData
from tweetlab.report.fonts import legible
from tweetlab.report.plots import plot_top
from tweetlab.report.style import BLUE, GREY, Plot, plotting, say_empty

if TYPE_CHECKING:
    from tweetlab.features import Features, Split, Vocabulary

_POINTS = 400


def plot_zipf(vocabulary: "Vocabulary") -> Plot:
    """Each term's count against its rank, on logarithmic axes, where Zipf's law is a straight line.

    >>> import tweetlab as tl
    >>> tl.plot_zipf(tl.master_dictionary(tl.load(tl.JOURNALS))).table.columns.tolist()
    ['rank', 'term', 'count']
    """
    order = np.argsort(-vocabulary.counts, kind="stable")[: np.count_nonzero(vocabulary.counts)]
    ranks = np.unique(np.geomspace(1, max(1, len(order)), _POINTS).round().astype(int))[: len(order)]
    columns = order[ranks - 1]
    table = pd.DataFrame({"rank": ranks, "term": vocabulary[columns], "count": vocabulary.counts[columns]})
    with plotting("A few words are common, and most are rare", table) as (plot, axes):
        if table.empty:
            say_empty(axes)
            return plot
        axes.loglog(ranks, table["count"], color=BLUE, label="Terms")
        level = np.median(ranks * table["count"])
        axes.loglog(ranks, level / ranks, "--", color=GREY, linewidth=0.8, label="Zipf's law")
        for rank, term, count in table.iloc[np.flatnonzero(np.diff(np.log10(ranks) // 1, prepend=-1))].values:
            axes.plot(rank, count, "o", color=BLUE, markersize=3)
            axes.annotate(legible(term, 20), (rank, count), (4, 4), textcoords="offset points")
        axes.set(xlabel="Rank", ylabel="Uses")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
        axes.grid(True)
        axes.legend()
    return plot


def plot_labels(features: "Features", n: int = 20) -> Plot:
    """Bars for the posts of the `n` commonest labels.

    >>> import tempfile, tweetlab as tl
    >>> tl.plot_labels(tl.featurize(tl.load(tl.SAMPLE), tempfile.mkdtemp(), "#rain,#snow")).title
    'Posts by label'
    """
    if features.manifest.label is None:
        raise MissingData("These features have no labels.")
    counts = features.label_counts.astype({"label": str})
    title = "Training posts by label" if features.side == "train" else "Posts by label"
    return plot_top(
        counts, n, title + f": the commonest {n} of {len(counts):,}" * (len(counts) > (n or np.inf))
    )


def about_vocabulary(vocabulary: "Vocabulary") -> str:
    kept, lost = f"The dictionary has {len(vocabulary):,} terms", vocabulary.trimmed
    if not lost.words:
        return f"{kept}, and none was trimmed."
    share = lost.occurrences / (lost.occurrences + vocabulary.counts.sum())
    return (
        f"{kept}. Another {lost.words:,} were trimmed, none with a count above {lost.highest_count:,};"
        f" they make up {share:.1%} of the tokens."
    )


def about_features(features: "Features") -> str:
    batches, dropped = len(features.batch_sizes), sum(features.manifest.dropped.values())
    return (
        f"{len(features):,} posts were kept, in {batches:,} batch{'es' * (batches != 1)}, and {dropped:,}"
        f" were left out. {len(features.user_names):,} users have a number."
    )


def about_split(split: "Split") -> str:
    train, test = (set(np.unique(side.users)) - {-1} for side in split)
    return (
        f"{len(split.train):,} posts by {len(train):,} users are for training, and {len(split.test):,} by"
        f" {len(test):,} are held out. Users on both sides: {len(train & test):,}."
    )


def about_scores(scores: pd.DataFrame) -> str:
    (model, accuracy, posts), (_, majority, _) = scores.values
    return (
        f"{model} labels {accuracy:.1%} of {posts:,} held-out posts correctly."
        f" Always guessing the commonest training label gets {majority:.1%}."
    )
