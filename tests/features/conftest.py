import pytest

import tweetlab as tl
from tests.servers import bucket, s3_server  # noqa: F401


@pytest.fixture(scope="session")
def journals():
    return tl.load(tl.JOURNALS)


@pytest.fixture(scope="session")
def features(journals, tmp_path_factory):
    return tl.featurize(journals, tmp_path_factory.mktemp("features"), batch_size=400)
