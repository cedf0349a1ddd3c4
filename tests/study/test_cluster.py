import pandas as pd

import tweetlab as tl
from tests.local_cluster import local_client


def results():
    corpus = tl.load(tl.SAMPLE)
    return [
        tl.compare(corpus.filter(tags="rain"), corpus.filter(tags="snow")),
        tl.collocations(corpus),
        tl.keyword_in_context(corpus, "hail"),
        tl.bursts(corpus),
        tl.coordination(corpus, "similar"),
        tl.network(corpus, "mention"),
    ]


def test_a_cluster_gives_the_same_tables():
    here = results()
    with local_client():
        for local, remote in zip(here, results(), strict=True):
            pd.testing.assert_frame_equal(local, remote)
