import json

import pytest

import tweetlab as tl
from tests.local_cluster import local_client
from tweetlab.bundled import NOTEBOOKS
from tweetlab.report.kernel import shared_kernel


@pytest.mark.parametrize("on_cluster", [False, True])
def test_the_notebook_trains_a_baseline_here_or_on_a_cluster(features, tmp_path, on_cluster):
    with local_client() as client, shared_kernel({}, str(tmp_path)) as run:
        address = client.scheduler.address if on_cluster else None
        notebook = run(NOTEBOOKS / "features.ipynb", {"out": str(tmp_path), "scheduler": address})
        assert bool(client.cluster.scheduler.n_tasks) == on_cluster
    assert (tl.load_features(tmp_path / "counts").matrix() != features.matrix()).nnz == 0
    accuracy, _ = tl.baseline(tmp_path / "split")["accuracy"]
    assert f"{accuracy:.1%}" in json.dumps(notebook)
