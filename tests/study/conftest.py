import pytest

from benchmarks import study_rates


@pytest.fixture(scope="session")
def election(shared):
    """The NLTK election tweets, as a table to plant things in."""
    return study_rates.election(shared / "posts/nltk/tweets.20150430-223406.json.gz")
