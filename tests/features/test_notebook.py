import json
from collections import Counter

import pytest
from sklearn.naive_bayes import MultinomialNB

import tweetlab as tl
from tests.local_cluster import local_client


@pytest.mark.parametrize("on_cluster", [False, True])
def test_the_notebook_trains_a_baseline_here_or_on_a_cluster(journals, run_notebook, tmp_path, on_cluster):
    with local_client() as client:
        address = client.scheduler.address if on_cluster else None
        notebook = run_notebook("features", out=str(tmp_path), scheduler=address)
        assert bool(client.cluster.scheduler.n_tasks) == on_cluster
    counts, (train, test) = tl.load_features(tmp_path / "counts"), tl.load_features(tmp_path / "split")
    texts, tokenize = journals.posts().set_index("id")["text"], tl.Tokenizer()
    assert counts.matrix().sum(axis=1).tolist() == [len(tokenize(texts[name])) for name in counts.ids]
    accuracy = MultinomialNB().fit(train.matrix(), train.labels).score(test.matrix(), test.labels)
    majority = (test.labels == Counter(train.labels).most_common(1)[0][0]).mean()
    said = json.dumps(notebook)
    assert f"labels {accuracy:.1%} of" in said and f"gets {majority:.1%}" in said and accuracy > majority
