import itertools

import pytest

import tweetlab as tl


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a new file."""
    numbers = itertools.count()

    def write(content, ending=".csv"):
        path = tmp_path / f"table{next(numbers)}{ending}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """The posts of a table, as lists by column."""
    return lambda content, ending=".csv", **options: columns_of(tl.load(save(content, ending), **options))


def columns_of(corpus):
    posts = corpus.posts()
    return posts.astype(object).where(posts.notna(), None).to_dict("list")
